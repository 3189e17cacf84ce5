//! The client's side of xDS, in either variant, one encoded message at a time. It has no socket.

use std::collections::{BTreeMap, BTreeSet};

use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::service::discovery::v3 as discovery;
use envoy_types::pb::google::rpc::Status;
use prost::Message;
use steerway_xds::{Resource, ResourceType};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Variant {
    Sotw,
    Delta,
}

pub const VARIANTS: [Variant; 2] = [Variant::Sotw, Variant::Delta];

#[derive(Debug, Clone)]
pub struct Reply {
    pub resource_type: ResourceType,
    pub version: String,
    pub nonce: String,
    pub resources: Vec<Resource>,
    pub removed: Vec<String>,
    pub not_found: Vec<String>,
    versions: Vec<String>,
}

impl Reply {
    pub fn names(&self) -> Vec<&str> {
        self.resources.iter().map(Resource::name).collect()
    }

    pub fn decode<M: Message + Default>(&self, name: &str) -> M {
        let resource = self.resources.iter().find(|resource| resource.name() == name);
        M::decode(resource.unwrap_or_else(|| panic!("no {name} in {self:?}")).as_bytes()).unwrap()
    }
}

#[derive(Debug, Default, Clone)]
struct ScriptedType {
    names: BTreeSet<String>,
    /// Whether this stream has carried a request for the type.
    asked: bool,
    nonce: String,
    version: String,
    held: BTreeMap<String, (String, Resource)>,
}

impl ScriptedType {
    fn covers(&self, name: &str) -> bool {
        self.names.contains("*") || self.names.contains(name)
    }
}

/// The name field of every type that the tests use.
#[derive(Message)]
struct NameField {
    #[prost(string, tag = 1)]
    name: String,
}

#[derive(Debug, Clone)]
pub struct Script {
    pub variant: Variant,
    pub node: Node,
    /// Whether a wildcard alone is spelt as an empty list.
    pub legacy_wildcard: bool,
    types: BTreeMap<ResourceType, ScriptedType>,
    introduced: bool,
}

impl Script {
    pub fn new(variant: Variant, user_agent: &str, cluster: &str) -> Self {
        let node = Node {
            id: "test".into(),
            cluster: cluster.into(),
            user_agent_name: user_agent.into(),
            ..Default::default()
        };
        Self { variant, node, legacy_wildcard: false, types: BTreeMap::new(), introduced: false }
    }

    /// Forgets the stream, and keeps the resources.
    pub fn reconnect(&mut self) {
        self.introduced = false;
        for subscription in self.types.values_mut() {
            subscription.asked = false;
            subscription.nonce = String::new();
        }
    }

    pub fn held(&self, resource_type: &ResourceType) -> Vec<Resource> {
        self.types
            .get(resource_type)
            .iter()
            .flat_map(|s| s.held.values())
            .map(|(_, resource)| resource.clone())
            .collect()
    }

    pub fn names(&self, resource_type: &ResourceType) -> Vec<String> {
        self.types.get(resource_type).iter().flat_map(|subscription| subscription.names.clone()).collect()
    }

    /// Asks for exactly these names from now on.
    pub fn subscribe(&mut self, resource_type: &ResourceType, names: &[impl AsRef<str>]) -> Vec<u8> {
        let subscription = self.types.entry(resource_type.clone()).or_default();
        let names = names.iter().map(|name| name.as_ref().to_owned()).collect();
        let before = std::mem::replace(&mut subscription.names, names);
        let mut held = std::mem::take(&mut subscription.held);
        held.retain(|name, _| subscription.covers(name));
        subscription.held = held;
        let before = if subscription.asked { before } else { BTreeSet::new() };
        self.request(resource_type, Some(before), None)
    }

    /// Subscribes to one more name, in delta only. It costs the same however many names there are.
    pub fn subscribe_also(&mut self, resource_type: &ResourceType, name: &str) -> Vec<u8> {
        self.types.entry(resource_type.clone()).or_default().names.insert(name.into());
        let type_url = resource_type.url().into();
        let resource_names_subscribe = vec![name.into()];
        discovery::DeltaDiscoveryRequest { type_url, resource_names_subscribe, ..Default::default() }
            .encode_to_vec()
    }

