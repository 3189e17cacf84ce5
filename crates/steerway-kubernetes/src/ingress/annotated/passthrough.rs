//! A host whose TLS connections go to a backend as they are.

use steerway_model::{
    ChainRoute, FilterChain, Guard, HostPattern, NetworkFilter, Policies, UpstreamOverride,
};
use steerway_policy::Policy;
use steerway_policy::addresses::{AllowIps, DenyIps};

use super::backends::{BackendError, ServicePort};
use super::{Refusal, forward_auth, guards, warn_about};
use crate::ingress::host_settings::HostSettings;
use crate::ingress::lookup::Lookup;
use crate::ingress::objects::Ingress;
use crate::nginx::Guards;
use crate::object::Object;
use crate::third_party;

/// Gives the host its chain, unless `ingress` has no backend for it. `all` are the Ingresses with rules for the host.
pub(in crate::ingress) fn add_passthrough(
    host: &HostPattern,
    settings: &HostSettings<'_>,
    ingress: &Object<Ingress>,
    all: &[&Object<Ingress>],
    lookup: &mut Lookup<'_>,
) -> bool {
    let body = &ingress.body;
    let root = body.rules.iter().find(|rule| rule.host == settings.source && rule.path.text_or_root() == "/");
    let Some(backend) = root.map(|rule| &rule.backend).or(body.default_backend.as_ref()) else {
        warn_about(
            lookup,
            ingress,
            "InvalidAnnotation",
            "ssl-passthrough",
            &format!("is ignored for {}: give it a rule for `/`", host.0),
        );
        return false;
    };
    let policies = address_rules(ingress, lookup);
    let port = match unenforceable(settings, ingress, all, &policies, lookup) {
        Some(cause) => Err(("UnsupportedAccessRule", cause)),
        None => ServicePort::of_backend(ingress, backend, lookup).map_err(|error| match error {
            BackendError::Missing(cause) => ("InvalidBackend", cause),
            BackendError::Refused(Refusal { cause, .. }) => ("UnsupportedAccessRule", cause),
        }),
    };
    let mut chain = FilterChain::closing(Some(host.clone()));
    chain.route = Some(ChainRoute { name: body.route_name.clone(), origin: body.origin.clone() });
    match port {
        Ok(port) => {
            if policies.has_guard() {
                let effect = "differs from ingress-nginx: the address rules hold for these connections too";
                warn_about(lookup, ingress, "AnnotationDiffers", "ssl-passthrough", effect);
            }
            chain.filter = NetworkFilter::TcpProxy(vec![port.backend(UpstreamOverride::Passthrough)]);
            chain.policies = policies;
        }
        Err((reason, cause)) => {
            warn_about(
                lookup,
                ingress,
                reason,
                "ssl-passthrough",
                &format!("closes the connections for {}: {cause}", host.0),
            );
        }
    }
    lookup.output.served.chain = Some(chain);
    lookup.output.served.has_certificate = false;
    true
}

/// With all access rules of a RoutePolicy.
fn address_rules(ingress: &Object<Ingress>, lookup: &Lookup<'_>) -> Policies {
    let (own, config) = (&ingress.body.nginx().tuning, lookup.referents.nginx);
    let mut policies = Policies::default();
    let allowed = own
        .allowed
        .as_ref()
        .or(config.tuning.allowed.as_ref())
        .filter(|allowed| !allowed.has_every_address());
    allowed.into_iter().for_each(|allowed| AllowIps(allowed.clone()).attach(&mut policies));
    let denied = own.denied.as_ref().or(config.tuning.denied.as_ref());
    denied.into_iter().for_each(|denied| DenyIps(denied.clone()).attach(&mut policies));
    let of_route_policy = lookup.referents.shared.policies.of_ingress(&ingress.key);
    let mut wider = of_route_policy
        .filtered(|entry| entry.traits().guard == Guard::Access || entry.traits().is_for_connections);
    wider.enforce_guards();
    policies.inherit(&wider);
    policies.inherit(&guards::blocked_networks(config));
    policies
}

/// An access rule that needs to see the requests.
fn unenforceable(
    settings: &HostSettings<'_>,
    ingress: &Object<Ingress>,
    all: &[&Object<Ingress>],
    policies: &Policies,
    lookup: &Lookup<'_>,
) -> Option<String> {
    let (own, config) = (ingress.body.nginx(), lookup.referents.nginx);
    let bind = &lookup.referents.settings.bind;
    let closes_host = |other: &&Object<Ingress>| {
        other.body.nginx().outcomes.closed == Guards::Host
            || other.body.access_rules.iter().any(|rule| rule.is_host_wide && rule.restricts(bind))
    };
    let has_login = own.passwords.is_some()
        || forward_auth::request_of(own, config).is_some()
        || settings.client_auth.is_some()
        || policies.unenforceable_on(steerway_model::SocketProtocol::Tcp).is_some();
    let is_closed = own.outcomes.closed != Guards::Nothing || all.iter().any(closes_host);
    let cause = "an access rule needs to see the requests, which are encrypted; leave it to the backend, and remove it";
    (config.failure.clone())
        .or_else(|| third_party::describe(&ingress.body.access_rules, bind))
        .or_else(|| (has_login || is_closed).then(|| cause.into()))
}
