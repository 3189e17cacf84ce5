//! What the replicas share of one proxy's rollouts, and what they store. It has no time in it, since their clocks differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use steerway_model::{Endpoint, Name, Proxy, stored};

use crate::unstaged::without_keys_of_secrets;

/// The version of the stored format.
const FORMAT: u32 = 1;

/// Of two states, the one with the higher revision wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision {
    pub(crate) generation: u64,
    /// The instance of the replica that wrote it.
    pub(crate) writer: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Revisions {
    pub state: Revision,
    pub configs: Revision,
}

impl Revisions {
    /// Whether a replica with these needs the configurations of one with `other`.
    pub fn lacks_configs_of(self, other: Self) -> bool {
        other.state > self.state && other.configs != self.configs
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) revision: Revision,
    /// The revision that last changed the configurations. They are large, so a replica asks for them only then.
    pub(crate) configs_revision: Revision,
    /// By tenant.
    pub(crate) changes: BTreeMap<Name, StagedChange>,
    /// The first stage that each Envoy is in. The others get a change last.
    pub(crate) members: BTreeMap<String, u8>,
    /// The generation of each tenant's last halt. It tells a halt that was dealt with from one that was never seen.
    pub(crate) last_halts: BTreeMap<Name, u64>,
    /// An index of `SAMPLINGS`.
    pub(crate) sampling: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StagedChange {
    /// From 0.
    pub(crate) stage: u8,
    /// The generation in which it began this stage.
    pub(crate) started: u64,
    pub(crate) phase: Phase,
    pub(crate) isolation: Isolation,
    /// As they were when it started.
    pub(crate) backends: Option<NewBackends>,
}

/// The endpoints of the services that a change brings into use. They are not staged, but they may be what is wrong with it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct NewBackends {
    /// A digest of the addresses that the files give.
    pub(crate) written: u64,
    /// How many of the services have no healthy endpoint.
    pub(crate) empty: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// It waits for its turn, and no Envoy has it.
    Queued,
    /// The stage's Envoys have yet to accept it.
    Delivering,
    /// Their answers count from this generation on.
    Baking { since: u64 },
    Halted {
        cause: String,
        generation: u64,
        /// Only a command or an edit starts an aborted change again.
        is_aborted: bool,
    },
}

/// A rejection or a disconnect does not say whose change caused it. So those that may have are tried again in turn.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Isolation {
    #[default]
    None,
    UntilAccepted,
    UntilPromoted,
}

impl StagedChange {
    pub(crate) fn new(started: u64) -> Self {
        Self { stage: 0, started, phase: Phase::Delivering, isolation: Isolation::None, backends: None }
    }

    /// Whether any Envoy is to have it.
    pub(crate) fn is_active(&self) -> bool {
        matches!(self.phase, Phase::Delivering | Phase::Baking { .. })
    }

    pub(crate) fn baking_since(&self) -> Option<u64> {
        if let Phase::Baking { since } = self.phase { Some(since) } else { None }
    }
}

impl State {
    pub(crate) fn revisions(&self) -> Revisions {
        Revisions { state: self.revision, configs: self.configs_revision }
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = (&Name, &StagedChange)> {
        self.changes.iter().filter(|(_, change)| change.is_active())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Configs {
    pub(crate) last_good: Arc<Proxy>,
    /// The same, with every change that is staged or halted.
    pub(crate) candidate: Arc<Proxy>,
    /// Of their services that no source could tell again after a restart.
    pub(crate) endpoints: BTreeMap<Name, Arc<[Endpoint]>>,
}

/// `Configs` as they are written.
#[derive(Serialize, Deserialize)]
struct StoredConfigs {
    last_good: Arc<Proxy>,
    /// `None` if it is the same.
    candidate: Option<Arc<Proxy>>,
    endpoints: BTreeMap<Name, Arc<[Endpoint]>>,
}

/// One proxy's state, as it is stored and as replicas send it to each other.
#[derive(Debug, Clone)]
pub struct StoredState {
    pub proxy: Name,
    pub(crate) state: State,
    /// `None` once the proxy has no rollouts. The revision stays, so that an older state elsewhere never wins.
    pub(crate) configs: Option<Configs>,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: u32,
    proxy: Name,
    state: State,
    configs: Option<Box<RawValue>>,
}

impl StoredState {
    pub fn revisions(&self) -> Revisions {
        self.state.revisions()
    }

    /// Whether the replica with this instance number has written it.
    pub fn is_written_by(&self, instance: u64) -> bool {
        self.state.revision.writer == instance
    }

    /// Keeps only the revision.
    pub(crate) fn retire(&mut self) {
        self.state = State { revision: self.state.revision, ..State::default() };
        self.configs = None;
    }

    pub fn has_rollouts(&self) -> bool {
        self.configs.is_some()
    }

    /// It holds the private keys of the files, and the secrets of policies.
    pub fn encode(&self) -> Result<String, String> {
        let write = |Configs { last_good, candidate, endpoints }: &Configs| {
            stored::write(&StoredConfigs {
                last_good: without_keys_of_secrets(last_good).into(),
                candidate: (candidate != last_good).then(|| without_keys_of_secrets(candidate).into()),
                endpoints: endpoints.clone(),
            })
        };
        let configs = self.configs.as_ref().map(write).transpose().map_err(|error| error.to_string())?;
        let document =
            Document { format: FORMAT, proxy: self.proxy.clone(), state: self.state.clone(), configs };
        serde_json::to_string(&document).map_err(|error| error.to_string())
    }

    /// Reads only this of an encoded state.
    pub fn proxy_of(json: &[u8]) -> Option<Name> {
        serde_json::from_slice(json).ok().map(|Document { proxy, .. }| proxy)
    }

    pub fn decode(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        // serde's own message may quote a secret.
        let damaged = |error: serde_json::Error| format!("it is damaged near byte {}", error.column());
        let Version { format } = serde_json::from_slice(json).map_err(damaged)?;
        if format != FORMAT {
            return Err(format!(
                "it has the format {format} of a later release, and this one reads {FORMAT}"
            ));
        }
        let Document { format: _, proxy, state, configs } = serde_json::from_slice(json).map_err(damaged)?;
        let read = |json: Box<RawValue>| {
            let StoredConfigs { last_good, candidate, endpoints } =
                stored::read(&json, steerway_policy::read_stored)?;
            Ok(Configs { candidate: candidate.unwrap_or(last_good.clone()), last_good, endpoints })
        };
        let unreadable =
            |_: serde_json::Error| "its configuration is damaged, or of a later release".to_owned();
        Ok(Self { proxy, state, configs: configs.map(read).transpose().map_err(unreadable)? })
    }
}
