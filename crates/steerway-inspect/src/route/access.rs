//! What the rules at one port of a member say of a call. Tests compare the answers with those of sidecars.

use std::net::IpAddr;

use steerway_model::regexes;
use steerway_policy::access::{AccessList, CallMatch, Decision};
use steerway_translate::PortRules;

use super::matching::{RoutedRequest, is_text_match};
use super::report::{Check, Verdict};

const MAX_LISTED_RULES: usize = 5;

pub(super) struct Call<'a> {
    /// `None` for plain text.
    pub(super) identity: Option<&'a str>,
    /// These two are `None` where they are not known.
    pub(super) peer: Option<IpAddr>,
    pub(super) request: Option<RoutedRequest<'a>>,
}

pub(super) fn checks(service: &str, rules: &PortRules, call: &Call<'_>) -> Vec<Check> {
    let check = |policy: &str, verdict: Verdict, why: String| {
        let status = (verdict == Verdict::Answers && rules.is_http).then_some(403);
        Check { policy: policy.into(), verdict, status, why }
    };
    let (verdict, why) = match (call.identity, rules.takes_plain_text) {
        (Some(_), _) => (Verdict::Passes, "the caller has a certificate of the mesh".into()),
        (None, true) => (Verdict::Passes, format!("mutual TLS is permissive for {service}")),
        (None, false) => (Verdict::Answers, format!("mutual TLS is strict for {service}")),
    };
    let mut checks = vec![check("mutual_tls", verdict, why)];
    for (owner, list, origins) in &rules.lists {
        let (verdict, why) = decide(list, call, rules.is_http);
        let places: Vec<_> = origins.iter().map(ToString::to_string).collect();
        let defined =
            if places.is_empty() { String::new() } else { format!(", from {}", places.join(" and ")) };
        checks.push(check("authorization", verdict, format!("{why} (the rules of {owner}{defined})")));
    }
    if rules.lists.is_empty() {
        checks.push(check("authorization", Verdict::Passes, format!("{service} has no rules")));
    }
    checks
}

fn decide(list: &AccessList, call: &Call<'_>, is_http: bool) -> (Verdict, String) {
    let mut possible: Vec<&Decision> = Vec::new();
    let mut last = &list.otherwise;
    for rule in &list.rules {
        match matches(&rule.calls, rule.decision.allows, call, is_http) {
            Some(false) => {}
            None => possible.push(&rule.decision),
            Some(true) => {
                last = &rule.decision;
                break;
            }
        }
    }
    let said = |decision: &Decision| {
        format!("{}: {}", if decision.allows { "allowed" } else { "denied" }, decision.name)
    };
    possible.retain(|decision| decision.allows != last.allows);
    if possible.is_empty() {
        return (if last.allows { Verdict::Passes } else { Verdict::Answers }, said(last));
    }
    let some: Vec<_> = possible.into_iter().take(MAX_LISTED_RULES).map(said).collect();
    (Verdict::Depends, format!("some are {}; the others are {}", some.join(", or "), said(last)))
}

/// As `CallMatch` has it for RBAC. `None` if that depends on what is not known.
fn matches(rule: &CallMatch, allows: bool, call: &Call<'_>, is_http: bool) -> Option<bool> {
    let by_identity = rule.identities.is_empty()
        || call.identity.map_or(!allows, |own| {
            rule.identities.iter().any(|wanted| is_text_match(wanted, own.as_bytes()))
        });
    let by_address = match rule.ips.is_empty() {
        true => Some(true),
        false => call.peer.map(|peer| rule.ips.iter().any(|network| network.contains(&peer))),
    };
    let by_request = match (rule.needs_http(), is_http) {
        (false, _) => Some(true),
        (true, false) => Some(!allows),
        (true, true) => call.request.map(|request| matches_request(rule, allows, &request)),
    };
    let all = [Some(by_identity), by_address, by_request];
    if all.contains(&Some(false)) { Some(false) } else { (!all.contains(&None)).then_some(true) }
}

fn matches_request(rule: &CallMatch, allows: bool, request: &RoutedRequest<'_>) -> bool {
    let path = request.path.as_bytes();
    let by_path = rule.paths.is_empty()
        || match regexes::matches_whole(&rule.ambiguous_paths(allows), path) {
            true => !allows,
            false => rule.paths.iter().any(|wanted| is_text_match(wanted, path)),
        };
    let method = request.header_values(":method");
    let by_method =
        rule.methods.is_empty() || rule.methods.iter().any(|wanted| method == [wanted.as_bytes()]);
    by_path && by_method && rule.headers.iter().all(|condition| request.meets(condition))
}
