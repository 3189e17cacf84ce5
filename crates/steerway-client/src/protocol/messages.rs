//! Requests and responses of both variants, in one shape.

use std::collections::BTreeSet;

use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::service::discovery::v3 as api;
use envoy_types::pb::google::protobuf::Any;
use envoy_types::pb::google::rpc;
use prost::Message;
use steerway_xds::ResourceType;
use steerway_xds::internal::ResourceName;
use steerway_xds::internal::{WireFields, text};

const WRAPPER: &str = "type.googleapis.com/envoy.service.discovery.v3.Resource";

pub(super) struct OutgoingRequest<'a> {
    pub(super) node: Option<Node>,
    pub(super) resource_type: &'a ResourceType,
    pub(super) version: String,
    pub(super) nonce: String,
    pub(super) rejection: Option<String>,
    /// The subscription before this request, and after it.
    pub(super) before: &'a BTreeSet<ResourceName>,
    pub(super) names: &'a BTreeSet<ResourceName>,
    /// Sends the wildcard as an empty list, the legacy form that old servers know too.
    pub(super) implicit_wildcard: bool,
    pub(super) initial_versions: Vec<(String, String)>,
}

impl OutgoingRequest<'_> {
    pub(super) fn encode(self, delta: bool) -> Vec<u8> {
        let node = self.node;
        let type_url = self.resource_type.url().into();
        let response_nonce = self.nonce;
        let error_detail = self.rejection.map(|message| rpc::Status {
            code: tonic::Code::InvalidArgument as i32,
            message,
            details: vec![],
        });
        let spelled = |name: &ResourceName| (!self.implicit_wildcard).then(|| name.to_string());
        if delta {
            api::DeltaDiscoveryRequest {
                resource_names_subscribe: self.names.difference(self.before).filter_map(spelled).collect(),
                resource_names_unsubscribe: self.before.difference(self.names).filter_map(spelled).collect(),
                initial_resource_versions: self.initial_versions.into_iter().collect(),
                node,
                type_url,
                response_nonce,
                error_detail,
                ..Default::default()
            }
            .encode_to_vec()
        } else {
            let version_info = self.version;
            let resource_names = self.names.iter().filter_map(spelled).collect();
            api::DiscoveryRequest {
                version_info,
                resource_names,
                node,
                type_url,
                response_nonce,
                error_detail,
                ..Default::default()
            }
            .encode_to_vec()
        }
    }
}

pub(super) struct ReceivedResource {
    pub(super) name: String,
    pub(super) version: String,
    /// `None` is a heartbeat: the resource has not changed.
    pub(super) bytes: Option<Vec<u8>>,
}

pub(super) struct DecodedResponse {
    pub(super) resource_type: ResourceType,
    pub(super) version: String,
    pub(super) nonce: String,
    /// An error stands for a resource whose name cannot be decoded.
    pub(super) resources: Vec<Result<ReceivedResource, String>>,
    pub(super) removed: Vec<String>,
    /// Per-resource errors (gRFC A88).
    pub(super) errors: Vec<(String, rpc::Status)>,
}

impl DecodedResponse {
    pub(super) fn decode(message: &[u8], delta: bool) -> Result<Self, prost::DecodeError> {
        let (type_url, version, nonce, resources, removed, errors) = if delta {
            let r = api::DeltaDiscoveryResponse::decode(message)?;
            let resources = r.resources.into_iter().map(|wrapped| unwrap(wrapped, &r.type_url, "")).collect();
            (r.type_url, r.system_version_info, r.nonce, resources, r.removed_resources, r.resource_errors)
        } else {
            let r = api::DiscoveryResponse::decode(message)?;
            let resources =
                r.resources.into_iter().map(|any| unwrap(wrap(any)?, &r.type_url, &r.version_info)).collect();
            (r.type_url, r.version_info, r.nonce, resources, Vec::new(), r.resource_errors)
        };
        let errors = errors
            .into_iter()
            .filter_map(|error| Some((error.resource_name?.name, error.error_detail?)))
            .collect();
        Ok(Self {
            resource_type: ResourceType::from_url(&type_url),
            version,
            nonce,
            resources,
            removed,
            errors,
        })
    }
}

fn wrap(any: Any) -> Result<api::Resource, String> {
    if any.type_url == WRAPPER {
        return api::Resource::decode(&*any.value).map_err(|error| error.to_string());
    }
    Ok(api::Resource { resource: Some(any), ..Default::default() })
}

fn unwrap(
    wrapped: api::Resource,
    type_url: &str,
    response_version: &str,
) -> Result<ReceivedResource, String> {
    let name = match &wrapped.resource {
        Some(any) if any.type_url != type_url => {
            return Err(format!("a {:?} among resources of another type", any.type_url));
        }
        // Every type of resource has its name in field 1.
        Some(any) if wrapped.name.is_empty() => {
            WireFields(&any.value).get(1).and_then(text).map_err(|error| error.to_string())?.into()
        }
        _ => wrapped.name,
    };
    let version = if wrapped.version.is_empty() { response_version.into() } else { wrapped.version };
    Ok(ReceivedResource { name, version, bytes: wrapped.resource.map(|any| any.value) })
}
