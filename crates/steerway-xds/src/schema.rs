//! What the scanner needs to know of Envoy's messages, read once from their descriptors.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use prost::Message;

use crate::ResourceType;
use crate::resource_type::EXTENSION_CONFIG;

/// A `FileDescriptorSet` of Envoy's API.
pub static DESCRIPTORS: &[u8] = include_bytes!("../descriptors/envoy.binpb");

/// String fields that name another resource which the client must hold.
const REFERENCES: &[(&str, &str, ResourceType)] = &[
    ("envoy.config.cluster.v3.Cluster.EdsClusterConfig", "service_name", ResourceType::ENDPOINTS),
    ("envoy.config.core.v3.GrpcService.EnvoyGrpc", "cluster_name", ResourceType::CLUSTER),
    ("envoy.config.core.v3.HttpUri", "cluster", ResourceType::CLUSTER),
    ("envoy.config.listener.v3.Filter", "name", EXTENSION_CONFIG),
    ("envoy.config.route.v3.RouteAction", "cluster", ResourceType::CLUSTER),
    ("envoy.config.route.v3.RouteAction.RequestMirrorPolicy", "cluster", ResourceType::CLUSTER),
    ("envoy.config.route.v3.WeightedCluster.ClusterWeight", "name", ResourceType::CLUSTER),
    ("envoy.extensions.clusters.aggregate.v3.ClusterConfig", "clusters", ResourceType::CLUSTER),
    (
        "envoy.extensions.filters.network.http_connection_manager.v3.Rds",
        "route_config_name",
        ResourceType::ROUTES,
    ),
    ("envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy", "cluster", ResourceType::CLUSTER),
    (
        "envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy.WeightedCluster.ClusterWeight",
        "name",
        ResourceType::CLUSTER,
    ),
    ("envoy.extensions.transport_sockets.tls.v3.SdsSecretConfig", "name", ResourceType::SECRET),
];

pub(crate) static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::load);

pub(crate) struct Schema {
    by_name: HashMap<String, usize>,
    shapes: Vec<Shape>,
    /// Of all sensitive fields, as in the API and in JSON.
    pub(crate) sensitive_names: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct Shape {
    /// The field that names the message when it is served as a resource.
    pub(crate) name_field: Option<u32>,
    /// Sorted by number.
    fields: Vec<(u32, Role)>,
    /// The fields that the API marks as sensitive.
    pub(crate) sensitive: Vec<u32>,
}

pub(crate) enum Role {
    Message(usize),
    MapEntry(usize),
    Any,
    Reference(ResourceType),
}

impl Shape {
    pub(crate) fn role(&self, number: u32) -> Option<&Role> {
        let index = self.fields.binary_search_by_key(&number, |(number, _)| *number).ok()?;
        Some(&self.fields[index].1)
    }
}

impl Schema {
    pub(crate) fn by_url(&self, type_url: &str) -> Option<&Shape> {
        self.by_name.get(type_url.rsplit('/').next()?).map(|&index| self.shape(index))
    }

    pub(crate) fn shape(&self, index: usize) -> &Shape {
        &self.shapes[index]
    }

    fn load() -> Self {
        #[expect(clippy::expect_used, reason = "built into the crate, and decoded by every test")]
        let set = FileSet::decode(DESCRIPTORS).expect("the built-in descriptors are valid");
        let mut messages = Vec::new();
        for file in &set.files {
            flatten(&file.package, &file.messages, &mut messages);
        }
        let by_name: HashMap<_, _> =
            messages.iter().enumerate().map(|(index, (name, _))| (name.clone(), index)).collect();

        let role = |owner: &str, field: &Field| match field.type_name.trim_start_matches('.') {
            "google.protobuf.Any" => Some(Role::Any),
            "" => REFERENCES
                .iter()
                .find(|(message, name, _)| *name == field.name && *message == owner)
                .map(|(_, _, target)| Role::Reference(target.clone())),
            type_name => by_name.get(type_name).map(|&index| match &messages[index].1.options {
                Some(Options { map_entry: true }) => Role::MapEntry(index),
                _ => Role::Message(index),
            }),
        };
        let shapes = messages
            .iter()
            .map(|(name, message)| {
                let number_of = |wanted| message.fields.iter().find(|f| f.name == wanted).map(|f| f.number);
                let mut fields: Vec<_> =
                    message.fields.iter().filter_map(|f| Some((f.number, role(name, f)?))).collect();
                fields.sort_by_key(|(number, _)| *number);
                let sensitive = message.sensitive_fields().map(|field| field.number).collect();
                Shape {
                    name_field: number_of("name").or_else(|| number_of("cluster_name")),
                    fields,
                    sensitive,
                }
            })
            .collect();
        // Only a key provider's `Any` is sensitive, and its name is that of every extension's.
        let sensitive = messages.iter().flat_map(|(_, message)| message.sensitive_fields());
        let sensitive_names = sensitive
            .filter(|field| field.name != "typed_config")
            .flat_map(|field| [field.name.clone(), field.json_name.clone()])
            .collect();
        Self { by_name, shapes, sensitive_names }
    }
}

fn flatten<'a>(scope: &str, messages: &'a [MessageType], out: &mut Vec<(String, &'a MessageType)>) {
    for message in messages {
        let name = format!("{scope}.{}", message.name);
        flatten(&name, &message.nested, out);
        out.push((name, message));
    }
}

// The few fields of `descriptor.proto` that are used: decoding all of it takes ten times the memory.

#[derive(Message)]
struct FileSet {
    #[prost(message, repeated, tag = 1)]
    files: Vec<File>,
}

#[derive(Message)]
struct File {
    #[prost(string, tag = 2)]
    package: String,
    #[prost(message, repeated, tag = 4)]
    messages: Vec<MessageType>,
}

#[derive(Message)]
struct MessageType {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, repeated, tag = 2)]
    fields: Vec<Field>,
    #[prost(message, repeated, tag = 3)]
    nested: Vec<MessageType>,
    #[prost(message, optional, tag = 7)]
    options: Option<Options>,
}

impl MessageType {
    fn sensitive_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.options.as_ref().is_some_and(|options| options.sensitive))
    }
}

#[derive(Message)]
struct Field {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(uint32, tag = 3)]
    number: u32,
    #[prost(string, tag = 6)]
    type_name: String,
    #[prost(message, optional, tag = 8)]
    options: Option<FieldOptions>,
    #[prost(string, tag = 10)]
    json_name: String,
}

#[derive(Message)]
struct FieldOptions {
    /// The extension `udpa.annotations.sensitive`.
    #[prost(bool, tag = 76569463)]
    sensitive: bool,
}

#[derive(Message)]
struct Options {
    #[prost(bool, tag = 7)]
    map_entry: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_is_a_field_of_the_api() {
        for (message, field, _) in REFERENCES {
            let shape = SCHEMA.by_url(message).unwrap_or_else(|| panic!("no message {message}"));
            let found = shape.fields.iter().any(|(_, role)| matches!(role, Role::Reference(_)));
            assert!(found, "{message} has no string field {field}");
        }
    }
}
