//! One listener of a Gateway or ListenerSet: what it takes, and whether it can be served.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::api::gateway::{FrontendValidation, GatewaySpec, ListenerSpec, Namespaces};
use super::api::{ApiKind, GROUP, Held, Id};
use super::provision::ADMIN_PORT;
use super::references::Keyring;
use super::refusal::Refusal;
use steerway_model::{ClientValidation, DownstreamTls, HostPattern, TlsCertificate};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Protocol {
    Http,
    Https,
    Tls,
    Passthrough,
    Tcp,
}

impl Protocol {
    pub(super) fn reads_server_name(self) -> bool {
        matches!(self, Self::Https | Self::Tls | Self::Passthrough)
    }

    fn can_share_a_port_with(self, other: Self) -> bool {
        (self.reads_server_name() && other.reads_server_name()) || (self, other) == (Self::Http, Self::Http)
    }

    fn kinds(self) -> &'static [ApiKind] {
        match self {
            Self::Http | Self::Https => &[ApiKind::Http, ApiKind::Grpc],
            Self::Tls | Self::Passthrough => &[ApiKind::Tls],
            Self::Tcp => &[ApiKind::Tcp],
        }
    }
}

pub(super) struct Listener {
    pub(super) owner: Id,
    pub(super) name: String,
    pub(super) port: u16,
    pub(super) host: Option<HostPattern>,
    pub(super) protocol: Option<Protocol>,
    pub(super) kinds: Vec<ApiKind>,
    pub(super) namespaces: Namespaces,
    pub(super) tls: Option<DownstreamTls>,
    pub(super) refusal: Option<Refusal>,
    pub(super) conflict: Option<Refusal>,
    pub(super) unresolved: Option<Refusal>,
}

impl Listener {
    pub(super) fn new(
        spec: &ListenerSpec,
        owner: &Id,
        gateway: &Held<GatewaySpec>,
        keyring: &mut Keyring<'_>,
    ) -> Self {
        let protocol = match (&*spec.protocol, spec.tls.mode.as_deref()) {
            ("HTTP", _) => Some(Protocol::Http),
            ("HTTPS", _) => Some(Protocol::Https),
            ("TLS", Some("Passthrough")) => Some(Protocol::Passthrough),
            ("TLS", _) => Some(Protocol::Tls),
            ("TCP", _) => Some(Protocol::Tcp),
            _ => None,
        };
        let (possible, wanted) = (protocol.map_or(&[][..], Protocol::kinds), &spec.allowed_routes.kinds);
        let is_wanted =
            |kind: &ApiKind| wanted.is_empty() || wanted.iter().any(|own| own.is(GROUP, kind.name()));
        let wrong_kind = wanted.iter().find(|own| !possible.iter().any(|kind| own.is(GROUP, kind.name())));
        let mut listener = Self {
            owner: owner.clone(),
            name: spec.name.clone(),
            port: spec.port,
            host: spec.hostname.clone().filter(|_| protocol != Some(Protocol::Tcp)).map(HostPattern),
            protocol,
            kinds: possible.iter().copied().filter(is_wanted).collect(),
            namespaces: spec.allowed_routes.namespaces.clone(),
            tls: None,
            refusal: None,
            conflict: None,
            unresolved: None,
        };
        if let Some(error) = &spec.error {
            (listener.refusal, listener.kinds) = (Some(error.clone()), Vec::new());
        } else if protocol.is_none() {
            let message =
                format!("the protocol {} is not supported; use HTTP, HTTPS, TLS or TCP", spec.protocol);
            listener.refusal = Some(Refusal::new("UnsupportedProtocol", message));
        } else if [0, ADMIN_PORT].contains(&spec.port) {
            let message = format!("the port {} is not free for listeners; choose another", spec.port);
            listener.refusal = Some(Refusal::new("PortUnavailable", message));
        } else if matches!(protocol, Some(Protocol::Https | Protocol::Tls)) {
            listener.find_certificates(spec, keyring);
            if let Some(validation) =
                gateway.spec.tls.frontend.at(spec.port).filter(|_| protocol == Some(Protocol::Https))
            {
                listener.find_client_ca(validation, gateway.id(), keyring);
            }
        }
        if let Some(kind) = wrong_kind.filter(|_| listener.unresolved.is_none()) {
            let message =
                format!("a listener of the protocol {} cannot take a {}", spec.protocol, kind.sort());
            listener.unresolved = Some(Refusal::new("InvalidRouteKinds", message));
        }
        listener
    }

