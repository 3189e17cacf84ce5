//! Routes (gRFC A28), with their timeouts (A31), hashes (A42) and retries (A44).

use std::borrow::Cow;
use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::route::Action;
use envoy_types::pb::envoy::config::route::v3::route_action::hash_policy::PolicySpecifier;
use envoy_types::pb::envoy::config::route::v3::route_action::{
    ClusterSpecifier, HashPolicy, HostRewriteSpecifier,
};
use envoy_types::pb::envoy::config::route::v3::route_match::PathSpecifier;
use envoy_types::pb::envoy::config::route::v3::{self as api};
use http::HeaderMap;
use regex::bytes::Regex;
use steerway_client::internal::ResourceName;
use steerway_client::{Bootstrap, Decode, ResourceType};
use tonic::Code;
use xxhash_rust::xxh64::xxh64;

use super::filters::{FilterOverrides, overrides};
use super::matcher::{CompiledHeaderMatcher, CompiledStringMatcher, LiteralMatch, header, regex};
use super::route_metadata::RouteMetadata;
use super::{MILLION, Result, decode, duration, happens, millionths, uint};

const MAX_ATTEMPTS: u32 = 5;

#[derive(Debug)]
pub(crate) struct RouteConfigUpdate {
    pub(crate) name: String,
    pub(crate) hosts: Vec<VirtualHostEntry>,
    pub(crate) metadata: RouteMetadata,
    pub(crate) overrides: FilterOverrides,
}

#[derive(Debug)]
pub(crate) struct VirtualHostEntry {
    /// In lower case.
    domains: Vec<String>,
    pub(crate) routes: Vec<RouteEntry>,
    pub(crate) overrides: FilterOverrides,
}

#[derive(Debug)]
pub(crate) struct RouteEntry {
    path: CompiledStringMatcher,
    headers: Vec<CompiledHeaderMatcher>,
    share: u32,
    /// Empty if the route forwards nothing, as a redirect does. Calls that match it fail.
    pub(crate) targets: Vec<WeightedCluster>,
    /// Zero is no limit, and `None` leaves it to the listener.
    pub(crate) timeout: Option<Duration>,
    pub(crate) retry: Option<RetryConfig>,
    /// `auto_host_rewrite` (gRFC A81).
    pub(crate) rewrites_authority: bool,
    /// Whether its action is `non_forwarding_action`, which is the one for servers.
    #[cfg(feature = "server")]
    pub(crate) is_for_servers: bool,
    /// The hash policies, each with its `terminal` flag.
    hashes: Vec<(HashOn, bool)>,
    pub(crate) overrides: FilterOverrides,
}

#[derive(Debug)]
pub(crate) struct WeightedCluster {
    pub(crate) cluster: ResourceName,
    pub(crate) weight: u32,
    pub(crate) overrides: FilterOverrides,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct RetryConfig {
    /// The retriable status codes, one bit each.
    codes: u32,
    /// The most attempts, the first included.
    pub(crate) attempts: u32,
    pub(crate) base_interval: Duration,
    pub(crate) max_interval: Duration,
}

impl RetryConfig {
    pub(crate) fn covers(&self, code: Code) -> bool {
        self.codes >> code as u32 & 1 == 1
    }
}

#[derive(Debug)]
enum HashOn {
    Header { name: String, rewrite: Option<(Regex, Vec<u8>)> },
    Channel,
    Nothing,
}

impl Decode for RouteConfigUpdate {
    fn resource_type() -> ResourceType {
        ResourceType::ROUTES
    }

    fn decode(bytes: &[u8], _: &Bootstrap) -> Result<Self> {
        Self::new(decode(bytes)?)
    }
}

impl RouteConfigUpdate {
    pub(super) fn new(config: api::RouteConfiguration) -> Result<Self> {
        let hosts = config.virtual_hosts.into_iter().map(|host| {
            let place = |cause| format!("virtual host {:?}: {cause}", host.name);
            let default_retry = retry(host.retry_policy).map_err(place)?;
            let mut routes = Vec::new();
            for (index, route) in host.routes.into_iter().enumerate() {
                routes.extend(
                    RouteEntry::new(route, default_retry)
                        .map_err(|cause| place(format!("route {index}: {cause}")))?,
                );
            }
            let domains = host.domains.iter().map(|domain| domain.to_ascii_lowercase()).collect();
            Ok(VirtualHostEntry {
                domains,
                routes,
                overrides: overrides(host.typed_per_filter_config).map_err(place)?,
            })
        });
        Ok(Self {
            hosts: hosts.collect::<Result<_>>()?,
            name: config.name,
            overrides: overrides(config.typed_per_filter_config)?,
            metadata: RouteMetadata(config.metadata.unwrap_or_default()),
        })
    }

