//! A service's `endpoints`.

use std::collections::HashSet;

use steerway_model::config::formats::{
    Choice, HeaderValue, List, Number, OneOf, SocketAddress, Spanned, WithSpan,
};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, Value, any_of};
use steerway_model::{Address, Endpoint, Health, Service};

/// Envoy's limit.
const MAX_PRIORITIES: usize = 128;

#[derive(Default, Config)]
#[config(id = "endpoint", called = "an endpoint", build = Endpoint)]
struct EndpointConfig {
    /// `host:port`. The host is an IP address or a DNS name.
    #[key(format = SocketAddress, required = "host:port")]
    address: Option<Address>,
    /// The endpoint's load balancing weight. Default: 1.
    #[key(format = EndpointWeight)]
    weight: Option<u16>,
    /// The endpoint's zone, for `prefer_zone` and for load reports.
    #[key(format = HeaderValue)]
    zone: Option<String>,
    /// The lowest is used first, and the next when those fail.
    #[key(format = Number<0, { u32::MAX }>)]
    priority: u32,
    /// Only `healthy`, the default, gets new requests.
    #[key(format = OneOf<HealthStates>)]
    health: Option<Health>,
}

impl EndpointConfig {
    fn build(self, _: Fields, _: &mut Reader) -> Option<Endpoint> {
        let Self { address, weight, zone, priority, health } = self;
        let default = Endpoint::at(address?);
        Some(Endpoint {
            weight: weight.unwrap_or(default.weight),
            zone: zone.map(Into::into),
            priority,
            health: health.unwrap_or(default.health),
            ..default
        })
    }
}

pub(super) struct Endpoints;

impl Format for Endpoints {
    type Value = Vec<Endpoint>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<Endpoint>> {
        let written = List::<WithSpan<AddressOrMap>>::read(node, reader)?;
        let mut listed = HashSet::new();
        let mut endpoints = Vec::with_capacity(written.len());
        for Spanned { span, value: endpoint } in written {
            if listed.insert(endpoint.address.clone()) {
                endpoints.push(endpoint);
            } else {
                let problem = format!("{} is listed twice, and only the first counts", endpoint.address);
                reader.warn(span, problem, "list it once, with a `weight` if it should get more");
            }
        }
        if endpoints.len() > Service::MAX_ENDPOINTS {
            let problem = format!("more than the limit of {} endpoints", Service::MAX_ENDPOINTS);
            reader.error(node.span, problem, "split the service");
        }
        if endpoints.iter().map(|endpoint| endpoint.priority).collect::<HashSet<_>>().len() > MAX_PRIORITIES {
            let problem = format!("more than the limit of {MAX_PRIORITIES} priorities");
            reader.error(node.span, problem, "let endpoints share a priority");
        }
        Some(endpoints)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        List::<AddressOrMap>::schema(definitions)
    }
}

struct AddressOrMap;

impl Format for AddressOrMap {
    type Value = Endpoint;

    fn read(node: &Node, reader: &mut Reader) -> Option<Endpoint> {
        match &node.value {
            // The YAML parser has refused the map's only key, as with an IPv6 address that lacks its quotes.
            Value::Map(entries) if entries.is_empty() => {
                reader.expected(node, "an endpoint", "host:port, or an IPv6 one in quotes: \"[::1]:80\"")
            }
            Value::Map(_) => EndpointConfig::read(node, reader),
            _ => SocketAddress::read(node, reader).map(Endpoint::at),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([SocketAddress::schema(definitions), EndpointConfig::schema(definitions)])
    }
}

struct EndpointWeight;

type NonZeroWeight = Number<1, 65_535, u16>;

impl Format for EndpointWeight {
    type Value = u16;

    fn read(node: &Node, reader: &mut Reader) -> Option<u16> {
        if node.scalar() == Some("0") {
            let fix = "to send it nothing, write `health: draining`";
            return reader.refuse(node.span, "an endpoint's weight cannot be 0", fix);
        }
        NonZeroWeight::read(node, reader)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        NonZeroWeight::schema(definitions)
    }
}

struct HealthStates;

impl Choice for HealthStates {
    type Value = Health;

    const WHAT: &str = "a state of health";
    const WORDS: &[(&str, Health)] =
        &[("healthy", Health::Healthy), ("unhealthy", Health::Unhealthy), ("draining", Health::Draining)];
}
