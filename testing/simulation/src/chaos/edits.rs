//! Churn in the configuration, and the backends that come and go with it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use futures_util::future::BoxFuture;
use tokio_util::task::AbortOnDropHandle;

use crate::backend;
use crate::desired_config::{DesiredConfig, DesiredProxy, DesiredService};
use crate::fleet::{EDGE, INNER, REVOCABLE};
use crate::keys::KeyFactory;
use crate::network::{FOREVER, SimHost, SimNetwork};

pub(super) struct Editor {
    pub(super) config: DesiredConfig,
    factory: Factory,
}

/// Makes backends, pools and keys that are new to the run.
struct Factory {
    keys: KeyFactory,
    network: SimNetwork,
    random: Rng,
    serial: u16,
    backends: BTreeMap<IpAddr, AbortOnDropHandle<()>>,
}

impl Editor {
    pub(super) fn new(keys: KeyFactory, network: SimNetwork, mut random: Rng) -> Result<Self> {
        let has_rollouts = random.bool();
        let mut factory = Factory { keys, network, random, serial: 0, backends: BTreeMap::new() };
        let proxies =
            [(EDGE, factory.proxy(vec![EDGE, REVOCABLE], 8080)?), (INNER, factory.proxy(vec![INNER], 8080)?)];
        Ok(Self {
            config: DesiredConfig {
                has_rollouts,
                pools: [factory.pool(), factory.pool()],
                proxies: proxies.into(),
            },
            factory,
        })
    }

    /// Makes one edit, and returns the futures that stop the removed backends. The last edit replaces all that calls go
    /// to.
    pub(super) fn edit(&mut self, is_last: bool) -> Result<Vec<BoxFuture<'static, ()>>> {
        let Self { config, factory } = self;
        // A good change may have halted in the faults, and only a newer one starts again.
        if is_last && config.has_rollouts {
            config.pools[1] = factory.pool();
        }
        let pool = &mut config.pools[if is_last { 0 } else { factory.random.usize(..2) }];
        let name = if factory.random.bool() { EDGE } else { INNER };
        let proxy = config.proxies.get_mut(name).context("a proxy is gone")?;
        let what = match factory.random.u8(if is_last { 0..6 } else { 0..14 }) {
            0..=2 => {
                *pool = factory.pool();
                "a route moves to a new pool"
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
            11 => {
                proxy.plain_port += 1;
                "a listener moves"
            }
            12 => {
                *proxy = factory.proxy(proxy.identities.clone(), proxy.plain_port)?;
                "a key is rotated"
            }
            _ => {
                *proxy = factory.proxy(vec![name], proxy.plain_port)?;
                "a key is rotated, and other identities are removed"
            }
        };
        tracing::info!(pool = pool.name, endpoints = ?pool.endpoints, proxy = name, "EDIT: {what}");
        let is_removed =
            |ip: &IpAddr, _: &mut _| !config.pools.iter().any(|pool| pool.endpoints.contains(ip));
        let removed: Vec<_> = factory.backends.extract_if(.., is_removed).collect();
        Ok(removed.into_iter().map(|(ip, backend)| factory.retire(ip, backend)).collect())
    }

    /// Leads a route to a pool of this kind. The backends of the last one stay, since a halt returns to them.
    pub(super) fn break_route(&mut self, kind: &str) {
        let pool = self.factory.pool();
        self.config.pools[1] = DesiredService { name: format!("{kind}-{}", pool.name), ..pool };
        tracing::info!(pool = self.config.pools[1].name, "FAULT: a route moves to a bad pool");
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

    fn pool(&mut self) -> DesiredService {
        DesiredService {
            name: format!("pool-{}", self.next_serial()),
            endpoints: self.endpoints(),
            connect_seconds: 2,
        }
    }

    fn proxy(&mut self, identities: Vec<&'static str>, plain_port: u16) -> Result<DesiredProxy> {
        let name = format!("listener-{}", self.next_serial());
        let (files, key) = self.keys.for_listener(&name)?;
        Ok(DesiredProxy { identities, plain_port, cert_file: files.cert, key_file: files.key, key })
    }

    /// Stops a backend. As a Pod's does, its address may become a black hole.
    fn retire(&mut self, ip: IpAddr, backend: AbortOnDropHandle<()>) -> BoxFuture<'static, ()> {
        let host = SimHost::new(&self.network, ip);
        let vanishes = self.random.bool();
        let grace = self.random.u64(..2000);
        Box::pin(async move {
            tokio::time::sleep(Duration::from_millis(grace)).await;
            if vanishes {
                host.lose_power(FOREVER);
            }
            drop(backend);
        })
    }
}
