//! Where the states of rollouts outlast a restart of all replicas: in a folder of each, or in the cluster's Secrets.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use steerway_kubernetes::rollouts::{ClusterRollouts, LoadError};
use steerway_model::Name;
use steerway_net::Backoff;
use steerway_rollout::{Revisions, StoredState};
use steerway_runtime::files;
use steerway_util::digest;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::shared::SharedRollouts;

const FILE_PREFIX: &str = "rollout-";
/// Between two writes. Each is of a whole state.
const SAVE_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);
const LAST_SAVE_TIMEOUT: Duration = Duration::from_secs(2);
/// The first is at once. By the second, the replicas of before an upgrade have gone.
const CLEAN_UP_DELAYS: [Duration; 2] = [Duration::ZERO, Duration::from_secs(300)];

#[derive(Debug, Clone)]
pub(crate) enum StateStore {
    /// `None` if there is no home folder to default to.
    Folder(Option<PathBuf>),
    Cluster(ClusterRollouts),
}

impl fmt::Display for StateStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(Some(folder)) => folder.display().fmt(f),
            Self::Folder(None) => f.write_str("no folder"),
            Self::Cluster(_) => f.write_str("the Secrets of Steerway's namespace"),
        }
    }
}

impl StateStore {
    /// The folder of `--state-dir` if that is not given. `server` tells this server from the user's others.
    pub(crate) fn default_folder(server: &str) -> Self {
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let of_user = || {
            Some(
                variable("XDG_STATE_HOME")
                    .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?
                    .join("steerway"),
            )
        };
        Self::Folder(
            variable("STATE_DIRECTORY")
                .or_else(of_user)
                .map(|root| root.join(format!("{:016x}", digest(server)))),
        )
    }

    /// Without `is_needed`, no proxy has rollouts, and nothing may hold up the start.
    pub(super) async fn load(&self, is_needed: bool) -> Result<Vec<StoredState>> {
        let documents = match self {
            Self::Folder(Some(folder)) => {
                read_folder(folder).with_context(|| format!("cannot read {folder:?}; correct --state-dir"))
            }
            Self::Cluster(cluster) if is_needed => Ok(read_secrets(cluster).await),
            Self::Folder(None) | Self::Cluster(_) => Ok(Vec::new()),
        };
        let decode = |(place, json): (String, Vec<u8>)| {
            StoredState::decode(&json).map_err(|cause| {
                anyhow!(
                    "the state of a rollout in {place} cannot be read: {cause}. Delete it to go on: the state then comes from \
                     a peer, or else all Envoys get what the sources say, even if that change had halted"
                )
            })
        };
        match documents.and_then(|documents| documents.into_iter().map(decode).collect()) {
            Err(error) if !is_needed => {
                tracing::debug!("{error:#}");
                Ok(Vec::new())
            }
            states => states,
        }
    }

    async fn save(&self, state: StoredState, instance: u64) -> Result<(), String> {
        let joined = |error: tokio::task::JoinError| error.to_string();
        match self.clone() {
            Self::Folder(None) => Err("this user has no home folder; give --state-dir".into()),
            Self::Folder(Some(folder)) => {
                let write = move || {
                    let name = format!("{FILE_PREFIX}{:016x}.json", digest(&*state.proxy));
                    let content = state.encode()?;
                    files::replace(&folder.join(name), |file| file.write_all(content.as_bytes())).map_err(|error| {
                        format!(
                            "cannot write to {folder:?}: {error}; give a --state-dir that can be written to"
                        )
                    })
                };
                spawn_blocking(write).await.map_err(joined)?
            }
            Self::Cluster(cluster) if !state.has_rollouts() => cluster.delete(&state.proxy).await,
            // The replicas share the Secret, and each writes only its own revisions.
            Self::Cluster(_) if !state.is_written_by(instance) => Ok(()),
            Self::Cluster(cluster) => {
                let proxy = state.proxy.clone();
                let compressed = spawn_blocking(move || ClusterRollouts::compress(&state.encode()?)).await;
                cluster.save(&proxy, compressed.map_err(joined)??).await
            }
        }
    }
}

