//! What holds at one port of a workload. Translation and `route` both read it.

use steerway_model::{Inbound, Name, Origin, ServiceSettings, Workload};
use steerway_policy::Policy;
use steerway_policy::access::AccessList;
use steerway_policy::mutual_tls::MutualTls;
use steerway_util::mesh::DEFAULT_TRUST_DOMAIN;

#[derive(Debug, Clone, PartialEq)]
pub struct MeshSettings {
    pub trust_domain: Name,
    /// For the services that do not say.
    pub mutual_tls: MutualTls,
}

impl Default for MeshSettings {
    fn default() -> Self {
        Self { trust_domain: DEFAULT_TRUST_DOMAIN.into(), mutual_tls: MutualTls::Strict }
    }
}

#[derive(Debug)]
pub struct PortRules {
    pub takes_plain_text: bool,
    /// Without HTTP, methods and paths are not known.
    pub is_http: bool,
    /// A call must pass all. Each comes with its service, and with where it is defined.
    pub lists: Vec<(Name, AccessList, Vec<Origin>)>,
}

impl PortRules {
    /// A port that is no service's gets the rules of all of the workload's services, or it would be a way round them.
    pub fn of<'a>(
        workload: &Workload,
        port: Option<u16>,
        settings_of: impl Fn(&str) -> Option<&'a ServiceSettings>,
        mesh: &MeshSettings,
    ) -> Self {
        let of_port = port.and_then(|port| workload.ports.get(&port));
        let names = of_port.map_or_else(|| workload.services(), |names| names.iter().collect());
        let services: Vec<_> = names.into_iter().map(|name| (name, settings_of(name))).collect();
        let mode_of = |settings: Option<&ServiceSettings>| match settings {
            Some(settings) => MutualTls::get(&settings.policies).copied().unwrap_or(mesh.mutual_tls),
            None => MutualTls::Strict,
        };
        // Strict wins where two services share a port.
        let is_permissive = match &services[..] {
            [] => mesh.mutual_tls == MutualTls::Permissive,
            all => all.iter().all(|(_, settings)| mode_of(*settings) == MutualTls::Permissive),
        };
        let declares_http = services.iter().any(|(_, settings)| settings.is_some_and(is_http));
        let is_proxyless = workload.inbound == Inbound::Proxyless;
        let lists = services.iter().flat_map(|&(name, settings)| {
            let lists = match settings {
                Some(settings) => AccessList::of(settings, &mesh.trust_domain),
                None => vec![(AccessList::denying_all("its rules have not been read".into()), Vec::new())],
            };
            lists.into_iter().map(move |(list, origins)| {
                (name.clone(), if is_proxyless { list.for_grpc() } else { list }, origins)
            })
        });
        Self {
            takes_plain_text: is_permissive && matches!(workload.inbound, Inbound::Captured { .. }),
            is_http: is_proxyless || (of_port.is_some() && declares_http),
            lists: lists.collect(),
        }
    }
}

/// An application that does its own TLS leaves a sidecar no requests to see.
pub(super) fn is_http(settings: &ServiceSettings) -> bool {
    let declared = match &settings.mesh {
        Some(mesh) => mesh.is_http,
        None => settings.protocol != steerway_model::Protocol::Tcp,
    };
    declared && settings.tls.is_none()
}
