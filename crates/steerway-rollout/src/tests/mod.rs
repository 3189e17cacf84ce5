//! Rollouts on a virtual clock, with Envoys that accept at once whatever they are served.

mod replicas;
mod tables;
mod tenants;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_model::{
    Action, Changes, FilterChain, Listener, Match, NetworkFilter, Origin, PathMatch, Proxy, Rollout, Route,
    RouteTable,
};

use crate::{Command, Environment, EnvoyReport, Fleet, Ir, RolloutPhase, Rollouts, StoredState};

const PROXY: &str = "edge";
const BAKE: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(100);
/// Envoy rejects a table with a route to this service.
const REJECTED: &str = "rejected";

struct NoSources;

impl Environment for NoSources {
    fn origin_of_service(&self, _: &str) -> Origin {
        Origin::Generated
    }

    fn has_written_endpoints(&self, _: &str) -> bool {
        true
    }

    fn is_loaded_on_demand(&self, _: &str) -> bool {
        false
    }
}

fn route(tenant: &str, path: &str, service: &str) -> Route {
    let matches = Match { path: PathMatch::segments(path), ..Match::default() };
    let origin = Origin::object(format_args!("HTTPRoute {tenant}/web"));
    Route::new(format!("httproute/{tenant}/web{path}").into(), origin, matches, Action::to(service.into()))
}

fn proxy(routes: impl IntoIterator<Item = Route>) -> Arc<Proxy> {
    let table = RouteTable::new(None, routes.into_iter().map(Arc::new).collect());
    let listener = Listener {
        name: "listener".into(),
        origin: Origin::Generated,
        address: ([0; 4], 80).into(),
        inspects_tls: false,
        has_script: false,
        filter_chains: vec![FilterChain::new(None, None, NetworkFilter::Http(table.into()))],
    };
    Arc::new(Proxy {
        listeners: vec![listener],
        rollout: Rollout::new(vec![50], BAKE).ok(),
        ..Proxy::default()
    })
}

fn routes_of(proxy: &Proxy) -> &[Arc<Route>] {
    &proxy.listeners[0].route_tables()[0].routes
}

/// Each tenant has one route, on the path of its name.
fn of_tenants(services: &[(&str, &str)]) -> Arc<Proxy> {
    proxy(services.iter().map(|(tenant, service)| route(tenant, &format!("/{tenant}"), service)))
}

struct TestReplica {
    rollouts: Rollouts,
    envoys: Vec<String>,
    /// By stage.
    served: BTreeMap<Option<u8>, Arc<Proxy>>,
}

impl TestReplica {
    fn new(instance: u64, envoys: usize) -> Self {
        let envoys = (0..envoys).map(|number| format!("envoy-{instance}-{number}")).collect();
        Self { rollouts: Rollouts::new(instance), envoys, served: BTreeMap::new() }
    }

    fn edit(&mut self, proxy: &Arc<Proxy>, now: Instant) {
        let changes = Changes { proxies: vec![(PROXY.into(), Some(proxy.clone()))], ..Changes::default() };
        let ir = Ir {
            proxies: [(steerway_model::Name::from(PROXY), proxy.clone())].into_iter().collect(),
            ..Ir::default()
        };
        self.rollouts.handle_changes(changes, ir, &NoSources, now);
    }

    fn stage_of(&self, envoy: &str) -> Option<u8> {
        self.rollouts.memberships().next().and_then(|(_, members, _)| members.get(envoy).copied())
    }

    /// The services of each of its Envoys' routes.
    fn services(&self) -> Vec<String> {
        let of_envoy = |envoy: &String| {
            let routes =
                self.served.get(&self.stage_of(envoy)).into_iter().flat_map(|proxy| routes_of(proxy));
            routes
                .flat_map(|route| route.backends())
                .map(|backend| &*backend.service)
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.envoys.iter().map(of_envoy).collect()
    }

    fn step(&mut self, fleet: &Fleet, now: Instant) {
        let report = |(envoy, services): (&String, String)| EnvoyReport {
            key: envoy.clone(),
            stage: self.stage_of(envoy),
            has_accepted: true,
            rejections: services
                .contains(REJECTED)
                .then(|| "a route is not valid".into())
                .into_iter()
                .collect(),
        };
        let envoys: Vec<_> = self.envoys.iter().zip(self.services()).map(report).collect();
        self.rollouts.step(&mut |_| envoys.clone(), true, Some(fleet), &NoSources, now);
        for (envoys, proxy) in self.rollouts.take_changes(&NoSources).of_envoys() {
            self.served.insert(envoys.stage, proxy.unwrap().clone());
        }
    }

    fn halted(&self, now: Instant) -> Vec<String> {
        let statuses = self.rollouts.statuses(now).into_iter();
        statuses
            .filter(|status| status.phase == RolloutPhase::Halted)
            .filter_map(|status| status.tenant)
            .collect()
    }
}

struct TestFleet {
    replicas: Vec<TestReplica>,
    /// No replica hears another.
    is_partitioned: bool,
    now: Instant,
}

impl TestFleet {
    fn new(replicas: u64, envoys_each: usize, proxy: &Arc<Proxy>) -> Self {
        let replicas = (1..=replicas).map(|instance| TestReplica::new(instance, envoys_each)).collect();
        let mut fleet = Self { replicas, is_partitioned: false, now: Instant::now() };
        fleet.edit(proxy);
        fleet.run(Duration::from_secs(1));
        fleet
    }

    fn edit(&mut self, proxy: &Arc<Proxy>) {
        self.replicas.iter_mut().for_each(|replica| replica.edit(proxy, self.now));
    }

    fn tick(&mut self) {
        self.now += TICK;
        let heard = |own: usize| {
            let peers = || {
                self.replicas.iter().enumerate().filter(|(index, _)| *index != own && !self.is_partitioned)
            };
            let sent = |state: StoredState| StoredState::decode(state.encode().unwrap().as_bytes()).unwrap();
            Fleet {
                peers: peers().map(|(_, peer)| peer.rollouts.report()).collect(),
                states: peers().flat_map(|(_, peer)| peer.rollouts.states().map(sent)).collect(),
            }
        };
        let fleets: Vec<_> = (0..self.replicas.len()).map(heard).collect();
        self.replicas.iter_mut().zip(fleets).for_each(|(replica, fleet)| replica.step(&fleet, self.now));
    }

    fn run(&mut self, time: Duration) {
        (0..time.as_millis() / TICK.as_millis()).for_each(|_| self.tick());
    }

    fn command(&mut self, replica: usize, command: Command) {
        self.replicas[replica].rollouts.command(command, PROXY, None, "a test", self.now).unwrap();
    }

    /// Those of each Envoy, sorted.
    fn services(&self) -> Vec<String> {
        let mut all: Vec<_> = self.replicas.iter().flat_map(TestReplica::services).collect();
        all.sort();
        all
    }
}
