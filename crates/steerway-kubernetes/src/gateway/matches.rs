//! The matches of a rule, and their precedence.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use steerway_model::validate::re2;
use steerway_model::{Match, PathMatch, ValueMatch};

use super::api::route::{GrpcMethod, MatchSpec, MethodMatch, StringMatchSpec};
use super::condition_reason::ConditionReason;
use crate::ingress::paths::literal_prefix;

pub(super) const METHOD: &str = ":method";

/// Lower values are tried first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    path: PathRank,
    has_method: Reverse<bool>,
    headers: Reverse<usize>,
    parameters: Reverse<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PathRank {
    /// The lengths of gRPC's service and method.
    Call(Reverse<(usize, usize)>),
    Exact,
    Regex(Reverse<usize>),
    Prefix(Reverse<usize>),
}

pub(super) fn read(spec: &MatchSpec) -> Result<(Rank, Match), ConditionReason> {
    let (path, path_rank) = match (&spec.method, &spec.path) {
        (Some(MethodMatch::Grpc(call)), _) => grpc_path(call)?,
        (_, Some(spec)) => http_path(spec)?,
        _ => (PathMatch::default(), PathRank::Prefix(Reverse(0))),
    };
    let mut headers = values(&spec.headers, str::to_ascii_lowercase)?;
    let query = values(&spec.query_params, str::to_owned)?;
    let mut rank = Rank {
        path: path_rank,
        has_method: Reverse(false),
        headers: Reverse(headers.len()),
        parameters: Reverse(query.len()),
    };
    if let Some(MethodMatch::Http(method)) = &spec.method {
        rank.has_method = Reverse(true);
        headers.insert(METHOD.into(), ValueMatch::Exact(method.clone()));
    }
    Ok((rank, Match { path, headers, query, ..Match::default() }))
}

/// For a match that is not valid: one that takes all the requests that it may be meant for, and as early.
pub(super) fn widest(spec: &MatchSpec) -> Option<(Rank, Match)> {
    let plain = MatchSpec { path: spec.path.clone(), method: spec.method.clone(), ..MatchSpec::default() };
    let (rank, matches) = read(&plain).ok().or_else(|| {
        let written = &spec.path.as_ref()?.value;
        let path = PathMatch::Prefix(format!("/{}", literal_prefix(written).trim_start_matches('/')));
        let rank =
            Rank { path: PathRank::Regex(Reverse(written.len())), ..read(&MatchSpec::default()).ok()?.0 };
        Some((rank, Match { path, ..Match::default() }))
    })?;
    Some((
        Rank { headers: Reverse(spec.headers.len()), parameters: Reverse(spec.query_params.len()), ..rank },
        matches,
    ))
}

fn regex(text: &str) -> Result<String, ConditionReason> {
    checked_regex(text, &format!("`{text}`"))
}

fn checked_regex(text: &str, called: &str) -> Result<String, ConditionReason> {
    re2::check(text).map_err(|cause| {
        ConditionReason::unsupported(format!("{called} is not a valid regex: {cause}; {}", re2::FIX))
    })?;
    Ok(text.into())
}

fn unknown(kind: &str) -> ConditionReason {
    ConditionReason::unsupported(format!("a match of the type {kind} is not supported"))
}

fn http_path(
    StringMatchSpec { kind, value, .. }: &StringMatchSpec,
) -> Result<(PathMatch, PathRank), ConditionReason> {
    let is_plain =
        value.starts_with('/') && value.bytes().all(|byte| byte.is_ascii_graphic() && !b"?#".contains(&byte));
    match kind.as_deref().unwrap_or("PathPrefix") {
        "RegularExpression" => Ok((PathMatch::Regex(regex(value)?), PathRank::Regex(Reverse(value.len())))),
        _ if !is_plain => Err(ConditionReason::unsupported(format!("`{value}` is not a path"))),
        "Exact" => Ok((PathMatch::Exact(value.clone()), PathRank::Exact)),
        "PathPrefix" => {
            Ok((PathMatch::segments(value), PathRank::Prefix(Reverse(value.trim_end_matches('/').len()))))
        }
        other => Err(unknown(other)),
    }
}

fn grpc_path(
    GrpcMethod { kind, service, method }: &GrpcMethod,
) -> Result<(PathMatch, PathRank), ConditionReason> {
    let path = match (kind.as_deref().unwrap_or("Exact"), service.trim_start_matches('.'), &**method) {
        (_, "", "") => return Ok((PathMatch::default(), PathRank::Prefix(Reverse(0)))),
        ("Exact", "", method) => PathMatch::Regex(format!("/[^/]+/{}", ::regex::escape(method))),
        ("Exact", service, "") => PathMatch::Prefix(format!("/{service}/")),
        ("Exact", service, method) => PathMatch::Exact(format!("/{service}/{method}")),
        ("RegularExpression", ..) => {
            // Each part is matched whole, so its anchors are redundant, and inside the path they would never match.
            let part = |text: &str| match text.strip_prefix('^').unwrap_or(text).trim_end_matches('$') {
                "" => Ok("[^/]+".into()),
                text => regex(text),
            };
            PathMatch::Regex(regex(&format!("/(?:{})/(?:{})", part(service)?, part(method)?))?)
        }
        (other, ..) => return Err(unknown(other)),
    };
    Ok((path, PathRank::Call(Reverse((service.len(), method.len())))))
}

/// Of several matches with the same name, the first counts.
fn values(
    specs: &[StringMatchSpec],
    normalize: fn(&str) -> String,
) -> Result<BTreeMap<String, ValueMatch>, ConditionReason> {
    let mut all = BTreeMap::new();
    for StringMatchSpec { kind, name, value } in specs {
        let value = match kind.as_deref().unwrap_or("Exact") {
            "Exact" => ValueMatch::Exact(value.clone()),
            // The value may be a token.
            "RegularExpression" => {
                ValueMatch::Regex(checked_regex(value, &format!("the value of `{name}`"))?)
            }
            other => return Err(unknown(other)),
        };
        all.entry(normalize(name)).or_insert(value);
    }
    Ok(all)
}
