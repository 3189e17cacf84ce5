//! What is wrong with one object. It goes to the log, and to an Event on that object.

use std::fmt;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Client;
use kube::api::{Api, ApiResource, ObjectMeta, PostParams};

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

    /// Its name follows from the fault, so that a new leader does not repeat it.
    pub(super) async fn write_event(&self, client: Client) -> kube::Result<()> {
        let event = Event {
            metadata: ObjectMeta { name: Some(format!("steerway-{:016x}", self.id())), ..Default::default() },
            regarding: Some(ObjectReference {
                api_version: Some(self.api_version.clone()),
                kind: Some(self.kind.clone()),
                namespace: Some(self.object.namespace.to_string()),
                name: Some(self.object.name.to_string()),
                uid: Some(self.uid.to_string()),
                ..Default::default()
            }),
            type_: Some("Warning".into()),
            action: Some("Translate".into()),
            reason: Some(self.reason.into()),
            note: Some(self.message.clone()),
            event_time: Some(MicroTime(Timestamp::now())),
            reporting_controller: Some("steerway".into()),
            reporting_instance: Some("steerway".into()),
            ..Default::default()
        };
        Api::<Event>::namespaced(client, &self.object.namespace)
            .create(&PostParams::default(), &event)
            .await
            .map(drop)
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
