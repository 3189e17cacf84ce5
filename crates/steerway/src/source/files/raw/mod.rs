//! `resources`: Envoy's own messages, written in YAML or JSON.
//!
//! They are read against Envoy's descriptors value by value, so that each fault has its line.

mod rules;
mod values;

use std::net::{IpAddr, SocketAddr};

use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor, ReflectMessage, Value as Proto};
use steerway_xds::{Resource, ResourceType};

use super::document::Binding;
use super::fault::{Span, did_you_mean, quoted};
use super::reader::Reader;
use super::yaml::{Node, Value};
use crate::model::XDS_CLUSTER;

const URL_PREFIX: &str = "type.googleapis.com/";

pub(super) struct RawResource {
    pub(super) resource: Resource,
    pub(super) span: Span,
    /// Of a TCP listener.
    pub(super) binding: Option<Binding>,
}

impl Reader {
    pub(super) fn raw_resource(&mut self, node: &Node) -> Option<RawResource> {
        let message = self.typed_message(node)?;
        let text =
            |field| message.get_field_by_name(field).and_then(|value| value.as_str().map(str::to_owned));
        let resource_type =
            ResourceType::from_url(&format!("{URL_PREFIX}{}", message.descriptor().full_name()));
        let Some(name) = text("name").or_else(|| text("cluster_name")) else {
            let mend = "list a Listener, RouteConfiguration, Cluster, ClusterLoadAssignment, Secret, Runtime or TypedExtensionConfig";
            return self.refuse(node.span, format!("a {resource_type} is not a resource of its own"), mend);
        };
        if resource_type == ResourceType::CLUSTER && name == XDS_CLUSTER {
            self.error(
                node.span,
                format!("`{XDS_CLUSTER}` is how Envoy's bootstrap names Steerway"),
                "rename the cluster",
            );
        }
        let binding = (resource_type == ResourceType::LISTENER).then(|| tcp_address(&message)).flatten();
        match Resource::from_encoded(resource_type, &name, message.encode_to_vec()) {
            Ok(resource) => Some(RawResource {
                resource,
                span: node.span,
                binding: binding.map(|address| (address, node.span)),
            }),
            Err(error) => self.refuse(
                node.span,
                error.to_string(),
                "give it a `name`, and keep its nesting within bounds",
            ),
        }
    }

    /// A map that names its own type in `"@type"`.
    fn typed_message(&mut self, node: &Node) -> Option<DynamicMessage> {
        let entries = self.map(node)?;
        let Some((_, url)) = entries.iter().find(|(key, _)| key.key() == "@type") else {
            let mend = format!("add a line such as `\"@type\": {URL_PREFIX}envoy.config.cluster.v3.Cluster`");
            return self.refuse(node.span, "`\"@type\"` is missing", mend);
        };
        let pool = match crate::descriptors::pool() {
            Ok(pool) => pool,
            Err(error) => {
                return self.refuse(
                    url.span,
                    format!("Envoy's API did not load: {error}"),
                    "install Steerway again",
                );
            }
        };
        let name = self.text(url)?.rsplit('/').next()?;
        let Some(descriptor) = pool.get_message_by_name(name) else {
            let known: Vec<_> = pool.all_messages().collect();
            let mend =
                did_you_mean(name, known.iter().map(MessageDescriptor::full_name)).unwrap_or_else(|| {
                    "use a type of Envoy's v3 API, or wrap an extension's own in `xds.type.v3.TypedStruct`"
                        .into()
                });
            return self.refuse(url.span, format!("there is no type {}", quoted(name)), mend);
        };
        match entries.iter().find(|(key, _)| key.key() == "value") {
            // Types with a JSON form of their own stand under `value`.
            Some((_, value)) if descriptor.package_name() == "google.protobuf" => {
                self.message(value, &descriptor)
            }
            _ => self.message_fields(node, &descriptor, true),
        }
    }

    fn message(&mut self, node: &Node, descriptor: &MessageDescriptor) -> Option<DynamicMessage> {
        match descriptor.full_name().strip_prefix("google.protobuf.") {
            Some("Any") if matches!(&node.value, Value::Map(entries) if entries.is_empty()) => {
                Some(DynamicMessage::new(descriptor.clone()))
            }
            Some("Any") => {
                let inner = self.typed_message(node)?;
                let mut any = DynamicMessage::new(descriptor.clone());
                any.set_field_by_number(
                    1,
                    Proto::String(format!("{URL_PREFIX}{}", inner.descriptor().full_name())),
                );
                any.set_field_by_number(2, Proto::Bytes(inner.encode_to_vec().into()));
                Some(any)
            }
            Some(_) => self.well_known(node, descriptor),
            None => self.message_fields(node, descriptor, false),
        }
    }

    fn message_fields(
        &mut self,
        node: &Node,
        descriptor: &MessageDescriptor,
        has_type: bool,
    ) -> Option<DynamicMessage> {
        let mut message = DynamicMessage::new(descriptor.clone());
        let mut written = Vec::new();
        for (key, value) in self.map(node)?.iter().filter(|(key, _)| !(has_type && key.key() == "@type")) {
            let Some(field) = descriptor
                .get_field_by_name(key.key())
                .or_else(|| descriptor.get_field_by_json_name(key.key()))
            else {
                let fields: Vec<_> = descriptor.fields().collect();
                let mend = did_you_mean(key.key(), fields.iter().map(|field| field.name()))
                    .unwrap_or_else(|| format!("see Envoy's API reference for {}", descriptor.full_name()));
                self.error(
                    key.span,
                    format!("{} has no field {}", descriptor.name(), quoted(key.key())),
                    mend,
                );
                continue;
            };
            // As in protobuf's JSON, null is the same as leaving the field out.
            if matches!(value.value, Value::Null) {
                continue;
            }
            let rivals: Vec<_> = field
                .containing_oneof()
                .map_or_else(|| vec![field.clone()], |oneof| oneof.fields().collect());
            if let Some(rival) = rivals.iter().find(|rival| written.contains(*rival)) {
                self.error(
                    key.span,
                    format!("`{}` cannot stand beside `{}`", field.name(), rival.name()),
                    "keep one of the two",
                );
            }
            written.push(field.clone());
            if descriptor.full_name() == "envoy.type.matcher.v3.RegexMatcher" && field.name() == "regex" {
                self.regex(value);
            }
            let Some(content) = self.field_value(value, &field) else { continue };
            if let Some(broken) = rules::broken_by(&field, &content) {
                self.error(
                    value.span,
                    format!("Envoy requires that `{}` {broken}", field.name()),
                    "change the value",
                );
            }
            if message.try_set_field(&field, content).is_err() {
                self.error(
                    value.span,
                    format!("this does not fit `{}`", field.name()),
                    "see Envoy's API reference",
                );
            }
        }
        for missing in rules::missing(descriptor, &written) {
            self.error(
                node.span,
                format!("Envoy requires that this {} has {missing}", descriptor.name()),
                "add it",
            );
        }
        Some(message)
    }
}

fn tcp_address(listener: &DynamicMessage) -> Option<SocketAddr> {
    let child = |parent: &DynamicMessage, field| parent.get_field_by_name(field)?.as_message().cloned();
    let socket = child(&child(listener, "address")?, "socket_address")?;
    let is_tcp = socket.get_field_by_name("protocol")?.as_enum_number()? == 0;
    let ip: IpAddr = socket.get_field_by_name("address")?.as_str()?.parse().ok()?;
    let port = u16::try_from(socket.get_field_by_name("port_value")?.as_u32()?).ok()?;
    (is_tcp && port != 0).then_some(SocketAddr::new(ip, port))
}
