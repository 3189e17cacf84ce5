//! How the agent is doing, for `/ready` and `/metrics`.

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

pub(crate) struct Status {
    state: Mutex<State>,
    pub(super) rejections: Counter,
    mishaps: Vec<(UpstreamEvent, Counter)>,
    connects: Counter,
    saves: Counter,
    failed_saves: Counter,
    streams: Gauge,
    served: Gauge,
    cache_age: Gauge,
}

#[derive(Default)]
struct State {
    last_id: u64,
    clients: HashMap<u64, Client>,
    has_reached_a_server: bool,
    outage: Option<String>,
    logged: Option<(String, Instant)>,
}

#[derive(Default)]
struct Client {
    is_configured: bool,
    /// A server has answered on its current stream.
    is_served: bool,
    /// While it runs on the cache: how old that was at some moment, and that moment.
    cache_age: Option<(Duration, Instant)>,
}

/// One local client, for as long as it is kept.
pub(super) struct Presence<'a>(&'a Status, u64);

impl Status {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        let registry = registry.sub_registry_with_prefix("agent");
        let mut families: HashMap<_, Family<[(&str, &str); 1], Counter>> = HashMap::new();
        let mishaps = UpstreamEvent::ALL.map(|mishap| {
            let (name, help) = mishap.counter();
            let family = families.entry(name).or_insert_with(|| register(registry, name, help));
            (mishap, family.get_or_create(&[("reason", mishap.reason())]).clone())
        });
        Self {
            state: Mutex::default(),
            mishaps: mishaps.into(),
            rejections: register(registry, "nacks", "Responses that a local client rejected"),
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

    pub(super) fn enter(&self) -> Presence<'_> {
        let state = &mut *self.state.lock();
        state.last_id += 1;
        state.clients.insert(state.last_id, Client::default());
        Presence(self, state.last_id)
    }

    pub(super) fn count(&self, mishap: UpstreamEvent) {
        if let Some((_, counter)) = self.mishaps.iter().find(|(own, _)| *own == mishap) {
            counter.inc();
        }
    }

    pub(super) fn saved(&self, succeeded: bool) {
        if succeeded { &self.saves } else { &self.failed_saves }.inc();
    }

    pub(super) fn set_outage(&self, causes: Option<String>) {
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

    /// A connection could be made. Whether a client's stream is answered is another matter.
    pub(super) fn handle_reached(&self) {
        let mut state = self.state.lock();
        state.has_reached_a_server = true;
        if state.clients.is_empty() {
            drop(state);
            self.set_outage(None);
        }
    }

    pub(super) fn has_reached_a_server(&self) -> bool {
        self.state.lock().has_reached_a_server
    }

    /// Before any client has come, it is enough that one could be served.
    pub(super) fn readiness(&self, has_cache: bool) -> Result<String, String> {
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

    pub(super) fn refresh_gauges(&self) {
        let state = self.state.lock();
        self.streams.set(state.clients.len() as i64);
        self.served.set(state.clients.values().filter(|client| client.is_served).count() as i64);
        // At least 1, so that it also tells whether the cache is in use.
        self.cache_age.set(state.oldest_cache().map_or(0, |age| age.as_secs().max(1).cast_signed()));
    }
}

impl State {
    fn oldest_cache(&self) -> Option<Duration> {
        let ages = self.clients.values().filter_map(|client| client.cache_age);
        ages.map(|(age, then)| age + Duration::from_secs(then.elapsed().as_secs())).max()
    }
}

impl Presence<'_> {
    pub(super) fn update(&self, is_configured: bool, cache_age: Option<Duration>) {
        self.0.state.lock().clients.entry(self.1).and_modify(|client| {
            (client.is_configured, client.cache_age) =
                (is_configured, cache_age.map(|age| (age, Instant::now())));
        });
    }

    pub(super) fn set_served(&self, is_served: bool) {
        self.0.connects.inc_by(is_served.into());
        self.0.state.lock().clients.entry(self.1).and_modify(|client| client.is_served = is_served);
    }
}

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        self.0.state.lock().clients.remove(&self.1);
    }
}
