//! What the control loop shares of the rollouts with the other tasks.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use steerway_model::Name;
use steerway_rollout::{Command, Fleet, ReplicaReport, RolloutStatus, StoredState};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::envoys::StagedEnvoys;

/// Commands that wait for the control loop.
const MAX_COMMANDS: usize = 16;

pub(crate) struct SharedRollouts {
    pub(crate) envoys: StagedEnvoys,
    pub(super) states: watch::Sender<BTreeMap<Name, StoredState>>,
    pub(super) report: Mutex<ReplicaReport>,
    pub(super) statuses: Mutex<Vec<RolloutStatus>>,
    pub(super) polling: watch::Sender<Polling>,
    /// `None` until the peers have been asked.
    pub(super) fleet: Mutex<Option<Fleet>>,
    /// Tells the control loop that a peer has a newer state, or that the start need not wait for one any longer.
    pub(super) news: Notify,
    /// By proxy, why its state is not stored.
    pub(super) store_errors: Mutex<BTreeMap<Name, String>>,
    /// Cancelled once the first configuration is served.
    pub(super) served: CancellationToken,
    commands: mpsc::Sender<(CommandRequest, CommandReply)>,
}

/// How the peers are asked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Polling {
    Off,
    /// For all their states, until each has answered.
    AtStart,
    Idle,
    Busy,
}

pub(crate) struct CommandRequest {
    pub(crate) command: Command,
    pub(crate) proxy: String,
    pub(crate) tenant: Option<String>,
    /// The caller, for the log and for the cause of a halt.
    pub(crate) who: String,
}

pub(super) type CommandReply = oneshot::Sender<Result<Vec<Name>, String>>;
pub(crate) type Commands = mpsc::Receiver<(CommandRequest, CommandReply)>;

impl SharedRollouts {
    pub(crate) fn new() -> (Arc<Self>, Commands) {
        let (commands, received) = mpsc::channel(MAX_COMMANDS);
        let shared = Self {
            envoys: StagedEnvoys::default(),
            states: watch::Sender::default(),
            report: Mutex::default(),
            statuses: Mutex::default(),
            polling: watch::Sender::new(Polling::Off),
            fleet: Mutex::default(),
            news: Notify::new(),
            store_errors: Mutex::default(),
            served: CancellationToken::new(),
            commands,
        };
        (Arc::new(shared), received)
    }

    pub(crate) fn statuses(&self) -> Vec<RolloutStatus> {
        self.statuses.lock().clone()
    }

    pub(crate) fn store_errors(&self) -> BTreeMap<Name, String> {
        self.store_errors.lock().clone()
    }

    /// Returns the tenants whose changes it has applied to, once the result is served. `None` if the control loop
    /// cannot take it.
    pub(crate) async fn command(&self, request: CommandRequest) -> Option<Result<Vec<Name>, String>> {
        let (reply, outcome) = oneshot::channel();
        self.commands.try_send((request, reply)).ok()?;
        outcome.await.ok()
    }
}
