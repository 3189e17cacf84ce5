//! Objects as they are cached: only the fields that we use, already validated.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use steerway_model::Name;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

pub(super) trait ObjectKind: Clone + PartialEq + Send + Sync + 'static {
    /// The fields that we use besides the metadata. No other is decoded, so no other can cause an error.
    type Wire: DeserializeOwned;

    const RESOURCE: ApiResource;
    /// The field selector of its lists and watches.
    const FIELD_SELECTOR: Option<&'static str> = None;
    /// The objects in one page of a list, which is held in memory whole.
    const PAGE_SIZE: usize = 500;

    fn from_wire(meta: &ObjectMeta, wire: Self::Wire) -> Self;
}

/// A kind in one version of the API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ApiResource {
    /// `GROUP/VERSION`, or `VERSION` in the core group.
    pub(super) api_version: &'static str,
    pub(super) kind: &'static str,
    pub(super) plural: &'static str,
}

impl ApiResource {
    pub(super) const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { api_version, kind, plural }
    }

    pub(super) fn collection_path(self, namespace: Option<&str>) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let within = namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
        format!("/{root}/{}{within}/{}", self.api_version, self.plural)
    }

    pub(super) fn path(self, object: &ObjectKey) -> String {
        let name = utf8_percent_encode(&object.name, ESCAPED_IN_PATHS);
        format!("{}/{name}", self.collection_path(object.namespace()))
    }
}

/// The fields that we use of an object's metadata.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ObjectMeta {
    namespace: Name,
    name: Name,
    pub(super) uid: Name,
    pub(super) resource_version: String,
    pub(super) generation: i64,
    creation_timestamp: Option<String>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
}

impl ObjectMeta {
    pub(super) fn of(object: &RawValue) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: ObjectMeta,
        }
        serde_json::from_str(object.get()).map(|head: Head| head.metadata)
    }

    pub(super) fn key(&self) -> ObjectKey {
        ObjectKey { namespace: self.namespace.clone(), name: self.name.clone() }
    }

    pub(super) fn created(&self) -> SystemTime {
        let time = self.creation_timestamp.as_deref().and_then(|time| humantime::parse_rfc3339(time).ok());
        time.unwrap_or(UNIX_EPOCH)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ObjectKey {
    /// Empty for a cluster-scoped object.
    pub(super) namespace: Name,
    pub(super) name: Name,
}

impl ObjectKey {
    pub(super) fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub(super) fn namespace(&self) -> Option<&str> {
        Some(&*self.namespace).filter(|namespace| !namespace.is_empty())
    }

    /// Another object of the same namespace.
    pub(super) fn sibling(&self, name: &Name) -> Self {
        Self { namespace: self.namespace.clone(), name: name.clone() }
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_empty() {
            self.name.fmt(f)
        } else {
            write!(f, "{}/{}", self.namespace, self.name)
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Object<T> {
    pub(super) key: ObjectKey,
    pub(super) uid: Name,
    created: SystemTime,
    pub(super) body: T,
}

impl<T: ObjectKind> Object<T> {
    pub(super) fn decode(meta: &ObjectMeta, object: &RawValue) -> serde_json::Result<Self> {
        // A clone has no spare capacity in its lists, which would be most of a small object.
        let body = T::from_wire(meta, serde_json::from_str(object.get())?).clone();
        Ok(Self { key: meta.key(), uid: meta.uid.clone(), created: meta.created(), body })
    }

    /// The order in which objects win conflicts. It is the same on every replica.
    pub(super) fn creation_order(&self) -> (SystemTime, &ObjectKey) {
        (self.created, &self.key)
    }
}
