//! `unwedge rollback`: puts a policy back on its previous plugin.

use unwedge_daemon::Config;
use unwedge_registry::{Lock, Pin};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

use crate::loading::registry_client;
use crate::market::changes;
use crate::market::describe::about;
use crate::market::fetch::open;
use crate::market::indexes::IndexCache;
use crate::market::installed::{self, Named, folder_of};
use crate::market::switch::Current;

/// It needs no index, and no registry while the cache has the plugin.
pub fn run(args: &Named, config: &Config) -> anyhow::Result<Exit> {
    let mut loader = crate::loading::loader(config)?;
    let current = Current::load(installed::one(&args.name, &args.folder, &mut loader)?, &mut loader)?;
    let manifest = &current.manifest;
    let lock = Lock::read(folder_of(&current.manifest))?;
    let fix = format!("name a version, as in `unwedge update {} --to 1.0.0`", manifest.name);
    let before = lock.before(&manifest.name, &current.pin);
    let Pin { plugin, digest } =
        before.ok_or_else(|| manifest.plugin_problem("is the first that this policy has had", fix))?;
    let verified = registry_client(config).get(&plugin.at(Some(digest)))?;
    let new = about(&open(&verified, &mut loader)?)?;
    current.show(&new, &verified)?;
    // The grants may have grown since. But a plugin that no longer loads must not bar the way back.
    if let Some(old) = &current.about {
        changes::grants_no_more(Some(old), &new, manifest)?;
    }
    current.apply(current.prepare(plugin.clone(), &verified, &args.folder.path, &mut loader)?)?;
    print_text(|out| writeln!(out, "Rolled back. The same command goes forward again."))?;
    if let Err(withdrawal) = IndexCache::default().of(manifest, config).check_not_withdrawn(&verified.reference) {
        tracing::warn!("{}", inert(&format!("{} {}", withdrawal.file, withdrawal.message)));
    }
    Ok(Exit::Clean)
}
