//! What a rule takes, and its precedence.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::api::route::{GrpcMethod, MatchSpec, Method, Test};
use super::refusal::Refusal;
use steerway_model::validate::re2;
use steerway_model::{Match, PathMatch, ValueMatch};

pub(super) const METHOD: &str = ":method";

/// The least goes first.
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

pub(super) fn read(spec: &MatchSpec) -> Result<(Rank, Match), Refusal> {
    let (path, path_rank) = match (&spec.method, &spec.path) {
        (Some(Method::Grpc(call)), _) => grpc_path(call)?,
        (_, Some(test)) => http_path(test)?,
        _ => (PathMatch::default(), PathRank::Prefix(Reverse(0))),
    };
    let (mut headers, query) =
        (values(&spec.headers, str::to_ascii_lowercase)?, values(&spec.query_params, str::to_owned)?);
    let mut rank = Rank {
        path: path_rank,
        has_method: Reverse(false),
        headers: Reverse(headers.len()),
        parameters: Reverse(query.len()),
    };
    if let Some(Method::Http(method)) = &spec.method {
        rank.has_method = Reverse(true);
        headers.insert(METHOD.into(), ValueMatch::Exact(method.clone()));
    }
    Ok((rank, Match { hosts: Vec::new(), path, headers, query }))
}

fn regex(text: &str) -> Result<String, Refusal> {
    re2::check(text).map_err(|cause| {
        Refusal::unsupported(format!("`{text}` is not a valid regex: {cause}; {}", re2::FIX))
    })?;
    Ok(text.into())
}

fn unknown(kind: &str) -> Refusal {
    Refusal::unsupported(format!("a match of the type {kind} is not supported"))
}

fn http_path(Test { kind, value, .. }: &Test) -> Result<(PathMatch, PathRank), Refusal> {
    let is_plain =
        value.starts_with('/') && value.bytes().all(|byte| byte.is_ascii_graphic() && !b"?#".contains(&byte));
    match kind.as_deref().unwrap_or("PathPrefix") {
        "RegularExpression" => Ok((PathMatch::Regex(regex(value)?), PathRank::Regex(Reverse(value.len())))),
        _ if !is_plain => Err(Refusal::unsupported(format!("`{value}` is not a path"))),
        "Exact" => Ok((PathMatch::Exact(value.clone()), PathRank::Exact)),
        "PathPrefix" => {
            Ok((PathMatch::segments(value), PathRank::Prefix(Reverse(value.trim_end_matches('/').len()))))
        }
        other => Err(unknown(other)),
    }
}

fn grpc_path(GrpcMethod { kind, service, method }: &GrpcMethod) -> Result<(PathMatch, PathRank), Refusal> {
    let path = match (kind.as_deref().unwrap_or("Exact"), service.trim_start_matches('.'), &**method) {
        (_, "", "") => return Ok((PathMatch::default(), PathRank::Prefix(Reverse(0)))),
        ("Exact", "", method) => PathMatch::Regex(format!("/[^/]+/{}", ::regex::escape(method))),
        ("Exact", service, "") => PathMatch::Prefix(format!("/{service}/")),
        ("Exact", service, method) => PathMatch::Exact(format!("/{service}/{method}")),
        ("RegularExpression", ..) => {
            // Each is matched whole, so its anchors say nothing, and within the path they would never hold.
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

/// Of those with the same name, the first counts.
fn values(tests: &[Test], normal: fn(&str) -> String) -> Result<BTreeMap<String, ValueMatch>, Refusal> {
    let mut all = BTreeMap::new();
    for Test { kind, name, value } in tests {
        let value = match kind.as_deref().unwrap_or("Exact") {
            "Exact" => ValueMatch::Exact(value.clone()),
            "RegularExpression" => ValueMatch::Regex(regex(value)?),
            other => return Err(unknown(other)),
        };
        all.entry(normal(name)).or_insert(value);
    }
    Ok(all)
}