    /// An exact domain wins, then the longest `*suffix`, then the longest `prefix*`, then `*`.
    pub(crate) fn host_for(&self, service: &str) -> Option<usize> {
        let service = service.to_ascii_lowercase();
        let rank = |domain: &String| {
            let kind = match (domain.strip_prefix('*'), domain.strip_suffix('*')) {
                (Some(""), _) => Some(0),
                (Some(suffix), _) => (service.len() > suffix.len() && service.ends_with(suffix)).then_some(2),
                (_, Some(prefix)) => {
                    (service.len() > prefix.len() && service.starts_with(prefix)).then_some(1)
                }
                _ => (*domain == service).then_some(3),
            };
            kind.map(|kind| (kind, domain.len()))
        };
        let ranked = self
            .hosts
            .iter()
            .enumerate()
            .filter_map(|(index, host)| Some((host.domains.iter().filter_map(rank).max()?, index)));
        ranked.rev().max_by_key(|(rank, _)| *rank).map(|(_, index)| index)
    }
}

impl RouteEntry {
    /// `None` for a route that no gRPC call can use, which is skipped.
    fn new(route: api::Route, default_retry: Option<RetryConfig>) -> Result<Option<Self>> {
        let matches = route.r#match.ok_or("it has no match")?;
        let ignore_case = matches.case_sensitive.is_some_and(|sensitive| !sensitive.value);
        let path = match matches.path_specifier {
            _ if !matches.query_parameters.is_empty() => return Ok(None),
            Some(PathSpecifier::Prefix(prefix)) => {
                CompiledStringMatcher::literal(LiteralMatch::Start, prefix, ignore_case)
            }
            Some(PathSpecifier::Path(path)) => {
                CompiledStringMatcher::literal(LiteralMatch::Whole, path, ignore_case)
            }
            Some(PathSpecifier::SafeRegex(pattern)) => CompiledStringMatcher::regex(&pattern.regex)?,
            _ => return Err("its match needs prefix, path or safe_regex".into()),
        };
        let mut this = Self {
            path,
            headers: matches.headers.into_iter().map(CompiledHeaderMatcher::new).collect::<Result<_>>()?,
            share: matches
                .runtime_fraction
                .and_then(|fraction| fraction.default_value)
                .as_ref()
                .map_or(MILLION, millionths),
            overrides: overrides(route.typed_per_filter_config)?,
            targets: Vec::new(),
            hashes: Vec::new(),
            timeout: None,
            retry: default_retry,
            rewrites_authority: false,
            #[cfg(feature = "server")]
            is_for_servers: matches!(route.action, Some(Action::NonForwardingAction(_))),
        };
        let Some(Action::Route(action)) = route.action else { return Ok(Some(this)) };

        match action.cluster_specifier {
            Some(ClusterSpecifier::Cluster(name)) => this.targets.push(WeightedCluster {
                cluster: name.into(),
                weight: 1,
                overrides: FilterOverrides::new(),
            }),
            Some(ClusterSpecifier::WeightedClusters(split)) => {
                for share in split.clusters.into_iter().filter(|share| uint(share.weight, 0) > 0) {
                    let overrides = overrides(share.typed_per_filter_config)?;
                    this.targets.push(WeightedCluster {
                        cluster: share.name.into(),
                        weight: uint(share.weight, 0),
                        overrides,
                    });
                }
            }
            _ => return Ok(None),
        }
        let total: u64 = this.targets.iter().map(|target| u64::from(target.weight)).sum();
        if total == 0 || total > u32::MAX.into() {
            return Err(format!("the weights of its clusters add up to {total}"));
        }
        if this.targets.iter().any(|target| target.cluster.is_empty()) {
            return Err("it leads to a cluster with no name".into());
        }
        let limits = action.max_stream_duration.unwrap_or_default();
        this.timeout =
            duration("max_stream_duration", limits.grpc_timeout_header_max.or(limits.max_stream_duration))?;
        this.rewrites_authority = matches!(action.host_rewrite_specifier, Some(HostRewriteSpecifier::AutoHostRewrite(on)) if on.value);
        this.hashes = action.hash_policy.into_iter().map(hash_policy).collect::<Result<_>>()?;
        if action.retry_policy.is_some() {
            this.retry = retry(action.retry_policy)?;
        }
        Ok(Some(this))
    }

