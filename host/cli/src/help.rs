//! The front page of `--help`, with the commands in groups.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Find what is stuck", &["check", "why", "doctor", "demo"]),
    ("Watch all the time", &["run", "status", "wait", "report", "replay"]),
    ("Control what it does", &["actions", "approve", "dismiss", "pause", "resume", "silence", "unsilence", "ledger"]),
    ("Write policies", &["new", "build", "test", "lint", "explain", "inspect", "validate", "schema"]),
    ("Share policies", &["search", "add", "list", "update", "rollback", "remove", "push", "pull", "prune", "index"]),
    ("Other", &["completions", "version"]),
];

const EXAMPLES: &str = "\
Examples:
  unwedge check                              what is stuck in the current context, and why
  unwedge why deployment/checkout -n shop    why its Pods have no Node
  unwedge run --all-contexts                 watch every cluster, and serve the page
  unwedge demo                               see it work, with no cluster";

/// Gives the command its front page, under the name by which it was called.
pub fn with_front_page(command: Command) -> Command {
    let program = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    let is_plugin = program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"kubectl-"));
    let name = if is_plugin { "kubectl unwedge" } else { "unwedge" };
    let styles = command.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, members) in GROUPS {
        _ = writeln!(page, "\n{heading}{title}:{heading:#}");
        for member in members.iter().filter_map(|member| command.find_subcommand(member)) {
            let about = member.get_about().map(ToString::to_string).unwrap_or_default();
            _ = writeln!(page, "  {literal}{:13}{literal:#}{about}", member.get_name());
        }
    }
    _ = write!(page, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    let renamed = |command: Command| match command.get_after_help().map(ToString::to_string) {
        Some(text) => command.after_help(text.replace("unwedge ", &format!("{name} "))),
        None => command,
    };
    renamed(command.after_help(EXAMPLES)).mut_subcommands(renamed).bin_name(name).help_template(page)
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let all = crate::commands::Command::augment_subcommands(clap::Command::new("unwedge"));
        let mut commands: Vec<_> = all.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped = super::GROUPS.map(|(_, members)| members).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(commands, grouped);
    }
}
