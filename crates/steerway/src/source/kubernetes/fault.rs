//! What is wrong with one object. It goes to the log, and to an Event on that object.

use std::fmt;

use kube::api::ApiResource;

use super::object::{Key, Kind, Object};
use crate::model::Name;
use crate::source::ObjectFault;

/// The API's limit on an Event's text is 1 KiB.
const MESSAGE_BYTES: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Fault {
    pub(super) kind: String,
    pub(super) api_version: String,
    pub(super) object: Key,
    pub(super) uid: Name,
    /// One word, for scripts.
    pub(super) reason: &'static str,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn of<T: Kind>(object: &Object<T>, reason: &'static str, message: &str) -> Self {
        Self::new(T::resource(), &object.key, &object.uid, reason, message)
    }

    pub(super) fn new(
        resource: ApiResource,
        object: &Key,
        uid: &Name,
        reason: &'static str,
        message: &str,
    ) -> Self {
        let mut message = crate::text::printable(message);
        message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        Self {
            kind: resource.kind,
            api_version: resource.api_version,
            object: object.clone(),
            uid: uid.clone(),
            reason,
            message,
        }
    }

    /// The same on every replica.
    pub(super) fn id(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(format!("{} {}", self.uid, self.message).as_bytes())
    }

    pub(super) fn of_proxy(&self, proxy: &str) -> ObjectFault {
        let object = format!("{} {}", self.kind, self.object);
        ObjectFault { object, cause: self.message.clone(), mend: None, concerns: Some(proxy.into()) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.kind, self.object, self.message)
    }
}
