//! Polls the controller over stored objects until it has its first update. Nothing is written.

use std::future::poll_fn;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use steerway_model::Update;
use steerway_model::source::{ObjectError, SourceRegistry};
use tokio::sync::watch;
use tokio::task::unconstrained;
use tracing::subscriber::{NoSubscriber, with_default};

use crate::controller::Controller;
use crate::object_store::ObjectStore;
use crate::pending_writes::PendingWrites;
use crate::settings::KubernetesSettings;
use crate::source::KIND;
use crate::system_roots::SystemRoots;
use crate::watch::{Cluster, WatchRegistry};

/// One poll finds the ConfigMaps that are referred to, and the next lists them.
const MAX_POLLS: usize = 16;

pub(super) struct ControllerOutputs {
    pub(super) update: Update,
    pub(super) writes: Arc<PendingWrites>,
    /// What `steerway status` would show.
    pub(super) errors: Vec<ObjectError>,
    pub(super) controller: Controller,
}

pub(super) fn run(
    store: Arc<ObjectStore>,
    settings: KubernetesSettings,
    system_roots: Option<Arc<str>>,
) -> Result<ControllerOutputs> {
    let sources = SourceRegistry::default();
    let registry = WatchRegistry::new(Cluster::Offline(store), sources.reporter(KIND.name));
    let (sender, writes) = watch::channel(Arc::default());
    let mut controller = Controller::new(settings, SystemRoots::new(system_roots), &registry, sender);
    // The caller may be in a runtime, whose cooperative budget must not hold back an event.
    let mut poll = || unconstrained(poll_fn(|cx| controller.poll_changes(cx))).now_or_never();
    // What the controller logs is in the verdicts.
    let update = with_default(NoSubscriber::new(), || (0..MAX_POLLS).find_map(|_| poll()));
    let update = update.context("the controller did not finish its first lists")?;
    let errors = sources.states().values().flat_map(|state| state.object_errors().cloned()).collect();
    let writes = writes.borrow().clone();
    Ok(ControllerOutputs { update, writes, errors, controller })
}
