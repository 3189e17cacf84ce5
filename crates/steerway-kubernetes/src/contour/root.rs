//! A root HTTPProxy as a host of the proxy: its routes, its filter chain and what its Ingresses inherit.

use std::sync::Arc;

use steerway_model::{
    Action, DownstreamTls, FilterChain, Guard, HostPattern, NetworkFilter, Origin, Policies,
};
use steerway_policy::Policy;
use steerway_policy::headers::{RequestHeaders, ResponseHeaders};

use super::authorization::HostAuthorization;
use super::conditions::Inherited;
use super::guards::HostPolicies;
use super::includes::Proxy;
use super::report::Problem;
use super::routes::{self, ProxyRoute};
use super::tls::{self, HostTls};
use super::{headers, tcp, wire};
use crate::ingress::lookup::Lookup;
use crate::ingress::output::Dependency;

pub(crate) struct RootHost {
    pub(crate) routes: Vec<ProxyRoute>,
    /// `None` if it has no `tls`. With one that is not valid, the chain closes its connections.
    pub(crate) chain: Option<FilterChain<()>>,
    pub(crate) fallback: Option<DownstreamTls>,
    /// What the routes of the host's Ingresses inherit.
    pub(crate) policies: Policies,
}

pub(crate) fn build(root: &Proxy, name: &HostPattern, lookup: &mut Lookup<'_>) -> RootHost {
    lookup.depend_on(Dependency::HttpProxy(root.key.clone()));
    lookup.report(root);
    let spec = &root.body.spec;
    let unreadable = wire::VirtualHost::default();
    let host = spec.fields.virtualhost.as_ref().unwrap_or(&unreadable);
    if spec.unknown.is_empty()
        && spec.fields.routes.is_empty()
        && spec.fields.includes.is_empty()
        && spec.fields.tcpproxy.is_none()
    {
        lookup.report(root).error(Problem::new(
            "SpecError",
            "NothingDefined",
            "it must have routes, includes or a tcpproxy",
        ));
    }
    let unknown = spec.unknown_below("virtualhost").or(spec.unknown_at_top());
    let policies = match unknown {
        Some(field) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
        None => HostPolicies::new(root, host, lookup),
    };
    let checked = |problem: Problem, lookup: &mut Lookup<'_>| {
        lookup.report(root).error(problem.within("the host is not served"));
    };
    let tls = host
        .tls
        .as_ref()
        .map(|tls| tls::of_host(root, host, tls, lookup).map_err(|problem| checked(problem, lookup)));
    let policies = policies.map_err(|problem| checked(problem, lookup)).ok();
    let is_tls_valid = tls.as_ref().is_none_or(Result::is_ok);
    let mut routes = routes::all(root, policies.as_ref().filter(|_| is_tls_valid), lookup);
    if policies.is_none() || !is_tls_valid {
        routes.push(ProxyRoute::new(
            root,
            "virtualhost",
            Inherited::default().everything(),
            Action::FAIL_CLOSED,
        ));
        // A redirect would lead to a port that closes.
        routes.iter_mut().for_each(|route| route.permits_insecure |= !is_tls_valid);
    }
    warn_of_plain_guards(root, host, &routes, lookup);
    let (tls, fallback) = match tls {
        None => (None, None),
        Some(Err(())) => (Some(Err(())), None),
        Some(Ok(HostTls::Passthrough)) => (Some(Ok(None)), None),
        Some(Ok(HostTls::Terminated { tls, fallback })) => (Some(Ok(Some(*tls))), fallback.map(|tls| *tls)),
    };
    let chain = match (tls, &spec.fields.tcpproxy) {
        (None, None) => None,
        (None, Some(_)) => {
            let message = "tcpproxy needs tls, with a secretName or with passthrough";
            lookup.report(root).error(Problem::new("TCPProxyError", "TLSMustBeConfigured", message));
            None
        }
        (Some(Ok(tls)), Some(_)) => {
            tcp_chain(root, host, name, tls, policies.as_ref(), lookup).or_else(|| closing(name))
        }
        (Some(Ok(Some(tls))), None) => {
            Some(FilterChain::new(Some(name.clone()), Some(tls), NetworkFilter::Http(Arc::new(()))))
        }
        (Some(_), _) => closing(name),
    };
    let has_client_validation = host.tls.as_ref().is_some_and(|tls| tls.client_validation.is_some());
    let inherited = policies
        .filter(|_| is_tls_valid || !has_client_validation)
        .and_then(|policies| policies.for_route(&wire::Route::default(), "", lookup).ok());
    let invalid =
        || Policies::invalid(format!("the HTTPProxy {} is not valid", root.key), root.body.origin.clone());
    RootHost { routes, chain, fallback, policies: inherited.unwrap_or_else(invalid) }
}

