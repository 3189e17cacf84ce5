//! What a rule does with a request that has come without TLS.

use std::sync::Arc;

use steerway_model::{Action, Guard, Match, PathMatch, Policies, Redirect, Route};
use steerway_policy::Policy;
use steerway_policy::redirects::RedirectUrl;

use super::{guards, rewrites};
use crate::ingress::annotations::PlainHttp;
use crate::ingress::claims::Claim;
use crate::ingress::host_settings::HostSettings;
use crate::ingress::lookup::Lookup;
use crate::ingress::paths::ACME_CHALLENGES;
use crate::nginx::{Annotations, Config};

/// `routes` are those that serve the rule.
pub(super) fn add_routes(
    claim: &Claim<'_>,
    matches: &Match,
    routes: Vec<Arc<Route>>,
    host: &HostSettings<'_>,
    lookup: &mut Lookup<'_>,
) {
    let (ingress, config) = (&claim.ingress.body, lookup.referents.nginx);
    let redirect =
        |status| Action::Redirect(Redirect { scheme: Some("https"), status, ..Redirect::default() });
    // Address rules of a RoutePolicy hold here too. A password must not be asked for in plain text.
    let of_route_policy = lookup.referents.shared.policies.of_ingress(&claim.ingress.key);
    let mut policies = of_route_policy.filtered(|entry| entry.traits().is_for_connections);
    policies.inherit(&guards::blocked_networks(config));
    let plain = &mut lookup.output.served.plain;
    let action = match ingress.options.plain_http {
        PlainHttp::Redirected if !claim.is_fallback() => redirect(301),
        PlainHttp::Redirected | PlainHttp::Refused => Action::respond(404),
        // nginx answers with a redirect of the rule's own first.
        PlainHttp::Served
            if is_redirected(claim, host, config)
                && !routes.iter().any(|route| rewrites::is_redirect(&route.action)) =>
        {
            trim_slash(ingress.nginx(), config, &mut policies);
            plain.extend(for_acme_challenges(&routes, config));
            redirect(config.redirect_status)
        }
        PlainHttp::Served => return plain.extend(routes),
    };
    let matches = Match { is_for_plain_http: config.is_behind_proxies, ..matches.clone() };
    plain.push(Arc::new(Route {
        policies,
        ..Route::new(ingress.route_name.clone(), ingress.origin.clone(), matches, action)
    }));
    // A trusted proxy may have ended the client's TLS.
    if config.is_behind_proxies {
        plain.extend(routes);
    }
}

fn is_redirected(claim: &Claim<'_>, host: &HostSettings<'_>, config: &Config) -> bool {
    let own = &claim.ingress.body.nginx().tuning;
    let path = claim.rule.map_or("/", |rule| rule.path.text_or_root());
    let is_forced = own.force_ssl_redirect.or(config.tuning.force_ssl_redirect) == Some(true);
    let is_wanted = host.has_tls && own.ssl_redirect.or(config.tuning.ssl_redirect) == Some(true);
    (is_forced || is_wanted) && !config.paths_without_redirect.iter().any(|start| path.starts_with(start))
}

pub(super) fn trim_slash(own: &Annotations, config: &Config, policies: &mut Policies) {
    if !own.keeps_trailing_slash.unwrap_or(!config.is_nginx) {
        RedirectUrl::WithoutTrailingSlash.attach(policies);
    }
}

/// An application that serves all paths, and asks for no credentials, may answer its own challenges.
fn for_acme_challenges(routes: &[Arc<Route>], config: &Config) -> Option<Arc<Route>> {
    let route = routes.last().filter(|route| route.matches.path == PathMatch::default())?;
    let is_exempt = config.paths_without_redirect.iter().any(|start| ACME_CHALLENGES.starts_with(start));
    let is_open = route.policies.values().all(|policy| policy.traits().guard != Guard::Access);
    let matches = Match { path: PathMatch::Prefix(ACME_CHALLENGES.into()), ..route.matches.clone() };
    (is_exempt && is_open).then(|| Arc::new(Route { matches, ..Route::clone(route) }))
}
