//! A warning about one object. It goes to the log, and to an Event on that object.

use std::fmt;

use http::Method;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;
use steerway_model::Name;
use steerway_model::source::ObjectError;

use super::api::{ApiClient, ApiError, JSON};
use super::object::{ApiResource, Object, ObjectKey, ObjectKind};

/// The API's limit on an Event's text is 1 KiB.
const MESSAGE_BYTES: usize = 1000;
const EVENTS: ApiResource = ApiResource::new("events.k8s.io/v1", "Event", "events");

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ObjectWarning {
    pub(super) resource: ApiResource,
    pub(super) object: ObjectKey,
    pub(super) uid: Name,
    /// The Event's `reason`.
    pub(super) reason: &'static str,
    pub(super) message: String,
    /// The key of the annotation, or of the ConfigMap, that it is about.
    pub(super) key: Option<String>,
}

impl ObjectWarning {
    pub(super) fn of<T: ObjectKind>(object: &Object<T>, reason: &'static str, message: &str) -> Self {
        Self::new(T::RESOURCE, &object.key, &object.uid, reason, message)
    }

    pub(super) fn new(
        resource: ApiResource,
        object: &ObjectKey,
        uid: &Name,
        reason: &'static str,
        message: &str,
    ) -> Self {
        let mut message = steerway_util::text::printable(message);
        message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        Self { resource, object: object.clone(), uid: uid.clone(), reason, message, key: None }
    }

    pub(super) fn about(self, key: String) -> Self {
        Self { key: Some(key), ..self }
    }

    /// A hash that is the same on every replica.
    pub(super) fn id(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(format!("{} {}", self.uid, self.message).as_bytes())
    }

    /// The Event's name follows from the warning, so that a new leader does not repeat it.
    pub(super) async fn write_event(&self, api_client: &ApiClient) -> Result<(), ApiError> {
        let Self { resource, object, uid, reason, message, key: _ } = self;
        let text = EventText { id: self.id(), is_warning: true, action: "Translate", reason, message };
        write_event(api_client, *resource, object, uid, text).await
    }

    pub(super) fn to_object_error(&self, proxy: &str) -> ObjectError {
        let object = format!("{} {}", self.resource.kind, self.object);
        ObjectError { object, cause: self.message.clone(), fix: None, concerns: Some(proxy.into()) }
    }
}

pub(super) struct EventText<'a> {
    /// Names the Event.
    pub(super) id: u64,
    pub(super) is_warning: bool,
    pub(super) action: &'a str,
    pub(super) reason: &'a str,
    pub(super) message: &'a str,
}

pub(super) async fn write_event(
    api_client: &ApiClient,
    resource: ApiResource,
    object: &ObjectKey,
    uid: &str,
    EventText { id, is_warning, action, reason, message }: EventText<'_>,
) -> Result<(), ApiError> {
    let event = json!({
        "metadata": {"name": format!("steerway-{id:016x}")},
        "regarding": {
            "apiVersion": resource.api_version, "kind": resource.kind,
            "namespace": object.namespace, "name": object.name, "uid": uid,
        },
        "type": if is_warning { "Warning" } else { "Normal" }, "action": action, "reason": reason,
        "note": message[..message.floor_char_boundary(MESSAGE_BYTES)],
        "eventTime": MicroTime(Timestamp::now()),
        "reportingController": "steerway", "reportingInstance": "steerway",
    });
    let path = EVENTS.collection_path(object.namespace());
    api_client.call(Method::POST, &path, JSON, event.to_string()).await.map(drop)
}

impl fmt::Display for ObjectWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.resource.kind, self.object, self.message)
    }
}
