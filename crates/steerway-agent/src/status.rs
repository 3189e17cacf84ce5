//! The agent's state, for `/ready` and `/metrics`.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use steerway_client::internal::UpstreamEvent;
use steerway_runtime::metrics::register;

/// An outage whose causes keep changing is logged no more often than this.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct AgentStatus {
    state: Mutex<StatusState>,
    pub(crate) nacks: Counter,
    upstream_events: Vec<(UpstreamEvent, Counter)>,
    connects: Counter,
    saves: Counter,
    failed_saves: Counter,
    streams: Gauge,
    served: Gauge,
    cache_age: Gauge,
}

#[derive(Default)]
struct StatusState {
    last_id: u64,
    clients: HashMap<u64, LocalStreamStatus>,
    has_reached_a_server: bool,
    outage: Option<String>,
    logged: Option<(String, Instant)>,
}

#[derive(Default)]
struct LocalStreamStatus {
    is_configured: bool,
    /// A server has responded on the current upstream stream.
    is_served: bool,
    /// While the client is served from the cache: the cache's age, and when that was measured.
    cache_age: Option<(Duration, Instant)>,
}

/// Keeps a local stream in the status until it is dropped.
pub(crate) struct StreamRegistration<'a> {
    status: &'a AgentStatus,
    id: u64,
}

impl AgentStatus {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        let registry = registry.sub_registry_with_prefix("agent");
        let mut families: HashMap<_, Family<[(&str, &str); 1], Counter>> = HashMap::new();
        let upstream_events = UpstreamEvent::ALL.map(|event| {
            let (name, help) = event.counter();
            let family = families.entry(name).or_insert_with(|| register(registry, name, help));
            (event, family.get_or_create(&[("reason", event.reason())]).clone())
        });
        Self {
            state: Mutex::default(),
            upstream_events: upstream_events.into(),
            nacks: register(registry, "nacks", "Responses that a local client rejected"),
            connects: register(registry, "server_streams", "Streams to servers that were answered"),
            saves: register(registry, "cache_writes", "Times that the cache was written"),
            failed_saves: register(
                registry,
                "cache_write_failures",
                "Times that the cache could not be written",
            ),
            streams: register(registry, "streams", "Open local streams"),
            served: register(registry, "streams_served", "Local streams that have a server"),
            cache_age: register(
                registry,
                "cache_age_seconds",
                "Age of the oldest cached configuration being served, or 0",
            ),
        }
    }

    pub(crate) fn register_stream(&self) -> StreamRegistration<'_> {
        let state = &mut *self.state.lock();
        state.last_id += 1;
        state.clients.insert(state.last_id, LocalStreamStatus::default());
        StreamRegistration { status: self, id: state.last_id }
    }

    pub(crate) fn count(&self, event: UpstreamEvent) {
        if let Some((_, counter)) = self.upstream_events.iter().find(|(known, _)| *known == event) {
            counter.inc();
        }
    }

    pub(crate) fn count_save(&self, succeeded: bool) {
        if succeeded { &self.saves } else { &self.failed_saves }.inc();
    }

    pub(crate) fn set_outage(&self, causes: Option<String>) {
        let state = &mut *self.state.lock();
        state.has_reached_a_server |= causes.is_none();
        match &causes {
            Some(causes)
                if state
                    .logged
                    .as_ref()
                    .is_none_or(|(last, when)| last != causes && when.elapsed() >= LOG_INTERVAL) =>
            {
                tracing::error!("no xDS server answers: {causes}");
                state.logged = Some((causes.clone(), Instant::now()));
            }
            None if state.logged.take().is_some() => tracing::info!("an xDS server answers again"),
            _ => {}
        }
        state.outage = causes;
    }

    /// Records that a connection to a server succeeded, which does not show that streams are answered.
    pub(crate) fn handle_reached(&self) {
        let mut state = self.state.lock();
        state.has_reached_a_server = true;
        if state.clients.is_empty() {
            drop(state);
            self.set_outage(None);
        }
    }

    pub(crate) fn has_reached_a_server(&self) -> bool {
        self.state.lock().has_reached_a_server
    }

    /// While no client is connected, the agent is ready if it could serve one.
    pub(crate) fn readiness(&self, has_cache: bool) -> Result<String, String> {
        let state = self.state.lock();
        let why = state.outage.as_ref().map_or("no xDS server has answered yet".into(), |causes| {
            format!("no xDS server answers: {causes}")
        });
        let is_ready = match state.clients.is_empty() {
            true => state.has_reached_a_server || has_cache,
            false => state.clients.values().any(|client| client.is_configured),
        };
        match (is_ready, state.oldest_cache(), &state.outage) {
            (false, ..) => Err(why),
            (_, Some(age), _) => {
                Ok(format!("ready, from a cache that is {} old; {why}", humantime::format_duration(age)))
            }
            (.., Some(_)) => Ok(format!("ready, with the last configuration; {why}")),
            (.., None) => Ok("ready".into()),
        }
    }

    pub(crate) fn refresh_gauges(&self) {
        let state = self.state.lock();
        self.streams.set(state.clients.len() as i64);
        self.served.set(state.clients.values().filter(|client| client.is_served).count() as i64);
        // At least 1, so that it also tells whether the cache is in use.
        self.cache_age.set(state.oldest_cache().map_or(0, |age| age.as_secs().max(1).cast_signed()));
    }
}

impl StatusState {
    fn oldest_cache(&self) -> Option<Duration> {
        let ages = self.clients.values().filter_map(|client| client.cache_age);
        ages.map(|(age, then)| age + Duration::from_secs(then.elapsed().as_secs())).max()
    }
}

impl StreamRegistration<'_> {
    pub(crate) fn update(&self, is_configured: bool, cache_age: Option<Duration>) {
        self.status.state.lock().clients.entry(self.id).and_modify(|client| {
            client.is_configured = is_configured;
            client.cache_age = cache_age.map(|age| (age, Instant::now()));
        });
    }

    pub(crate) fn set_served(&self, is_served: bool) {
        self.status.connects.inc_by(is_served.into());
        self.status.state.lock().clients.entry(self.id).and_modify(|client| client.is_served = is_served);
    }
}

impl Drop for StreamRegistration<'_> {
    fn drop(&mut self) {
        self.status.state.lock().clients.remove(&self.id);
    }
}
