//! `resources`: Envoy's own messages, written in YAML or JSON.

use std::net::{IpAddr, SocketAddr};

use prost::Message;
use prost_reflect::{DynamicMessage, ReflectMessage};
use steerway_model::config::{Definitions, Format, Json, Node, Reader, Span, json};
use steerway_model::{RawResource, SocketProtocol, XDS_CLUSTER};
use steerway_xds::{Resource, ResourceType};

use steerway_model::config::protobuf::{URL_PREFIX, typed_message};

#[derive(Debug)]
pub(crate) struct RawDefinition {
    pub(crate) value: RawResource,
    pub(crate) span: Span,
    /// The address of a listener.
    pub(crate) address: Option<(SocketAddr, SocketProtocol)>,
}

impl Format for RawDefinition {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let message = typed_message(reader, node)?;
        let text =
            |field| message.get_field_by_name(field).and_then(|value| value.as_str().map(str::to_owned));
        let resource_type =
            ResourceType::from_url(&format!("{URL_PREFIX}{}", message.descriptor().full_name()));
        let Some(name) = text("name").or_else(|| text("cluster_name")) else {
            let fix = "list a Listener, RouteConfiguration, Cluster, ClusterLoadAssignment, Secret, Runtime or TypedExtensionConfig";
            return reader.refuse(node.span, format!("a {resource_type} is not a resource of its own"), fix);
        };
        if resource_type == ResourceType::CLUSTER && name == XDS_CLUSTER {
            reader.error(
                node.span,
                format!("`{XDS_CLUSTER}` is how Envoy's bootstrap names Steerway"),
                "rename the cluster",
            );
        }
        let address = if resource_type == ResourceType::LISTENER { socket_address(&message) } else { None };
        match Resource::from_encoded(resource_type, &name, message.encode_to_vec()) {
            Ok(resource) => Some(Self {
                value: RawResource { origin: reader.origin(node.span), resource },
                span: node.span,
                address,
            }),
            Err(error) => reader.refuse(
                node.span,
                error.to_string(),
                "give it a `name`, and keep its nesting within bounds",
            ),
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "object", "required": ["@type"], "properties": {"@type": {"type": "string"}}})
    }
}

fn socket_address(listener: &DynamicMessage) -> Option<(SocketAddr, SocketProtocol)> {
    let child = |parent: &DynamicMessage, field| parent.get_field_by_name(field)?.as_message().cloned();
    let socket = child(&child(listener, "address")?, "socket_address")?;
    let is_tcp = socket.get_field_by_name("protocol")?.as_enum_number()? == 0;
    let ip: IpAddr = socket.get_field_by_name("address")?.as_str()?.parse().ok()?;
    let port = u16::try_from(socket.get_field_by_name("port_value")?.as_u32()?).ok()?;
    let protocol = if is_tcp { SocketProtocol::Tcp } else { SocketProtocol::Udp };
    (port != 0).then_some((SocketAddr::new(ip, port), protocol))
}
