//! The updates of all sources, on their way to the resolver.
//!
//! An update that refers to a service which is loaded on demand is held until that has been loaded. It then takes
//! effect whole, and no Envoy is given a cluster that it would wait for.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::task::Poll;

use anyhow::{Context, Result};
use steerway_model::source::{ClientZones, SourceContext, SourceKind, SourceRegistry, Sources};
use steerway_model::{Name, Update};
use steerway_translate::resolve::Resolver;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(crate) struct Inbox {
    sources: Sources,
    inputs: Vec<Input>,
    /// The input that was last received from. The others are polled before it, so that a busy source starves none.
    last: usize,
}

struct Input {
    kind: &'static SourceKind,
    updates: mpsc::Receiver<Result<Update>>,
    has_loaded: bool,
    held: Option<Update>,
    /// The services that `held` waits for.
    unloaded: BTreeSet<Name>,
}

impl Inbox {
    pub(crate) async fn start(
        sources: Sources,
        registry: &SourceRegistry,
        client_zones: &ClientZones,
        shutdown: &CancellationToken,
        shutdown_tasks: &TaskTracker,
    ) -> Result<Self> {
        let mut inputs = Vec::new();
        for source in sources.iter() {
            let kind = source.kind();
            // With room for one update, a source that can reserve it knows that its last has been received.
            let (sender, updates) = mpsc::channel(1);
            let context = SourceContext {
                updates: sender,
                reporter: registry.reporter(kind.name),
                client_zones: client_zones.clone(),
                shutdown: shutdown.clone(),
                shutdown_tasks: shutdown_tasks.clone(),
            };
            source.start(context).await?;
            inputs.push(Input { kind, updates, has_loaded: false, held: None, unloaded: BTreeSet::new() });
        }
        Ok(Self { sources, inputs, last: 0 })
    }

    /// Whether every source has sent its first state, and no update is held.
    pub(super) fn is_complete(&self) -> bool {
        self.inputs.iter().all(|input| input.has_loaded && input.held.is_none())
    }

    /// Waits for an update of any source, and holds it for `release`. Safe to cancel.
    pub(super) async fn receive(&mut self) -> Result<()> {
        let received = poll_fn(|cx| {
            for _ in 0..self.inputs.len() {
                self.last = (self.last + 1) % self.inputs.len();
                if let Poll::Ready(received) = self.inputs[self.last].updates.poll_recv(cx) {
                    return Poll::Ready(received);
                }
            }
            Poll::Pending
        });
        let update = received.await.context("a source has stopped; please report this")??;
        self.inputs[self.last].hold(update, &self.sources);
        Ok(())
    }

    /// Hands the resolver every update that waits for nothing. Returns whether one of them was an override's.
    pub(super) fn release(&mut self, resolver: &mut Resolver) -> bool {
        let mut has_override = false;
        // One update may load what another waits for.
        while let Some((kind, update)) = self.inputs.iter_mut().find_map(|input| input.take_ready(resolver)) {
            has_override |= kind.is_override;
            resolver.apply(kind, update);
        }
        has_override
    }
}

impl Input {
    fn hold(&mut self, mut update: Update, sources: &Sources) {
        self.has_loaded = true;
        update.services.retain(|(name, patch)| {
            let Some((owner, on_demand)) = sources.on_demand_owner(name) else { return true };
            if owner.name == self.kind.name {
                // A name that has come back into use since its removal is being loaded again.
                return patch.is_some() || !on_demand.is_requested(name);
            }
            if patch.as_ref().is_some_and(|patch| owner.has_guards || !patch.has_endpoints()) {
                on_demand.pin(name);
                self.unloaded.insert(name.clone());
            } else {
                on_demand.unpin(name);
                self.unloaded.remove(name);
            }
            true
        });
        let Some(held) = &mut self.held else {
            self.held = Some(update);
            return;
        };
        held.extend(update);
        if let Some(service) = self.unloaded.first()
            && let Some((owner, _)) = sources.on_demand_owner(service)
        {
            let edited = self.kind.title;
            let owner = owner.title;
            tracing::warn!(
                service = &**service,
                "edits of {edited} wait until this has been read from {owner}"
            );
        }
    }

    fn take_ready(&mut self, resolver: &Resolver) -> Option<(&'static SourceKind, Update)> {
        self.unloaded.retain(|name| !resolver.is_provided(name));
        if self.unloaded.is_empty() { self.held.take().map(|update| (self.kind, update)) } else { None }
    }
}
