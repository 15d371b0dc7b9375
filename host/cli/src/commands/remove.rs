//! `unwedge remove`: takes a policy out of its folder.

use std::path::Path;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, documents};
use unwedge_registry::Lock;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

use crate::market::installed::{Named, folder_of, one};

pub fn run(args: &Named, config: &Config) -> anyhow::Result<Exit> {
    let manifest = one(&args.name, &args.folder, &mut crate::loading::loader(config)?)?;
    let path = Path::new(&manifest.file);
    let folder = folder_of(&manifest);
    if documents(&InputText::open(path)?, |_| ())?.len() > 1 {
        return Err(Diagnostic::new(path.display(), "holds other documents too", "delete this policy's by hand").into());
    }
    Lock::read(folder)?;
    // Its settings are the user's work, so the file is only hidden.
    let hidden =
        |more: String| folder.join(format!(".{}.removed{more}", path.file_name().unwrap_or_default().display()));
    let mut names = [String::new()].into_iter().chain((2..).map(|count| format!(".{count}"))).map(hidden);
    let kept = names.find(|candidate| candidate.symlink_metadata().is_err()).unwrap_or_default();
    std::fs::rename(path, &kept).map_err(|error| {
        Diagnostic::new(path.display(), format_args!("cannot be removed: {error}"), "check its folder's permissions")
    })?;
    Lock::change(folder, |lock| lock.remove(&manifest.name))?;
    print_text(|out| {
        writeln!(out, "Removed {}. Its manifest is kept as {}.", manifest.name, inert(&kept.to_string_lossy()))
    })?;
    Ok(Exit::Clean)
}