    pub(crate) fn matches(&self, path: &str, headers: &HeaderMap) -> bool {
        self.matches_with(path, |name| header(headers, name))
    }

    /// A server's route selects RBAC rules, so it sees a call as those do.
    #[cfg(feature = "server")]
    pub(crate) fn matches_at_server(&self, call: &http::request::Parts) -> bool {
        self.matches_with(call.uri.path(), |name| super::matcher::received_header(call, name))
    }

    fn matches_with<'a>(&self, path: &str, header: impl Fn(&str) -> Option<Cow<'a, str>>) -> bool {
        self.path.matches(path)
            && self.headers.iter().all(|matcher| matcher.matches(header(&matcher.name).as_deref()))
            && happens(self.share)
    }

    /// The request's hash, as Envoy computes it.
    pub(crate) fn hash(&self, headers: &HeaderMap, channel_id: u64) -> Option<u64> {
        let mut hash: Option<u64> = None;
        for (source, terminal) in &self.hashes {
            let part = match source {
                HashOn::Header { name, rewrite: None } => {
                    header(headers, name).map(|value| xxh64(value.as_bytes(), 0))
                }
                HashOn::Header { name, rewrite: Some((pattern, with)) } => {
                    header(headers, name).map(|value| xxh64(&pattern.replace_all(value.as_bytes(), with), 0))
                }
                HashOn::Channel => Some(channel_id),
                HashOn::Nothing => None,
            };
            hash = part.map(|part| hash.map_or(part, |hash| hash.rotate_left(1) ^ part)).or(hash);
            if *terminal && hash.is_some() {
                break;
            }
        }
        hash
    }
}

fn hash_policy(policy: HashPolicy) -> Result<(HashOn, bool)> {
    let source = match policy.policy_specifier {
        Some(PolicySpecifier::Header(header)) => {
            let rewrite = header.regex_rewrite.map(|rewrite| {
                // RE2 writes a group as `\1`.
                let with = regex(r"\\(\d)")?
                    .replace_all(rewrite.substitution.replace('$', "$$").as_bytes(), b"$${$1}")
                    .into_owned();
                Ok::<_, String>((regex(&rewrite.pattern.unwrap_or_default().regex)?, with))
            });
            HashOn::Header { name: header.header_name.to_ascii_lowercase(), rewrite: rewrite.transpose()? }
        }
        Some(PolicySpecifier::FilterState(state)) if state.key == "io.grpc.channel_id" => HashOn::Channel,
        _ => HashOn::Nothing,
    };
    Ok((source, policy.terminal))
}

fn retry(policy: Option<api::RetryPolicy>) -> Result<Option<RetryConfig>> {
    let Some(policy) = policy else { return Ok(None) };
    let codes = policy.retry_on.split(',').filter_map(|condition| match condition.trim() {
        "cancelled" => Some(Code::Cancelled),
        "deadline-exceeded" => Some(Code::DeadlineExceeded),
        "internal" => Some(Code::Internal),
        "resource-exhausted" => Some(Code::ResourceExhausted),
        "unavailable" => Some(Code::Unavailable),
        _ => None,
    });
    let codes = codes.fold(0, |bits, code| bits | 1 << code as u32);
    let retries = Some(uint(policy.num_retries, 1))
        .filter(|&retries| retries > 0)
        .ok_or("num_retries must be at least 1")?;
    let (base, max) = match policy.retry_back_off {
        Some(pauses) => (
            duration("base_interval", pauses.base_interval)?.unwrap_or_default(),
            duration("max_interval", pauses.max_interval)?,
        ),
        None => (Duration::from_millis(25), None),
    };
    let max = max.unwrap_or(base * 10);
    if base.is_zero() || max < base {
        return Err(
            "retry_back_off needs a base_interval above zero, and a max_interval no less than that".into()
        );
    }
    let base_interval = base.max(Duration::from_millis(1));
    let max_interval = max.max(Duration::from_millis(1));
    Ok((codes != 0).then_some(RetryConfig {
        codes,
        attempts: retries.saturating_add(1).min(MAX_ATTEMPTS),
        base_interval,
        max_interval,
    }))
}
