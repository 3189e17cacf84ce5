//! The routes that come before those of a host's rules.

use std::collections::BTreeSet;

use steerway_model::{Action, HostPattern, Match, Origin, PathMatch, Redirect, Route};
use steerway_policy::redirects::RedirectUrl;
use steerway_policy::{Part, Policy, Template, Variable};

use super::{guards, plain_http};
use crate::ingress::claims::Claim;
use crate::ingress::host_settings::{HostSettings, Setting};
use crate::ingress::lookup::Lookup;
use crate::ingress::objects::Ingress;
use crate::nginx::Config;
use crate::nginx::text::Place;

const BLOCKED: &str = "nginx-configmap/blocked";

/// Whether the route is for `block-user-agents` or `block-referers`, and so must come before all others.
pub(in crate::ingress) fn blocks_requests(route: &Route) -> bool {
    &*route.name == BLOCKED
}

fn route_of(ingress: &Ingress, matches: Match, action: Action, config: &Config) -> Route {
    Route {
        policies: guards::blocked_networks(config),
        ..Route::new(ingress.route_name.clone(), ingress.origin.clone(), matches, action)
    }
}

/// `claims` are all that the host has.
pub(in crate::ingress) fn add_host_routes(
    host: &Match,
    claims: &[Claim<'_>],
    settings: &HostSettings<'_>,
    lookup: &mut Lookup<'_>,
) {
    let config = lookup.referents.nginx;
    for condition in &config.blocked_requests {
        let matches = Match { conditions: vec![condition.clone()], ..host.clone() };
        let origin = Origin::object("the ConfigMap of --nginx-configmap");
        lookup.output.add_to_both(Route::new(BLOCKED.into(), origin, matches, Action::respond(403)));
    }
    let mut redirect = |ingress: &Ingress, path: &str, status, url| {
        let matches = Match { path: PathMatch::Exact(path.into()), ..host.clone() };
        let mut route = route_of(ingress, matches, Action::respond(status), config);
        RedirectUrl::Whole(url).attach(&mut route.policies);
        lookup.output.add_to_both(route);
    };
    if let Some(Setting { ingress, value }) = settings.app_root {
        redirect(
            &ingress.body,
            "/",
            302,
            value.at(Place { ingress: &ingress.key, service: "", port: "", path: "/" }),
        );
    }
    if !config.is_nginx {
        return;
    }
    // nginx adds the slash to a request for a location that ends in one, unless another location is that very path.
    let literal = || {
        claims
            .iter()
            .filter(|claim| !claim.is_start_regex())
            .filter_map(|claim| Some((claim, &*claim.rule?.path.text)))
    };
    let mut taken: BTreeSet<_> = literal().map(|(_, path)| path).chain([""]).collect();
    for (claim, path) in literal()
        .filter(|(claim, _)| claim.backend.is_some() && claim.ingress.body.nginx().response.is_none())
    {
        let Some(without_slash) = path.strip_suffix('/').filter(|&without_slash| taken.insert(without_slash))
        else {
            continue;
        };
        let is_relative =
            claim.ingress.body.nginx().tuning.relative_redirects.or(config.tuning.relative_redirects)
                == Some(true);
        let origin = [
            Part::Variable(Variable::Scheme),
            Part::Text("://".into()),
            Part::Variable(Variable::Header(":authority".into())),
        ];
        let target =
            [Part::Text(path.into()), Part::Variable(Variable::QueryMark), Part::Variable(Variable::Query)];
        let url = Template::from_iter(origin.into_iter().skip(if is_relative { 3 } else { 0 }).chain(target));
        redirect(&claim.ingress.body, without_slash, 301, url);
    }
}

/// Returns whether the host is one that only redirects to its twin.
pub(in crate::ingress) fn add_www_redirect(
    host: &HostPattern,
    settings: &HostSettings<'_>,
    lookup: &mut Lookup<'_>,
) -> bool {
    let Some(Setting { ingress, value: twin }) = &settings.twin else { return false };
    let config = lookup.referents.nginx;
    let redirect =
        Redirect { host: Some(twin.0.clone()), status: config.redirect_status, ..Redirect::default() };
    let matches = Match { hosts: vec![host.clone()], ..Match::default() };
    let mut route = route_of(&ingress.body, matches, Action::Redirect(redirect), config);
    plain_http::trim_slash(ingress.body.nginx(), config, &mut route.policies);
    lookup.output.add_to_both(route);
    true
}
