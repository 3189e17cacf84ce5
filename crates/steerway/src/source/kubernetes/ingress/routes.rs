//! The rules of all Ingresses, in the order in which they are tried.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::Built;
use super::annotations::PlainHttp;
use super::objects::{Backend, Ingress};
use crate::model::{Action, HostPattern, Match, PathMatch, Redirect, Route, ValueMatch};
use crate::source::kubernetes::mirror::Mirror;
use crate::source::kubernetes::object::Object;
use crate::source::kubernetes::service::{self, Service};

/// Each is copied for every host that is named.
const MAX_RULES_WITHOUT_HOST: usize = 100;

/// What a rule takes. Without a path, it is a default backend.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim<'a> {
    host: Option<&'a HostPattern>,
    path: Option<&'a PathMatch>,
}

impl Claim<'_> {
    /// The default backend of an Ingress with hosts, for the hosts of others.
    fn is_aside_for(&self, ingress: &Ingress) -> bool {
        self.host.is_none() && self.path.is_none() && !ingress.hosts.is_empty()
    }

    fn precedence(&self) -> impl Ord + use<> {
        let host = self.host.map_or(2, |host| u8::from(host.0.starts_with('*')));
        let path = self.path.map(|path| match path {
            PathMatch::Exact(path) => (0, Reverse(path.len()), 0),
            PathMatch::Regex(regex) => (1, Reverse(regex.len()), 0),
            PathMatch::Segments(path) => (2, Reverse(path.len()), 0),
            PathMatch::Prefix(prefix) => (2, Reverse(prefix.len()), 1),
        });
        (self.path.is_none(), host, path)
    }

    fn to_match(self) -> Match {
        // Envoy's wildcard takes any number of labels, and that of an Ingress just one.
        let one_label = self.host.filter(|host| host.0.starts_with('*')).map(|host| {
            (
                ":authority".into(),
                ValueMatch::Regex(format!(r"[^.]+(\.[^.]+){{{}}}", host.0.matches('.').count())),
            )
        });
        Match {
            hosts: self.host.cloned().into_iter().collect(),
            path: self.path.cloned().unwrap_or_default(),
            headers: one_label.into_iter().collect(),
            ..Match::default()
        }
    }
}

impl std::fmt::Display for Claim<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = self.host.map_or("any host", |host| &host.0);
        match self.path {
            Some(path) => write!(f, "the path {} of {host}", path.text()),
            None => write!(f, "the default backend of {host}"),
        }
    }
}

/// For plain HTTP and for HTTPS. The oldest Ingress comes first.
pub(super) fn tables(
    ingresses: &[Arc<Object<Ingress>>],
    services: &Mirror<Service>,
    built: &mut Built,
) -> [Vec<Route>; 2] {
    let (mut winners, mut for_any_host) = (BTreeMap::new(), 0);
    for ingress in ingresses {
        let Ingress { rules, hosts, default_backend, .. } = &ingress.body;
        let rules = rules
            .iter()
            .map(|rule| (Claim { host: rule.host.as_ref(), path: Some(&rule.path) }, &rule.backend));
        let defaults = default_backend.iter().flat_map(|backend| {
            hosts.iter().map(Some).chain([None]).map(move |host| (Claim { host, path: None }, backend))
        });
        for (claim, backend) in rules.chain(defaults) {
            for_any_host += usize::from(claim.host.is_none() && claim.path.is_some());
            if claim.host.is_none() && claim.path.is_some() && for_any_host > MAX_RULES_WITHOUT_HOST {
                built.blame(ingress, "InvalidPath", &format!("some paths are ignored: all Ingresses together may have {MAX_RULES_WITHOUT_HOST} without a host"));
                continue;
            }
            let (winner, theirs) = *winners.entry(claim).or_insert((ingress, backend));
            let is_aside = claim.is_aside_for(&ingress.body);
            if winner.key != ingress.key && !is_aside {
                built.blame(
                    ingress,
                    "Conflict",
                    &format!("{claim} is ignored: the older Ingress {} has it", winner.key),
                );
            } else if winner.key == ingress.key && theirs != backend {
                built.blame(
                    ingress,
                    "Conflict",
                    &format!("{claim} is listed twice, and only the first counts"),
                );
            }
        }
    }
    let mut winners: Vec<_> = winners.into_iter().collect();
    winners.sort_by_cached_key(|(claim, _)| claim.precedence());
    let (mut plain, mut secure) = (Vec::new(), Vec::new());
    for (claim, (ingress, backend)) in winners {
        let (options, matches) = (&ingress.body.options, claim.to_match());
        let action = action(ingress, backend, services, built).unwrap_or_else(|cause| {
            built.blame(ingress, "InvalidBackend", &format!("{cause}; requests for it get 503"));
            Action::Respond(503)
        });
        let route = Route {
            timeout: options.timeout,
            retry: options.retry.clone(),
            ..Route::new(matches.clone(), action)
        };
        plain.push(match options.plain_http {
            PlainHttp::Served => route.clone(),
            PlainHttp::Redirected if !claim.is_aside_for(&ingress.body) => Route::new(
                matches,
                Action::Redirect(Redirect { scheme: Some("https"), ..Redirect::default() }),
            ),
            PlainHttp::Redirected | PlainHttp::Refused => Route::new(matches, Action::Respond(404)),
        });
        secure.push(route);
    }
    [plain, secure]
}

fn action(
    ingress: &Object<Ingress>,
    backend: &Backend,
    services: &Mirror<Service>,
    built: &mut Built,
) -> Result<Action, String> {
    let Backend::Service(name, wanted) = backend else {
        return Err("a backend of the kind `resource` is not supported".into());
    };
    let key = ingress.key.sibling(name);
    built.uses.services.insert(key.clone());
    let service = services.get(&key).ok_or_else(|| format!("the Service {key} does not exist"))?;
    for flaw in &service.body.flaws {
        built.blame(ingress, "InvalidAnnotation", &format!("the Service {key}: {flaw}"));
    }
    let number = wanted.number.and_then(|number| u16::try_from(number).ok()).filter(|&number| number > 0);
    let listed = service
        .body
        .ports
        .iter()
        .find(|port| Some(port.number) == number || Some(&port.name) == wanted.name.as_ref());
    let port = match (listed, number) {
        (Some(port), _) => port.number,
        (None, Some(number)) if service.body.external_name.is_some() => {
            built.uses.unlisted_ports.insert((key.clone(), number));
            number
        }
        _ => {
            let wanted = number.map(|number| number.to_string()).or(wanted.name.clone()).unwrap_or_default();
            return Err(format!("the Service {key} has no TCP port {wanted}"));
        }
    };
    Ok(Action::to(service::name_of(&key, port)))
}
