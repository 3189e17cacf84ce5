//! Churn in the configuration, and the backends that come and go with it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use futures_util::future::BoxFuture;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::backend;
use crate::desired_config::{CLIENTS, DesiredConfig, DesiredProxy, DesiredService, Scenario, ServiceSource};
use crate::fleet::{EDGE, INNER, REVOCABLE};
use crate::keys::KeyFactory;
use crate::network::{FOREVER, SimHost, SimNetwork};
use crate::sources::SimSources;

const STEADY_ENDPOINT: [u8; 4] = [10, 2, 255, 1];

pub(super) struct Editor {
    pub(super) config: DesiredConfig,
    factory: Factory,
    sources: SimSources,
    /// The services as their sources have them, by their labels.
    registered: BTreeMap<String, DesiredService>,
}

/// Makes backends, pools and keys that are new to the run.
struct Factory {
    keys: KeyFactory,
    network: SimNetwork,
    random: Rng,
    has_sources: bool,
    serial: u16,
    backends: BTreeMap<IpAddr, AbortOnDropHandle<()>>,
}

impl Editor {
    pub(super) fn new(
        Scenario { has_rollouts, has_sources, .. }: Scenario,
        keys: KeyFactory,
        network: SimNetwork,
        sources: SimSources,
        random: Rng,
    ) -> Result<Self> {
        let mut factory =
            Factory { keys, network, random, has_sources, serial: 0, backends: BTreeMap::new() };
        let proxies =
            [(EDGE, factory.proxy(vec![EDGE, REVOCABLE], 8080)?), (INNER, factory.proxy(vec![INNER], 8080)?)];
        let config = DesiredConfig {
            has_rollouts,
            pools: [factory.pool(0), factory.pool(1)],
            idle: factory.service("idle".into(), [].into()),
            steady: factory.service("steady".into(), [STEADY_ENDPOINT.into()].into()),
            has_inherited_guard: false,
            proxies: proxies.into(),
        };
        let mut editor = Self { config, factory, sources, registered: BTreeMap::new() };
        editor.register_services();
        Ok(editor)
    }

    /// Makes one edit, and returns the futures that stop the removed backends and services. The last edit replaces all
    /// that calls go to.
    pub(super) fn edit(&mut self, is_last: bool) -> Result<Vec<BoxFuture<'static, ()>>> {
        let Self { config, factory, .. } = self;
        // A good change may have halted in the faults, and only a newer one starts again.
        if is_last && config.has_rollouts {
            config.pools[1] = factory.pool(1);
        }
        let place = if is_last { 0 } else { factory.random.usize(..2) };
        let pool = &mut config.pools[place];
        let name = if factory.random.bool() { EDGE } else { INNER };
        let proxy = config.proxies.get_mut(name).context("a proxy is gone")?;
        let what = match factory.random.u8(if is_last { 0..6 } else { 0..19 }) {
            0..=2 => {
                *pool = factory.pool(place);
                "a route moves to a new pool, with another guard"
            }
            3..=5 => {
                pool.endpoints = factory.endpoints();
                "all endpoints are replaced"
            }
            6..=7 => {
                pool.endpoints.pop_first();
                pool.endpoints.insert(factory.backend());
                "one endpoint is replaced"
            }
            8..=10 => {
                pool.connect_seconds += 1;
                "a cluster changes, and its endpoints do not"
            }
            11..=13 => {
                pool.guard = factory.guard(place);
                "a guard changes"
            }
            14 => {
                config.has_inherited_guard ^= true;
                "a guard moves between a route and the listeners' defaults"
            }
            15 => {
                pool.prefers_zone ^= true;
                "the preference for a zone changes"
            }
            16 => {
                proxy.plain_port += 1;
                "a listener moves"
            }
            17 => {
                *proxy = factory.proxy(proxy.identities.clone(), proxy.plain_port)?;
                "a key is rotated"
            }
            _ => {
                *proxy = factory.proxy(vec![name], proxy.plain_port)?;
                "a key is rotated, and other identities are removed"
            }
        };
        tracing::info!(?pool, proxy = name, "EDIT: {what}");
        self.register_services();
        Ok(self.retire_unused())
    }

    /// Leads a route to a pool of this kind. The last one and its guard stay, since a halt returns to them.
    pub(super) fn break_route(&mut self, kind: &str) {
        let pool = self.factory.pool(1);
        let label = format!("{kind}-{}", pool.label);
        self.config.pools[1] = DesiredService { label, guard: self.config.pools[1].guard, ..pool };
        tracing::info!(pool = ?self.config.pools[1], "FAULT: a route moves to a bad pool");
        self.register_services();
    }

    fn register_services(&mut self) {
        for service in self.config.services() {
            if self.registered.insert(service.label.clone(), service.clone()).as_ref() != Some(service) {
                self.sources.register(service);
            }
        }
    }

    fn retire_unused(&mut self) -> Vec<BoxFuture<'static, ()>> {
        let Self { config, factory, sources, registered } = self;
        let is_removed =
            |ip: &IpAddr, _: &mut _| !config.pools.iter().any(|pool| pool.endpoints.contains(ip));
        let removed: Vec<_> = factory.backends.extract_if(.., is_removed).collect();
        let mut retirements: Vec<_> =
            removed.into_iter().map(|(ip, backend)| factory.retire(ip, backend)).collect();
        for (_, service) in
            registered.extract_if(.., |label, _| config.services().all(|used| used.label != *label))
        {
            let (sources, grace) = (sources.clone(), factory.grace());
            retirements.push(Box::pin(async move {
                sleep(grace).await;
                sources.deregister(&service);
            }));
        }
        retirements
    }
}

