//! The RBAC filter (gRFC A41).
//!
//! gRPC takes a rule that it cannot enforce as not matching, or rejects it and keeps older rules. Either may allow too
//! much. Here such a rule is accepted and counts against the call: it never allows, and it always denies.

use std::net::SocketAddr;
use std::ops::Range;

use envoy_types::pb::envoy::config::core::v3::CidrRange;
use envoy_types::pb::envoy::config::rbac::v3::{self as api, permission, principal, rbac::Action};
use envoy_types::pb::envoy::config::route::v3::HeaderMatcher;
use envoy_types::pb::envoy::extensions::filters::http::rbac::v3 as filter;
use envoy_types::pb::envoy::r#type::matcher::v3::{PathMatcher, path_matcher};
use envoy_types::pb::google::protobuf::Any;
use http::request::Parts;
use ipnet::IpNet;

use super::filter_chain_match::network;
use super::matcher::{CompiledHeaderMatcher, CompiledStringMatcher, received_header};
use super::{PeerNames, Result, decode, is};

/// What rules can ask of a connection. Addresses of IPv4 are not mapped to IPv6.
#[derive(Debug)]
pub(crate) struct ConnectionFacts {
    pub(crate) local: SocketAddr,
    pub(crate) peer: SocketAddr,
    /// `None` in plain text, and empty without a client certificate.
    pub(crate) names: Option<PeerNames>,
}

#[derive(Debug)]
pub(crate) struct Rbac {
    /// Whether a call that a policy matches is allowed, and any other denied. If not, it is the other way round.
    allows_matches: bool,
    policies: Vec<Policy>,
    /// The rules that cannot be enforced, and why.
    pub(crate) problems: Vec<String>,
}

#[derive(Debug)]
struct Policy {
    principals: Condition,
    permissions: Condition,
}

/// The policies of one filter that can match a call of one connection.
pub(crate) struct Candidates(Box<[Candidate]>);

struct Candidate {
    policy: usize,
    /// The connection alone matches the principals.
    is_principal: bool,
}

#[derive(Debug)]
enum Condition {
    Constant(bool),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Header(CompiledHeaderMatcher),
    Path(CompiledStringMatcher),
    LocalIp(IpNet),
    LocalPort(Range<i64>),
    PeerIp(IpNet),
    /// Without a matcher, any TLS connection.
    Authenticated(Option<CompiledStringMatcher>),
}

impl Rbac {
    pub(super) fn of_filter(config: &Any) -> Option<Result<Self>> {
        let typed = is::<filter::Rbac>(config).then(|| decode(&config.value).map(Self::new));
        typed.or_else(|| Self::of_typed_struct::<filter::Rbac>(config))
    }

    pub(super) fn of_route(config: &Any) -> Option<Result<Self>> {
        let of = |route: filter::RbacPerRoute| Self::new(route.rbac.unwrap_or_default());
        let typed = is::<filter::RbacPerRoute>(config).then(|| decode(&config.value).map(of));
        typed.or_else(|| Self::of_typed_struct::<filter::RbacPerRoute>(config))
    }

    /// Rules in a `TypedStruct` cannot be read, and must not be skipped as an optional filter would be.
    fn of_typed_struct<M: prost::Name>(config: &Any) -> Option<Result<Self>> {
        // On the wire, a `TypedStruct` is like an `Any`.
        let inner: Any = config.type_url.ends_with(".TypedStruct").then(|| decode(&config.value))?.ok()?;
        is::<M>(&inner)
            .then(|| Ok(Self::denying_all("it is in a TypedStruct, so send it as a typed message")))
    }

    fn denying_all(why: &str) -> Self {
        let problems = vec![format!("an RBAC filter denies every call: {why}")];
        Self { allows_matches: true, policies: Vec::new(), problems }
    }

