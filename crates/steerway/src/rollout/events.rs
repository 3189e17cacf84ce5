//! Writes the steps of rollouts as Events on the objects that have changed, and on their Gateway.

use std::collections::BTreeSet;

use steerway_kubernetes::rollouts::ClusterRollouts;
use steerway_rollout::{EventKind, RolloutEvent};
use tokio::sync::mpsc;

pub(crate) async fn write_events(cluster: ClusterRollouts, mut events: mpsc::Receiver<RolloutEvent>) {
    let mut last_failure = None;
    while let Some(RolloutEvent { proxy: _, kind, message, origins }) = events.recv().await {
        let reason = match kind {
            EventKind::Staged => "RolloutStaged",
            EventKind::Completed => "RolloutCompleted",
            EventKind::Halted => "RolloutHalted",
        };
        let mut written = BTreeSet::new();
        for origin in origins.iter().filter(|origin| written.insert(origin.namespaced_object())) {
            if let Err(cause) = cluster.write_event(origin, kind == EventKind::Halted, reason, &message).await
                && last_failure.replace(cause.clone()).as_ref() != Some(&cause)
            {
                tracing::error!("an Event of a rollout is not written: {cause}");
            }
        }
    }
}
