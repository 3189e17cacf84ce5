//! What is wrong with one object. It goes to the log, and to an Event on that object.

use std::fmt;

use http::Method;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::api::{Access, Error, JSON};
use super::object::{Key, Kind, Object, Resource};
use steerway_model::Name;
use steerway_model::source::ObjectError;

/// The API's limit on an Event's text is 1 KiB.
const MESSAGE_BYTES: usize = 1000;
const EVENTS: Resource = Resource::new("events.k8s.io/v1", "Event", "events");

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Fault {
    resource: Resource,
    pub(super) object: Key,
    pub(super) uid: Name,
    /// One word, for scripts.
    pub(super) reason: &'static str,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn of<T: Kind>(object: &Object<T>, reason: &'static str, message: &str) -> Self {
        Self::new(T::RESOURCE, &object.key, &object.uid, reason, message)
    }

    pub(super) fn new(
        resource: Resource,
        object: &Key,
        uid: &Name,
        reason: &'static str,
        message: &str,
    ) -> Self {
        let mut message = steerway_util::text::printable(message);
        message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        Self { resource, object: object.clone(), uid: uid.clone(), reason, message }
    }

    /// The same on every replica.
    pub(super) fn id(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(format!("{} {}", self.uid, self.message).as_bytes())
    }

    /// Its name follows from the fault, so that a new leader does not repeat it.
    pub(super) async fn write_event(&self, access: &Access) -> Result<(), Error> {
        let Self { resource, object, uid, reason, message } = self;
        let event = json!({
            "metadata": {"name": format!("steerway-{:016x}", self.id())},
            "regarding": {
                "apiVersion": resource.api_version, "kind": resource.kind,
                "namespace": object.namespace, "name": object.name, "uid": uid,
            },
            "type": "Warning", "action": "Translate", "reason": reason, "note": message,
            "eventTime": MicroTime(Timestamp::now()),
            "reportingController": "steerway", "reportingInstance": "steerway",
        });
        let path = EVENTS.collection_path(object.place());
        access.call(Method::POST, &path, JSON, event.to_string()).await.map(drop)
    }

    pub(super) fn of_proxy(&self, proxy: &str) -> ObjectError {
        let object = format!("{} {}", self.resource.kind, self.object);
        ObjectError { object, cause: self.message.clone(), fix: None, concerns: Some(proxy.into()) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.resource.kind, self.object, self.message)
    }
}
