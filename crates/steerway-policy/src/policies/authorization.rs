//! Who may call a service. Its sidecars and its xDS-enabled gRPC servers enforce this as RBAC (gRFC A41).

use envoy_types::pb::envoy::config::rbac::v3::{
    self as api, Permission, Principal, permission, principal, rbac::Action,
};
use envoy_types::pb::envoy::r#type::matcher::v3::{PathMatcher, path_matcher};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::List;
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{Comparison, Guard, Service, ServiceSettings, TextMatch};
use steerway_util::mesh::namespace_prefix;
use steerway_util::text::count;

use super::addresses::Network;
use super::intentions::Intentions;
use crate::access::{self, AccessList, CallMatch, Decision, ListedRule, text_match};
use crate::policy::{Policy, Scope};
use crate::proto::{cidr, text_matcher};

/// For the items of all rules together. A server may compare each for each call.
const MAX_ENTRIES: usize = 10_000;
const MAX_PATTERN_BYTES: usize = 2048;

#[derive(Debug, Clone, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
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
#[derive(Debug, Clone, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "access_rule", called = "a rule", validate)]
pub struct AccessRule {
    /// The URI SAN of the caller's certificate, or else its DNS SAN. A final `*` matches any rest.
    #[key(format = List<IdentityPattern>)]
    identities: Vec<String>,
    /// The Kubernetes namespaces whose members of the mesh match, besides `identities`.
    #[key(format = List<NamespaceName>)]
    namespaces: Vec<String>,
    /// HTTP methods. That of a gRPC call is POST.
    #[key(format = List<MethodName>)]
    methods: Vec<String>,
    /// Such as `/orders/*` or `/shop.Checkout/Pay`. A final `*` matches any rest.
    #[key(format = List<CallPath>)]
    paths: Vec<String>,
    /// The addresses and CIDRs that the connection may come from.
    #[key(format = List<Network>)]
    ips: Vec<IpNet>,
}

const RULE_KEYS: [&str; 5] = ["identities", "namespaces", "methods", "paths", "ips"];

impl AccessRule {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        if !RULE_KEYS.iter().any(|key| fields.has(key)) {
            let fix = "add `identities`, `namespaces`, `methods`, `paths` or `ips`; for every call, write `paths: [\"/*\"]`";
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
        let entries = self.rules().map(|AccessRule { identities, namespaces, methods, paths, ips }| {
            identities.len() + namespaces.len() + methods.len() + paths.len() + ips.len()
        });
        if entries.sum::<usize>() > MAX_ENTRIES {
            let problem = format!("more than the limit of {MAX_ENTRIES} identities, paths and addresses");
            reader.error(fields.span, problem, "cover several with a final `*`, or with a CIDR");
        }
    }

    fn rules(&self) -> impl Iterator<Item = &AccessRule> {
        self.allow.iter().flatten().chain(&self.deny)
    }

    /// Why a service's rules deny more than they say, or less.
    pub fn remark(service: &Service) -> Option<String> {
        let settings = &service.settings;
        let has_members = service.endpoints.iter().any(|endpoint| endpoint.identity.is_some());
        if let Some(cause) = settings.policies.failure() {
            let servers = if has_members { "members of the mesh" } else { "xDS-enabled gRPC servers" };
            return Some(format!("its {servers} deny all calls, since {cause}"));
        }
        let mut rules = Self::get(&settings.policies)?.rules();
        let outside = service.endpoints.iter().filter(|endpoint| endpoint.identity.is_none()).count();
        if outside > 0 && !settings.protocol.is_http2() {
            let endpoints = count(outside, "endpoint");
            return Some(format!(
                "at {endpoints} outside the mesh, only an xDS-enabled gRPC server would enforce `authorization`"
            ));
        }
        if let Some(mesh) = settings.mesh.as_ref().filter(|_| has_members || outside == 0) {
            let names_requests = rules.any(|rule| !rule.methods.is_empty() || !rule.paths.is_empty());
            return (names_requests && !mesh.is_http).then(|| {
                "`authorization` names methods or paths, but the port is not declared as HTTP, so those rules deny".into()
            });
        }
        let has_identities = rules.any(|rule| !rule.identities.is_empty() || !rule.namespaces.is_empty());
        (has_identities && !settings.has_mutual_tls()).then(|| {
            "`authorization` names identities, but without a `cert` in `tls` no caller has one, so those rules deny".into()
        })
    }

