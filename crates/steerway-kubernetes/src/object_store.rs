//! Objects as an API server would store them, for reflectors that run without one.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::object::{ObjectKey, ObjectKind, ObjectMeta};
use super::watch::{Decoded, WatchScope};

#[derive(Default)]
pub(super) struct ObjectStore(HashMap<&'static str, BTreeMap<ObjectKey, StoredObject>>);

struct StoredObject {
    meta: ObjectMeta,
    json: Box<RawValue>,
    /// The one field selector that matches the object. Only Secrets are selected, by their type.
    field_selector: Option<String>,
}

impl ObjectStore {
    pub(super) fn insert(&mut self, kind: &'static str, object: &Value) -> serde_json::Result<()> {
        let json = to_raw_value(object)?;
        let meta = ObjectMeta::of(&json)?;
        let field_selector = Some(format!("type={}", object["type"].as_str().unwrap_or("Opaque")));
        self.0.entry(kind).or_default().insert(meta.key(), StoredObject { meta, json, field_selector });
        Ok(())
    }

    pub(super) fn list<T: ObjectKind>(&self, scope: &WatchScope) -> Vec<Decoded<T>> {
        let Some(objects) = self.0.get(T::RESOURCE.kind) else { return Vec::new() };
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
