//! Objects as they are kept: only the fields that are used, already checked.

use std::borrow::Cow;
use std::fmt;

use kube::api::{Api, ApiResource};
use kube::core::NamespaceResourceScope;
use kube::runtime::reflector::Lookup;
use kube::{Client, Resource};
use serde::de::DeserializeOwned;

use crate::model::Name;

pub(super) trait Kind: Clone + PartialEq + Send + Sync + 'static {
    type Wire: Resource<DynamicType = ()> + Clone + DeserializeOwned + fmt::Debug + Send + Sync;

    /// A field selector for those that are read at all.
    const FIELDS: Option<&'static str> = None;

    fn api(client: Client, namespace: Option<&str>) -> Api<Self::Wire>;

    fn keep(wire: Self::Wire) -> Self;

    fn resource() -> ApiResource {
        ApiResource::erase::<Self::Wire>(&())
    }
}

pub(super) fn namespaced<W: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
    client: Client,
    namespace: Option<&str>,
) -> Api<W> {
    match namespace {
        Some(namespace) => Api::namespaced(client, namespace),
        None => Api::all(client),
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
    /// Seconds since 1970.
    created: i64,
    pub(super) body: T,
}

impl<T: Kind> Object<T> {
    pub(super) fn keep(wire: T::Wire) -> Self {
        let meta = wire.meta();
        let text = |field: &Option<String>| Name::from(field.as_deref().unwrap_or_default());
        Self {
            key: Key { namespace: text(&meta.namespace), name: text(&meta.name) },
            uid: text(&meta.uid),
            created: meta.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
            body: T::keep(wire),
        }
    }

    /// The order in which claims win, on every replica alike.
    pub(super) fn seniority(&self) -> (i64, &Key) {
        (self.created, &self.key)
    }
}

impl<T: Kind> Lookup for Object<T> {
    type DynamicType = ();

    fn kind((): &()) -> Cow<'_, str> {
        <T::Wire as Resource>::kind(&())
    }

    fn group((): &()) -> Cow<'_, str> {
        <T::Wire as Resource>::group(&())
    }

    fn version((): &()) -> Cow<'_, str> {
        <T::Wire as Resource>::version(&())
    }

    fn plural((): &()) -> Cow<'_, str> {
        <T::Wire as Resource>::plural(&())
    }

    fn name(&self) -> Option<Cow<'_, str>> {
        Some(Cow::Borrowed(&self.key.name))
    }

    fn namespace(&self) -> Option<Cow<'_, str>> {
        Some(Cow::Borrowed(&self.key.namespace))
    }

    fn resource_version(&self) -> Option<Cow<'_, str>> {
        None
    }

    fn uid(&self) -> Option<Cow<'_, str>> {
        None
    }
}
