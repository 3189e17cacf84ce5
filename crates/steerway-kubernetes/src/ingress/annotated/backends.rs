//! The backends of a rule: its Service, its canary, its mirror, and the Service that stands in for it.

use std::sync::Arc;

use steerway_model::validate::pem::CertificateChain;
use steerway_model::{
    Action, Backend, Balancer, ClusterSettings, Condition, Name, Protocol, UpstreamOverride, UpstreamTls,
};
use steerway_policy::affinity::{CookieAffinity, Pinning};
use steerway_policy::error_service::ErrorService;
use steerway_policy::header_templates::HeaderTemplate;
use steerway_policy::mirror::{Mirror, MirrorHost, Mirrors};
use steerway_policy::{Policy, Template, Variable};

use super::{Refusal, RuleBuilder, warn_about};
use crate::ingress::claims::CanaryClaim;
use crate::ingress::lookup::Lookup;
use crate::ingress::objects::{Ingress, IngressBackend};
use crate::ingress::paths::may_be_a_pattern;
use crate::nginx::backend::{BackendProtocol, BackendTls};
use crate::nginx::canary::Canary;
use crate::nginx::values;
use crate::object::{Object, ObjectKey};
use crate::service::{self, KubeService};
use crate::third_party;
use crate::wire::BackendPort;

/// A port of a Service that exists.
pub(super) struct ServicePort {
    pub(super) service: Arc<Object<KubeService>>,
    pub(super) number: u16,
}

pub(super) enum BackendError {
    /// Its requests get 503.
    Missing(String),
    Refused(Refusal),
}

impl From<Refusal> for BackendError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl ServicePort {
    pub(super) fn find(key: &ObjectKey, number: u16, lookup: &mut Lookup<'_>) -> Result<Self, String> {
        let service = lookup.service(key)?;
        // The name of a headless Service leads to its Pods, so a URL has their port.
        let ports = || service.body.ports.iter();
        let listed =
            ports().find(|port| port.number == number).or(ports().find(|port| port.target == number));
        let number = listed.map_or(number, |port| port.number);
        let number = lookup.port(&service, &BackendPort { name: None, number: Some(number.into()) })?;
        Ok(Self { service, number })
    }

    pub(super) fn of_backend(
        ingress: &Object<Ingress>,
        backend: &IngressBackend,
        lookup: &mut Lookup<'_>,
    ) -> Result<Self, BackendError> {
        let IngressBackend::Service(name, wanted) = backend else {
            return Err(BackendError::Missing("a backend of the kind `resource` is not supported".into()));
        };
        let key = ingress.key.sibling(name);
        let service = lookup.service(&key).map_err(BackendError::Missing)?;
        if let Some(cause) =
            third_party::describe(&service.body.access_rules, &lookup.referents.settings.bind)
        {
            let cause = format!("its routes to the Service {key} answer 500, since {cause}");
            return Err(Refusal { annotation: None, cause }.into());
        }
        for warning in &service.body.warnings {
            lookup.output.warn(ingress, "InvalidAnnotation", &format!("the Service {key}: {warning}"));
        }
        let number = lookup.port(&service, wanted).map_err(BackendError::Missing)?;
        Ok(Self { service, number })
    }

    pub(super) fn backend(&self, upstream: UpstreamOverride) -> Backend {
        Backend { upstream, ..Backend::new(service::name_of(&self.service.key, self.number), 1) }
    }

    /// For a URL that names the Service. As in nginx, HTTPS is not verified unless the Service's own settings ask for it.
    pub(super) fn backend_of_url(&self, is_https: bool) -> Backend {
        let tls = is_https.then(|| Some(UpstreamTls::default()));
        self.backend(ClusterSettings { tls, ..ClusterSettings::default() }.into())
    }

    /// What the Service itself says: its protocol, and whether it has TLS.
    fn speaks(&self) -> (Protocol, bool) {
        let port = self.service.body.ports.iter().find(|port| port.number == self.number);
        port.map_or((Protocol::Http, false), |port| (port.protocol, port.tls))
    }

