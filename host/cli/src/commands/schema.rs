//! `unwedge schema`: prints a JSON Schema or a CRD.

use unwedge_daemon::Config;
use unwedge_report::{Exit, Output, print_data};

use crate::authoring::schema::{Document, crd, json_schema};

#[derive(clap::Args)]
pub struct Schema {
    /// The kind of document
    #[arg(value_enum, ignore_case = true)]
    pub kind: Document,

    /// For a policy, also describe this plugin's settings
    #[arg(long, value_name = "PLUGIN")]
    pub plugin: Option<String>,

    /// Print its CustomResourceDefinition instead
    #[arg(long, conflicts_with = "plugin")]
    pub crd: bool,
}

pub fn run(args: &Schema, config: &Config) -> anyhow::Result<Exit> {
    if args.crd {
        return print_data(Output::Json, &crd(args.kind)?).map(|()| Exit::Clean);
    }
    anyhow::ensure!(
        args.plugin.is_none() || args.kind == Document::Policy,
        "only a policy has a plugin. Fix: leave out --plugin"
    );
    let plugin = args
        .plugin
        .as_ref()
        .map(|name| crate::loading::load_plugin(name, &mut crate::loading::loader(config)?))
        .transpose()?
        .and_then(|(resolved, _)| resolved.plugin().cloned());
    print_data(Output::Json, &json_schema(args.kind, plugin.as_ref().map(|plugin| plugin.description())))
        .map(|()| Exit::Clean)
}
