//! The routes of one rule, with what its annotations and the ConfigMap of ingress-nginx ask for.

mod backends;
mod forward_auth;
mod guards;
mod headers;
mod host_routes;
mod limits;
mod passthrough;
mod plain_http;
mod rewrites;

use std::sync::Arc;

use steerway_model::{Action, Condition, Match, Policies, Route};

pub(super) use self::host_routes::{add_host_routes, add_www_redirect, blocks_requests};
pub(super) use self::passthrough::add_passthrough;
use super::claims::Claim;
use super::host_settings::HostSettings;
use super::lookup::Lookup;
use super::objects::{Ingress, IngressBackend};
use crate::nginx::backend::BackendProtocol;
use crate::nginx::text::Place;
use crate::nginx::{self, Annotations, Config};
use crate::object::Object;
use crate::warning::ObjectWarning;

/// The limit for the policies of one Ingress, times its paths. Each route has a copy in Envoy's configuration.
const MAX_COPIED_BYTES: usize = 16 << 20;

/// Why a rule answers 500.
struct Refusal {
    /// Without the prefix.
    annotation: Option<&'static str>,
    cause: String,
}

impl Refusal {
    fn of(annotation: &'static str) -> impl Fn(String) -> Self + Copy {
        move |cause| Self { annotation: Some(annotation), cause }
    }
}

/// What a rule does with the requests of one scheme.
struct Served {
    /// In the order in which they are tried. The last has no condition.
    actions: Vec<(Option<Condition>, Action)>,
    policies: Policies,
}

struct RuleBuilder<'l, 'a> {
    lookup: &'l mut Lookup<'a>,
    claim: &'l Claim<'l>,
    /// All claims for the host, in the order in which they are tried.
    claims: &'l [Claim<'l>],
    host: &'l HostSettings<'l>,
    own: &'l Annotations,
    config: &'a Config,
    place: Place<'l>,
    /// What the annotations set. They come before a RoutePolicy.
    policies: Policies,
    /// What the ConfigMap and ingress-nginx's defaults set. They come after it.
    defaults: Policies,
}

pub(super) fn add_routes(
    claim: &Claim<'_>,
    matches: Match,
    claims: &[Claim<'_>],
    host: &HostSettings<'_>,
    lookup: &mut Lookup<'_>,
) {
    let Ingress { route_name, origin, options, .. } = &claim.ingress.body;
    let closed = || Route::new(route_name.clone(), origin.clone(), matches.clone(), Action::FAIL_CLOSED);
    let Some(backend) = claim.backend else { return lookup.output.add_to_both(closed()) };
    let (service, port) = backend.names();
    let path = claim.rule.map_or("/", |rule| rule.path.text_or_root());
    let own = claim.ingress.body.nginx();
    let mut build = |is_https| {
        let builder = RuleBuilder {
            config: lookup.referents.nginx,
            lookup,
            claim,
            claims,
            host,
            own,
            place: Place { ingress: &claim.ingress.key, service, port: &port, path },
            policies: options.policies.clone(),
            defaults: Policies::default(),
        };
        builder.build(backend, is_https).map(|served| served.routes(&claim.ingress.body, &matches))
    };
    let routes = build(true).and_then(|secure| {
        let plain =
            if own.protocol == Some(BackendProtocol::LikeClient) { build(false)? } else { secure.clone() };
        Ok((secure, plain))
    });
    match routes {
        Ok((secure, plain)) => {
            plain_http::add_routes(claim, &matches, plain, host, lookup);
            lookup.output.served.secure.extend(secure);
        }
        Err(Refusal { annotation, cause }) => {
            match annotation {
                Some(name) => {
                    let effect = format!("cannot be honoured, so its routes answer 500: {cause}");
                    warn_about(lookup, claim.ingress, "UnsupportedAccessRule", name, &effect);
                }
                None => lookup.output.warn(claim.ingress, "UnsupportedAccessRule", &cause),
            }
            lookup.output.add_to_both(closed());
        }
    }
}

/// `effect` follows the annotation's key.
fn warn_about(
    lookup: &mut Lookup<'_>,
    ingress: &Object<Ingress>,
    reason: &'static str,
    annotation: &str,
    effect: &str,
) {
    let key = format!("{}{annotation}", nginx::PREFIX);
    let warning = ObjectWarning::of(ingress, reason, &format!("the annotation {key} {effect}"));
    lookup.output.warnings.insert(warning.about(key));
}

impl Served {
    fn routes(self, ingress: &Ingress, matches: &Match) -> Vec<Arc<Route>> {
        let route = |(condition, action): (Option<Condition>, Action)| {
            let matches = Match { conditions: Vec::from_iter(condition), ..matches.clone() };
            let route = Route::new(ingress.route_name.clone(), ingress.origin.clone(), matches, action);
            Arc::new(Route { policies: self.policies.clone(), ..route })
        };
        self.actions.into_iter().map(route).collect()
    }
}

impl RuleBuilder<'_, '_> {
    fn build(mut self, backend: &IngressBackend, is_https: bool) -> Result<Served, Refusal> {
        if let Some(cause) = &self.config.failure {
            return Err(Refusal { annotation: None, cause: format!("its routes answer 500, since {cause}") });
        }
        let of_route_policy = self.lookup.referents.shared.policies.of_ingress(&self.claim.ingress.key);
        self.add_client_identity()?;
        let mut request_headers = Vec::new();
        let fixed = self.fixed_response()?;
        // nginx redirects before it checks access.
        if !fixed.as_ref().is_some_and(rewrites::is_redirect) {
            self.add_access_rules(&mut request_headers)?;
            self.add_client_limits();
        }
        let actions = match fixed {
            Some(action) => vec![(None, action)],
            None => {
                let actions = self.forward(backend, is_https, &mut request_headers)?;
                self.add_rewrites();
                self.add_attempts(&of_route_policy);
                actions
            }
        };
        self.add_headers(request_headers)?;
        let policies = self.combined(of_route_policy)?;
        Ok(Served { actions, policies })
    }

    /// A guard of an annotation and one of a RoutePolicy both hold.
    fn combined(self, mut of_route_policy: Policies) -> Result<Policies, Refusal> {
        let mut policies = self.policies;
        let own_size = steerway_policy::size(&policies);
        let copies = self.claim.ingress.body.rules.len() * (1 + self.own.host.aliases.len());
        if own_size.saturating_mul(copies) > MAX_COPIED_BYTES {
            let cause = format!(
                "its routes answer 500, since its annotations would take over {} MiB for all its paths; split the Ingress",
                MAX_COPIED_BYTES >> 20
            );
            return Err(Refusal { annotation: None, cause });
        }
        if policies.has_guard() {
            of_route_policy.enforce_guards();
        }
        policies.inherit(&of_route_policy);
        policies.inherit(&self.defaults);
        policies.inherit(&guards::blocked_networks(self.config));
        match policies.conflict() {
            Some(cause) => Err(Refusal {
                annotation: None,
                cause: format!("its routes answer 500, since {cause}; remove one"),
            }),
            None => Ok(policies),
        }
    }

    fn scope(&mut self, is_annotated: bool) -> &mut Policies {
        if is_annotated { &mut self.policies } else { &mut self.defaults }
    }

    fn warn(&mut self, reason: &'static str, annotation: &str, effect: &str) {
        warn_about(self.lookup, self.claim.ingress, reason, annotation, effect);
    }
}
