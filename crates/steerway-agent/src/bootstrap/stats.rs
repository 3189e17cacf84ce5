//! The statistics that Envoy keeps, and their labels.

use serde_json::{Value, json};
use steerway_util::names::XDS_CLUSTER;

/// Every cluster has these from its start, at 11 KiB together. They count what Steerway does not configure, or repeat
/// a statistic that stays.
const UNUSED_OF_CLUSTERS: [&str; 9] = [
    r"assignment_\w+",
    r"circuit_breakers\.high\.\w+",
    r"default\.total_match_count",
    r"lb_(local|recalculate|subsets|zone)\w+",
    r"max_host_weight",
    r"membership_(degraded|excluded)",
    r"outlier_detection\.ejections_(consecutive_5xx|total|detected_\w+|\w*success_rate|\w+gateway_failure)",
    r"update_(attempt|duration|empty|no_rebuild|time)",
    r"version(_text)?",
];

pub(super) fn config() -> Value {
    let unused = format!(r"cluster\.({})[^.]*\.({})", unlike(XDS_CLUSTER), UNUSED_OF_CLUSTERS.join("|"));
    json!({
        "stats_tags": resource_tags(),
        "stats_matcher": {"exclusion_list": {"patterns": [{"safe_regex": {"regex": unused}}]}},
    })
}

/// Matches the start of a name up to where it differs from `name`. RE2 has no lookahead.
fn unlike(name: &str) -> String {
    let branches: Vec<_> = name.char_indices().map(|(at, own)| format!("{}[^.{own}]", &name[..at])).collect();
    branches.join("|")
}

/// Envoy's own rules would leave all after the first dot of these resources' names in the names of their metrics.
/// A rule for the certificates of clusters would run on each statistic of each cluster, and triple Envoy's start.
fn resource_tags() -> Value {
    let prefixes = [r"sds", r"extension_config_discovery\.\w+", r"listener\..+\.ssl\.certificate"];
    prefixes
        .map(|prefix| json!({"tag_name": "resource", "regex": format!(r"^{prefix}\.((.+)\.)\w+$")}))
        .into()
}
