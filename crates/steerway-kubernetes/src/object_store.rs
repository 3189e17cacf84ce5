//! Objects as an API server would store them, for reflectors that run without one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::object::{ApiResource, ObjectKey, ObjectKind, ObjectMeta};
use super::watch::{Decoded, WatchScope};

#[derive(Clone, Default)]
pub(super) struct ObjectStore {
    objects: HashMap<&'static str, BTreeMap<ObjectKey, Arc<StoredObject>>>,
    /// The lists that have been asked for, by which `migrate` knows what to read from a cluster.
    requests: Arc<Mutex<BTreeSet<ListRequest>>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ListRequest {
    pub(super) resource: ApiResource,
    pub(super) field_selector: Option<&'static str>,
    pub(super) page_size: usize,
    pub(super) scope: WatchScope,
}

pub(super) struct StoredObject {
    pub(super) meta: ObjectMeta,
    pub(super) json: Box<RawValue>,
    /// The one field selector that matches the object. Only Secrets are selected, by their type.
    field_selector: Option<String>,
}

impl ObjectStore {
    pub(super) fn insert(&mut self, kind: &'static str, object: &Value) -> serde_json::Result<()> {
        let json = to_raw_value(object)?;
        let meta = ObjectMeta::of(&json)?;
        let field_selector = Some(format!("type={}", object["type"].as_str().unwrap_or("Opaque")));
        self.objects
            .entry(kind)
            .or_default()
            .insert(meta.key(), Arc::new(StoredObject { meta, json, field_selector }));
        Ok(())
    }

    /// In the order of their keys.
    pub(super) fn all(&self, kind: &str) -> impl Iterator<Item = &StoredObject> + use<'_> {
        self.objects.get(kind).into_iter().flat_map(BTreeMap::values).map(Arc::as_ref)
    }

    pub(super) fn take_requests(&self) -> BTreeSet<ListRequest> {
        std::mem::take(&mut self.requests.lock())
    }

    pub(super) fn list<T: ObjectKind>(&self, resource: ApiResource, scope: &WatchScope) -> Vec<Decoded<T>> {
        let request = ListRequest {
            resource,
            field_selector: T::FIELD_SELECTOR,
            page_size: T::PAGE_SIZE,
            scope: scope.clone(),
        };
        self.requests.lock().insert(request);
        let Some(objects) = self.objects.get(resource.kind) else { return Vec::new() };
        let [namespace, name] =
            [&scope.namespace, &scope.name].map(|part| part.as_deref().unwrap_or_default());
        // A scope is one range of keys, since only a cluster-scoped object is named without a namespace.
        let in_scope =
            objects.range(ObjectKey::new(namespace, name)..).take_while(|(key, _)| scope.covers(key));
        in_scope
            .map(|(_, object)| object)
            .filter(|object| {
                T::FIELD_SELECTOR.is_none() || T::FIELD_SELECTOR == object.field_selector.as_deref()
            })
            .map(|object| Decoded::new(&object.meta, &object.json))
            .collect()
    }
}
