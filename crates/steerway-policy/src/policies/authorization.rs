//! Who may call a service. Its xDS-enabled gRPC servers enforce this as RBAC (gRFC A41).

use envoy_types::pb::envoy::config::rbac::v3::{
    self as api, Permission, Principal, permission, principal, rbac::Action,
};
use envoy_types::pb::envoy::r#type::matcher::v3::string_matcher::MatchPattern;
use envoy_types::pb::envoy::r#type::matcher::v3::{PathMatcher, StringMatcher, path_matcher};
use ipnet::IpNet;
use steerway_model::config::formats::List;
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{Guard, ServiceSettings};
use steerway_util::text::count;

use super::addresses::Network;
use crate::policy::{Policy, Scope};
use crate::proto::{cidr, exactly, regex};

/// For the identities, paths and addresses of all rules together. A server may compare each for each call.
const MAX_ENTRIES: usize = 10_000;
const MAX_PATTERN_BYTES: usize = 2048;

#[derive(Debug, Clone, Default, PartialEq, Eq, Config)]
#[config(id = "authorization", called = "`authorization`", validate)]
pub struct Authorization {
    /// Only calls that match one of these rules are allowed. Default: all calls that `deny` does not match.
    #[key(format = List<AccessRule>)]
    allow: Option<Vec<AccessRule>>,
    /// Calls that match one of these rules are denied, whatever `allow` says.
    #[key(format = List<AccessRule>)]
    deny: Vec<AccessRule>,
}

/// A call matches if it matches each key that is set.
#[derive(Debug, Clone, Default, PartialEq, Eq, Config)]
#[config(id = "access_rule", called = "a rule", validate)]
pub struct AccessRule {
    /// The URI SAN of the caller's certificate, or else its DNS SAN. A final `*` matches any rest.
    #[key(format = List<IdentityPattern>)]
    identities: Vec<String>,
    /// Such as `/shop.Checkout/Pay` or `/shop.Checkout/*`.
    #[key(format = List<PathPattern>)]
    paths: Vec<String>,
    /// The addresses and CIDRs that the connection may come from.
    #[key(format = List<Network>)]
    ips: Vec<IpNet>,
}

const RULE_KEYS: [&str; 3] = ["identities", "paths", "ips"];

impl AccessRule {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        if !RULE_KEYS.iter().any(|key| fields.has(key)) {
            let fix = "add `identities`, `paths` or `ips`; for every call, write `paths: [\"/*\"]`";
            reader.error(fields.span, "this rule says nothing to match", fix);
        }
        for key in RULE_KEYS {
            if let Some(list) = fields.get(key).filter(|list| list.is_empty_list()) {
                reader.error(list.span, "an empty list matches no call", "name one, or remove the rule");
            }
        }
    }
}

impl Authorization {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        if !fields.has("allow") && !fields.has("deny") {
            let fix = "add `allow` or `deny`; to deny every call, write `allow: []`";
            reader.error(fields.span, "`authorization` has no rules", fix);
        }
        let entries = self.rules().map(|rule| rule.identities.len() + rule.paths.len() + rule.ips.len());
        if entries.sum::<usize>() > MAX_ENTRIES {
            let problem = format!("more than the limit of {MAX_ENTRIES} identities, paths and addresses");
            reader.error(fields.span, problem, "cover several with a final `*`, or with a CIDR");
        }
    }

    fn rules(&self) -> impl Iterator<Item = &AccessRule> {
        self.allow.iter().flatten().chain(&self.deny)
    }

    /// Why a service's rules deny more than they say.
    pub fn remark(settings: &ServiceSettings) -> Option<String> {
        if let Some(cause) = settings.policies.failure() {
            return Some(format!("its xDS-enabled gRPC servers deny all calls, since {cause}"));
        }
        let has_identities = Self::get(&settings.policies)?.rules().any(|rule| !rule.identities.is_empty());
        (has_identities && !settings.has_mutual_tls()).then(|| {
            "`authorization` names identities, but without a `cert` in `tls` no caller has one, so those rules deny".into()
        })
    }

    /// The rules that deny, and those that allow. A service whose policies cannot be used allows nothing.
    pub fn rbac(settings: &ServiceSettings) -> [Option<api::Rbac>; 2] {
        let rbac = |action: Action, policies: Vec<api::Policy>| api::Rbac {
            action: action.into(),
            policies: policies
                .into_iter()
                .enumerate()
                .map(|(index, policy)| (format!("rule {}", index + 1), policy))
                .collect(),
            audit_logging_options: None,
        };
        if settings.policies.failure().is_some() {
            return [None, Some(rbac(Action::Allow, Vec::new()))];
        }
        let Some(Self { allow, deny }) = Self::get(&settings.policies) else { return [None, None] };
        let policies = |rules: &[AccessRule], action| rules.iter().map(|rule| rule.policy(action)).collect();
        [
            (!deny.is_empty()).then(|| rbac(Action::Deny, policies(deny, Action::Deny))),
            allow.as_deref().map(|allow| rbac(Action::Allow, policies(allow, Action::Allow))),
        ]
    }
}