    pub(crate) fn to_list(&self, trust_domain: &str) -> AccessList {
        let listed = |rules: &[AccessRule], key: &str, allows: bool| {
            let listed = rules.iter().enumerate().map(|(index, rule)| ListedRule {
                calls: rule.calls(trust_domain),
                decision: Decision { allows, name: format!("rule {} of {key}", index + 1) },
            });
            listed.collect::<Vec<_>>()
        };
        let allow = self.allow.as_deref();
        let name = if allow.is_some() { "no rule of allow matches" } else { "no rule of deny matches" };
        AccessList {
            rules: [listed(&self.deny, "deny", false), listed(allow.unwrap_or_default(), "allow", true)]
                .concat(),
            otherwise: Decision { allows: allow.is_none(), name: name.into() },
        }
    }

    /// For xDS-enabled gRPC servers outside the mesh: the rules that deny, and those that allow. A service whose
    /// policies they cannot use allows nothing.
    pub fn rbac(settings: &ServiceSettings, trust_domain: &str) -> [Option<api::Rbac>; 2] {
        let rbac = |rules: &[AccessRule], action: Action| {
            let numbered = rules.iter().enumerate().filter_map(|(index, rule)| {
                Some((format!("rule {}", index + 1), grpc_policy(&rule.calls(trust_domain), action)?))
            });
            api::Rbac { action: action.into(), policies: numbered.collect(), audit_logging_options: None }
        };
        if settings.policies.failure().is_some() || Intentions::get(&settings.policies).is_some() {
            return [None, Some(rbac(&[], Action::Allow))];
        }
        let Some(Self { allow, deny }) = Self::get(&settings.policies) else { return [None, None] };
        [
            (!deny.is_empty()).then(|| rbac(deny, Action::Deny)),
            allow.as_deref().map(|allow| rbac(allow, Action::Allow)),
        ]
    }
}

impl AccessRule {
    fn calls(&self, trust_domain: &str) -> CallMatch {
        let Self { identities, namespaces, methods, paths, ips } = self;
        let of_namespace =
            |name: &String| text_match(Comparison::Prefix, namespace_prefix(trust_domain, name));
        CallMatch {
            is_one_caller: false,
            identities: identities
                .iter()
                .map(|name| matcher(name))
                .chain(namespaces.iter().map(of_namespace))
                .collect(),
            ips: ips.clone(),
            methods: methods.clone(),
            paths: paths.iter().map(|path| matcher(path)).collect(),
            headers: Vec::new(),
        }
    }
}

/// Callers and paths stay apart, so that a server can match the caller once for each connection. `None` if no gRPC
/// call matches.
fn grpc_policy(calls: &CallMatch, action: Action) -> Option<api::Policy> {
    use permission::Rule;
    use principal::{Authenticated, Identifier, Set};
    let CallMatch { identities, ips, methods, paths, headers: _, is_one_caller: _ } = calls;
    if !methods.is_empty() && !methods.iter().any(|method| method == "POST") {
        return None;
    }
    let principal = |identifier| Principal { identifier: Some(identifier) };
    let named = |name: &TextMatch| {
        principal(Identifier::Authenticated(Authenticated { principal_name: Some(text_matcher(name)) }))
    };
    let permission = |rule| Permission { rule: Some(rule) };
    let path = |path: &TextMatch| {
        permission(Rule::UrlPath(PathMatcher { rule: Some(path_matcher::Rule::Path(text_matcher(path))) }))
    };
    let mut callers: Vec<_> = identities.iter().map(named).collect();
    let mut permissions: Vec<_> = paths.iter().map(path).collect();
    if action == Action::Deny {
        // A caller without an identity may be any of those that are denied.
        callers.extend((!callers.is_empty()).then(access::unauthenticated));
        // Some versions of grpc-go serve a method whose path lacks the first slash.
        permissions
            .extend((!paths.is_empty()).then(|| permission(Rule::NotRule(path(&matcher("/*")).into()))));
    }
    let sources = ips.iter().map(|network| principal(Identifier::DirectRemoteIp(cidr(network)))).collect();
    let any_of = |ids: Vec<_>| {
        principal(if ids.is_empty() { Identifier::Any(true) } else { Identifier::OrIds(Set { ids }) })
    };
    if permissions.is_empty() {
        permissions.push(permission(Rule::Any(true)));
    }
    let principals = vec![principal(Identifier::AndIds(Set { ids: vec![any_of(callers), any_of(sources)] }))];
    Some(api::Policy { permissions, principals, ..Default::default() })
}

