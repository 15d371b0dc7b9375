//! kubectl's flags for choosing clusters and namespaces, and the sources that they stand for.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use unwedge_daemon::Config;
use unwedge_input::{did_you_mean, is_plain_name};
use unwedge_sources::{Context, Contexts, Namespaces, SourceConfig, usual_kubeconfigs};

/// The name of the one source that `--kubeconfig` stands for, and of a Pod's own cluster.
const SINGLE: &str = "kubernetes";

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Clusters")]
pub struct Clusters {
    /// The kubeconfig to use [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Read this context. Repeat it for several [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// Read every context
    #[arg(long, conflicts_with = "context")]
    all_contexts: bool,

    /// Read only this namespace, and what has none [default: all, or the context's own if you may read no more]
    #[arg(short, long, value_name = "NAME", value_parser = namespace)]
    pub namespace: Option<String>,

    /// Read all namespaces
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    pub all_namespaces: bool,

    /// Whether the context's own namespace is the default, as it is for a command about one object.
    #[arg(skip)]
    pub prefers_own_namespace: bool,
}

fn namespace(text: &str) -> Result<String, &'static str> {
    unwedge_model::is_name(text).then(|| text.into()).ok_or("write the name of a namespace")
}

/// A context's name as a source's, which is a part of ids. EKS names a context by an ARN that ends in the cluster's name.
fn source_name(context: &str, all: &[Context]) -> String {
    let plain = |text: &str| text.replace(|character: char| !is_plain_name(&character.to_string()), "-");
    let short = |name: &str| plain(name.rsplit_once(":cluster/").map_or(name, |(_, cluster)| cluster));
    let alike = |rename: &dyn Fn(&str) -> String| all.iter().filter(|own| rename(&own.name) == rename(context)).count();
    if alike(&short) == 1 && short(context) != unwedge_providers::FILES {
        short(context)
    } else if alike(&plain) == 1 && context != unwedge_providers::FILES {
        plain(context)
    } else {
        format!("{}-{}", plain(context), all.iter().position(|own| own.name == context).unwrap_or_default())
    }
}

impl Clusters {
    pub fn are_named(&self) -> bool {
        self.kubeconfig.is_some() || !self.context.is_empty() || self.all_contexts
    }

    /// The config's sources and those that the flags name or, with neither, the current context.
    pub fn sources_with(&self, config: &Config) -> Result<Vec<SourceConfig>> {
        Ok(config.sources_and(self.sources(config.sources.is_empty())?)?)
    }

    /// The sources that the flags name. Each is tied to its context, so that `kubectl config use-context` moves none.
    pub fn sources(&self, defaults_to_current: bool) -> Result<Vec<SourceConfig>> {
        if !self.are_named() && !defaults_to_current {
            return Ok(Vec::new());
        }
        let files = self.files();
        let is_in_a_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        if files.is_empty() && self.are_named() {
            bail!("there is no kubeconfig. Fix: name one with --kubeconfig, or set KUBECONFIG");
        }
        let single =
            || SourceConfig::cluster(SINGLE, files.clone(), self.context.first().cloned(), self.namespaces(None));
        if files.is_empty() {
            return Ok(is_in_a_pod.then(single).into_iter().collect());
        }
        let is_single = self.kubeconfig.is_some() && self.context.len() <= 1 && !self.all_contexts;
        let Contexts { current, all } = match Contexts::read(&files) {
            Ok(contexts) => contexts,
            // The source says what is wrong with it, and a daemon waits for that to be mended.
            Err(_) if is_single => return Ok(vec![single()]),
            Err(failure) => bail!("the cluster cannot be chosen: {failure}"),
        };
        let names: Vec<_> = all.iter().map(|context| &*context.name).collect();
        let mut wanted: Vec<_> = match (self.all_contexts, &self.context[..]) {
            (true, _) => names.clone(),
            (false, []) => current.as_deref().into_iter().collect(),
            (false, named) => named.iter().map(String::as_str).collect(),
        };
        wanted.sort_unstable();
        wanted.dedup();
        if is_single && !wanted.first().is_some_and(|name| names.contains(name)) {
            return Ok(vec![single()]);
        }
        if wanted.is_empty() {
            bail!("the kubeconfig has no current context. Fix: name one with --context");
        }
        let source = |name: &str| {
            let context = all.iter().find(|context| context.name == name);
            let context =
                context.ok_or_else(|| anyhow!("there is no context {name}. Fix: {}", did_you_mean(name, &names)))?;
            let source = if is_single { SINGLE.into() } else { source_name(name, &all) };
            Ok(SourceConfig::cluster(&source, files.clone(), Some(name.into()), self.namespaces(Some(context))))
        };
        wanted.into_iter().map(source).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        match &self.kubeconfig {
            Some(file) if file.exists() => vec![file.clone()],
            Some(list) => std::env::split_paths(list).collect(),
            None => usual_kubeconfigs(),
        }
    }

    fn namespaces(&self, context: Option<&Context>) -> Namespaces {
        let own = context.and_then(|context| context.namespace.clone()).filter(|name| unwedge_model::is_name(name));
        match (&self.namespace, own) {
            (Some(name), _) => Namespaces::One(name.clone()),
            _ if self.all_namespaces => Namespaces::All,
            (None, own) if self.prefers_own_namespace => Namespaces::One(own.unwrap_or("default".into())),
            (None, Some(own)) => Namespaces::AllOrElse(own),
            (None, None) => Namespaces::All,
        }
    }
}