    fn new(config: filter::Rbac) -> Self {
        let allowing_all = Self { allows_matches: false, policies: Vec::new(), problems: Vec::new() };
        if config.matcher.is_some() {
            return Self::denying_all("`matcher` is not supported, so use `rules`");
        }
        let Some(rules) = config.rules else { return allowing_all };
        let allows_matches = match Action::try_from(rules.action) {
            Ok(Action::Allow) => true,
            Ok(Action::Deny) => false,
            Ok(Action::Log) => return allowing_all,
            Err(_) => return Self::denying_all("its action is not known"),
        };
        let mut problems = Vec::new();
        let policies = rules.policies.into_iter().map(|(name, policy)| {
            let mut compiler = Compiler { when_unenforceable: !allows_matches, causes: Vec::new() };
            let compiled = compiler.policy(policy);
            problems.extend(compiler.causes.first().map(|cause| {
                format!("the RBAC policy {name:?} has a rule that cannot be enforced, which therefore denies: {cause}")
            }));
            compiled
        });
        let policies = policies.collect();
        problems.sort_unstable();
        Self { allows_matches, policies, problems }
    }

    pub(crate) fn candidates(&self, connection: &ConnectionFacts) -> Candidates {
        let candidates =
            self.policies.iter().enumerate().filter_map(|(policy, Policy { principals, .. })| {
                let holds = principals.holds(None, connection);
                (holds != Some(false)).then_some(Candidate { policy, is_principal: holds.is_some() })
            });
        Candidates(candidates.collect())
    }

    pub(crate) fn allows(&self, call: &Parts, connection: &ConnectionFacts, candidates: &Candidates) -> bool {
        let holds = |condition: &Condition| condition.holds(Some(call), connection) == Some(true);
        let matches = candidates.0.iter().any(|&Candidate { policy, is_principal }| {
            let Policy { principals, permissions } = &self.policies[policy];
            (is_principal || holds(principals)) && holds(permissions)
        });
        matches == self.allows_matches
    }
}

impl Condition {
    /// `None` if that depends on the call, and none is given.
    fn holds(&self, call: Option<&Parts>, connection: &ConnectionFacts) -> Option<bool> {
        let combine = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.holds(call, connection) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            outcome
        };
        Some(match self {
            Self::Constant(value) => *value,
            Self::All(parts) => combine(parts, false)?,
            Self::Any(parts) => combine(parts, true)?,
            Self::Not(inner) => !inner.holds(call, connection)?,
            Self::Header(matcher) => matcher.matches(received_header(call?, &matcher.name).as_deref()),
            Self::Path(matcher) => matcher.matches(call?.uri.path()),
            Self::LocalIp(network) => network.contains(&connection.local.ip()),
            Self::LocalPort(range) => range.contains(&connection.local.port().into()),
            Self::PeerIp(network) => network.contains(&connection.peer.ip()),
            Self::Authenticated(matcher) => match (&connection.names, matcher) {
                (None, _) => false,
                (Some(_), None) => true,
                (Some(PeerNames(names)), Some(matcher)) if names.is_empty() => matcher.matches(""),
                (Some(PeerNames(names)), Some(matcher)) => names.iter().any(|name| matcher.matches(name)),
            },
        })
    }
}

struct Compiler {
    /// What a rule that cannot be enforced counts as, at this depth of negation, so that the call is denied.
    when_unenforceable: bool,
    causes: Vec<String>,
}

impl Compiler {
    fn policy(&mut self, policy: api::Policy) -> Policy {
        let principals = Condition::Any(self.each(policy.principals, Self::principal));
        let mut permissions = Condition::Any(self.each(policy.permissions, Self::permission));
        if policy.condition.is_some() || policy.checked_condition.is_some() {
            let condition = self.settle(Err("conditions in CEL are not supported".into()));
            permissions = Condition::All(vec![permissions, condition]);
        }
        Policy { principals, permissions }
    }

    fn each<T>(&mut self, rules: Vec<T>, compile: fn(&mut Self, T) -> Result<Condition>) -> Vec<Condition> {
        let conditions = rules.into_iter().map(|rule| {
            let compiled = compile(self, rule);
            self.settle(compiled)
        });
        conditions.collect()
    }