    /// With the annotations of `ingress`. `protocol` is what it asks for, and is not `LikeClient`.
    pub(super) fn annotated_backend(
        &self,
        ingress: &Object<Ingress>,
        protocol: Option<BackendProtocol>,
        balancer: Option<&Balancer>,
        lookup: &mut Lookup<'_>,
    ) -> Result<Backend, Refusal> {
        let (own, config) = (ingress.body.nginx(), lookup.referents.nginx);
        let (own_protocol, has_own_tls) = self.speaks();
        let (protocol, has_tls) = match protocol {
            None | Some(BackendProtocol::LikeClient) => (own_protocol, has_own_tls),
            Some(BackendProtocol::Http) => (Protocol::Http, false),
            Some(BackendProtocol::Https) => (Protocol::Http, true),
            Some(BackendProtocol::Grpc) => (Protocol::Grpc, false),
            Some(BackendProtocol::Grpcs) => (Protocol::Grpc, true),
        };
        let tls = if has_tls { Some(self.tls(ingress, &own.backend_tls, lookup)?) } else { None };
        let is_own_tls =
            has_tls == has_own_tls && tls.as_ref().is_none_or(|tls| *tls == UpstreamTls::default());
        let settings = ClusterSettings {
            protocol: (protocol != own_protocol).then_some(protocol),
            tls: (!is_own_tls).then_some(tls),
            balancer: balancer.or(own.tuning.balancer.as_ref()).or(config.tuning.balancer.as_ref()).cloned(),
            connect_timeout: own.tuning.connect_timeout.or(config.tuning.connect_timeout),
            idle_connection_timeout: config.idle_connection_timeout,
            ..ClusterSettings::default()
        };
        Ok(self.backend(settings.into()))
    }

    fn tls(
        &self,
        ingress: &Object<Ingress>,
        own: &BackendTls,
        lookup: &mut Lookup<'_>,
    ) -> Result<UpstreamTls, Refusal> {
        let BackendTls { secret, verifies, name, sends_name, parameters } = own;
        let of_service = format!("{}.{}.svc", self.service.key.name, self.service.key.namespace);
        let mut tls = UpstreamTls {
            server_name: sends_name.then(|| name.clone().unwrap_or_else(|| of_service.clone())),
            parameters: parameters.clone(),
            ..UpstreamTls::default()
        };
        let Some(secret_name) = secret else { return Ok(tls) };
        let refuse = |cause| {
            Refusal::of("proxy-ssl-secret")(format!("the Secret {secret_name} cannot be used: {cause}"))
        };
        let secret = lookup.secret(&ingress.key.sibling(secret_name)).map_err(refuse)?;
        let ca = secret.data.get("ca.crt");
        tls.identity = match secret.identity {
            Ok(identity) => Some((*identity).clone()),
            Err(_) if !secret.has_certificate && ca.is_some() => None,
            Err(cause) => return Err(refuse(cause)),
        };
        if *verifies {
            let ca = ca.ok_or_else(|| refuse("it has no key ca.crt".into()))?;
            let ca = CertificateChain::from_pem(&ca.0).map_err(|error| refuse(format!("ca.crt: {error}")))?;
            tls.ca = Some(ca.to_pem().into());
            tls.sans = name
                .clone()
                .map_or_else(|| vec![format!("{of_service}.cluster.local"), of_service], |name| vec![name]);
        }
        Ok(tls)
    }
}