impl AccessRule {
    fn policy(&self, action: Action) -> api::Policy {
        use permission::Rule;
        use principal::{Authenticated, Identifier, Set};

        let Self { identities, paths, ips } = self;
        let principal = |identifier| Principal { identifier: Some(identifier) };
        let named = |pattern: &str| {
            principal(Identifier::Authenticated(Authenticated { principal_name: Some(matcher(pattern)) }))
        };
        let permission = |rule| Permission { rule: Some(rule) };
        let path = |pattern: &str| {
            permission(Rule::UrlPath(PathMatcher { rule: Some(path_matcher::Rule::Path(matcher(pattern))) }))
        };
        let mut callers: Vec<_> = identities.iter().map(|pattern| named(pattern)).collect();
        let mut permissions: Vec<_> = paths.iter().map(|pattern| path(pattern)).collect();
        if action == Action::Deny {
            // A caller without an identity may be any of those that are denied.
            callers.extend((!callers.is_empty()).then(|| principal(Identifier::NotId(named("*").into()))));
            // Some versions of grpc-go serve a method whose path lacks the first slash.
            permissions.extend((!paths.is_empty()).then(|| permission(Rule::NotRule(path("/*").into()))));
        }
        let sources =
            ips.iter().map(|network| principal(Identifier::DirectRemoteIp(cidr(network)))).collect();
        let any_of = |ids: Vec<_>| {
            principal(if ids.is_empty() { Identifier::Any(true) } else { Identifier::OrIds(Set { ids }) })
        };
        if permissions.is_empty() {
            permissions.push(permission(Rule::Any(true)));
        }
        let principals =
            vec![principal(Identifier::AndIds(Set { ids: vec![any_of(callers), any_of(sources)] }))];
        api::Policy { permissions, principals, ..Default::default() }
    }
}

fn matcher(pattern: &str) -> StringMatcher {
    let pattern = match pattern.strip_suffix('*') {
        None => return exactly(pattern),
        // A caller without a certificate has the empty name.
        Some("") => MatchPattern::SafeRegex(regex(".+".into())),
        Some(prefix) => MatchPattern::Prefix(prefix.into()),
    };
    StringMatcher { match_pattern: Some(pattern), ignore_case: false }
}

impl Policy for Authorization {
    const KEY: &'static str = "authorization";
    const DESCRIPTION: &'static str =
        "Who may call the service. Only its xDS-enabled gRPC servers enforce this, with PERMISSION_DENIED.";
    const SCOPES: &'static [Scope] = &[Scope::Service];
    const GUARD: Guard = Guard::Access;

    type Format = Self;

    /// Two different lists of `allow` conflict.
    fn combine(&self, wider: &Self) -> Option<Self> {
        let allow = match (&self.allow, &wider.allow) {
            (Some(own), Some(other)) if own != other => return None,
            (own, other) => own.as_ref().or(other.as_ref()).cloned(),
        };
        Some(Self { allow, deny: [&wider.deny[..], &self.deny].concat() })
    }

    fn summary(&self) -> String {
        let Self { allow, deny } = self;
        let allowed = allow
            .as_ref()
            .map_or("all else is allowed".into(), |allow| format!("{} to allow", count(allow.len(), "rule")));
        format!("{} to deny and {allowed}, in its xDS-enabled gRPC servers", count(deny.len(), "rule"))
    }
}

fn pattern(text: &str, example: &str) -> Result<String, InvalidValue> {
    let fixed = text.strip_suffix('*').unwrap_or(text);
    let problem = if text.is_empty() || text.contains(|c: char| c.is_whitespace() || c.is_control()) {
        "is empty or has a space".into()
    } else if text.contains(',') {
        "has a comma, and each must be an item of its own".into()
    } else if fixed.contains('*') {
        "has a `*` before its end".into()
    } else if text.len() > MAX_PATTERN_BYTES {
        format!("is longer than the limit of {MAX_PATTERN_BYTES} bytes")
    } else {
        return Ok(text.into());
    };
    Err(InvalidValue::new(format!("{} {problem}", quoted(text)), format!("write one such as {example}")))
}

struct IdentityPattern;

impl TextFormat for IdentityPattern {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        pattern(text.trim(), "spiffe://shop.example/orders or spiffe://shop.example/*")
    }
}

struct PathPattern;

impl TextFormat for PathPattern {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        const EXAMPLE: &str = "/shop.Checkout/Pay or /shop.Checkout/*";
        let path = pattern(text.trim(), EXAMPLE)?;
        // No call has such a path, so a rule that denies it would deny nothing.
        let is_method = path.split_once('/').is_some_and(|(before, rest)| {
            let is_shaped = match rest.split_once('/') {
                Some((service, method)) => !service.is_empty() && !method.is_empty() && !method.contains('/'),
                None => rest.ends_with('*'),
            };
            before.is_empty() && is_shaped
        });
        if is_method {
            return Ok(path);
        }
        Err(InvalidValue::new(
            format!("{} is not the path of a gRPC method", quoted(text)),
            format!("write one such as {EXAMPLE}"),
        ))
    }
}
