//! The filters of a rule or of one backend.

use std::collections::HashSet;
use std::time::Duration;

use steerway_model::{Backend, PathRewrite, Policies, Redirect};
use steerway_policy::Policy;
use steerway_policy::cors::Cors;
use steerway_policy::external_auth::ExternalAuth;
use steerway_policy::headers::{HeaderChange, HeaderEdit, RequestHeaders, ResponseHeaders};
use steerway_policy::mirror::{Mirror, MirrorHost, Mirrors};
use steerway_policy::rewrite::Rewrite;

use super::api::ObjectRef;
use super::api::route::{CorsFilter, Filter, HeaderFilter, MirrorFilter, PathChange, UrlFilter};
use super::condition_reason::ConditionReason;
use super::external_auth;

/// A mirror is left out if `resolve` gives no backend for it.
pub(super) fn read(
    all: &[Filter],
    mut resolve: impl FnMut(&ObjectRef) -> Option<Backend>,
) -> Result<(Policies, Option<Redirect>), ConditionReason> {
    let mut policies = Policies::default();
    let mut headers = HeaderFilters::default();
    let mut rewrite = Rewrite::default();
    let mut mirrors = Vec::new();
    let mut redirection = None;
    for filter in all {
        if headers.read(filter)? {
            continue;
        } else if let Some(spec) = &filter.request_redirect {
            redirection = Some(redirect(spec)?);
        } else if let Some(spec) = &filter.url_rewrite {
            rewrite = Rewrite { host: spec.hostname.clone(), path: path(spec.path.as_ref())?, regex: None };
        } else if let Some(spec) = &filter.request_mirror {
            if let Some(Backend { service, upstream, .. }) = resolve(&spec.backend_ref) {
                mirrors.push(Mirror {
                    service,
                    upstream,
                    per_million: per_million(spec),
                    host: MirrorHost::Unchanged,
                });
            }
        } else if let Some(spec) = &filter.cors {
            cors(spec).attach(&mut policies);
        } else if let Some(spec) = &filter.external_auth {
            let unresolved =
                || ConditionReason::unsupported("the backend of its ExternalAuth cannot be used");
            let service = resolve(&spec.backend_ref).ok_or_else(unresolved)?.service;
            if ExternalAuth::get(&policies).is_some() {
                return Err(ConditionReason::unsupported("a rule can have only one ExternalAuth"));
            }
            external_auth::read(spec, service)?.attach(&mut policies);
        } else {
            return Err(ConditionReason::unsupported(format!(
                "a filter of the type {} is not supported",
                filter.kind
            )));
        }
    }
    headers.attach(&mut policies);
    rewrite.attach(&mut policies);
    Mirrors(mirrors).attach(&mut policies);
    Ok((policies, redirection))
}

pub(super) fn read_for_backend(all: &[Filter]) -> Result<Policies, ConditionReason> {
    let mut headers = HeaderFilters::default();
    for filter in all {
        if !headers.read(filter)? {
            return Err(ConditionReason::unsupported(format!(
                "a backend's filters can only change headers; move the {} to the rule",
                filter.kind
            )));
        }
    }
    let mut policies = Policies::default();
    headers.attach(&mut policies);
    Ok(policies)
}

#[derive(Default)]
struct HeaderFilters {
    request: RequestHeaders,
    response: ResponseHeaders,
}

impl HeaderFilters {
    /// Returns whether the filter is a header modifier.
    fn read(&mut self, filter: &Filter) -> Result<bool, ConditionReason> {
        match (&filter.request_header_modifier, &filter.response_header_modifier) {
            (Some(spec), _) => self.request.0.extend(header_edits(spec)?),
            (_, Some(spec)) => self.response.0.extend(header_edits(spec)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn attach(self, policies: &mut Policies) {
        self.request.attach(policies);
        self.response.attach(policies);
    }
}

fn header_edits(spec: &HeaderFilter) -> Result<Vec<HeaderEdit>, ConditionReason> {
    let set = spec.set.iter().map(|header| (&header.name, HeaderChange::Set(header.value.clone())));
    let add = spec.add.iter().map(|header| (&header.name, HeaderChange::Add(header.value.clone())));
    let remove = spec.remove.iter().map(|name| (name, HeaderChange::Remove));
    let mut seen = HashSet::new();
    (set.chain(add).chain(remove))
        .filter(|(name, change)| seen.insert((name.to_ascii_lowercase(), std::mem::discriminant(change))))
        .map(|(name, change)| {
            HeaderEdit::new(name, change).map_err(|fix| {
                ConditionReason::unsupported(format!("the change to the header `{name}` is not valid: {fix}"))
            })
        })
        .collect()
}

fn path(spec: Option<&PathChange>) -> Result<Option<PathRewrite>, ConditionReason> {
    let rewrite = match spec {
        None => return Ok(None),
        Some(PathChange { replace_full_path: Some(path), .. }) => PathRewrite::Full(path.clone()),
        Some(PathChange { replace_prefix_match: Some(path), .. }) => PathRewrite::Prefix(path.clone()),
        Some(_) => {
            return Err(ConditionReason::unsupported("this type of change to a path is not supported"));
        }
    };
    rewrite
        .checked()
        .map(Some)
        .map_err(|fix| ConditionReason::unsupported(format!("its new path is not valid: {fix}")))
}

/// The port stays as written, since its default depends on the listener.
fn redirect(spec: &UrlFilter) -> Result<Redirect, ConditionReason> {
    let scheme = match spec.scheme.as_deref() {
        None => None,
        Some("http") => Some("http"),
        Some("https") => Some("https"),
        Some(other) => {
            return Err(ConditionReason::unsupported(format!("a redirect cannot have the scheme {other}")));
        }
    };
    let status = spec.status_code.unwrap_or(302);
    if !Redirect::STATUSES.contains(&status) {
        return Err(ConditionReason::unsupported(format!("a redirect cannot have the status {status}")));
    }
    Ok(Redirect {
        scheme,
        host: spec.hostname.clone(),
        port: spec.port,
        path: path(spec.path.as_ref())?,
        status,
    })
}

fn per_million(spec: &MirrorFilter) -> u32 {
    let (part, whole) = match &spec.fraction {
        Some(fraction) => (fraction.numerator, fraction.denominator.unwrap_or(100).max(1)),
        None => (spec.percent.unwrap_or(100), 100),
    };
    (u64::from(part.min(whole)) * 1_000_000 / u64::from(whole)) as u32
}

fn cors(spec: &CorsFilter) -> Cors {
    // A browser leaves out the scheme's default port.
    let origin = |origin: &String| {
        let default_port = if origin.starts_with("https:") { ":443" } else { ":80" };
        origin.strip_suffix(default_port).unwrap_or(origin).to_ascii_lowercase()
    };
    Cors {
        origins: spec.allow_origins.iter().map(origin).collect(),
        methods: spec.allow_methods.clone(),
        headers: spec.allow_headers.clone(),
        expose_headers: spec.expose_headers.clone(),
        credentials: spec.allow_credentials,
        max_age: Some(Duration::from_secs(spec.max_age.unwrap_or(5).into())),
    }
}