    /// It is served with those that can be used.
    fn find_certificates(&mut self, spec: &ListenerSpec, keyring: &mut Keyring<'_>) {
        let mut certificates = Vec::new();
        for reference in &spec.tls.certificate_refs {
            match keyring.identity(&self.owner, reference, "InvalidCertificateRef") {
                Ok((key, identity)) => {
                    certificates.push(TlsCertificate { label: Some(key.to_string().into()), identity })
                }
                Err(refusal) => _ = self.unresolved.get_or_insert(refusal),
            }
        }
        let mut seen = HashSet::new();
        certificates.retain(|certificate| seen.insert(certificate.label.clone()));
        if certificates.is_empty() {
            self.unresolved.get_or_insert_with(|| {
                Refusal::new("InvalidCertificateRef", "it has no certificate; add tls.certificateRefs")
            });
        } else {
            self.tls = Some(DownstreamTls { certificates, only_version: None, client_validation: None });
        }
    }

    fn find_client_ca(&mut self, validation: &FrontendValidation, gateway: &Id, keyring: &mut Keyring<'_>) {
        let (ca, refusal) =
            keyring.authorities(gateway, &validation.ca_certificate_refs, "InvalidCACertificateKind");
        if ca.is_empty() {
            let message =
                refusal.as_ref().map_or("no CA is named for its clients", |refusal| &refusal.message);
            self.refusal = Some(Refusal { reason: "NoValidCACertificate", message: message.into() });
        } else if let Some(tls) = &mut self.tls {
            tls.client_validation =
                Some(ClientValidation { ca: ca.into(), is_optional: validation.is_optional() });
        }
        self.unresolved = self.unresolved.take().or(refusal);
    }

    /// Whether its port and host are its own. They are also while a certificate is missing, so that its
    /// traffic does not go to a wider listener.
    pub(super) fn has_claim(&self) -> bool {
        self.protocol.is_some() && self.conflict.is_none() && ![0, ADMIN_PORT].contains(&self.port)
    }

    pub(super) fn unaccepted(&self) -> Option<&Refusal> {
        self.conflict.as_ref().or(self.refusal.as_ref())
    }

    pub(super) fn unserved(&self) -> Option<Refusal> {
        let lacks_tls = matches!(self.protocol, Some(Protocol::Https | Protocol::Tls)) && self.tls.is_none();
        let cause = self.refusal.as_ref().or(self.unresolved.as_ref().filter(|_| lacks_tls));
        self.conflict.clone().or(cause.map(|cause| Refusal { reason: "Invalid", ..cause.clone() }))
    }
}

/// The ports and hosts that earlier owners have taken.
#[derive(Default)]
pub(super) struct Claims(BTreeMap<u16, HashMap<Option<HostPattern>, Protocol>>);

impl Claims {
    /// A listener loses to those of earlier owners. Among one owner's, none wins.
    pub(super) fn settle(&mut self, listeners: &mut [Listener]) {
        for listener in listeners.iter_mut().filter(|listener| listener.has_claim()) {
            let taken = self.0.get(&listener.port);
            let rival = taken.and_then(|taken| taken.get_key_value(&listener.host).or(taken.iter().next()));
            listener.conflict =
                rival.and_then(|(host, protocol)| conflict(listener, host.as_ref(), *protocol));
        }
        let rivals: Vec<_> = (listeners.iter().enumerate())
            .filter_map(|(index, own)| {
                Some((index, own.port, own.host.clone(), own.protocol.filter(|_| own.has_claim())?))
            })
            .collect();
        for (index, port, host, protocol) in &rivals {
            let mut others = rivals.iter().filter(|(other, theirs, ..)| other != index && theirs == port);
            listeners[*index].conflict = others
                .find_map(|(.., host, protocol)| conflict(&listeners[*index], host.as_ref(), *protocol));
            if listeners[*index].conflict.is_none() {
                self.0.entry(*port).or_default().insert(host.clone(), *protocol);
            }
        }
    }
}

fn conflict(listener: &Listener, host: Option<&HostPattern>, protocol: Protocol) -> Option<Refusal> {
    let port = listener.port;
    if !listener.protocol?.can_share_a_port_with(protocol) {
        return Some(Refusal::new(
            "ProtocolConflict",
            format!("another listener has the port {port}, and their protocols cannot share one"),
        ));
    }
    (listener.host.as_ref() == host).then(|| {
        Refusal::new(
            "HostnameConflict",
            format!("another listener has the port {port} and the same host name"),
        )
    })
}
