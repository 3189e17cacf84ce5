//! Access rules in one form, whoever wrote them, and the RBAC by which members of the mesh enforce them.

use std::collections::BTreeSet;

use envoy_types::pb::envoy::config::rbac::v3::principal::{Authenticated, Identifier, Set};
use envoy_types::pb::envoy::config::rbac::v3::{self as api, Permission, Principal, permission};
use envoy_types::pb::envoy::r#type::matcher::v3::{PathMatcher, path_matcher};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use steerway_model::{Comparison, Condition, Origin, ServiceSettings, TextMatch, ValueMatch};

use crate::Policy;
use crate::authorization::Authorization;
use crate::intentions::Intentions;
use crate::proto::{cidr, header_condition, header_matcher, text_matcher};

/// The first rule that matches a call decides.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessList {
    pub rules: Vec<ListedRule>,
    /// For a call that no rule matches.
    pub otherwise: Decision,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedRule {
    pub calls: CallMatch,
    pub decision: Decision,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub allows: bool,
    /// Such as `rule 2 of deny`.
    pub name: String,
}

/// A call matches if it matches one item of each list that has any, and all of `headers`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallMatch {
    pub identities: Vec<TextMatch>,
    /// `identities` has no wildcard, and is the only way in which that caller is written.
    pub is_one_caller: bool,
    pub ips: Vec<IpNet>,
    pub methods: Vec<String>,
    pub paths: Vec<TextMatch>,
    pub headers: Vec<Condition>,
}

impl CallMatch {
    pub fn needs_http(&self) -> bool {
        !(self.methods.is_empty() && self.paths.is_empty() && self.headers.is_empty())
    }

    /// A regex for the paths that an application may read as another path than the one that is compared. They match
    /// every rule that denies a path, and none that allows one.
    pub fn ambiguous_paths(&self, allows: bool) -> String {
        let written = self.paths.iter().flat_map(|path| path.text.bytes());
        let signs: BTreeSet<_> = written.filter(|byte| b"!$&'()*+,:;=@[]".contains(byte)).collect();
        let signs: String = signs.into_iter().map(|sign| format!("|{sign:02x}")).collect();
        // The escapes of letters, digits, `-._~`, the two slashes, and the signs that the rule has.
        let escapes = format!("%(2[d-f]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5c|5f|7e{signs})");
        // Servlet containers remove a segment's parameters, which leads no path out of a prefix that it has.
        let is_by_start =
            |path: &TextMatch| matches!(path.comparison, Comparison::Exact | Comparison::Prefix);
        let parameters = if allows && self.paths.iter().all(is_by_start) { "" } else { "|;" };
        format!(r"(?is)[^/].*|.*(//|\\|/\.\.?([/;]|$){parameters}|{escapes}).*")
    }

    /// What is not known of a call counts against it. So without HTTP, `None` is a rule that allows nothing.
    fn principal(&self, allows: bool, is_http: bool) -> Option<Principal> {
        let Self { identities, is_one_caller: _, ips, methods, paths, headers } = self;
        let mut callers: Vec<_> = identities.iter().map(identity).collect();
        if !allows && !callers.is_empty() {
            callers.push(unauthenticated());
        }
        let sources = ips.iter().map(|network| principal(Identifier::DirectRemoteIp(cidr(network))));
        let mut conditions = vec![any_of(callers), any_of(sources.collect())];
        if is_http {
            let method = |method: &String| header_matcher(":method", &ValueMatch::Exact(method.clone()));
            conditions
                .push(any_of(methods.iter().map(|one| principal(Identifier::Header(method(one)))).collect()));
            let mut named: Vec<_> = paths.iter().map(path).collect();
            if !named.is_empty() {
                let ambiguous = path(&text_match(Comparison::Regex, self.ambiguous_paths(allows)));
                // In some releases of Envoy, no regex matches a path that is not UTF-8.
                let is_text = path(&text_match(Comparison::Regex, "(?s).*".into()));
                if allows {
                    conditions.extend([Some(not(ambiguous)), Some(is_text)]);
                } else {
                    named.extend([ambiguous, not(is_text)]);
                }
            }
            conditions.push(any_of(named));
            for condition in headers {
                let header = header_condition(condition.header_name()?, &condition.test);
                conditions.push(Some(principal(Identifier::Header(header))));
            }
        } else if allows && self.needs_http() {
            return None;
        }
        Some(all_of(conditions.into_iter().flatten().collect()))
    }
}

impl AccessList {
    /// The lists that a call to the service must all pass, each with where it is defined.
    pub fn of(settings: &ServiceSettings, trust_domain: &str) -> Vec<(Self, Vec<Origin>)> {
        let policies = &settings.policies;
        let origins = |is_own: &dyn Fn(&steerway_model::PolicyEntry) -> bool| {
            let own = policies.entries().iter().filter(|entry| is_own(entry));
            own.flat_map(|entry| [&entry.origins.0].into_iter().chain(entry.origins.1.as_deref()))
                .cloned()
                .collect()
        };
        if let Some(cause) = policies.failure() {
            return vec![(Self::denying_all(cause.into()), origins(&|entry| entry.is_failure()))];
        }
        let intentions = Intentions::get(policies).map(|intentions| (intentions.0.clone(), Intentions::KEY));
        let rules =
            Authorization::get(policies).map(|rules| (rules.to_list(trust_domain), Authorization::KEY));
        let lists = intentions.into_iter().chain(rules);
        lists.map(|(list, key)| (list, origins(&|entry| entry.key == key))).collect()
    }

