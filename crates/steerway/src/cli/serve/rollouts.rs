//! Chooses where rollouts keep their state, and starts their tasks.

use anyhow::Result;
use futures_util::FutureExt;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Args, SharedState};
use crate::rollout::{Commands, RolloutControl, StateStore, keep_saving, poll_peers, write_events};

const MAX_WAITING_EVENTS: usize = 1000;

/// Also returns the tasks that poll the peers and write Events.
pub(super) async fn start_rollouts(
    args: &Args,
    shared: &SharedState,
    commands: Commands,
    (shutdown, shutdown_tasks): (&CancellationToken, &TaskTracker),
) -> Result<(RolloutControl, JoinSet<()>)> {
    let cluster = args.sources.cluster_rollouts().await?;
    let store = match (&args.state_dir, &cluster) {
        (Some(folder), _) => StateStore::Folder(Some(folder.clone())),
        (None, Some(cluster)) => StateStore::Cluster(cluster.clone()),
        (None, None) => {
            // A further path must not lose the state.
            StateStore::default_folder(&format!("{} {:?}", args.listen, args.sources.first_absolute_path()?))
        }
    };
    let (rollouts, replica) = (shared.rollouts.clone(), shared.replica.clone());
    shutdown_tasks.spawn(keep_saving(store.clone(), rollouts.clone(), replica.instance(), shutdown.clone()));
    let mut tasks = JoinSet::new();
    tasks.spawn(poll_peers(rollouts.clone(), replica.clone()).map(|never| match never {}));
    let events = cluster.map(|cluster| {
        let (events, written) = mpsc::channel(MAX_WAITING_EVENTS);
        tasks.spawn(write_events(cluster, written));
        events
    });
    let sources = (shared.config.clone(), shared.sources.clone());
    Ok((RolloutControl::new((rollouts, commands), store, replica, sources, events), tasks))
}
