//! A host that has a root HTTPProxy. Its Ingresses may add paths, under the guards of its virtual host.

use std::collections::HashSet;
use std::sync::Arc;

use steerway_model::{Action, HostPattern, Match, Name, Policies, Redirect, Route, ValueMatch};

use super::claims::is_acme_challenge;
use super::index::{HostIndex, HostKey};
use super::lookup::Lookup;
use super::objects::PathRule;
use super::output::{Dependency, ServedHost};
use super::paths::ACME_CHALLENGES;
use super::root_order::{GuardedPaths, in_order};
use super::routes::{HostRoutes, with_one_label};
use super::tls;
use crate::contour::root::{self, RootHost};
use crate::contour::{DIFFERENT_BEHAVIOR, HttpProxy, Problem, ProxyRoute};
use crate::object::Object;

/// The name of the chain for connections that no other takes, where hosts are served with the fallback certificate.
pub(super) const FALLBACK_CHAIN: &str = "(fallback)";

/// Gives each root that does not get the host its reason.
pub(super) fn refuse_others(host: &HostKey, owners: &HostIndex, lookup: &mut Lookup<'_>) {
    let winner = owners.root(host).map(|root| &root.key);
    let name = host.as_ref().map_or("", |host| &host.0);
    for root in owners.roots(host).filter(|root| Some(&root.key) != winner) {
        let cause = match winner {
            Some(winner) => format!("the older HTTPProxy {winner} has it; include this one there"),
            None => owners.check(&root.key, host).err().unwrap_or_default(),
        };
        root::refuse(root, &format!("{name} is not served: {cause}"), lookup);
    }
}

/// Contour would give the HTTPS requests for a host without TLS to the root of its wildcard.
pub(super) fn warn_under_wildcard(host: &HostKey, owners: &HostIndex, lookup: &mut Lookup<'_>) {
    let Some(name) = host.as_ref().filter(|name| !name.is_wildcard()) else { return };
    let wildcard = name.covering().nth(1);
    lookup.depend_on(Dependency::Host(wildcard.clone()));
    let has_tls =
        lookup.output.served.has_certificate || owners.root(host).is_some_and(|root| root.body.has_tls());
    let Some(root) = owners.root(&wildcard).filter(|root| root.body.has_tls() && !has_tls) else { return };
    let message = format!(
        "it names {} without TLS, so the HTTPProxy {} does not serve that host over HTTPS",
        name.0, root.key
    );
    for ingress in owners.ingresses(host) {
        lookup.output.warn(ingress, DIFFERENT_BEHAVIOR, &message);
    }
    if let Some(own) = owners.root(host) {
        lookup.report(own).warn(Problem::difference(message));
    }
}

