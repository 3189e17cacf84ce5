//! HTTPProxy, ExtensionService and TLSCertificateDelegation.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use steerway_model::config::TextFormat;
use steerway_model::config::formats::UrlHost;
use steerway_model::{HostPattern, Origin};

use super::spec::Spec;
use super::wire;
use crate::ingress::annotations;
use crate::object::{ApiResource, Object, ObjectKey, ObjectKind, ObjectMeta};

pub(super) const GROUP: &str = "projectcontour.io";
/// A route or an include counts once more for each such part of its size.
const BYTES_OF_A_ROUTE: usize = 4096;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct WithStatus {
    spec: Value,
    status: Value,
}

/// What a status is compared with.
#[derive(Clone, PartialEq)]
pub(super) struct CurrentStatus {
    pub(super) generation: i64,
    pub(super) version: String,
    /// JSON text, which takes a fraction of the memory of a parsed tree.
    pub(super) json: Box<str>,
}

impl CurrentStatus {
    fn new(meta: &ObjectMeta, status: &Value) -> Self {
        Self {
            generation: meta.generation,
            version: meta.resource_version.clone(),
            json: status.to_string().into(),
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct HttpProxy {
    pub(crate) class: Option<String>,
    pub(super) origin: Origin,
    /// For a root: its host, or the reason why it has none.
    pub(super) host: Option<Result<HostPattern, String>>,
    pub(super) spec: Arc<Spec<wire::ProxySpec>>,
    /// What each use of it counts against the limits of includes.
    pub(super) weight: usize,
    pub(super) status: CurrentStatus,
}

/// What an include of `from` names.
pub(super) fn key_of(from: &Object<HttpProxy>, namespace: &str, name: &str) -> ObjectKey {
    ObjectKey::new(if namespace.is_empty() { &from.key.namespace } else { namespace }, name)
}

impl HttpProxy {
    pub(crate) fn has_tls(&self) -> bool {
        self.spec.fields.virtualhost.as_ref().is_some_and(|host| host.tls.is_some())
    }

    /// Whether the two are served alike.
    pub(super) fn has_same_spec(&self, other: &Self) -> bool {
        self.host == other.host && self.spec == other.spec
    }
}

impl ObjectKind for HttpProxy {
    type Wire = WithStatus;

    const RESOURCE: ApiResource = ApiResource::new("projectcontour.io/v1", "HTTPProxy", "httpproxies");

    fn from_wire(meta: &ObjectMeta, WithStatus { spec, status }: WithStatus) -> Self {
        // These are read by themselves, so that a spec which cannot be decoded still keeps its host from others.
        let class = spec["ingressClassName"].as_str().filter(|class| !class.is_empty()).map(Into::into);
        let root = spec.get("virtualhost").filter(|host| !host.is_null());
        let host = root.map(|root| host_pattern(root["fqdn"].as_str().unwrap_or_default()));
        let bytes = spec.to_string().len();
        let spec = Spec::<wire::ProxySpec>::decode(spec);
        Self {
            class: annotations::class(&meta.annotations).or(class),
            origin: Origin::object(format_args!("HTTPProxy {}", meta.key())),
            host,
            weight: 1 + spec.fields.routes.len() + spec.fields.includes.len() + bytes / BYTES_OF_A_ROUTE,
            spec: Arc::new(spec),
            status: CurrentStatus::new(meta, &status),
        }
    }
}

fn host_pattern(fqdn: &str) -> Result<HostPattern, String> {
    let host = fqdn.to_ascii_lowercase();
    let name = host.strip_prefix("*.").unwrap_or(&host);
    if name.contains([':', '*']) || name.ends_with('.') || UrlHost::parse(name).is_err() {
        return Err("spec.virtualhost.fqdn must be a host, such as shop.example.com or *.example.com".into());
    }
    Ok(HostPattern(host))
}

#[derive(Clone, PartialEq)]
pub(crate) struct ExtensionService {
    pub(super) spec: Arc<Spec<wire::ExtensionSpec>>,
    pub(super) status: CurrentStatus,
}

impl ObjectKind for ExtensionService {
    type Wire = WithStatus;

    const RESOURCE: ApiResource =
        ApiResource::new("projectcontour.io/v1alpha1", "ExtensionService", "extensionservices");

    fn from_wire(meta: &ObjectMeta, WithStatus { spec, status }: WithStatus) -> Self {
        Self { spec: Arc::new(Spec::decode(spec)), status: CurrentStatus::new(meta, &status) }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct CertificateDelegation(pub(super) Vec<wire::Delegation>);

impl ObjectKind for CertificateDelegation {
    type Wire = wire::DelegationObject;

    const RESOURCE: ApiResource =
        ApiResource::new("projectcontour.io/v1", "TLSCertificateDelegation", "tlscertificatedelegations");

    fn from_wire(_: &ObjectMeta, object: Self::Wire) -> Self {
        Self(object.spec.delegations)
    }
}
