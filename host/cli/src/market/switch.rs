//! Moves a policy to another plugin. Only its manifest's `plugin` and its pin change.

use std::path::{Path, PathBuf};

use unwedge_engine::{Manifest, Origin, PluginRef};
use unwedge_input::{Diagnostic, Field, InputText, documents, write_whole};
use unwedge_loader::{Bundle, Loader};
use unwedge_registry::{About, Lock, Pin, Reference, Verified};
use unwedge_report::plugin::{asks, signer_of};
use unwedge_report::print_text;
use unwedge_report::terminal::{STRONG, inert};

use crate::market::changes;
use crate::market::describe::about;
use crate::market::installed::{folder_of, problem_with};

/// A policy from a registry, as it is now.
pub struct Current {
    pub manifest: Manifest,
    /// Its `plugin`, letter for letter.
    written: String,
    pub pin: Pin,
    /// `None` if it no longer loads, which must not keep it from being replaced.
    pub about: Option<About>,
}

/// A change of plugin that is known to load.
pub struct Switch {
    pin: Pin,
    pub edits: Bundle,
}

impl Current {
    pub fn load(mut manifest: Manifest, loader: &mut Loader) -> Result<Self, Diagnostic> {
        let PluginRef::Remote(written) = manifest.plugin.clone() else {
            return Err(manifest.plugin_problem(
                "is not in a registry",
                "a built-in policy changes with unwedge, and a file when you build it",
            ));
        };
        let folder = folder_of(&manifest).to_owned();
        let plugin = written.parse::<Reference>()?;
        let loaded = loader.plugins.resolve(&mut manifest, &folder, &mut Bundle::default());
        let loaded = loaded.and_then(|resolved| about(&resolved));
        let fetched = manifest.origin.as_ref().and_then(|origin| origin.reference.parse::<Reference>().ok());
        let lock = Lock::read(&folder)?;
        let digest = fetched.as_ref().unwrap_or(&plugin).digest().or(lock.digest(&manifest.name, &plugin)).cloned();
        match (digest, loaded) {
            (Some(digest), loaded) => {
                let about = loaded.inspect_err(|problem| tracing::warn!("{}", inert(&problem.to_string()))).ok();
                Ok(Self { manifest, written, pin: Pin { plugin, digest }, about })
            }
            (None, loaded) => {
                Err(loaded.err().unwrap_or_else(|| manifest.plugin_problem("has no pin", "run `unwedge list`")))
            }
        }
    }

    pub fn show(&self, new: &About, verified: &Verified) -> anyhow::Result<()> {
        let was = self.about.as_ref().map_or("a version that does not load", |about| &about.version);
        let Origin { signer, .. } = unwedge_daemon::remote::origin(verified);
        let alone =
            || asks(new).iter().map(|(what, value)| format!("{what}: {value}")).chain(new.rules.clone()).collect();
        let mut lines = self.about.as_ref().map_or_else(alone, |old| changes::between(old, new, &self.manifest));
        if lines.is_empty() {
            lines.push("The same verbs, match and settings.".into());
        }
        if let Some(old) = self.manifest.origin.as_ref().filter(|old| old.signer != signer) {
            lines.push(format!("~ signer: {} → {}", signer_of(old.signer.as_ref()), signer_of(signer.as_ref())));
        }
        print_text(|out| {
            writeln!(out, "{STRONG}{}{STRONG:#} {}", self.manifest.name, inert(&format!("{was} → {}", new.version)))?;
            lines.iter().try_for_each(|line| writeln!(out, "  {}", inert(line)))
        })
    }

    /// Replaces the reference where it stands, so that comments and layout stay, and sees that the result loads.
    pub fn prepare(
        &self,
        plugin: Reference,
        verified: &Verified,
        folder: &Path,
        loader: &mut Loader,
    ) -> Result<Switch, Diagnostic> {
        let path = PathBuf::from(&self.manifest.file);
        let reference = plugin.to_string();
        let by_hand = || {
            self.manifest.plugin_problem(
                "cannot be changed in place",
                format!("save the file as UTF-8, or write {reference} there by hand"),
            )
        };
        let mut bytes = std::fs::read(&path).map_err(|error| Diagnostic::unreadable(path.display(), error))?;
        let above = self.manifest.plugin_problem("", "").line.unwrap_or(1) as usize - 1;
        let start: usize = bytes.split_inclusive(|byte| *byte == b'\n').take(above).map(<[u8]>::len).sum();
        let at = start
            + bytes[start..]
                .windows(self.written.len())
                .position(|window| window == self.written.as_bytes())
                .ok_or_else(by_hand)?;
        bytes.splice(at..at + self.written.len(), reference.bytes());

        let artifact = (Bundle::remote_key(&self.manifest.name, &reference), verified.artifact.pack().into());
        let edits = Bundle([(path.clone(), bytes.into()), artifact].into());
        let mend = |problem: Diagnostic| Diagnostic {
            fix: format!("{}, and write {reference} as its plugin in the same edit", problem.fix.trim_end_matches('?')),
            ..problem
        };
        let edited = InputText::decode(self.manifest.file.clone(), edits.0[&path].to_vec())?;
        let names_it = |document: Field<'_>| {
            document.get("metadata").required("name") == Ok(&self.manifest.name)
                && document.get("spec").required("plugin") == Ok(&reference)
        };
        if !documents(&edited, names_it).is_ok_and(|all| all.contains(&true)) {
            return Err(by_hand());
        }
        if let Some(problem) = problem_with(folder, &path, &edits, loader) {
            return Err(mend(problem));
        }
        Ok(Switch { pin: Pin { plugin, digest: verified.digest().clone() }, edits })
    }

    /// Writes the lock first. It keeps the old pin too, so a daemon that looks between the two writes finds either.
    pub fn apply(&self, Switch { pin, edits }: Switch) -> Result<(), Diagnostic> {
        let folder = folder_of(&self.manifest);
        let name = &*self.manifest.name;
        let before = Lock::read(folder)?;
        Lock::change(folder, |lock| {
            lock.pin(name, self.pin.clone());
            lock.pin(name, pin);
        })?;
        let written = edits.files().try_for_each(|path| write_whole(path, &edits.0[path]));
        written.or_else(|problem| Lock::change(folder, |lock| lock.restore(name, &before)).and(Err(problem)))
    }
}