pub(super) fn add_host(host: &HostPattern, root: &Arc<Object<HttpProxy>>, builder: &mut HostRoutes<'_, '_>) {
    let key = Some(host.clone());
    let any_labels = Match { hosts: vec![host.clone()], ..Match::default() };
    let whole_host = with_one_label(&any_labels, host);
    let is_blocked = builder.add_own(host, &whole_host);
    let (owners, lookup) = (builder.owners, &mut *builder.lookup);
    let RootHost { mut routes, chain, fallback, mut policies } = root::build(root, host, lookup);
    if is_blocked {
        routes.iter_mut().for_each(|route| route.route.action = Action::FAIL_CLOSED);
        root::report_blocked(root, lookup);
    }
    policies.inherit(&root::ingress_headers(lookup));
    let guarded = GuardedPaths::of(&lookup.output.served);
    inherit(&mut lookup.output.served, &policies);
    let has_tls = chain.is_some();
    let serves_https = chain.as_ref().is_some_and(|chain| chain.routes().is_some());
    let verifies_clients =
        chain.iter().flat_map(|chain| &chain.tls).any(|tls| tls.client_validation.is_some());
    // A trusted proxy may have ended the client's TLS, but cannot have checked its certificate for us.
    let accepts_ended_tls =
        !lookup.referents.settings.trusted_proxies.is_empty() && serves_https && !verifies_clients;
    // What a trusted proxy got over HTTPS is not redirected, and must not reach a wider route that permits plain HTTP.
    let has_insecure_route = routes.iter().any(|route| route.permits_insecure);
    let needing_tls = |route: &Route| {
        let refusal = (has_insecure_route && !accepts_ended_tls)
            .then(|| Arc::new(Route::generated_response(route.matches.clone(), 404)));
        std::iter::once(https_redirect(route)).chain(refusal)
    };
    let (mut plain, mut secure) = (Vec::new(), Vec::new());
    for ProxyRoute { mut route, permits_insecure, precedence } in routes {
        route.matches =
            Match { hosts: whole_host.hosts.clone(), headers: whole_host.headers.clone(), ..route.matches };
        let route = Arc::new(route);
        if has_tls && !permits_insecure {
            plain.extend(needing_tls(&route).map(|route| (precedence.clone(), route)));
        }
        if !has_tls || permits_insecure || accepts_ended_tls {
            plain.push((precedence.clone(), route.clone()));
        }
        secure.extend(serves_https.then_some((precedence, route)));
    }
    let mut only_plain = HashSet::new();
    for ingress in owners.ingresses(&key).filter(|ingress| owners.check(&ingress.key, &key).is_ok()) {
        if has_tls && !verifies_clients && !ingress.body.tls.iter().any(|(own, _)| *own == key) {
            only_plain.insert(&ingress.body.route_name);
        }
        let is_guarded = |rule: &PathRule| rule.host == key && !rule.path.text.starts_with(ACME_CHALLENGES);
        if (verifies_clients || policies.has_guard()) && ingress.body.rules.iter().any(is_guarded) {
            let message = format!(
                "its paths of {} come under the guards and the client validation of the HTTPProxy {}; to exempt them, make them routes there",
                host.0, root.key
            );
            lookup.output.warn(ingress, DIFFERENT_BEHAVIOR, &message);
        }
    }
    let served = &mut lookup.output.served;
    // As in Contour. Such a route would take requests from the root's guarded routes, which plain HTTP does not reach.
    // A guarded path stays, or a wider route would serve it without the guard.
    served.secure.retain(|route| {
        !only_plain.contains(&route.name) || is_acme_challenge(&route.matches.path) || guarded.has(route)
    });
    // An Ingress's routes would otherwise be a way around the client validation.
    for (precedence, route) in guarded.with_precedence(served.plain.drain(..)) {
        if verifies_clients && !is_acme_challenge(&route.matches.path) {
            plain.extend(needing_tls(&route).map(|route| (precedence.clone(), route)));
        } else {
            plain.push((precedence, route));
        }
    }
    secure.extend(guarded.with_precedence(served.secure.drain(..)));
    let not_found = Arc::new(Route::generated_response(any_labels.clone(), 404));
    [served.plain, served.secure] =
        [plain, secure].map(|routes| in_order(routes).chain([not_found.clone()]).collect());
    let Some(mut chain) = chain else { return tls::add_chain(&key, owners, lookup) };
    if serves_https {
        let name = chain_name(host, verifies_clients);
        let wanted = match fallback {
            Some(_) => ValueMatch::Regex([&name, FALLBACK_CHAIN].map(regex::escape).join("|")),
            None => ValueMatch::Exact(name.to_string()),
        };
        served
            .secure
            .iter_mut()
            .for_each(|route| Arc::make_mut(route).matches.filter_chain = Some(wanted.clone()));
        chain.name = Some(name);
        served.has_certificate = true;
        served.fallback = fallback;
    } else {
        served.secure.clear();
    }
    served.secure.push(Arc::new(Route::generated_response(any_labels, 421)));
    let certificate = chain.tls.as_ref().and_then(|tls| tls.certificates.first()?.label.clone());
    served.chain = Some(chain);
    tls::yield_to_root(&key, &root.key, certificate.as_deref(), owners, lookup);
}

/// A connection that is older than its host's client validation must not pass for one that has had it.
fn chain_name(host: &HostPattern, verifies_clients: bool) -> Name {
    format!("{}{}", host.0, if verifies_clients { " (client certificates)" } else { "" }).into()
}

/// Address rules hold here too. Credentials must not be asked for in plain text.
fn https_redirect(route: &Route) -> Arc<Route> {
    Arc::new(Route {
        matches: route.matches.clone(),
        action: Action::Redirect(Redirect { scheme: Some("https"), ..Redirect::default() }),
        policies: route.policies.filtered(|entry| entry.traits().is_for_connections),
        name: route.name.clone(),
        origin: route.origin.clone(),
    })
}

/// Puts the routes of a host's Ingresses under these policies, whose guards they cannot replace.
pub(super) fn inherit(served: &mut ServedHost, policies: &Policies) {
    if policies.is_empty() {
        return;
    }
    let mut policies = policies.clone();
    policies.enforce_guards();
    for route in served.plain.iter_mut().chain(&mut served.secure) {
        if !route.is_generated() && !route.is_https_redirect() && !is_acme_challenge(&route.matches.path) {
            Arc::make_mut(route).policies.inherit(&policies);
        }
    }
}
