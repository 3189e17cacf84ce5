//! Answers to "is my change live, who rejected it, and why has this no endpoints".
//!
//! All is worked out when it is asked for, one question at a time and off the threads that serve streams.

pub(crate) mod api;
mod clients;
mod csds;
mod findings;
mod fleet;
mod gauges;
mod origins;
mod port;
mod routes;
mod services;
mod survey;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use imbl::OrdMap;
use steerway_net::CertificateFiles;
use steerway_server::Store;
use tokio::sync::Semaphore;

use self::api::{
    Change, ExplainQuery, Explanation, ProxyDetail, Services, ServicesQuery, Status, StatusQuery,
};
pub(crate) use self::findings::Kind;
pub(crate) use self::gauges::Gauges;
use self::survey::Question;
use crate::config_state::SharedConfig;
use crate::dns::Known;
use crate::metrics::Metrics;
use crate::replica::Replica;
use steerway_model::source::{SourceRegistry, Sources};
use steerway_model::{Name, Proxy, Service};
use steerway_translate::resolve::{History, PastChange};

const PAGE: usize = 50;
const MOST_LISTED: usize = 100_000;
const TURN_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Insight {
    pub(crate) replica: Arc<Replica>,
    pub(crate) store: Store,
    pub(crate) config: SharedConfig,
    pub(crate) sources: Sources,
    pub(crate) dns: Known,
    pub(crate) registry: SourceRegistry,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) address: SocketAddr,
    pub(crate) certificate: Option<Arc<CertificateFiles>>,
    /// It has one permit.
    pub(crate) turn: Arc<Semaphore>,
}

pub(crate) enum Refusal {
    Invalid(String),
    Unavailable(String),
}

/// The model at one moment.
struct Model {
    services: OrdMap<Name, Arc<Service>>,
    proxies: OrdMap<Name, Arc<Proxy>>,
}

fn seconds_since(then: Instant) -> f64 {
    then.elapsed().as_millis() as f64 / 1e3
}

fn page(offset: Option<usize>, limit: Option<usize>) -> Result<(usize, usize), Refusal> {
    match (offset.unwrap_or(0), limit.unwrap_or(PAGE)) {
        (offset, limit) if offset.saturating_add(limit) <= MOST_LISTED => Ok((offset, limit)),
        _ => Err(Refusal::Invalid(format!(
            "offset and limit may add up to {MOST_LISTED}: narrow the list by a filter"
        ))),
    }
}

impl Insight {
    pub(crate) async fn status(self: Arc<Self>, query: StatusQuery) -> Result<Status, Refusal> {
        let (offset, limit) = page(query.offset, query.limit)?;
        let all = self.ask_all(Question { query, listed: offset + limit, focus: None }).await?;
        Ok(Status {
            counts: all.counts,
            matching: all.matching,
            clients: all.clients.into_iter().skip(offset).take(limit).collect(),
            changes: self.changes(|history| history.of_all.iter().take(20).cloned().collect()),
            replicas: all.replicas,
            problems: all.problems,
            change_to_ack: all.change_to_ack,
        })
    }

    pub(crate) async fn services(self: Arc<Self>, query: ServicesQuery) -> Result<Services, Refusal> {
        let page = page(query.offset, query.limit)?;
        self.in_turn(move |insight| insight.list_services(&query.search.unwrap_or_default(), page)).await
    }

    pub(crate) async fn explain(
        self: Arc<Self>,
        ExplainQuery { name }: ExplainQuery,
    ) -> Result<Explanation, Refusal> {
        let query = StatusQuery { proxy: Some(name.clone()), ..Default::default() };
        let all = self.ask_all(Question { query, listed: PAGE, focus: Some(name.clone()) }).await?;
        self.in_turn(move |insight| {
            let (model, changes) = (insight.model(), insight.changes(|history| history.of(&name)));
            let service = insight.describe_service(&model, &name, all.holders, changes.clone());
            let proxy = model.proxies.get(&*name).map(|proxy| ProxyDetail {
                defined: insight.origins_of_proxy(&name),
                routes: routes::of_proxy(&name, proxy).take(routes::MOST).collect(),
                client_count: all.matching,
                clients: all.clients.into_iter().take(PAGE).collect(),
                changes,
            });
            let is_unknown = service.is_none() && proxy.is_none() && all.nodes.is_empty();
            let nearest = is_unknown.then(|| insight.nearest_of_all(&model, &name)).flatten();
            let mut problems = all.problems;
            if is_unknown && let Some((owner, _)) = insight.sources.on_demand_owner(&name) {
                let cause = format!(
                    "it is not read from {} until a client of this replica asks for it, or a file names it",
                    owner.title
                );
                problems.push(Kind::UnknownName.of(&name, cause, "ask for it with `steerway get endpoints`"));
            }
            Explanation {
                name,
                service,
                proxy,
                nodes: all.nodes,
                departures: all.departures,
                nearest,
                problems,
            }
        })
        .await
    }

    fn model(&self) -> Model {
        let resolver = &self.config.read().resolver;
        Model { services: resolver.services().clone(), proxies: resolver.proxies().clone() }
    }

    fn changes(&self, choose: impl FnOnce(&History) -> Vec<PastChange>) -> Vec<Change> {
        let past = self.config.read().resolver.history().map(choose).unwrap_or_default();
        let change = |PastChange { name, at, what }| Change {
            name: name.to_string(),
            seconds_ago: seconds_since(at),
            description: what.to_string(),
        };
        past.into_iter().map(change).collect()
    }

    /// After each piece of work the turn rests for as long again, so questions take at most half a core.
    async fn in_turn<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let Ok(Ok(turn)) = tokio::time::timeout(TURN_WAIT, self.turn.clone().acquire_owned()).await else {
            return Err(Refusal::Unavailable("too many questions are waiting: ask less often".into()));
        };
        let (insight, (sender, outcome)) = (self.clone(), tokio::sync::oneshot::channel());
        tokio::task::spawn_blocking(move || {
            let began = Instant::now();
            if sender.send(work(&insight)).is_err() {
                tracing::debug!("nobody waits for an answer any more");
            }
            std::thread::sleep(began.elapsed());
            drop(turn);
        });
        outcome.await.map_err(|_| Refusal::Unavailable("the answer failed; please report this".into()))
    }
}
