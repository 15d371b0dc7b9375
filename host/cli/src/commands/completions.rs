//! `unwedge completions`: prints completions for a shell.

use unwedge_report::{Exit, print_text};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    pub shell: clap_complete::Shell,
}

pub fn run(args: &Completions, mut command: clap::Command) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "unwedge", &mut script);
    print_text(|out| out.write_all(&script))?;
    Ok(Exit::Clean)
}
