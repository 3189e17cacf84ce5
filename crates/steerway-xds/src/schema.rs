//! What the scanner needs to know of Envoy's messages, read once from their descriptors.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use prost::Message;

use crate::ResourceType;
use crate::resource_type::EXTENSION_CONFIG;
use crate::wire::WireFields;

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
    ("envoy.extensions.filters.network.http_connection_manager.v3.HttpFilter", "name", EXTENSION_CONFIG),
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
    ("envoy.extensions.filters.udp.udp_proxy.v3.Route", "cluster", ResourceType::CLUSTER),
    ("envoy.extensions.transport_sockets.tls.v3.SdsSecretConfig", "name", ResourceType::SECRET),
];

pub(crate) static SCHEMA: LazyLock<ApiSchema> = LazyLock::new(ApiSchema::load);

pub(crate) struct ApiSchema {
    by_name: HashMap<String, usize>,
    schemas: Vec<MessageSchema>,
    /// The names of all sensitive fields, in protobuf's and in JSON's spelling.
    pub(crate) sensitive_names: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct MessageSchema {
    /// The field that names the message when it is served as a resource.
    pub(crate) name_field: Option<u32>,
    /// Sorted by number.
    fields: Vec<(u32, FieldRole)>,
    /// The fields that the API marks as sensitive.
    pub(crate) sensitive: Vec<u32>,
}

pub(crate) enum FieldRole {
    Message(usize),
    ConfigSource(usize),
    MapEntry(usize),
    Any,
    Reference(ResourceType),
}

impl MessageSchema {
    pub(crate) fn role(&self, number: u32) -> Option<&FieldRole> {
        let index = self.fields.binary_search_by_key(&number, |(number, _)| *number).ok()?;
        Some(&self.fields[index].1)
    }
}

impl ApiSchema {
    pub(crate) fn by_url(&self, type_url: &str) -> Option<&MessageSchema> {
        self.by_name.get(type_url.rsplit('/').next()?).map(|&index| self.schema(index))
    }

    pub(crate) fn schema(&self, index: usize) -> &MessageSchema {
        &self.schemas[index]
    }

    fn load() -> Self {
        let mut by_name = HashMap::new();
        let mut is_map_entry = Vec::new();
        for_each_message(|name, message| {
            by_name.insert(name, is_map_entry.len());
            is_map_entry.push(message.options.as_ref().is_some_and(|options| options.map_entry));
        });

        let role = |owner: &str, field: &FieldDescriptor| match field.type_name.trim_start_matches('.') {
            "google.protobuf.Any" => Some(FieldRole::Any),
            "" => REFERENCES
                .iter()
                .find(|(message, name, _)| *name == field.name && *message == owner)
                .map(|(_, _, target)| FieldRole::Reference(target.clone())),
            type_name => by_name.get(type_name).map(|&index| match type_name {
                "envoy.config.core.v3.ConfigSource" => FieldRole::ConfigSource(index),
                _ if is_map_entry[index] => FieldRole::MapEntry(index),
                _ => FieldRole::Message(index),
            }),
        };
        let mut schemas = Vec::with_capacity(is_map_entry.len());
        let mut sensitive_names = HashSet::new();
        for_each_message(|name, message| {
            let number_of = |wanted| message.fields.iter().find(|f| f.name == wanted).map(|f| f.number);
            let mut fields: Vec<_> =
                message.fields.iter().filter_map(|f| Some((f.number, role(&name, f)?))).collect();
            fields.sort_by_key(|(number, _)| *number);
            fields.shrink_to_fit();
            schemas.push(MessageSchema {
                name_field: number_of("name").or_else(|| number_of("cluster_name")),
                fields,
                sensitive: message.sensitive_fields().map(|field| field.number).collect(),
            });
            // `typed_config` is sensitive only in a key provider, but every extension has a field of that name.
            let sensitive = message.sensitive_fields().filter(|field| field.name != "typed_config");
            sensitive_names.extend(sensitive.flat_map(|field| [field.name.clone(), field.json_name.clone()]));
        });
        Self { by_name, schemas, sensitive_names }
    }
}

/// Decodes one file at a time, since all together would be a third of the agent's peak memory.
#[expect(clippy::expect_used, reason = "built into the crate, and decoded by every test")]
fn for_each_message(mut visit: impl FnMut(String, &MessageDescriptor)) {
    for field in WireFields(DESCRIPTORS) {
        let file = field.ok().and_then(|(_, file)| FileDescriptor::decode(file).ok());
        let file = file.expect("the built-in descriptors are valid");
        flatten(&file.package, &file.messages, &mut visit);
    }
}

fn flatten(scope: &str, messages: &[MessageDescriptor], visit: &mut impl FnMut(String, &MessageDescriptor)) {
    for message in messages {
        let name = format!("{scope}.{}", message.name);
        flatten(&name, &message.nested, visit);
        visit(name, message);
    }
}

// The few fields of `descriptor.proto` that are used: decoding all of it takes ten times the memory.

#[derive(Message)]
struct FileDescriptor {
    #[prost(string, tag = 2)]
    package: String,
    #[prost(message, repeated, tag = 4)]
    messages: Vec<MessageDescriptor>,
}

#[derive(Message)]
struct MessageDescriptor {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, repeated, tag = 2)]
    fields: Vec<FieldDescriptor>,
    #[prost(message, repeated, tag = 3)]
    nested: Vec<MessageDescriptor>,
    #[prost(message, optional, tag = 7)]
    options: Option<MessageOptions>,
}

impl MessageDescriptor {
    fn sensitive_fields(&self) -> impl Iterator<Item = &FieldDescriptor> {
        self.fields.iter().filter(|field| field.options.as_ref().is_some_and(|options| options.sensitive))
    }
}

#[derive(Message)]
struct FieldDescriptor {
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
struct MessageOptions {
    #[prost(bool, tag = 7)]
    map_entry: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_is_a_field_of_the_api() {
        for (message, field, _) in REFERENCES {
            let schema = SCHEMA.by_url(message).unwrap_or_else(|| panic!("no message {message}"));
            let found = schema.fields.iter().any(|(_, role)| matches!(role, FieldRole::Reference(_)));
            assert!(found, "{message} has no string field {field}");
        }
    }
}
