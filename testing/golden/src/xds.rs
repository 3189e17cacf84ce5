//! What clients get from the store, as JSON.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use prost_reflect::{DescriptorPool, DynamicMessage, SerializeOptions};
use serde_json::{Map, Value, json};
use steerway_server::{Store, View};
use steerway_xds::internal::{DESCRIPTORS, is_provisional};
use steerway_xds::{Resource, ResourceType};

use super::certificates;
use super::paths::root;
use super::sections::{Sections, sort_keys};

/// The xDS types, in the order in which a snapshot shows them.
const TYPES: [&str; 9] = [
    "envoy.config.listener.v3.Listener",
    "envoy.config.route.v3.ScopedRouteConfiguration",
    "envoy.config.route.v3.RouteConfiguration",
    "envoy.config.route.v3.VirtualHost",
    "envoy.config.core.v3.TypedExtensionConfig",
    "envoy.config.cluster.v3.Cluster",
    "envoy.config.endpoint.v3.ClusterLoadAssignment",
    "envoy.extensions.transport_sockets.tls.v3.Secret",
    "envoy.service.runtime.v3.Runtime",
];
/// A text of several lines is shown as a hash from this length on.
const LONG_TEXT: usize = 100;

static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| DescriptorPool::decode(DESCRIPTORS).unwrap());
static DEFAULTS: LazyLock<Map<String, Value>> = LazyLock::new(|| {
    serde_saphyr::from_str(&std::fs::read_to_string(root().join("defaults.yaml")).unwrap()).unwrap()
});

/// Resources by their type's index in `TYPES` and their name.
type Resources = BTreeMap<(usize, String), Resource>;
type Render = fn(&Resource) -> Result<Value>;

/// Each view holds only what differs from a simpler one, since every client can ask for all endpoints.
pub(super) struct Views {
    pub(super) main: Sections,
    /// The per-type SotW and delta views, and the view without private keys.
    pub(super) variants: Sections,
    render_variant: Render,
    of_any_envoy: Resources,
}

impl Views {
    pub(super) fn new(store: &Store, grpc: &View, any_envoy: &View, shows_variants: bool) -> Result<Self> {
        let mut of_grpc = resources(store, grpc);
        let of_any_envoy = resources(store, any_envoy);
        let mut main = Sections::new();
        main.insert("gRPC".into(), difference(&Resources::new(), &of_grpc, to_json)?);
        of_grpc.retain(|_, resource| *resource.resource_type() == ResourceType::ENDPOINTS);
        main.insert("every Envoy".into(), difference(&of_grpc, &of_any_envoy, to_json)?);
        let render_variant = if shows_variants { to_json } else { to_version };
        Ok(Self { main, variants: Sections::new(), render_variant, of_any_envoy })
    }

    pub(super) fn add_overlay(
        &mut self,
        store: &Store,
        title: String,
        base: &View,
        view: &View,
    ) -> Result<()> {
        self.main.insert(title, difference(&resources(store, base), &resources(store, view), to_json)?);
        Ok(())
    }

    pub(super) fn add_proxy(
        &mut self,
        store: &Store,
        name: &str,
        identities: Value,
        ads: &View,
        variants: &[(&str, View)],
    ) -> Result<()> {
        let of_proxy = resources(store, ads);
        let mut section = difference(&self.of_any_envoy, &of_proxy, to_json)?;
        if identities != json!([]) {
            section.insert("identities".into(), identities);
        }
        self.main.insert(format!("Envoy {name}"), section);
        for (variant, view) in variants {
            self.variants.insert(
                format!("Envoy {name}, {variant}"),
                difference(&of_proxy, &resources(store, view), self.render_variant)?,
            );
        }
        Ok(())
    }
}

fn resources(store: &Store, view: &View) -> Resources {
    let mut all = Resources::new();
    for (index, full_name) in TYPES.iter().enumerate() {
        let resource_type = ResourceType::from_url(&format!("type.googleapis.com/{full_name}"));
        for resource in store.everything(view, &resource_type).unwrap_or_default() {
            all.insert((index, resource.name().into()), resource);
        }
    }
    all
}

fn difference(base: &Resources, view: &Resources, render: Render) -> Result<Map<String, Value>> {
    let title = |(index, name): &(usize, String)| {
        format!("{} {name}", TYPES[*index].rsplit('.').next().unwrap_or_default())
    };
    let mut entries = Map::new();
    for (key, resource) in view {
        let is_same = |other: &Resource| {
            other.as_bytes() == resource.as_bytes() && is_provisional(other) == is_provisional(resource)
        };
        if !base.get(key).is_some_and(is_same) {
            entries.insert(title(key), render(resource).with_context(|| title(key))?);
        }
    }
    entries
        .extend(base.keys().filter(|key| !view.contains_key(key)).map(|key| (title(key), json!("(absent)"))));
    Ok(entries)
}

