//! Local and global rate limits.

use std::time::Duration;

use steerway_model::Policies;
use steerway_policy::Policy;
use steerway_policy::rate_limit::descriptors::{DescriptorEntry, DescriptorLimits, DescriptorService};
use steerway_policy::rate_limit::{ClientRate, RateLimits};
use steerway_policy::refusals::{RateLimitHeaders, RateLimitStatus};

use super::headers::{self, Edits};
use super::includes::Proxy;
use super::report::Problem;
use super::{conditions, extension, values, wire};
use crate::ingress::lookup::Lookup;

const MAX_ENTRIES: usize = 256;
/// Envoy's own default of 20 ms refuses requests whenever the service is a little slow.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);

/// The routes of one `owner` share the count.
pub(super) fn local(written: &wire::LocalRateLimit, owner: &str) -> Result<Policies, String> {
    let wire::LocalRateLimit { requests, unit, burst, response_status_code, response_headers_to_add } =
        written;
    let per = Duration::from_secs(match &**unit {
        "second" => 1,
        "minute" => 60,
        "hour" => 3600,
        _ => return Err("a local limit's unit must be second, minute or hour".into()),
    });
    if *requests == 0 {
        return Err("a local limit's requests must be at least 1".into());
    }
    if *response_status_code != 0 && !(400..600).contains(response_status_code) {
        return Err("a local limit's responseStatusCode must be from 400 to 599".into());
    }
    let set = response_headers_to_add.clone();
    headers::edits(&wire::HeadersPolicy { set: set.clone(), remove: Vec::new() }, &[])
        .and_then(Edits::without_host)?;
    let mut policies = Policies::default();
    let rate = ClientRate { requests: *requests, per, burst: requests.saturating_add(*burst) };
    RateLimits::for_all_clients(owner, rate).attach(&mut policies);
    RateLimitStatus(if *response_status_code == 0 { 429 } else { *response_status_code })
        .attach(&mut policies);
    RateLimitHeaders(set.into_iter().map(|header| (header.name, header.value)).collect())
        .attach(&mut policies);
    Ok(policies)
}

pub(super) fn warn_of_variables(proxy: &Proxy, policy: &wire::RateLimitPolicy, lookup: &mut Lookup<'_>) {
    let mut headers = policy.local.iter().flat_map(|local| &local.response_headers_to_add);
    if headers.any(|header| header.value.matches('%').count() > 1) {
        let message =
            "the values of a local limit's responseHeadersToAdd are sent as they are, without variables";
        lookup.report(proxy).warn(Problem::difference(message));
    }
}

/// What the policy sets, if it sets anything. A route then does not get its host's.
pub(super) fn global(
    written: Option<&wire::GlobalRateLimit>,
    lookup: &mut Lookup<'_>,
) -> Result<Option<Policies>, String> {
    let Some(written) = written.filter(|written| written.disabled || !written.descriptors.is_empty()) else {
        return Ok(None);
    };
    let mut policies = Policies::default();
    let descriptors = descriptors(written)?;
    if descriptors.is_empty() {
        return Ok(Some(policies));
    }
    let Some((key, config)) = &lookup.referents.settings.contour.rate_limit_service else {
        return Err("a global limit needs a rate limit service; give `serve` a --contour-config with rateLimitService".into());
    };
    let extension = extension::find(key, lookup)?;
    let service = DescriptorService {
        name: extension.service,
        upstream: extension.upstream,
        domain: if config.domain.is_empty() { "contour".into() } else { config.domain.clone() },
        timeout: extension.timeout.unwrap_or(DEFAULT_TIMEOUT),
        fails_open: config.fail_open,
        reports_limits: config.enable_x_rate_limit_headers,
        is_resource_exhausted: config.enable_resource_exhausted_code,
    };
    DescriptorLimits { service, descriptors }.attach(&mut policies);
    Ok(Some(policies))
}

pub(super) fn descriptors(written: &wire::GlobalRateLimit) -> Result<Vec<Vec<DescriptorEntry>>, String> {
    if written.disabled {
        return Ok(Vec::new());
    }
    let sizes = || written.descriptors.iter().map(|descriptor| descriptor.entries.len());
    if sizes().any(|size| size == 0) || sizes().sum::<usize>() > MAX_ENTRIES {
        return Err(format!("each descriptor needs an entry, and all may have {MAX_ENTRIES}"));
    }
    written.descriptors.iter().map(|descriptor| descriptor.entries.iter().map(entry).collect()).collect()
}

fn entry(written: &wire::DescriptorEntry) -> Result<DescriptorEntry, String> {
    // Newer Envoys read a value as a format string, by which a tenant could send their environment away.
    let text = |text: &String| {
        if text.is_empty() || text.contains('%') {
            return Err("a descriptor's key or value is empty, or has a `%`".to_owned());
        }
        Ok(text.clone())
    };
    let wire::DescriptorEntry { generic_key, request_header, request_header_value_match, remote_address } =
        written;
    Ok(match (generic_key, request_header, request_header_value_match, remote_address) {
        (Some(wire::GenericKey { key, value }), None, None, None) => {
            DescriptorEntry::Fixed { key: key.clone(), value: text(value)? }
        }
        (None, Some(wire::HeaderDescriptor { header_name, descriptor_key }), None, None) => {
            DescriptorEntry::Header { name: values::header_name(header_name)?, key: text(descriptor_key)? }
        }
        (None, None, Some(wire::HeaderMatchDescriptor { headers, expect_match, value }), None) => {
            let tests = headers.iter().filter_map(|header| conditions::header_test(header).transpose());
            let headers: Vec<_> = tests.collect::<Result<_, _>>()?;
            if headers.is_empty() {
                return Err("requestHeaderValueMatch needs a test of a header".into());
            }
            DescriptorEntry::HeaderMatch {
                headers,
                expects_match: expect_match.unwrap_or(true),
                value: text(value)?,
            }
        }
        (None, None, None, Some(_)) => DescriptorEntry::ClientIp,
        _ => return Err("a descriptor's entry must have exactly one field".into()),
    })
}
