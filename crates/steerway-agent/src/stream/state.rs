//! The relay of one local stream, shared by the futures that drive it.

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::cache::CacheSnapshot;
use crate::context::AgentContext;
use crate::relay::Relay;
use crate::status::StreamRegistration;

pub(super) struct LocalStream<'a> {
    pub(super) agent: &'a AgentContext,
    pub(super) node_id: String,
    pub(super) proxy: String,
    pub(super) relay: Mutex<Relay>,
    /// Signalled after each change of the relay.
    pub(super) changed: watch::Sender<()>,
    pub(super) registration: StreamRegistration<'a>,
    pub(super) delta: bool,
    pub(super) may_have_keys: bool,
    /// Whether the client is the Envoy that the agent runs.
    pub(super) is_supervised: bool,
}

impl LocalStream<'_> {
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Relay) -> T) -> T {
        let mut relay = self.relay.lock();
        let outcome = change(&mut relay);
        self.registration.update(relay.is_configured(), relay.cache_in_use().map(CacheSnapshot::age));
        self.changed.send_replace(());
        outcome
    }

    /// Runs `check` now and after each change, until it returns a value.
    pub(super) async fn until<T>(&self, check: impl Fn(&mut Relay) -> Option<T>) -> T {
        let mut changed = self.changed.subscribe();
        loop {
            if let Some(outcome) = check(&mut self.relay.lock()) {
                return outcome;
            }
            // `self` holds the sender, so this cannot fail.
            changed.changed().await.unwrap_or_default();
        }
    }

    pub(super) fn use_cache(&self, cause: &str) {
        let describe = |snapshot: &CacheSnapshot| (snapshot.age(), snapshot.lacks_keys);
        let Some((age, lacks_keys)) = self.update(|relay| relay.use_cache().map(describe)) else { return };
        let age = humantime::format_duration(age);
        tracing::warn!(node = self.node_id, cause, "serving the cached configuration, which is {age} old");
        if lacks_keys {
            tracing::warn!(
                "the cache has no private keys (--cache-without-keys), so what needs one waits for a server"
            );
        }
    }
}
