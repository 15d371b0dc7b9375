//! Finds and merges kubeconfig files as kubectl does.

use std::path::PathBuf;

use kube::config::{Kubeconfig, KubeconfigError};
use unwedge_net::Failure;

/// kube's own messages can quote the file, or what a credential plugin printed.
pub(super) fn unusable(error: KubeconfigError) -> Failure {
    match error {
        KubeconfigError::ReadConfig(error, path) => {
            Failure::new(format!("its kubeconfig {} cannot be read: {error}", path.display()))
        }
        KubeconfigError::LoadContext(name) => Failure::new(format!("its kubeconfig has no context {name}"))
            .with_fix("choose one of those that `kubectl config get-contexts` lists"),
        KubeconfigError::CurrentContextNotSet => {
            Failure::new("its kubeconfig has no current context").with_fix("name one")
        }
        _ => Failure::new("its kubeconfig cannot be used").with_fix("try it with `kubectl version`"),
    }
}

/// The files that `$KUBECONFIG` lists and that exist, or else the usual one if that does.
pub fn usual_kubeconfigs() -> Vec<PathBuf> {
    let mut files: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
    };
    files.retain(|file| file.exists());
    files
}

/// The first file to set something wins.
pub(super) fn merged(files: &[PathBuf]) -> Result<Kubeconfig, Failure> {
    let add = |all: Kubeconfig, file| all.merge(Kubeconfig::read_from(file)?);
    files.iter().try_fold(Kubeconfig::default(), add).map_err(unusable)
}

/// The contexts of some kubeconfig files.
pub struct Contexts {
    pub current: Option<String>,
    pub all: Vec<Context>,
}

pub struct Context {
    pub name: String,
    pub namespace: Option<String>,
}

impl Contexts {
    pub fn read(files: &[PathBuf]) -> Result<Self, Failure> {
        let Kubeconfig { current_context, contexts, .. } = merged(files)?;
        let all = contexts
            .into_iter()
            .map(|own| Context { name: own.name, namespace: own.context.and_then(|own| own.namespace) });
        Ok(Self { current: current_context.filter(|name| !name.is_empty()), all: all.collect() })
    }
}