/// The version is enough to compare a resource that no snapshot shows.
fn to_version(resource: &Resource) -> Result<Value> {
    Ok(json!(resource.version().to_string()))
}

/// The result is cached, since reflection is slow in a debug build and steps repeat most resources.
fn to_json(resource: &Resource) -> Result<Value> {
    type Cache = BTreeMap<(String, Vec<u8>), Value>;
    static CACHE: Mutex<Cache> = Mutex::new(Cache::new());
    let key = (resource.resource_type().url().to_owned(), resource.as_bytes().to_vec());
    let cached = CACHE.lock().get(&key).cloned();
    let mut value = cached.map_or_else(|| decode(resource), Ok)?;
    CACHE.lock().entry(key).or_insert_with(|| value.clone());
    if is_provisional(resource) {
        value["$provisional"] = json!(true);
    }
    Ok(value)
}

fn decode(resource: &Resource) -> Result<Value> {
    let type_name = resource.resource_type().url().rsplit('/').next().unwrap_or_default();
    let descriptor = POOL.get_message_by_name(type_name).context("its type is unknown")?;
    let mut message = DynamicMessage::decode(descriptor, resource.as_bytes())?;
    if *resource.resource_type() == ResourceType::ROUTES {
        clear_empty_filter_configs(&mut message);
    }
    let options = SerializeOptions::new().use_proto_field_name(true);
    let mut value = message.serialize_with_options(serde_json::value::Serializer, &options)?;
    // The title has the name.
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|key, name| !(matches!(&**key, "name" | "cluster_name") && name == resource.name()));
    }
    shorten(&mut value);
    sort_keys(&mut value);
    Ok(value)
}

/// A route turns a filter on with a `FilterConfig` that holds an empty `Any`, which the JSON encoder refuses.
fn clear_empty_filter_configs(message: &mut DynamicMessage) {
    use prost_reflect::Value::{Bytes, List, Map, Message};

    fn visit(value: &mut prost_reflect::Value) {
        match value {
            Message(message) => clear_empty_filter_configs(message),
            List(items) => items.iter_mut().for_each(visit),
            Map(entries) => entries.values_mut().for_each(visit),
            Bytes(bytes) if **bytes == *b"\n\0" => bytes.clear(),
            _ => {}
        }
    }
    message.fields_mut().for_each(|(_, value)| visit(value));
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("type.googleapis.com/") => {
            *text = text.replacen("type.googleapis.com/", "/", 1);
        }
        Value::String(text) if text.len() >= LONG_TEXT => {
            if let Some(label) = certificates::label(text) {
                *text = label;
            } else if text.contains('\n') {
                *text = format!("(script {})", certificates::short_hash(text));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}

/// Whether it is the ECDS resource of a policy that no route has. Every proxy with an HTTP listener has those.
pub(super) fn is_unused_filter(title: &str, resource: &Value) -> bool {
    let matcher = &resource["typed_config"]["xds_matcher"];
    title.starts_with("TypedExtensionConfig steerway.")
        && matcher.is_object()
        && matcher.get("matcher_tree").is_none()
}

/// Where a map has every field of an entry of `defaults.yaml`, exactly, the entry's name takes their place.
/// Elision goes from the leaves up, so an entry can hold others.
pub(super) fn elide_defaults(value: &mut Value, resource_name: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| elide_defaults(item, resource_name)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| elide_defaults(field, resource_name));
            let mut elided = Vec::new();
            for (name, default) in DEFAULTS.iter() {
                let default = default.as_object().unwrap();
                let is_there = |(key, expected): (&String, &Value)| {
                    // A scan beats hashing for so few keys, above all in a debug build.
                    fields
                        .iter()
                        .any(|(field, actual)| field == key && is_equal(expected, actual, resource_name))
                };
                if default.iter().all(is_there) {
                    fields.retain(|key, _| !default.contains_key(key));
                    elided.push(&**name);
                }
            }
            if !elided.is_empty() {
                fields.shift_insert(0, "$defaults".into(), json!(elided.join(" ")));
            }
        }
        _ => {}
    }
}

/// In a default, `$name` stands for the resource's name.
fn is_equal(default: &Value, actual: &Value, name: &str) -> bool {
    match (default, actual) {
        (Value::String(default), Value::String(actual)) => default.replace("$name", name) == *actual,
        (Value::Array(default), Value::Array(actual)) => {
            default.len() == actual.len() && default.iter().zip(actual).all(|(a, b)| is_equal(a, b, name))
        }
        (Value::Object(default), Value::Object(actual)) => {
            default.len() == actual.len()
                && default.iter().all(|(key, a)| actual.get(key).is_some_and(|b| is_equal(a, b, name)))
        }
        _ => default == actual,
    }
}