    pub fn ack(&mut self, reply: &Reply) -> Vec<u8> {
        let whole_state = self.variant == Variant::Sotw
            && matches!(reply.resource_type, ResourceType::CLUSTER | ResourceType::LISTENER);
        let subscription = self.types.entry(reply.resource_type.clone()).or_default();
        subscription.nonce = reply.nonce.clone();
        subscription.version = reply.version.clone();
        if whole_state {
            subscription.held.clear();
        }
        for (resource, version) in reply.resources.iter().zip(&reply.versions) {
            if subscription.covers(resource.name()) {
                subscription.held.insert(resource.name().into(), (version.clone(), resource.clone()));
            }
        }
        for name in &reply.removed {
            subscription.held.remove(name);
        }
        self.request(&reply.resource_type, None, None)
    }

    /// Rejects the whole response.
    pub fn nack(&mut self, reply: &Reply, reason: &str) -> Vec<u8> {
        self.types.entry(reply.resource_type.clone()).or_default().nonce = reply.nonce.clone();
        self.request(
            &reply.resource_type,
            None,
            Some(Status { code: 3, message: reason.into(), details: vec![] }),
        )
    }

    fn request(
        &mut self,
        resource_type: &ResourceType,
        before: Option<BTreeSet<String>>,
        error_detail: Option<Status>,
    ) -> Vec<u8> {
        let node = (!std::mem::replace(&mut self.introduced, true)).then(|| self.node.clone());
        let subscription = self.types.get_mut(resource_type).unwrap();
        let first = !std::mem::replace(&mut subscription.asked, true);
        let type_url = resource_type.url().to_owned();
        let spelt = |names: Vec<String>| if self.legacy_wildcard && names == ["*"] { vec![] } else { names };
        if self.variant == Variant::Sotw {
            return discovery::DiscoveryRequest {
                version_info: subscription.version.clone(),
                resource_names: spelt(subscription.names.iter().cloned().collect()),
                response_nonce: subscription.nonce.clone(),
                node,
                type_url,
                error_detail,
                ..Default::default()
            }
            .encode_to_vec();
        }
        let mut request =
            discovery::DeltaDiscoveryRequest { node, type_url, error_detail, ..Default::default() };
        match before {
            Some(before) => {
                request.resource_names_subscribe =
                    spelt(subscription.names.difference(&before).cloned().collect());
                request.resource_names_unsubscribe =
                    before.difference(&subscription.names).cloned().collect();
            }
            None => request.response_nonce = subscription.nonce.clone(),
        }
        if first {
            request.initial_resource_versions = subscription
                .held
                .iter()
                .map(|(name, (version, _))| (name.clone(), version.clone()))
                .collect();
        }
        request.encode_to_vec()
    }

    pub fn read(&self, message: &[u8]) -> Reply {
        let (type_url, version, nonce, resources, removed, errors) = match self.variant {
            Variant::Sotw => {
                let r = discovery::DiscoveryResponse::decode(message).unwrap();
                let resources: Vec<_> = r.resources.into_iter().map(|any| (String::new(), any)).collect();
                (r.type_url, r.version_info, r.nonce, resources, vec![], r.resource_errors)
            }
            Variant::Delta => {
                let r = discovery::DeltaDiscoveryResponse::decode(message).unwrap();
                let resources = r.resources.into_iter().map(|r| (r.version, r.resource.unwrap())).collect();
                (
                    r.type_url,
                    r.system_version_info,
                    r.nonce,
                    resources,
                    r.removed_resources,
                    r.resource_errors,
                )
            }
        };
        let resource_type = ResourceType::from_url(&type_url);
        let (versions, resources) = resources
            .into_iter()
            .map(|(version, any)| {
                assert_eq!(any.type_url, type_url);
                let name = NameField::decode(&*any.value).unwrap().name;
                (version, Resource::from_encoded(resource_type.clone(), &name, any.value).unwrap())
            })
            .unzip();
        let not_found = errors.into_iter().filter(|error| error.error_detail.as_ref().unwrap().code == 5);
        let not_found = not_found.map(|error| error.resource_name.unwrap().name).collect();
        Reply { resource_type, version, nonce, resources, removed, not_found, versions }
    }
}
