//! One listener of a Gateway or ListenerSet: which routes it allows, and whether it can be served.

use std::collections::{BTreeMap, HashMap, HashSet};

use steerway_model::{
    ClientCertificates, ClientValidation, DownstreamTls, HostPattern, SocketProtocol, TlsCertificate,
    TlsParameters,
};

use super::api::gateway::{FrontendValidation, GatewaySpec, ListenerSpec, Namespaces};
use super::api::{ApiKind, ApiObject, GROUP, ObjectId};
use super::condition_reason::ConditionReason;
use super::provision::ADMIN_PORT;
use super::references::TlsRefResolver;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum GatewayProtocol {
    Http,
    Https,
    Tls,
    Passthrough,
    Tcp,
    Udp,
}

impl GatewayProtocol {
    pub(super) fn reads_server_name(self) -> bool {
        matches!(self, Self::Https | Self::Tls | Self::Passthrough)
    }

    fn can_share_a_port_with(self, other: Self) -> bool {
        (self.reads_server_name() && other.reads_server_name()) || (self, other) == (Self::Http, Self::Http)
    }

    fn kinds(self) -> &'static [ApiKind] {
        match self {
            Self::Http | Self::Https => &[ApiKind::HttpRoute, ApiKind::GrpcRoute],
            Self::Tls | Self::Passthrough => &[ApiKind::TlsRoute],
            Self::Tcp => &[ApiKind::TcpRoute],
            Self::Udp => &[ApiKind::UdpRoute],
        }
    }
}

pub(super) struct GatewayListener {
    pub(super) owner: ObjectId,
    pub(super) name: String,
    pub(super) port: u16,
    pub(super) host: Option<HostPattern>,
    pub(super) protocol: Option<GatewayProtocol>,
    pub(super) kinds: Vec<ApiKind>,
    pub(super) namespaces: Namespaces,
    pub(super) tls: Option<DownstreamTls>,
    pub(super) rejection: Option<ConditionReason>,
    pub(super) conflict: Option<ConditionReason>,
    pub(super) unresolved: Option<ConditionReason>,
}

impl GatewayListener {
    pub(super) fn new(
        spec: &ListenerSpec,
        owner: &ObjectId,
        gateway: &ApiObject<GatewaySpec>,
        resolver: &mut TlsRefResolver<'_>,
    ) -> Self {
        let protocol = match (&*spec.protocol, spec.tls.mode.as_deref()) {
            ("HTTP", _) => Some(GatewayProtocol::Http),
            ("HTTPS", _) => Some(GatewayProtocol::Https),
            ("TLS", Some("Passthrough")) => Some(GatewayProtocol::Passthrough),
            ("TLS", _) => Some(GatewayProtocol::Tls),
            ("TCP", _) => Some(GatewayProtocol::Tcp),
            ("UDP", _) => Some(GatewayProtocol::Udp),
            _ => None,
        };
        let possible = protocol.map_or(&[][..], GatewayProtocol::kinds);
        let wanted = &spec.allowed_routes.kinds;
        let is_wanted =
            |kind: &ApiKind| wanted.is_empty() || wanted.iter().any(|allowed| allowed.is(GROUP, kind.name()));
        let wrong_kind =
            wanted.iter().find(|allowed| !possible.iter().any(|kind| allowed.is(GROUP, kind.name())));
        let hostname = if matches!(protocol, Some(GatewayProtocol::Tcp | GatewayProtocol::Udp)) {
            None
        } else {
            spec.hostname.clone()
        };
        let mut listener = Self {
            owner: owner.clone(),
            name: spec.name.clone(),
            port: spec.port,
            host: hostname.map(HostPattern),
            protocol,
            kinds: possible.iter().copied().filter(is_wanted).collect(),
            namespaces: spec.allowed_routes.namespaces.clone(),
            tls: None,
            rejection: None,
            conflict: None,
            unresolved: None,
        };
        if let Some(error) = &spec.error {
            listener.rejection = Some(error.clone());
            listener.kinds = Vec::new();
        } else if protocol.is_none() {
            let message =
                format!("the protocol {} is not supported; use HTTP, HTTPS, TLS, TCP or UDP", spec.protocol);
            listener.rejection = Some(ConditionReason::new("UnsupportedProtocol", message));
        } else if [0, ADMIN_PORT].contains(&spec.port) {
            let message = format!("the port {} is not free for listeners; choose another", spec.port);
            listener.rejection = Some(ConditionReason::new("PortUnavailable", message));
        } else if matches!(protocol, Some(GatewayProtocol::Https | GatewayProtocol::Tls)) {
            listener.find_certificates(spec, resolver);
            if protocol == Some(GatewayProtocol::Https)
                && let Some(validation) = gateway.spec.tls.frontend.at(spec.port)
            {
                listener.find_client_ca(validation, gateway.id(), resolver);
            }
        }
        if listener.unresolved.is_none()
            && let Some(kind) = wrong_kind
        {
            let message =
                format!("a listener of the protocol {} cannot take a {}", spec.protocol, kind.group_kind());
            listener.unresolved = Some(ConditionReason::new("InvalidRouteKinds", message));
        }
        listener
    }