impl RuleBuilder<'_, '_> {
    /// The actions of a rule that forwards. It adds the headers that the chosen backend needs.
    pub(super) fn forward(
        &mut self,
        backend: &IngressBackend,
        is_https: bool,
        headers: &mut Vec<HeaderTemplate>,
    ) -> Result<Vec<(Option<Condition>, Action)>, Refusal> {
        let ingress = self.claim.ingress;
        let protocol = match self.own.protocol {
            Some(BackendProtocol::LikeClient) => {
                Some(if is_https { BackendProtocol::Https } else { BackendProtocol::Http })
            }
            // The backend of such a host speaks TLS, also to the requests that come in plain text.
            None if self.host.is_passthrough && self.own.host.is_passthrough => Some(BackendProtocol::Https),
            written => written,
        };
        let stand_in = self.default_backend();
        if *backend == IngressBackend::NotFound {
            stand_in.iter().for_each(|stand_in| self.add_error_service(stand_in));
            return Ok(vec![(None, Action::respond(404))]);
        }
        let port = match ServicePort::of_backend(ingress, backend, self.lookup) {
            Ok(port) => Some(port),
            Err(BackendError::Refused(refusal)) => return Err(refusal),
            Err(BackendError::Missing(cause)) => {
                let effect = if stand_in.is_some() { "go to its default-backend" } else { "get 503" };
                self.lookup.output.warn(
                    ingress,
                    "InvalidBackend",
                    &format!("{cause}; requests for it {effect}"),
                );
                None
            }
        };
        let is_grpc = match protocol {
            Some(protocol) => matches!(protocol, BackendProtocol::Grpc | BackendProtocol::Grpcs),
            None => port.as_ref().is_some_and(|port| port.speaks().0 == Protocol::Grpc),
        };
        self.add_body_limit(is_grpc);
        if let Some(stand_in) = &stand_in {
            let is_down = port.as_ref().is_none_or(|port| !self.lookup.is_ready(&port.service));
            if is_down && self.lookup.is_ready(&stand_in.service) {
                let fixed = self.error_headers().into_iter().chain([("x-code", "503".into())]);
                let values = fixed.map(|(name, value)| (name, Template::from(&*value)));
                let all = values.chain([("x-format", Variable::Header("accept".into()).into())]);
                headers.extend(all.map(|(name, value)| HeaderTemplate { name: name.into(), value }));
                return Ok(vec![(None, Action::Forward(vec![stand_in.backend(UpstreamOverride::None)]))]);
            }
            self.add_error_service(stand_in);
        }
        let Some(port) = port else { return Ok(vec![(None, Action::respond(503))]) };
        let main = port.annotated_backend(ingress, protocol, None, self.lookup)?;
        self.add_mirror();
        let canary = self.claim.canary.and_then(|canary| self.canary(canary, protocol));
        self.add_affinity(canary.as_ref().is_some_and(|(_, canary)| canary.is_sticky));
        Ok(match canary {
            Some((backend, canary)) if backend.service != main.service => split(main, backend, canary),
            _ => vec![(None, Action::Forward(vec![main]))],
        })
    }

