//! What a virtual host sets for all its routes, and what a route puts in its place.

use std::time::Duration;

use steerway_model::config::TextFormat;
use steerway_model::{Policies, ValueMatch};
use steerway_policy::Policy;
use steerway_policy::addresses::{AllowIps, DenyIps, Network, Networks};
use steerway_policy::compression::Compressor;
use steerway_policy::cors_patterns::CorsPatterns;

use super::authorization::HostAuthorization;
use super::includes::Proxy;
use super::jwt::JwtProviders;
use super::report::{OrProblem, Problem};
use super::{rate_limit, values, wire};
use crate::ingress::lookup::Lookup;

const MAX_IP_RULES: usize = 10_000;
/// Envoy's own default, which Contour keeps.
const MIN_COMPRESSED_BYTES: u32 = 30;

pub(super) struct HostPolicies {
    authorization: Option<HostAuthorization>,
    jwt: JwtProviders,
    pub(super) addresses: Policies,
    local_limit: Policies,
    global_limit: Policies,
    /// Those that no route can replace.
    others: Policies,
}

impl HostPolicies {
    pub(super) fn new(
        root: &Proxy,
        host: &wire::VirtualHost,
        lookup: &mut Lookup<'_>,
    ) -> Result<Self, Problem> {
        let wire::VirtualHost {
            fqdn,
            tls,
            authorization,
            cors_policy,
            rate_limit_policy,
            jwt_providers,
            ip_allow_policy,
            ip_deny_policy,
        } = host;
        let config = &lookup.referents.settings.contour;
        if !jwt_providers.is_empty() && tls.as_ref().is_none_or(|tls| tls.secret_name.is_empty()) {
            let message = "jwtProviders need a tls.secretName";
            return Err(Problem::new("JWTVerificationError", "JWTVerificationNotPermitted", message));
        }
        if tls.is_none() && authorization.as_ref().is_some_and(|own| !own.extension_ref.name.is_empty()) {
            return Err(Problem::new(
                "AuthError",
                "AuthNotPermitted",
                "authorization.extensionRef needs tls",
            ));
        }
        let mut others = Policies::default();
        if let Some(policy) = cors_policy {
            let cors = cors(policy).or_problem("CORSError", "PolicyDidNotParse")?;
            cors.attach_from(root.body.origin.clone(), &mut others);
        }
        if let Some(encoding) = config.compression.0 {
            Compressor { encoding, min_bytes: MIN_COMPRESSED_BYTES }.attach(&mut others);
        }
        rate_limit::warn_of_variables(root, rate_limit_policy, lookup);
        let local = rate_limit_policy
            .local
            .as_ref()
            .map(|local| rate_limit::local(local, &format!("HTTPProxy {fqdn}")));
        let default =
            config.rate_limit_service.as_ref().map(|(_, service)| &service.default_global_rate_limit_policy);
        let global = match rate_limit::global(rate_limit_policy.global.as_ref(), lookup) {
            Ok(None) => rate_limit::global(default, lookup),
            own => own,
        };
        Ok(Self {
            authorization: HostAuthorization::new(authorization.as_ref(), &root.key.namespace, lookup)?,
            jwt: JwtProviders::new(root, jwt_providers, lookup)?,
            addresses: addresses(ip_allow_policy, ip_deny_policy, lookup)?.unwrap_or_default(),
            local_limit: local
                .transpose()
                .or_problem("VirtualHostError", "RateLimitPolicyNotValid")?
                .unwrap_or_default(),
            global_limit: global
                .or_problem("VirtualHostError", "RateLimitPolicyNotValid")?
                .unwrap_or_default(),
            others,
        })
    }

    pub(super) fn has_default_jwt(&self) -> bool {
        self.jwt.has_default()
    }

