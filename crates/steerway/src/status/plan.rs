//! The handler of `/v1/plan`, which compares the files that the replica serves with an outline of new ones.

use std::sync::Arc;

use bytes::Bytes;
use steerway_inspect::plan::{self, Comparison, Outline, OverrideLayer, Plan, Surroundings};
use steerway_util::text::count;

use super::api::ReplicaCondition;
use super::context::StatusContext;
use super::error::QueryError;
use super::peer_protocol::LocalStatusRequest;
use super::peers::query_all_replicas;

const OTHER_RELEASE: &str = "run `plan` from the same release of Steerway as the server";

pub(crate) async fn plan(context: Arc<StatusContext>, outline: Bytes) -> Result<Plan, QueryError> {
    context.check_loaded()?;
    let comparison = context.run_limited(move |context| compare(context, &outline)).await??;
    let request = LocalStatusRequest { audience: Some(comparison.audience().clone()), ..Default::default() };
    let fleet = query_all_replicas(&context, &request).await?;
    let recipients = fleet.recipients;
    let mut plan = comparison.into_plan(Some(&|service| recipients.dialled.contains(service)));
    plan.clients = Some(recipients.groups);
    let silent = fleet.replicas.len().saturating_sub(recipients.replicas);
    if silent > 0 {
        plan.notes.push(format!(
            "the clients of {} are not counted; see `steerway status`",
            count(silent, "replica")
        ));
    }
    let mut sources = fleet.replicas.iter().take(1).flat_map(|asked| &asked.sources);
    if let Some(source) = sources.find(|source| source.error.is_some()) {
        plan.notes.push(format!(
            "the source `{}` has an error, so the plan starts from its last good state",
            source.name
        ));
    }
    let mut hashes = fleet
        .replicas
        .iter()
        .filter(|replica| replica.condition == ReplicaCondition::Fresh)
        .map(|replica| &replica.config_hash);
    if hashes.next().is_some_and(|first| hashes.any(|other| other != first)) {
        plan.notes.push("the replicas differ now, and the plan starts from the one that was asked".into());
    }
    Ok(plan)
}

fn compare(context: &StatusContext, outline: &[u8]) -> Result<Comparison, QueryError> {
    let new: Outline = serde_json::from_slice(outline).map_err(|error| {
        QueryError::Invalid(format!("the request cannot be read ({error}): {OTHER_RELEASE}"))
    })?;
    if !new.is_comparable() {
        return Err(QueryError::Invalid(OTHER_RELEASE.into()));
    }
    let listed =
        context.sources.iter().filter(|source| source.on_demand().is_none()).map(|source| source.kind().name);
    let (files, surroundings) = {
        let resolver = &context.config.read().resolver;
        (OverrideLayer::of(resolver), Surroundings::of(resolver, listed.collect()))
    };
    let no_files = "this server reads no files; to compare manifests, give --manifests and --from-manifests";
    let old = files
        .ok_or_else(|| QueryError::Invalid(no_files.into()))?
        .outline()
        .map_err(QueryError::Unavailable)?;
    Ok(plan::compare(&old, &new, &surroundings))
}
