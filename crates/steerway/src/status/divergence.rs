//! Compares the replicas' configurations. The result is the same whichever replica is asked.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use steerway_util::text::list_some;

use super::api::{Problem, ReplicaCondition};
use super::peer_protocol::LocalStatus;
use super::problems::ProblemKind;

const MAX_LISTED_FILES: usize = 5;

/// Names each replica that differs from the majority. Without a majority, says only that they differ.
pub(super) fn divergences(statuses: &[LocalStatus]) -> Vec<Problem> {
    let mut ready: Vec<_> =
        statuses.iter().filter(|status| status.replica.condition == ReplicaCondition::Fresh).collect();
    ready.sort_by_key(|status| &status.replica.address);
    let mut by_hash = BTreeMap::<_, Vec<_>>::new();
    for &status in &ready {
        by_hash.entry(&status.replica.config_hash).or_default().push(status);
    }
    let Some(majority) = by_hash.values().find(|group| 2 * group.len() > ready.len()) else {
        return without_majority(&ready, &by_hash.into_values().collect::<Vec<_>>()).into_iter().collect();
    };
    let reference = majority[0];
    let outliers = ready.iter().filter(|status| status.replica.config_hash != reference.replica.config_hash);
    let problem = |outlier: &&LocalStatus| {
        let address = &outlier.replica.address;
        let cause = format!(
            "it serves a different configuration than the majority ({}); {}",
            addresses(majority).join(", "),
            difference(reference, outlier)?
        );
        Some(Problem {
            replicas: vec![address.clone()],
            ..ProblemKind::ReplicaDiverged.problem(address, cause, fix(reference, outlier))
        })
    };
    outliers.filter_map(problem).collect()
}

fn without_majority(ready: &[&LocalStatus], groups: &[Vec<&LocalStatus>]) -> Option<Problem> {
    let (first, others) = groups.split_first()?;
    let (other, detail) =
        others.iter().find_map(|group| Some((group[0], difference(first[0], group[0])?)))?;
    let groups: Vec<_> =
        groups.iter().map(|group| format!("one on {}", addresses(group).join(" and "))).collect();
    let cause = format!(
        "the replicas serve different configurations, and none has a majority: {}; {detail}",
        groups.join(", ")
    );
    Some(Problem {
        replicas: addresses(ready),
        ..ProblemKind::ReplicaDiverged.problem("replicas", cause, fix(first[0], other))
    })
}

fn addresses(group: &[&LocalStatus]) -> Vec<String> {
    group.iter().map(|status| status.replica.address.clone()).collect()
}

fn fix(a: &LocalStatus, b: &LocalStatus) -> String {
    format!(
        "give all replicas the same sources; `steerway get TYPE --server {} --diff {}` shows what differs",
        a.replica.address, b.replica.address
    )
}

/// `None` while a change may still be on its way: those of Kubernetes and Consul reach replicas a moment apart.
fn difference(a: &LocalStatus, b: &LocalStatus) -> Option<String> {
    match &file_differences(a, b)[..] {
        [] if a.is_changing || b.is_changing => None,
        [] => Some("no file differs, so compare their flags, releases, DNS answers and other sources".into()),
        files => Some(list_some(files, MAX_LISTED_FILES)),
    }
}

/// A file that the other replica has under another path is no difference.
fn file_differences(a: &LocalStatus, b: &LocalStatus) -> Vec<String> {
    let names: BTreeSet<_> = a.file_hashes.keys().chain(b.file_hashes.keys()).collect();
    let [contents_of_a, contents_of_b] =
        [a, b].map(|status| status.file_hashes.values().collect::<HashSet<_>>());
    let only = |status: &LocalStatus, name| format!("the file {name} is on {}", status.replica.address);
    let differences =
        names.into_iter().filter_map(|name| match (a.file_hashes.get(name), b.file_hashes.get(name)) {
            (Some(hash), None) => (!contents_of_b.contains(hash))
                .then(|| format!("{} and not on {}", only(a, name), b.replica.address)),
            (None, Some(hash)) => (!contents_of_a.contains(hash))
                .then(|| format!("{} and not on {}", only(b, name), a.replica.address)),
            (of_a, of_b) => (of_a != of_b).then(|| format!("the file {name} differs")),
        });
    differences.collect()
}
