use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use steerway_util::Name;
use steerway_xds::{Resource, ResourceType};

use super::grants::Grants;
use super::listener::Listener;
use super::rollout::Rollout;
use super::service::ServiceSettings;
use super::tls::UpstreamTls;
use crate::origin::Origin;
use crate::stored;

/// The configuration of a group of Envoys. Only what a rollout stages is stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proxy {
    pub listeners: Vec<Listener>,
    /// The certificate SANs that may take this proxy's view.
    #[serde(skip)]
    pub identities: Vec<String>,
    pub resources: Vec<RawResource>,
    /// Upstream TLS that this proxy uses in place of these services' own.
    #[serde(skip)]
    pub upstream_tls: BTreeMap<Name, Arc<UpstreamTls>>,
    /// The services that this proxy must not reach, so it gets no cluster for them.
    #[serde(skip)]
    pub withheld_services: BTreeSet<Name>,
    /// Settings that this proxy uses in place of these services' own. Only a rollout sets them.
    pub service_settings: BTreeMap<Name, Arc<ServiceSettings>>,
    #[serde(skip)]
    pub rollout: Option<Rollout>,
    #[serde(skip)]
    pub grants: Arc<Grants>,
}

/// An xDS resource that a user wrote. It is served as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RawResource {
    pub origin: Origin,
    pub resource: Resource,
}

#[derive(Serialize, Deserialize)]
struct StoredResource {
    origin: Origin,
    type_url: String,
    name: String,
    #[serde(with = "stored::bytes")]
    value: Vec<u8>,
}

impl Serialize for RawResource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { origin, resource } = self;
        let stored = StoredResource {
            origin: origin.clone(),
            type_url: resource.resource_type().url().into(),
            name: resource.name().into(),
            value: resource.as_bytes().into(),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RawResource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredResource { origin, type_url, name, value } = StoredResource::deserialize(deserializer)?;
        let resource = Resource::from_encoded(ResourceType::from_url(&type_url), &name, value);
        Ok(Self { origin, resource: resource.map_err(D::Error::custom)? })
    }
}
