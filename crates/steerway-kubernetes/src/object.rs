//! Objects as they are kept: only the fields that are used, already checked.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use steerway_model::Name;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

pub(super) trait Kind: Clone + PartialEq + Send + Sync + 'static {
    /// The fields in use besides the metadata. No other is decoded, so no other can be at fault.
    type Wire: DeserializeOwned;

    const RESOURCE: Resource;
    /// A field selector for those that are read at all.
    const FIELDS: Option<&'static str> = None;
    /// The objects in one page of a list, which is held in memory whole.
    const PAGE_SIZE: usize = 500;

    fn keep(meta: &Meta, wire: Self::Wire) -> Self;
}

/// A kind in one version of the API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Resource {
    /// With its group, unless that is the core group.
    pub(super) api_version: &'static str,
    pub(super) kind: &'static str,
    pub(super) plural: &'static str,
}

impl Resource {
    pub(super) const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self { api_version, kind, plural }
    }

    pub(super) fn collection_path(self, namespace: Option<&str>) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let within = namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
        format!("/{root}/{}{within}/{}", self.api_version, self.plural)
    }

    pub(super) fn path(self, object: &Key) -> String {
        let name = utf8_percent_encode(&object.name, ESCAPED_IN_PATHS);
        format!("{}/{name}", self.collection_path(object.place()))
    }
}

/// The fields in use of an object's metadata.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Meta {
    namespace: Name,
    name: Name,
    pub(super) uid: Name,
    pub(super) resource_version: String,
    pub(super) generation: i64,
    creation_timestamp: Option<String>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
}

impl Meta {
    pub(super) fn of(object: &RawValue) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Meta,
        }
        serde_json::from_str(object.get()).map(|head: Head| head.metadata)
    }

    pub(super) fn key(&self) -> Key {
        Key { namespace: self.namespace.clone(), name: self.name.clone() }
    }

    pub(super) fn created(&self) -> SystemTime {
        let time = self.creation_timestamp.as_deref().and_then(|time| humantime::parse_rfc3339(time).ok());
        time.unwrap_or(UNIX_EPOCH)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    /// Empty for an object of the whole cluster.
    pub(super) namespace: Name,
    pub(super) name: Name,
}

impl Key {
    pub(super) fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub(super) fn place(&self) -> Option<&str> {
        Some(&*self.namespace).filter(|namespace| !namespace.is_empty())
    }

    /// Another object of the same namespace.
    pub(super) fn sibling(&self, name: &Name) -> Self {
        Self { namespace: self.namespace.clone(), name: name.clone() }
    }
}

impl fmt::Display for Key {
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
    pub(super) key: Key,
    pub(super) uid: Name,
    created: SystemTime,
    pub(super) body: T,
}

impl<T: Kind> Object<T> {
    pub(super) fn decode(meta: &Meta, object: &RawValue) -> serde_json::Result<Self> {
        let body = T::keep(meta, serde_json::from_str(object.get())?);
        Ok(Self { key: meta.key(), uid: meta.uid.clone(), created: meta.created(), body })
    }

    /// The order in which claims win, on every replica alike.
    pub(super) fn seniority(&self) -> (SystemTime, &Key) {
        (self.created, &self.key)
    }
}