fn closing(name: &HostPattern) -> Option<FilterChain<()>> {
    Some(FilterChain::closing(Some(name.clone())))
}

/// `None` once an error has been reported.
fn tcp_chain(
    root: &Proxy,
    host: &wire::VirtualHost,
    name: &HostPattern,
    tls: Option<DownstreamTls>,
    policies: Option<&HostPolicies>,
    lookup: &mut Lookup<'_>,
) -> Option<FilterChain<()>> {
    let (route, backends) = tcp::backends(root, tls.is_none(), lookup)?;
    let policies = policies?;
    if policies.has_default_jwt()
        || host.authorization.as_ref().is_some_and(|own| !own.extension_ref.name.is_empty())
    {
        let message = "tcpproxy closes its connections: authorization and jwtProviders cannot be enforced on them; remove those";
        lookup.report(root).error(Problem::new("TCPProxyError", "TLSIncompatibleFeatures", message));
        return None;
    }
    if !policies.addresses.is_empty() {
        lookup.report(root).warn(Problem::difference("the host's IP policy holds for its tcpproxy too"));
    }
    let chain = FilterChain::new(Some(name.clone()), tls, NetworkFilter::TcpProxy(backends));
    Some(FilterChain { route: Some(route), policies: policies.addresses.clone(), ..chain })
}

/// Contour has a host's own authentication only on its HTTPS port.
fn warn_of_plain_guards(
    root: &Proxy,
    host: &wire::VirtualHost,
    routes: &[ProxyRoute],
    lookup: &mut Lookup<'_>,
) {
    let has_own_service = host.authorization.as_ref().is_some_and(|own| !own.extension_ref.name.is_empty());
    let is_authentication = |key| key == "jwt" || (has_own_service && key == "external_auth");
    for ProxyRoute { route, .. } in routes.iter().filter(|route| route.permits_insecure) {
        let mut guards =
            route.policies.entries().iter().filter(|entry| entry.traits().guard == Guard::Access);
        if guards.any(|entry| is_authentication(entry.key)) {
            lookup.report(root).warn(Problem::difference(format!(
                "the route {} has permitInsecure, and its authentication holds over plain HTTP too; to admit anyone, disable that on the route",
                route.name
            )));
        }
    }
}

/// Refuses a root that does not get its host. Its includes are not followed.
pub(crate) fn refuse(root: &Proxy, cause: &str, lookup: &mut Lookup<'_>) {
    lookup.depend_on(Dependency::HttpProxy(root.key.clone()));
    lookup.report(root).error(Problem::new("VirtualHostError", "DuplicateVhost", cause));
}

/// What Contour's configuration gives the routes of the Ingresses on a host without an HTTPProxy.
pub(crate) fn ingress_policies(lookup: &mut Lookup<'_>) -> Policies {
    let mut policies = ingress_headers(lookup);
    match HostAuthorization::new(None, "", lookup) {
        Ok(global) => global
            .and_then(|global| global.for_route(None))
            .into_iter()
            .for_each(|policy| policy.attach(&mut policies)),
        Err(problem) => policies = Policies::invalid(problem.message, Origin::object("globalExtAuth")),
    }
    policies
}

pub(crate) fn ingress_headers(lookup: &Lookup<'_>) -> Policies {
    let config = &lookup.referents.settings.contour;
    let mut policies = Policies::default();
    if config.has_headers_for_ingresses {
        // Both were checked with the file.
        let [request, response] = [&config.request_headers, &config.response_headers]
            .map(|policy| headers::edits(policy, &[]).unwrap_or_default().edits);
        RequestHeaders(request).attach(&mut policies);
        ResponseHeaders(response).attach(&mut policies);
    }
    policies
}

pub(crate) fn report_blocked(root: &Proxy, lookup: &mut Lookup<'_>) {
    let message =
        "its routes answer 500, since an Ingress has an access rule for the whole host that is not enforced";
    lookup.report(root).error(Problem::new("VirtualHostError", "UnsupportedAccessRule", message));
}