    fn not<T>(&mut self, rule: T, compile: fn(&mut Self, T) -> Result<Condition>) -> Condition {
        self.when_unenforceable ^= true;
        let compiled = compile(self, rule);
        let inner = self.settle(compiled);
        self.when_unenforceable ^= true;
        Condition::Not(Box::new(inner))
    }

    fn settle(&mut self, compiled: Result<Condition>) -> Condition {
        compiled.unwrap_or_else(|cause| {
            self.causes.push(cause);
            Condition::Constant(self.when_unenforceable)
        })
    }

    #[expect(deprecated, reason = "gRPC's own fields")]
    fn permission(&mut self, permission: api::Permission) -> Result<Condition> {
        use permission::Rule;

        Ok(match permission.rule {
            Some(Rule::AndRules(set)) => Condition::All(self.each(set.rules, Self::permission)),
            Some(Rule::OrRules(set)) => Condition::Any(self.each(set.rules, Self::permission)),
            Some(Rule::NotRule(inner)) => self.not(*inner, Self::permission),
            Some(Rule::Any(true)) => Condition::Constant(true),
            Some(Rule::Header(matcher)) => header_condition(matcher)?,
            Some(Rule::UrlPath(matcher)) => path_condition(matcher)?,
            Some(Rule::DestinationIp(range)) => Condition::LocalIp(network(&range)?),
            Some(Rule::DestinationPort(port)) => Condition::LocalPort(port.into()..i64::from(port) + 1),
            Some(Rule::DestinationPortRange(range)) => {
                Condition::LocalPort(range.start.into()..range.end.into())
            }
            Some(Rule::Metadata(_)) => return Err(NO_METADATA.into()),
            Some(Rule::RequestedServerName(_)) => return Err("requested_server_name is not supported".into()),
            _ => return Err("a permission is of a kind that is not supported".into()),
        })
    }

    #[expect(deprecated, reason = "gRPC's own fields")]
    fn principal(&mut self, principal: api::Principal) -> Result<Condition> {
        use principal::Identifier;

        let peer_ip = |range: CidrRange| network(&range).map(Condition::PeerIp);
        Ok(match principal.identifier {
            Some(Identifier::AndIds(set)) => Condition::All(self.each(set.ids, Self::principal)),
            Some(Identifier::OrIds(set)) => Condition::Any(self.each(set.ids, Self::principal)),
            Some(Identifier::NotId(inner)) => self.not(*inner, Self::principal),
            Some(Identifier::Any(true)) => Condition::Constant(true),
            Some(Identifier::Authenticated(peer)) => {
                Condition::Authenticated(peer.principal_name.map(CompiledStringMatcher::new).transpose()?)
            }
            Some(
                Identifier::SourceIp(range) | Identifier::DirectRemoteIp(range) | Identifier::RemoteIp(range),
            ) => peer_ip(range)?,
            Some(Identifier::Header(matcher)) => header_condition(matcher)?,
            Some(Identifier::UrlPath(matcher)) => path_condition(matcher)?,
            Some(Identifier::Metadata(_)) => return Err(NO_METADATA.into()),
            _ => return Err("a principal is of a kind that is not supported".into()),
        })
    }
}

const NO_METADATA: &str =
    "it reads Envoy's dynamic metadata, such as a JWT's claims, which a gRPC server lacks";

fn header_condition(matcher: HeaderMatcher) -> Result<Condition> {
    let matcher = CompiledHeaderMatcher::new(matcher)?;
    if matcher.name.starts_with("grpc-") || matcher.name == ":scheme" {
        return Err(format!("the header {:?} is gRPC's own, and cannot be matched", matcher.name));
    }
    Ok(Condition::Header(matcher))
}

fn path_condition(matcher: PathMatcher) -> Result<Condition> {
    let path_matcher::Rule::Path(path) = matcher.rule.ok_or("url_path says nothing to match")?;
    Ok(Condition::Path(CompiledStringMatcher::new(path)?))
}
