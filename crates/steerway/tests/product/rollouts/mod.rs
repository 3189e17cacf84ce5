//! Staged rollouts with real Envoys under load. The Envoys of a proxy share their port, so the kernel spreads the
//! connections over them as a load balancer would.

mod commands;
mod halts;
mod replicas;
mod stages;
mod unstaged;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;

use super::*;
use crate::status::{ask, says};

const SERVICES: &str = "
services:
  old: {endpoints: [127.0.0.1:9001]}
  new: {endpoints: [127.0.0.1:9002]}
  dead: {endpoints: [127.0.0.1:9]}";

/// Longer than any test, so that only a halt or a command ends the stage.
const LONG: &str = "{stages: [25], bake: 10m}";
const SHORT: &str = "{stages: [25], bake: 2s}";

fn config(rollout: &str, routes: &str) -> String {
    format!(
        "{SERVICES}\nproxies:\n  edge:\n    rollout: {rollout}\n    listeners:\n      - address: 127.0.0.1:8080\n        routes: [{routes}]"
    )
}

/// The Envoys `envoy-0` and so on. `flags` gives the rest of each one's bootstrap.
pub(crate) async fn start_envoys(ip: Ipv4Addr, count: u16, flags: impl Fn(u16) -> Vec<String>) -> Vec<Envoy> {
    let envoys: Vec<_> = (0..count).map(|index| start_envoy(ip, index, flags(index))).collect();
    join_all(envoys.iter().map(Envoy::ready)).await;
    envoys
}

fn start_envoy(ip: Ipv4Addr, index: u16, flags: Vec<String>) -> Envoy {
    let admin = SocketAddr::from((ip, 9901 + index));
    let args = concat_args(
        &["bootstrap", "envoy", &format!("--node-id=envoy-{index}"), &format!("--admin={admin}")],
        flags,
    );
    Envoy::start(&stdout(&Command::new(STEERWAY).args(args).output().unwrap()), admin)
}

pub(crate) fn dialling(server: SocketAddr, proxy: &str, more: &[&str]) -> Vec<String> {
    concat_args(more, vec![format!("--server={server}"), format!("--proxy={proxy}")])
}

/// A server, its backends and its Envoys.
struct Edge {
    lab: Lab,
    serve: Serve,
    envoys: Vec<Envoy>,
    backends: [Backend; 2],
}

impl Edge {
    async fn start(config: &str, envoys: u16) -> Self {
        Self::in_lab(Lab::with(config), envoys, DELTA).await
    }

    async fn in_lab(lab: Lab, envoys: u16, flags: &[&str]) -> Self {
        let backends = [lab.backend(9001, "old").await, lab.backend(9002, "new").await];
        let serve = lab.serve().await;
        let envoys = start_envoys(lab.ip, envoys, |_| dialling(serve.xds, "edge", flags)).await;
        Self { lab, serve, envoys, backends }
    }

    fn traffic(&self, path: &str) -> Traffic {
        Traffic::to(self.lab.at(8080), "edge.test", path)
    }

    async fn settles_on(&self, path: &str, expected: &[&str]) {
        all_settle_on(self.lab.at(8080), "edge.test", path, expected).await;
    }
}

async fn outcome(address: SocketAddr, host: &str, path: &str) -> String {
    match http::get_with(address, path, &[("host", host)]).await {
        (200, body) => body,
        (status, _) => status.to_string(),
    }
}

/// Of so many connections that each of four Envoys gets one, but for once in ten million times.
pub(crate) async fn outcomes(address: SocketAddr, host: &str, path: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for _ in 0..60 {
        all.insert(outcome(address, host, path).await);
    }
    all
}

pub(crate) async fn all_settle_on(address: SocketAddr, host: &str, path: &str, expected: &[&str]) {
    let mut last = BTreeSet::new();
    until(&format!("{host}{path} to end in {expected:?}"), async || {
        if std::mem::replace(&mut last, outcomes(address, host, path).await) != last {
            println!("{host}{path} ends in {last:?}");
        }
        last.iter().eq(expected)
    })
    .await;
}

/// How many of the Envoys have a route to this service.
pub(crate) async fn routing_to(envoys: &[Envoy], service: &str) -> usize {
    let dumps = join_all(
        envoys.iter().map(|envoy| http::get(envoy.admin, "/config_dump?resource=dynamic_route_configs")),
    );
    dumps.await.iter().filter(|(_, dump)| dump.contains(&format!(r#""cluster": "{service}"#))).count()
}

pub(crate) async fn rollouts(serve: &Serve) -> Vec<Value> {
    let status: Value =
        serde_json::from_str(&http::get_with(serve.admin, "/v1/status", &[("host", "localhost")]).await.1)
            .unwrap();
    status["rollouts"].as_array().unwrap().clone()
}

/// Returns the rollout that is in this phase.
pub(crate) async fn reaches(serve: &Serve, phase: &str) -> Value {
    let in_phase = async || rollouts(serve).await.into_iter().find(|rollout| rollout["phase"] == phase);
    testkit::eventually(&format!("a rollout to be {phase}"), in_phase).await
}

pub(crate) async fn halts(serve: &Serve, cause: &[&str]) {
    assert_has(reaches(serve, "halted").await["cause"].as_str().unwrap(), cause);
}

/// Requests on new connections, until it is dropped.
pub(crate) struct Traffic {
    outcomes: Arc<Mutex<Vec<(Instant, String)>>>,
    _tasks: JoinSet<()>,
}

impl Traffic {
    pub(crate) fn to(address: SocketAddr, host: &str, path: &str) -> Self {
        let outcomes = Arc::<Mutex<Vec<_>>>::default();
        let (all, host, path) = (outcomes.clone(), host.to_owned(), path.to_owned());
        let mut tasks = JoinSet::new();
        // Each request is sent on time, however long the earlier ones take.
        tasks.spawn(async move {
            let mut requests = JoinSet::new();
            loop {
                let (all, host, path, sent) = (all.clone(), host.clone(), path.clone(), Instant::now());
                requests.spawn(async move {
                    let outcome = outcome(address, &host, &path).await;
                    all.lock().push((sent, outcome));
                });
                while requests.try_join_next().is_some() {}
                tokio::time::sleep(Duration::from_millis(8)).await;
            }
        });
        Self { outcomes, _tasks: tasks }
    }

    pub(crate) fn counts_since(&self, start: Instant) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for (_, outcome) in self.outcomes.lock().iter().filter(|(sent, _)| *sent >= start) {
            *counts.entry(outcome.clone()).or_default() += 1;
        }
        counts
    }

    /// The outcomes of the next requests.
    pub(crate) async fn next(&self, requests: usize) -> BTreeMap<String, usize> {
        let start = Instant::now();
        let enough = async || {
            Some(self.counts_since(start)).filter(|counts| counts.values().sum::<usize>() >= requests)
        };
        testkit::eventually("more requests", enough).await
    }

    pub(crate) fn all_outcomes(&self) -> BTreeSet<String> {
        self.outcomes.lock().iter().map(|(_, outcome)| outcome.clone()).collect()
    }
}
