//! The routes of each host, in the order in which they are tried.

use super::Built;
use super::annotations::PlainHttp;
use super::claims::{self, ByPath, Claim, Claims};
use super::objects::{Backend, Ingress};
use super::owners::Owners;
use crate::model::{Action, HostPattern, Match, PathMatch, Redirect, Route, ValueMatch};
use crate::source::kubernetes::mirror::Mirror;
use crate::source::kubernetes::object::Object;
use crate::source::kubernetes::service::{self, Service};

pub(super) struct Tables<'a> {
    pub(super) services: &'a Mirror<Service>,
    pub(super) external_names: bool,
    pub(super) built: &'a mut Built,
    pub(super) plain: Vec<Route>,
    pub(super) secure: Vec<Route>,
}

impl Tables<'_> {
    /// A named host gets only its own tenant's routes, and its list ends in one that takes the rest.
    pub(super) fn fill(&mut self, claims: &Claims<'_>, owners: &Owners<'_>) {
        let has_wider_routes =
            !claims.for_other_hosts.is_empty() || claims.by_host.keys().any(|host| host.is_wildcard());
        let mut hosts: Vec<_> = owners.oldest.iter().collect();
        hosts.sort_by_key(|(host, _)| host.is_wildcard());
        for (&host, Object { key: owner, .. }) in hosts {
            let wildcard = host.covering().nth(1).filter(|_| !host.is_wildcard());
            let wildcard = wildcard.filter(|wildcard| owners.check(owner, Some(wildcard)).is_ok());
            let of_hosts = [Some(host), wildcard.as_ref()].into_iter().flatten();
            let own = of_hosts.filter_map(|host| claims.by_host.get(host));
            let without_host = claims.by_tenant.get(owners.tenant(owner));
            let is_closed = claims.closed_hosts.contains_key(host);
            let is_complete = self.add_host(Some(host), own.chain(without_host), is_closed);
            if !is_complete && (has_wider_routes || is_closed) {
                let status = if is_closed { 500 } else { 404 };
                let rest = Route::new(matching(Some(host), None), Action::Respond(status));
                self.plain.push(rest.clone());
                self.secure.push(rest);
            }
        }
        self.add_host(None, [&claims.for_other_hosts].into_iter(), false);
    }

    /// Returns whether the last of its routes takes every path.
    fn add_host<'c>(
        &mut self,
        host: Option<&HostPattern>,
        claims: impl Iterator<Item = &'c ByPath<'c>>,
        is_closed: bool,
    ) -> bool {
        let mut claims: Vec<_> = claims.flat_map(ByPath::values).copied().collect();
        claims::sort(&mut claims);
        for mut claim in claims {
            if is_closed && !claim.is_acme_challenge() {
                claim.backend = None;
            }
            let matches = matching(host, claim.path);
            let takes_every_path = matches.path == PathMatch::default();
            self.add_route(claim, matches);
            if takes_every_path {
                return true;
            }
        }
        false
    }

    fn add_route(&mut self, claim: Claim<'_>, matches: Match) {
        let Some(backend) = claim.backend else {
            self.plain.push(Route::new(matches.clone(), Action::Respond(500)));
            return self.secure.push(Route::new(matches, Action::Respond(500)));
        };
        let action = self.action(claim.ingress, backend).unwrap_or_else(|cause| {
            self.built.blame(claim.ingress, "InvalidBackend", &format!("{cause}; requests for it get 503"));
            Action::Respond(503)
        });
        let options = &claim.ingress.body.options;
        let route = Route {
            timeout: options.timeout,
            retry: options.retry.clone(),
            ..Route::new(matches.clone(), action)
        };
        self.plain.push(match options.plain_http {
            PlainHttp::Served => route.clone(),
            PlainHttp::Redirected if !claim.is_fallback() => Route::new(
                matches,
                Action::Redirect(Redirect { scheme: Some("https"), ..Redirect::default() }),
            ),
            PlainHttp::Redirected | PlainHttp::Refused => Route::new(matches, Action::Respond(404)),
        });
        self.secure.push(route);
    }

    fn action(&mut self, ingress: &Object<Ingress>, backend: &Backend) -> Result<Action, String> {
        let Backend::Service(name, wanted) = backend else {
            return Err("a backend of the kind `resource` is not supported".into());
        };
        let key = ingress.key.sibling(name);
        self.built.uses.services.insert(key.clone());
        let service = self.services.get(&key).ok_or_else(|| format!("the Service {key} does not exist"))?;
        if service.body.is_external_name && !self.external_names {
            return Err(format!(
                "the Service {key} is an ExternalName, which could lead to another namespace; to allow that, give `serve` --ingress-external-names"
            ));
        }
        for flaw in &service.body.flaws {
            self.built.blame(ingress, "InvalidAnnotation", &format!("the Service {key}: {flaw}"));
        }
        let number = wanted.number.and_then(|number| u16::try_from(number).ok()).filter(|&number| number > 0);
        let listed = service
            .body
            .ports
            .iter()
            .find(|port| Some(port.number) == number || Some(&port.name) == wanted.name.as_ref());
        let port = match (listed, number) {
            (Some(port), _) => port.number,
            (None, Some(number)) if service.body.is_external_name => {
                self.built.uses.unlisted_ports.insert((key.clone(), number));
                number
            }
            _ => {
                let wanted =
                    number.map(|number| number.to_string()).or(wanted.name.clone()).unwrap_or_default();
                return Err(format!("the Service {key} has no TCP port {wanted}"));
            }
        };
        Ok(Action::to(service::name_of(&key, port)))
    }
}

fn matching(host: Option<&HostPattern>, path: Option<&PathMatch>) -> Match {
    // Envoy's wildcard takes any number of labels, and that of an Ingress just one.
    let one_label = host.filter(|host| host.is_wildcard()).map(|host| {
        let regex = format!(r"[^.]+(\.[^.]+){{{}}}", host.0.matches('.').count());
        (":authority".into(), ValueMatch::Regex(regex))
    });
    Match {
        hosts: host.cloned().into_iter().collect(),
        path: path.cloned().unwrap_or_default(),
        headers: one_label.into_iter().collect(),
        ..Match::default()
    }
}