    /// As in ingress-nginx, a canary without a ready endpoint takes no requests.
    fn canary<'c>(
        &mut self,
        claim: CanaryClaim<'c>,
        protocol: Option<BackendProtocol>,
    ) -> Option<(Backend, &'c Canary)> {
        let CanaryClaim { ingress, backend } = claim;
        let theirs = ingress.body.nginx();
        let policies = self.lookup.referents.shared.policies;
        let is_main_guarded =
            self.own.restricts_access || policies.of_ingress(&self.claim.ingress.key).has_guard();
        if !is_main_guarded && (theirs.restricts_access || policies.of_ingress(&ingress.key).has_guard()) {
            let message = format!(
                "the canary is not served: it has access rules, but gets those of the Ingress {}, which has none; move them there",
                self.claim.ingress.key
            );
            self.lookup.output.warn(ingress, "UnsupportedAccessRule", &message);
            return None;
        }
        let own_choices = [
            ("affinity", theirs.affinity.is_some() && theirs.affinity != self.own.affinity),
            ("upstream-hash-by", theirs.hash.is_some() && theirs.hash != self.own.hash),
        ];
        for (annotation, _) in own_choices.into_iter().filter(|(_, differs)| *differs) {
            let effect = "differs from ingress-nginx: a canary takes it from its main Ingress; set it there";
            warn_about(self.lookup, ingress, "AnnotationDiffers", annotation, effect);
        }
        let port = ServicePort::of_backend(ingress, backend, self.lookup).map_err(|error| {
            let (BackendError::Missing(cause) | BackendError::Refused(Refusal { cause, .. })) = error;
            self.lookup.output.warn(
                ingress,
                "InvalidBackend",
                &format!("the canary takes no requests: {cause}"),
            );
        });
        let port = port.ok().filter(|port| self.lookup.is_ready(&port.service))?;
        // The same annotations have been accepted for the main backend.
        let backend = port
            .annotated_backend(self.claim.ingress, protocol, theirs.tuning.balancer.as_ref(), self.lookup)
            .ok()?;
        Some((backend, theirs.canary.as_ref()?))
    }

    fn add_affinity(&mut self, keeps_service: bool) {
        let Some(cookie) = &self.own.affinity else {
            return self.own.hash.iter().cloned().for_each(|hash| hash.attach(&mut self.policies));
        };
        // A regex is no cookie's path.
        let of_rule = values::cookie_attribute(self.place.path).ok().filter(|path| !may_be_a_pattern(path));
        let path =
            if cookie.path.is_empty() { of_rule.unwrap_or_else(|| "/".into()) } else { cookie.path.clone() };
        let seed = format!("{} {}", self.claim.ingress.uid, self.claim.ingress.key);
        let pinning = cookie.pinning.clone().map(|pinning| Pinning { seed, ..pinning });
        CookieAffinity { path, pinning, keeps_service, ..cookie.clone() }.attach(&mut self.policies);
    }

    fn add_mirror(&mut self) {
        let Some(target) = &self.own.mirror else { return };
        match ServicePort::find(&self.claim.ingress.key.sibling(&target.service), target.port, self.lookup) {
            Ok(port) => {
                let Backend { service, upstream, .. } = port.backend_of_url(target.is_https);
                let mirror = Mirror {
                    service,
                    upstream,
                    per_million: 1_000_000,
                    host: MirrorHost::Text(target.host.clone()),
                };
                Mirrors(vec![mirror]).attach(&mut self.policies);
            }
            Err(cause) => self.warn("InvalidBackend", "mirror-target", &format!("is ignored: {cause}")),
        }
    }

    /// The first port of that Service.
    fn default_backend(&mut self) -> Option<ServicePort> {
        let name: &Name = self.own.default_backend.as_ref()?;
        let found = self.lookup.service(&self.claim.ingress.key.sibling(name)).and_then(|service| {
            let number = service
                .body
                .ports
                .first()
                .ok_or_else(|| format!("the Service {name} has no TCP port"))?
                .number;
            Ok(ServicePort { service, number })
        });
        found
            .map_err(|cause| self.warn("InvalidBackend", "default-backend", &format!("is ignored: {cause}")))
            .ok()
    }

    fn add_error_service(&mut self, port: &ServicePort) {
        let statuses = self.own.tuning.error_statuses.as_ref().or(self.config.tuning.error_statuses.as_ref());
        let policy = ErrorService {
            backend: port.backend(UpstreamOverride::None),
            statuses: statuses.cloned().unwrap_or_default(),
            is_only_for_envoy: self.own.keeps_backend_errors,
            headers: self.error_headers().into(),
        };
        policy.attach(&mut self.policies);
    }

    fn error_headers(&self) -> [(&'static str, String); 4] {
        let place = self.place;
        let all = [
            ("x-namespace", &*place.ingress.namespace),
            ("x-ingress-name", &*place.ingress.name),
            ("x-service-name", place.service),
            ("x-service-port", place.port),
        ];
        all.map(|(name, value)| (name, value.replace(char::is_control, "")))
    }
}

fn split(main: Backend, other: Backend, canary: &Canary) -> Vec<(Option<Condition>, Action)> {
    let only = |is_canary: bool| Action::Forward(vec![if is_canary { &other } else { &main }.clone()]);
    let mut actions: Vec<_> = canary
        .choices
        .iter()
        .map(|choice| (Some(choice.condition.clone()), only(choice.is_for_canary)))
        .collect();
    let by_weight = if canary.weight == 0 || canary.main_weight == 0 {
        only(canary.weight > 0)
    } else {
        let weighted = |backend: &Backend, weight| Backend { weight, ..backend.clone() };
        Action::Forward(vec![weighted(&main, canary.main_weight), weighted(&other, canary.weight)])
    };
    // A last choice that changes nothing needs no route.
    while actions.pop_if(|(_, action)| *action == by_weight).is_some() {}
    actions.push((None, by_weight));
    actions
}