fn read_folder(folder: &Path) -> io::Result<Vec<(String, Vec<u8>)>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory].contains(&error.kind()) => {
            return Ok(Vec::new());
        }
        entries => entries?,
    };
    let mut documents = Vec::new();
    for entry in entries {
        let entry = entry?;
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(FILE_PREFIX) && name.ends_with(".json"))
        {
            documents.push((format!("{:?}", entry.path()), fs::read(entry.path())?));
        }
    }
    Ok(documents)
}

/// Waits for the API server, as the first configuration does.
async fn read_secrets(cluster: &ClusterRollouts) -> Vec<(String, Vec<u8>)> {
    let mut backoff = Backoff::default();
    loop {
        match cluster.load().await {
            Ok(documents) => return documents,
            Err(LoadError::Forbidden(cause)) => {
                tracing::error!("rollouts start without their stored state: {cause}");
                return Vec::new();
            }
            Err(LoadError::Unavailable(cause)) => {
                tracing::warn!("nothing is served until the state of rollouts is read: {cause}")
            }
        }
        sleep(backoff.next_delay()).await;
    }
}

/// Runs until `shutdown`, and then writes what is left.
pub(crate) async fn keep_saving(
    store: StateStore,
    shared: Arc<SharedRollouts>,
    instance: u64,
    shutdown: CancellationToken,
) {
    let mut states = shared.states.subscribe();
    let mut saver = StateSaver { store: &store, shared: &shared, instance, saved: BTreeMap::new() };
    let save = async {
        loop {
            states.mark_unchanged();
            let limit = if saver.save_changed().await { Duration::MAX } else { RETRY_INTERVAL };
            sleep(SAVE_INTERVAL).await;
            // `shared` holds the sender, so this can only time out.
            drop(timeout(limit, states.changed()).await);
        }
    };
    shutdown.run_until_cancelled(async { tokio::join!(save, delete_unused_secrets(&store, &shared)) }).await;
    if timeout(LAST_SAVE_TIMEOUT, saver.save_changed()).await.is_err() {
        tracing::warn!("the last state of a rollout is not stored");
    }
}

struct StateSaver<'a> {
    store: &'a StateStore,
    shared: &'a SharedRollouts,
    instance: u64,
    /// With whether the proxy had rollouts.
    saved: BTreeMap<Name, (Revisions, bool)>,
}

impl StateSaver<'_> {
    /// Returns whether all are stored.
    async fn save_changed(&mut self) -> bool {
        let states = self.shared.states.borrow().clone();
        for (proxy, state) in states {
            let version = (state.revisions(), state.has_rollouts());
            if self.saved.get(&proxy) == Some(&version) {
                continue;
            }
            match self.store.save(state, self.instance).await {
                Err(cause) if version.1 => {
                    if self.shared.store_errors.lock().insert(proxy.clone(), cause.clone()).as_ref()
                        != Some(&cause)
                    {
                        tracing::error!(proxy = &*proxy, "the state of a rollout is not stored: {cause}");
                    }
                }
                outcome => {
                    outcome.unwrap_or_else(|cause| {
                        tracing::warn!(proxy = &*proxy, "the state of a former rollout stays: {cause}")
                    });
                    self.shared.store_errors.lock().remove(&proxy);
                    self.saved.insert(proxy, version);
                }
            }
        }
        self.shared.store_errors.lock().is_empty()
    }
}

/// A state from before rollouts were turned off would pass for the last good configuration once they are on again.
async fn delete_unused_secrets(store: &StateStore, shared: &SharedRollouts) {
    let StateStore::Cluster(cluster) = store else { return };
    shared.served.cancelled().await;
    for delay in CLEAN_UP_DELAYS {
        sleep(delay).await;
        let documents = cluster
            .load()
            .await
            .inspect_err(|error| tracing::debug!(?error, "cannot look for unused states"));
        let proxies = documents.into_iter().flatten().filter_map(|(_, json)| StoredState::proxy_of(&json));
        for proxy in proxies.filter(|proxy| !shared.states.borrow().contains_key(proxy)) {
            cluster
                .delete(&proxy)
                .await
                .unwrap_or_else(|cause| tracing::warn!("the state of a former rollout stays: {cause}"));
        }
    }
}