    /// gRPC rejects rules on its own headers (gRFC A41). What is not known of a call counts against it.
    #[must_use]
    pub fn for_grpc(mut self) -> Self {
        let is_hidden = |condition: &Condition| {
            condition.header_name().is_some_and(|name| name.starts_with("grpc-") || name == ":scheme")
        };
        self.rules.retain(|rule| !(rule.decision.allows && rule.calls.headers.iter().any(is_hidden)));
        self.rules.iter_mut().for_each(|rule| rule.calls.headers.retain(|condition| !is_hidden(condition)));
        self
    }

    pub fn denying_all(reason: String) -> Self {
        Self { rules: Vec::new(), otherwise: Decision { allows: false, name: reason } }
    }

    /// The calls that the list denies, each set with the name of its rule.
    pub fn denials(&self, is_http: bool) -> Vec<(&str, Principal)> {
        let mut allowed: Vec<(&CallMatch, Principal)> = Vec::new();
        let mut denials = Vec::new();
        let everything = CallMatch::default();
        let rules = self.rules.iter().map(|rule| (&rule.calls, &rule.decision));
        for (calls, decision) in rules.chain([(&everything, &self.otherwise)]) {
            let Some(own) = calls.principal(decision.allows, is_http) else { continue };
            if decision.allows {
                allowed.push((calls, own));
                continue;
            }
            // Leaving out the rules of other callers keeps the size linear in the number of Consul's intentions.
            let may_overlap = |other: &CallMatch| {
                !(calls.is_one_caller && other.is_one_caller) || calls.identities == other.identities
            };
            let earlier = allowed.iter().filter(|(other, _)| may_overlap(other));
            let not_allowed = any_of(earlier.map(|(_, principal)| principal.clone()).collect()).map(not);
            denials.push((&*decision.name, all_of([own].into_iter().chain(not_allowed).collect())));
        }
        denials
    }
}

/// Denies these calls, and allows all others. Envoy's access log gives the name of the policy that has matched.
pub fn denying(denials: impl IntoIterator<Item = (String, Principal)>) -> api::Rbac {
    let mut rbac = api::Rbac { action: api::rbac::Action::Deny.into(), ..Default::default() };
    for (name, calls) in denials {
        let permissions = vec![Permission { rule: Some(permission::Rule::Any(true)) }];
        let policy = rbac.policies.entry(name).or_insert(api::Policy { permissions, ..Default::default() });
        policy.principals.push(calls);
    }
    rbac
}

/// A caller without a certificate. In gRPC it has the empty name.
pub fn unauthenticated() -> Principal {
    not(identity(&text_match(Comparison::Regex, ".+".into())))
}

pub fn text_match(comparison: Comparison, text: String) -> TextMatch {
    TextMatch { comparison, text, ignores_case: false }
}

fn principal(identifier: Identifier) -> Principal {
    Principal { identifier: Some(identifier) }
}

fn identity(name: &TextMatch) -> Principal {
    principal(Identifier::Authenticated(Authenticated { principal_name: Some(text_matcher(name)) }))
}

fn path(text: &TextMatch) -> Principal {
    principal(Identifier::UrlPath(PathMatcher { rule: Some(path_matcher::Rule::Path(text_matcher(text))) }))
}

fn not(inner: Principal) -> Principal {
    principal(Identifier::NotId(inner.into()))
}

/// `None` for an empty list, which is no condition.
fn any_of(mut ids: Vec<Principal>) -> Option<Principal> {
    if ids.len() > 1 { Some(principal(Identifier::OrIds(Set { ids }))) } else { ids.pop() }
}

fn all_of(mut ids: Vec<Principal>) -> Principal {
    if ids.len() > 1 {
        return principal(Identifier::AndIds(Set { ids }));
    }
    ids.pop().unwrap_or(principal(Identifier::Any(true)))
}

#[cfg(test)]
mod tests {
    use steerway_model::{Subject, Test};

    use super::*;

    #[test]
    fn a_header_that_grpc_hides_allows_nothing_and_denies_all() {
        let rule = |allows| {
            let hidden = Condition { subject: Subject::Header("grpc-timeout".into()), test: Test::Present };
            let calls = CallMatch { headers: vec![hidden], ..CallMatch::default() };
            ListedRule { calls, decision: Decision { allows, name: String::new() } }
        };
        let list =
            AccessList { rules: vec![rule(true), rule(false)], ..AccessList::denying_all(String::new()) };
        assert_eq!(list.for_grpc().rules, [ListedRule { calls: CallMatch::default(), ..rule(false) }]);
    }
}
