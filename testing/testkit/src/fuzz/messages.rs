//! xDS messages in an order that makes no sense. One in five is also mutated.

use envoy_types::pb::envoy::service::discovery::v3 as api;
use envoy_types::pb::google::protobuf::Any;
use envoy_types::pb::google::rpc::Status;
use fastrand::Rng;
use prost::Message;
use steerway_xds::{Resource, ResourceType};

use super::{mutate_protobuf, pick};
use crate::resources;

pub const NAMES: [&str; 4] = ["a", "b", "c", "*"];
pub const TYPES: [ResourceType; 5] = [
    ResourceType::CLUSTER,
    ResourceType::ENDPOINTS,
    ResourceType::LISTENER,
    ResourceType::ROUTES,
    ResourceType::SECRET,
];

pub fn resource(random: &mut Rng, resource_type: &ResourceType) -> Resource {
    let name = pick(random, &NAMES[..3]);
    let other = pick(random, &NAMES[..3]);
    let revision = random.u32(..3);
    match *resource_type {
        ResourceType::CLUSTER => resources::cluster_with_secret(name, other, revision),
        ResourceType::ENDPOINTS => resources::endpoints(name, 0..revision),
        ResourceType::LISTENER if revision == 0 => resources::tcp_listener(name, other),
        ResourceType::LISTENER => resources::http_listener(name, other, revision),
        ResourceType::ROUTES => resources::routes(name, &[other]),
        _ => resources::secret(name),
    }
}

fn names(random: &mut Rng) -> Vec<String> {
    (0..*pick(random, &[0, 0, 1, 2, 4])).map(|_| pick(random, &NAMES).to_string()).collect()
}

fn sometimes_mutated(random: &mut Rng, message: Vec<u8>) -> Vec<u8> {
    if random.u8(..5) == 0 { mutate_protobuf(random, &message) } else { message }
}

/// Nonces are counted from 1, and `responses` have been sent.
pub fn request(random: &mut Rng, delta: bool, responses: u64) -> Vec<u8> {
    let type_url = pick(random, &TYPES).url().into();
    let response_nonce = Some(responses.saturating_sub(random.u64(..4))).filter(|&nonce| nonce > 0);
    let response_nonce = response_nonce.map(|nonce| format!("{nonce:x}")).unwrap_or_default();
    let error_detail =
        (random.u8(..4) == 0).then(|| Status { message: names(random).concat(), ..Default::default() });
    let message = match delta {
        true => api::DeltaDiscoveryRequest {
            resource_names_subscribe: names(random),
            resource_names_unsubscribe: names(random),
            initial_resource_versions: names(random)
                .pop()
                .map(|name| (name, "old".into()))
                .into_iter()
                .collect(),
            type_url,
            response_nonce,
            error_detail,
            ..Default::default()
        }
        .encode_to_vec(),
        false => api::DiscoveryRequest {
            resource_names: names(random),
            version_info: names(random).concat(),
            type_url,
            response_nonce,
            error_detail,
            ..Default::default()
        }
        .encode_to_vec(),
    };
    sometimes_mutated(random, message)
}

pub fn response(random: &mut Rng, delta: bool) -> Vec<u8> {
    let resource_type = pick(random, &TYPES);
    let type_url = resource_type.url().to_owned();
    let nonce = random.u8(..).to_string();
    let listed: Vec<_> = (0..random.u8(..4)).map(|_| resource(random, resource_type)).collect();
    let any =
        |resource: &Resource| Any { type_url: resource_type.url().into(), value: resource.as_bytes().into() };
    let failed = |name| api::ResourceError {
        resource_name: Some(api::ResourceName { name, ..Default::default() }),
        error_detail: Some(Status { code: 5, ..Default::default() }),
    };
    let resource_errors = names(random).into_iter().skip(1).map(failed).collect();
    let message = match delta {
        true => {
            let wrap = |resource: &Resource| api::Resource {
                name: resource.name().into(),
                version: resource.version().to_string(),
                resource: Some(any(resource)),
                ..Default::default()
            };
            let resources = listed.iter().map(wrap).collect();
            let removed_resources = names(random);
            api::DeltaDiscoveryResponse {
                resources,
                removed_resources,
                resource_errors,
                type_url,
                nonce,
                ..Default::default()
            }
            .encode_to_vec()
        }
        false => {
            let resources = listed.iter().map(any).collect();
            let version_info = nonce.clone();
            api::DiscoveryResponse {
                resources,
                version_info,
                resource_errors,
                type_url,
                nonce,
                ..Default::default()
            }
            .encode_to_vec()
        }
    };
    sometimes_mutated(random, message)
}
