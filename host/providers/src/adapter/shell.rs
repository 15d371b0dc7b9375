//! Builds shell commands in which no name can become a flag or another command.

use unwedge_model::{KubeContext, Subject, source_of};

/// One word for a POSIX shell, whatever it holds.
pub(crate) fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=:,@".contains(&byte));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// `kubectl`, in a namespace if there is one.
pub(crate) fn kubectl(namespace: Option<&str>) -> String {
    namespace.filter(|name| !name.is_empty()).map_or("kubectl".into(), |name| format!("kubectl -n {}", quote(name)))
}

/// A subject's object as `resource/name`, which no name can turn into a flag.
pub(crate) fn object(subject: &Subject) -> String {
    quote(&format!("{}/{}", subject.resource.as_deref().unwrap_or_default(), subject.name))
}

/// `kubectl VERB` on a subject's object.
pub(crate) fn on(subject: &Subject, verb: &str) -> String {
    format!("{} {verb} {}", kubectl(subject.namespace.as_deref()), object(subject))
}

/// A command for the cluster that a management cluster has made. Nothing shows how the reader gets to that one.
pub(crate) fn in_workload_cluster(command: &str) -> String {
    format!("{command} --kubeconfig \"${{WORKLOAD_KUBECONFIG:?}}\"")
}

/// Makes a command go to the subject's own cluster, and never to whichever context is current.
pub(crate) fn add_context(command: &mut String, subject: &Subject) {
    let tools = [("kubectl ", "--context"), ("clusterctl describe cluster ", "--kubeconfig-context")];
    let Some((start, flag)) = tools.into_iter().find(|(start, _)| command.starts_with(start)) else { return };
    let Some(KubeContext { kubeconfig, name }) = subject.context.as_deref() else { return };
    if command.contains(" --kubeconfig \"${") {
        return;
    }
    let mut flags = String::from_iter(kubeconfig.iter().map(|file| format!("--kubeconfig {} ", quote(file))));
    match name {
        Some(name) => flags += &format!("{flag} {} ", quote(name)),
        None if kubeconfig.is_some() => {}
        // The shell refuses to run it until the variable is set.
        None => flags += &format!("{flag} \"${{CONTEXT:?set it to the context of {}}}\" ", source_of(&subject.id)),
    }
    command.insert_str(start.len(), &flags);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_its_cluster_or_asks_for_it() {
        let with = |kubeconfig: Option<&str>, name: Option<&str>, command: &str| {
            let context = KubeContext { kubeconfig: kubeconfig.map(Into::into), name: name.map(Into::into) };
            let subject = Subject { id: "k/eu/pool/p".into(), context: Some(context.into()), ..Subject::default() };
            let mut command = command.to_owned();
            add_context(&mut command, &subject);
            command
        };
        assert_eq!(
            with(Some("/a b"), Some("x;y"), "kubectl get a"),
            "kubectl --kubeconfig '/a b' --context 'x;y' get a"
        );
        assert_eq!(
            with(None, None, "kubectl get a"),
            r#"kubectl --context "${CONTEXT:?set it to the context of eu}" get a"#
        );
        let clusterctl = with(None, Some("x"), "clusterctl describe cluster -- c");
        assert_eq!(clusterctl, "clusterctl describe cluster --kubeconfig-context x -- c");
        for other in [&*in_workload_cluster("kubectl get nodes"), "aws ec2 get-console-output", "unwedge approve 1"] {
            assert_eq!(with(None, Some("x"), other), other);
        }
    }
}
