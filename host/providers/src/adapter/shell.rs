//! Builds shell commands in which no name can become a flag or another command.

use unwedge_model::Subject;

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
