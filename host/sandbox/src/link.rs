//! Decides what each import of a component gets.

use semver::Version;
use wasmtime::component::{Component, HasSelf, Linker};

use crate::error::LoadError;
use crate::state::State;
use crate::wasi;
use crate::wit::PolicyPre;
use crate::wit::unwedge::policy::host;

/// The version in `wit/policy.wit`.
const CONTRACT: Version = Version::new(1, 1, 0);

pub(crate) fn contract(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    host::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

/// Resolves every import once, so that an instance starts with no look-up by name.
pub(crate) fn link(
    component: &Component,
    contract: impl FnOnce(&mut Linker<State>) -> wasmtime::Result<()>,
) -> Result<PolicyPre<State>, LoadError> {
    let mismatch = |error: wasmtime::Error| LoadError::Mismatch(format!("{error:#}"));
    let engine = component.engine();
    let mut linker = Linker::new(engine);
    contract(&mut linker).map_err(mismatch)?;
    let mut other_contract = None;
    for (name, import) in component.component_type().imports(engine) {
        match name.split_once('@').unwrap_or((name, "")) {
            (interface, version) if interface.starts_with("unwedge:policy/") => {
                other_contract = other_contract.or(version.parse().ok().filter(|wanted| *wanted > CONTRACT));
            }
            (interface, _) if wasi::covers(interface) => {
                wasi::define(&mut linker, name, &import.ty).map_err(mismatch)?
            }
            _ => return Err(LoadError::Import(name.to_owned())),
        }
    }
    // A plugin for a later contract is welcome as long as it uses nothing new.
    linker.instantiate_pre(component).and_then(PolicyPre::new).map_err(|error| match other_contract {
        Some(wanted) => LoadError::Contract { wanted, offered: CONTRACT },
        None => mismatch(error),
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use unwedge_model::{Subject, SubjectGraph, Verdict};
    use wasmtime::component::Resource;

    use super::*;
    use crate::{Binding, Limits, Plugin, Sandbox};

    /// Built once against WIT 1.0.0 and never again. It reads every fact that 1.0.0 offers.
    const FROZEN: &[u8] = include_bytes!("../tests/frozen/reads-everything-1.0.0.wasm");

    /// This host, as it will be once the contract has `version` and a subject has one more method.
    fn grown(version: &str) -> impl FnOnce(&mut Linker<State>) -> wasmtime::Result<()> {
        move |linker| {
            let mut interface = linker.instance(&format!("unwedge:policy/host@{version}"))?;
            host::add_to_linker_instance::<_, HasSelf<_>>(&mut interface, |state| state)?;
            interface.func_wrap("[method]subject.added-later", |_, (_,): (Resource<host::Subject>,)| Ok((7_u32,)))
        }
    }

    fn verdict(wasm: &[u8], version: &str) -> Result<(Verdict, String), LoadError> {
        let component = Component::from_binary(&Sandbox::new(None)?.engine, wasm).unwrap();
        let plugin = Plugin::new(link(&component, grown(version))?, String::new(), Limits::default())?;
        let graph = Arc::new(SubjectGraph::new(vec![Subject { name: "workers".into(), ..Subject::default() }]));
        let (index, _) = graph.iter().next().unwrap();
        let mut instance = plugin.start(Binding::new("test", "{}"))?;
        let finding = instance.evaluate(&graph, index, jiff::Timestamp::UNIX_EPOCH)?.unwrap();
        Ok((finding.verdict, finding.message))
    }

    #[test]
    fn a_plugin_built_against_1_0_0_runs_on_a_host_that_has_gained_a_method() {
        assert_eq!(verdict(FROZEN, "1.2.0").unwrap(), (Verdict::Warn, "read workers".into()));
        assert!(matches!(verdict(FROZEN, "2.0.0"), Err(LoadError::Mismatch(_))), "another track must not link");
    }

    #[test]
    fn a_plugin_that_uses_the_new_method_runs_there_and_is_refused_here_by_version() {
        let newer = unwedge_dev::test_plugin("newer-contract");
        assert_eq!(verdict(&newer, "1.2.0").unwrap(), (Verdict::Ok, "7".into()));
        let refusal = Sandbox::new(None).unwrap().load(&newer, Limits::default()).err().unwrap();
        assert_eq!(refusal.to_string(), "needs version 1.2.0 of the plugin contract, and this host has 1.1.0");
    }

    #[test]
    fn the_stated_version_is_that_of_the_wit() {
        assert!(include_str!("../assets/policy.wit").contains(&format!("package unwedge:policy@{CONTRACT};")));
    }
}