    /// `owner` tells the route's own rate limit from all others.
    pub(super) fn for_route(
        &self,
        route: &wire::Route,
        owner: &str,
        lookup: &mut Lookup<'_>,
    ) -> Result<Policies, Problem> {
        let wire::RateLimitPolicy { local, global } = &route.rate_limit_policy;
        let local = local.as_ref().map(|local| rate_limit::local(local, owner)).transpose();
        let local = local.or_problem("RouteError", "RateLimitPolicyNotValid")?;
        let global = rate_limit::global(global.as_ref(), lookup)
            .or_problem("RouteError", "RateLimitPolicyNotValid")?;
        let addresses = addresses(&route.ip_allow_policy, &route.ip_deny_policy, lookup)?;
        let mut policies = self.others.clone();
        policies.inherit(addresses.as_ref().unwrap_or(&self.addresses));
        // Contour has only the host's rules on a route without services, so the route's own must admit no more.
        if addresses.is_some() && route.services.is_empty() {
            let mut of_host = self.addresses.clone();
            of_host.enforce_guards();
            policies.inherit(&of_host);
        }
        policies.inherit(local.as_ref().unwrap_or(&self.local_limit));
        policies.inherit(global.as_ref().unwrap_or(&self.global_limit));
        policies.inherit(self.jwt.for_route(&route.jwt_verification_policy)?);
        if let Some(policy) =
            self.authorization.as_ref().and_then(|host| host.for_route(route.auth_policy.as_ref()))
        {
            policy.attach(&mut policies);
        }
        Ok(policies)
    }
}

/// `None` if there is no rule.
fn addresses(
    allow: &[wire::IpRule],
    deny: &[wire::IpRule],
    lookup: &Lookup<'_>,
) -> Result<Option<Policies>, Problem> {
    let invalid = |reason, message: &str| Err(Problem::new("IPFilterError", reason, message));
    let rules = match (allow, deny) {
        ([], []) => return Ok(None),
        (rules, []) | ([], rules) => rules,
        _ => {
            return invalid(
                "IncompatibleIPAddressFilters",
                "it cannot have both ipAllowPolicy and ipDenyPolicy",
            );
        }
    };
    if rules.len() > MAX_IP_RULES {
        return invalid("InvalidCIDR", &format!("a policy may have {MAX_IP_RULES} rules; use wider CIDRs"));
    }
    let (mut clients, mut peers) = (Vec::new(), Vec::new());
    for wire::IpRule { source, cidr } in rules {
        let networks = match &**source {
            "Peer" if lookup.referents.settings.is_behind_proxies() => &mut peers,
            "Peer" | "Remote" => &mut clients,
            _ => return invalid("InvalidCIDR", "a rule's source must be Peer or Remote"),
        };
        networks.push(Network::parse(cidr).or_problem("IPFilterError", "InvalidCIDR")?);
    }
    let networks = Networks::new(clients).with_peers(peers);
    let mut policies = Policies::default();
    if deny.is_empty() {
        AllowIps(networks).attach(&mut policies);
    } else {
        DenyIps(networks).attach(&mut policies);
    }
    Ok(Some(policies))
}

fn cors(policy: &wire::CorsPolicy) -> Result<CorsPatterns, String> {
    let wire::CorsPolicy {
        allow_credentials,
        allow_origin,
        allow_methods,
        allow_headers,
        expose_headers,
        max_age,
        allow_private_network,
    } = policy.clone();
    if allow_origin.is_empty() || allow_methods.is_empty() {
        return Err("corsPolicy needs allowOrigin and allowMethods".into());
    }
    let mut names = allow_methods.iter().chain(&allow_headers).chain(&expose_headers);
    if names.any(|name| name.contains(char::is_control)) {
        return Err("a method or a header of corsPolicy has a control character".into());
    }
    let origin = |text: String| {
        let is_origin = text.parse::<http::Uri>().is_ok_and(|uri| {
            uri.scheme()
                .zip(uri.authority())
                .is_some_and(|(scheme, host)| text == format!("{scheme}://{host}"))
        });
        // Brackets hold an IPv6 address, or else a class of a regex.
        let has_class = text.contains('[') && text.matches(':').count() <= 2;
        if text == "*" || (is_origin && !has_class) {
            return Ok(ValueMatch::Exact(text));
        }
        values::regex("an allowOrigin", &text).map(ValueMatch::Regex)
    };
    Ok(CorsPatterns {
        origins: allow_origin.into_iter().map(origin).collect::<Result<_, _>>()?,
        methods: allow_methods,
        headers: allow_headers,
        expose_headers,
        credentials: allow_credentials,
        private_network: allow_private_network,
        max_age: match &*max_age {
            "" => None,
            text => Some(values::duration("corsPolicy.maxAge", text)?.unwrap_or(Duration::ZERO)),
        },
    })
}
