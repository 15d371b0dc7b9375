use serde::de::DeserializeOwned;

use crate::Subject;

impl Subject {
    /// [`Subject::object`] as a type of your own. It is also `None` if the object does not fit that type.
    pub fn object_as<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.handle().object()?).ok()
    }
}