    /// The listener is served with those of its certificates that are usable.
    fn find_certificates(&mut self, spec: &ListenerSpec, resolver: &mut TlsRefResolver<'_>) {
        let mut certificates = Vec::new();
        for reference in &spec.tls.certificate_refs {
            match resolver.identity(&self.owner, reference, "InvalidCertificateRef") {
                Ok((key, identity)) => {
                    certificates.push(TlsCertificate { label: Some(key.to_string().into()), identity })
                }
                Err(rejection) => _ = self.unresolved.get_or_insert(rejection),
            }
        }
        let mut seen = HashSet::new();
        certificates.retain(|certificate| seen.insert(certificate.label.clone()));
        if certificates.is_empty() {
            self.unresolved.get_or_insert_with(|| {
                ConditionReason::new(
                    "InvalidCertificateRef",
                    "it has no certificate; add tls.certificateRefs",
                )
            });
        } else {
            self.tls = Some(DownstreamTls {
                certificates,
                parameters: TlsParameters::default(),
                client_validation: None,
            });
        }
    }

    fn find_client_ca(
        &mut self,
        validation: &FrontendValidation,
        gateway: &ObjectId,
        resolver: &mut TlsRefResolver<'_>,
    ) {
        let (ca, rejection) =
            resolver.ca_certificates(gateway, &validation.ca_certificate_refs, "InvalidCACertificateKind");
        if ca.is_empty() {
            let message =
                rejection.as_ref().map_or("no CA is named for its clients", |rejection| &rejection.message);
            self.rejection =
                Some(ConditionReason { reason: "NoValidCACertificate", message: message.into() });
        } else if let Some(tls) = &mut self.tls {
            let mode = if validation.is_optional() {
                ClientCertificates::Unverified
            } else {
                ClientCertificates::Required
            };
            tls.client_validation = Some(ClientValidation::new(ca.into(), mode));
        }
        self.unresolved = self.unresolved.take().or(rejection);
    }

    /// Listeners compete for a port only if this is equal.
    pub(super) fn socket(&self) -> (u16, SocketProtocol) {
        let is_udp = self.protocol == Some(GatewayProtocol::Udp);
        (self.port, if is_udp { SocketProtocol::Udp } else { SocketProtocol::Tcp })
    }

    /// Whether the listener holds its port and host. It also does while a certificate is missing, so that its
    /// traffic does not go to a wider listener.
    pub(super) fn has_claim(&self) -> bool {
        self.protocol.is_some() && self.conflict.is_none() && ![0, ADMIN_PORT].contains(&self.port)
    }

    /// Why `Accepted` is false.
    pub(super) fn not_accepted(&self) -> Option<&ConditionReason> {
        self.conflict.as_ref().or(self.rejection.as_ref())
    }

    /// Why `Programmed` is false.
    pub(super) fn not_programmed(&self) -> Option<ConditionReason> {
        let lacks_tls = matches!(self.protocol, Some(GatewayProtocol::Https | GatewayProtocol::Tls))
            && self.tls.is_none();
        let unresolved = if lacks_tls { self.unresolved.as_ref() } else { None };
        let cause = self.rejection.as_ref().or(unresolved);
        self.conflict.clone().or(cause.map(|cause| ConditionReason { reason: "Invalid", ..cause.clone() }))
    }
}

/// The ports and hosts that the Gateway and older ListenerSets have taken.
#[derive(Default)]
pub(super) struct PortClaims(BTreeMap<(u16, SocketProtocol), HashMap<Option<HostPattern>, GatewayProtocol>>);

impl PortClaims {
    /// A listener loses to those of earlier owners. If two listeners of one owner conflict, both lose.
    pub(super) fn resolve_conflicts(&mut self, listeners: &mut [GatewayListener]) {
        for listener in listeners.iter_mut().filter(|listener| listener.has_claim()) {
            let taken = self.0.get(&listener.socket());
            let competitor =
                taken.and_then(|taken| taken.get_key_value(&listener.host).or(taken.iter().next()));
            listener.conflict =
                competitor.and_then(|(host, protocol)| conflict(listener, host.as_ref(), *protocol));
        }
        let competitors: Vec<_> = (listeners.iter().enumerate())
            .filter(|(_, listener)| listener.has_claim())
            .filter_map(|(index, listener)| {
                Some((index, listener.socket(), listener.host.clone(), listener.protocol?))
            })
            .collect();
        for (index, port, host, protocol) in &competitors {
            let mut others =
                competitors.iter().filter(|(other, other_port, ..)| other != index && other_port == port);
            listeners[*index].conflict = others
                .find_map(|(.., host, protocol)| conflict(&listeners[*index], host.as_ref(), *protocol));
            if listeners[*index].conflict.is_none() {
                self.0.entry(*port).or_default().insert(host.clone(), *protocol);
            }
        }
    }
}

fn conflict(
    listener: &GatewayListener,
    host: Option<&HostPattern>,
    protocol: GatewayProtocol,
) -> Option<ConditionReason> {
    let port = listener.port;
    if !listener.protocol?.can_share_a_port_with(protocol) {
        return Some(ConditionReason::new(
            "ProtocolConflict",
            format!("another listener has the port {port}, and their protocols cannot share one"),
        ));
    }
    (listener.host.as_ref() == host).then(|| {
        ConditionReason::new(
            "HostnameConflict",
            format!("another listener has the port {port} and the same host name"),
        )
    })
}
