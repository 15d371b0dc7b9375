//! KubeadmConfig: a linked object like any other, except that its spec is known, and so are the Secrets that it names.

use unwedge_input::{Diagnostic, Object};

use super::fields::meta;
use super::kinds::CONFIG;
use crate::adapter::{ReadContext, Record};
use crate::adapters::linked::{Linked, Reference};

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let mut config = Linked::read(object.body, context.credentials)?;
    let spec = object.body.get("spec");
    for (list, source) in [("files", "contentFrom"), ("users", "passwdFrom")] {
        for item in spec.get(list).items()? {
            let named = Reference::to("secret", "v1", "Secret", item.get(source).get("secret").get("name"))?;
            let is_new = |new: &Reference| config.references.iter().all(|known| known.name != new.name);
            config.references.extend(named.filter(is_new));
        }
    }
    Ok(meta(&CONFIG, object.body)?.with(config))
}