fn matcher(pattern: &str) -> TextMatch {
    match pattern.strip_suffix('*') {
        None => text_match(Comparison::Exact, pattern.into()),
        // A caller without a certificate has the empty name.
        Some("") => text_match(Comparison::Regex, ".+".into()),
        Some(prefix) => text_match(Comparison::Prefix, prefix.into()),
    }
}

impl Policy for Authorization {
    const KEY: &'static str = "authorization";
    const DESCRIPTION: &'static str = "Who may call the service. Its sidecars and its xDS-enabled gRPC servers enforce this, with 403 or PERMISSION_DENIED.";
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
        format!(
            "{} to deny and {allowed}, in its sidecars and xDS-enabled gRPC servers",
            count(deny.len(), "rule")
        )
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
        // No DNS name has a slash, so a rule that denies it would deny nothing.
        if text.contains('/') && !text.contains(':') {
            let fix = "write a whole SPIFFE ID, such as spiffe://cluster.local/ns/shop/sa/web";
            return Err(InvalidValue::new(format!("{} is neither a URI nor a DNS name", quoted(text)), fix));
        }
        pattern(text.trim(), "spiffe://shop.example/orders or spiffe://shop.example/*")
    }
}

struct NamespaceName;

impl TextFormat for NamespaceName {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let name = text.trim();
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        if (1..=63).contains(&name.len()) && name.bytes().all(is_allowed) {
            return Ok(name.into());
        }
        Err(InvalidValue::new(
            format!("{} is not the name of a namespace", quoted(text)),
            "write one such as shop",
        ))
    }
}

struct MethodName;

impl TextFormat for MethodName {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let name = text.trim();
        if (1..=32).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
        {
            return Ok(name.to_ascii_uppercase());
        }
        let fix = "write one such as GET; a gRPC method goes in `paths`";
        Err(InvalidValue::new(format!("{} is not an HTTP method", quoted(text)), fix))
    }
}

struct PathPattern;

impl TextFormat for PathPattern {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        const EXAMPLE: &str = "/orders/* or /shop.Checkout/Pay";
        let path = pattern(text.trim(), EXAMPLE)?;
        if path.starts_with('/') && path.is_ascii() && !path.contains(['?', '#']) {
            return Ok(path);
        }
        let fix =
            format!("write one such as {EXAMPLE}, without a query, and percent-encode all that is not ASCII");
        Err(InvalidValue::new(format!("{} is not a path", quoted(text)), fix))
    }
}

/// For a gRPC service, it must be the path of a method: a rule that denies any other would deny nothing.
struct CallPath;

impl Format for CallPath {
    type Value = String;

    fn read(node: &Node, reader: &mut Reader) -> Option<String> {
        let path = PathPattern::read(node, reader)?;
        let is_method = match path[1..].split_once('/') {
            Some((service, method)) => !service.is_empty() && !method.is_empty() && !method.contains('/'),
            None => path.ends_with('*'),
        };
        // A ServicePolicy does not know its targets' protocol, so a path such as /shop.Checkout speaks for itself.
        let last_name = path[1..].split('/').next().and_then(|first| first.rsplit_once('.'));
        let names_a_service = last_name.is_some_and(|(_, name)| {
            name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
        });
        if (reader.context.is_grpc || names_a_service) && !is_method {
            let problem = format!("{} is not the path of a gRPC method", quoted(&path));
            return reader.refuse(
                node.span,
                problem,
                "write one such as /shop.Checkout/Pay or /shop.Checkout/*",
            );
        }
        Some(path)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        PathPattern::schema(definitions)
    }
}