impl Factory {
    fn next_serial(&mut self) -> u16 {
        self.serial += 1;
        self.serial
    }

    fn backend(&mut self) -> IpAddr {
        let [high, low] = self.next_serial().to_be_bytes();
        let host = SimHost::new(&self.network, [10, 2, high, low].into());
        self.backends.insert(host.ip, backend::start(&host));
        host.ip
    }

    /// A set of new backends, which now and then is empty.
    fn endpoints(&mut self) -> BTreeSet<IpAddr> {
        (0..[0, 1, 2, 2, 3, 3][self.random.usize(..6)]).map(|_| self.backend()).collect()
    }

    /// The first route always has a guard, so that some client must never pass it.
    fn guard(&mut self, place: usize) -> Option<IpAddr> {
        (place == 0 || self.random.bool()).then(|| CLIENTS[self.random.usize(..CLIENTS.len() - 1)])
    }

    fn service(&mut self, label: String, endpoints: BTreeSet<IpAddr>) -> DesiredService {
        let sources =
            [ServiceSource::Files, ServiceSource::Kubernetes, ServiceSource::Consul, ServiceSource::Dns];
        let source = sources[if self.has_sources { self.random.usize(..sources.len()) } else { 0 }];
        DesiredService { label, source, endpoints, connect_seconds: 2, prefers_zone: false, guard: None }
    }

    fn pool(&mut self, place: usize) -> DesiredService {
        let (label, endpoints) = (format!("pool-{}", self.next_serial()), self.endpoints());
        DesiredService {
            prefers_zone: self.random.bool(),
            guard: self.guard(place),
            ..self.service(label, endpoints)
        }
    }

    fn proxy(&mut self, identities: Vec<&'static str>, plain_port: u16) -> Result<DesiredProxy> {
        let name = format!("listener-{}", self.next_serial());
        let (files, key) = self.keys.for_listener(&name)?;
        Ok(DesiredProxy { identities, plain_port, cert_file: files.cert, key_file: files.key, key })
    }

    fn grace(&mut self) -> Duration {
        Duration::from_millis(self.random.u64(..2000))
    }

    /// Stops a backend. As a Pod's does, its address may become a black hole.
    fn retire(&mut self, ip: IpAddr, backend: AbortOnDropHandle<()>) -> BoxFuture<'static, ()> {
        let host = SimHost::new(&self.network, ip);
        let (vanishes, grace) = (self.random.bool(), self.grace());
        Box::pin(async move {
            sleep(grace).await;
            if vanishes {
                host.lose_power(FOREVER);
            }
            drop(backend);
        })
    }
}
