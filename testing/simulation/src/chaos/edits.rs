//! Churn in the configuration, and the backends that come and go with it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use futures_util::future::BoxFuture;
use tokio_util::task::AbortOnDropHandle;

use crate::backend;
use crate::fleet::{EDGE, INNER, LEAVER};
use crate::keys::Keys;
use crate::network::{FOR_EVER, Network};
use crate::truth::{Pool, Proxy, Truth};

pub(super) struct Editor {
    pub(super) truth: Truth,
    supply: Supply,
}

/// Makes what has never been before.
struct Supply {
    keys: Keys,
    network: Network,
    random: Rng,
    serial: u16,
    backends: BTreeMap<IpAddr, AbortOnDropHandle<()>>,
}

impl Editor {
    pub(super) fn new(keys: Keys, network: Network, random: Rng) -> Result<Self> {
        let mut supply = Supply { keys, network, random, serial: 0, backends: BTreeMap::new() };
        let proxies =
            [(EDGE, supply.proxy(vec![EDGE, LEAVER], 8080)?), (INNER, supply.proxy(vec![INNER], 8080)?)];
        Ok(Self { truth: Truth { pools: [supply.pool(), supply.pool()], proxies: proxies.into() }, supply })
    }

    /// Returns the ends of the backends that it has removed. The last edit replaces all that calls go to.
    pub(super) fn edit(&mut self, is_last: bool) -> Result<Vec<BoxFuture<'static, ()>>> {
        let Self { truth, supply } = self;
        let pool = &mut truth.pools[if is_last { 0 } else { supply.random.usize(..2) }];
        let name = if supply.random.bool() { EDGE } else { INNER };
        let proxy = truth.proxies.get_mut(name).context("a proxy is gone")?;
        let what = match supply.random.u8(if is_last { 0..6 } else { 0..14 }) {
            0..=2 => {
                *pool = supply.pool();
                "a route moves to a new pool"
            }
            3..=5 => {
                pool.endpoints = supply.endpoints();
                "all endpoints are replaced"
            }
            6..=7 => {
                pool.endpoints.pop_first();
                pool.endpoints.insert(supply.backend());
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
                *proxy = supply.proxy(proxy.identities.clone(), proxy.plain_port)?;
                "a key is rotated"
            }
            _ => {
                *proxy = supply.proxy(vec![name], proxy.plain_port)?;
                "a key is rotated, and other identities are struck out"
            }
        };
        tracing::info!(pool = pool.name, endpoints = ?pool.endpoints, proxy = name, "EDIT: {what}");
        let is_removed = |ip: &IpAddr, _: &mut _| !truth.pools.iter().any(|pool| pool.endpoints.contains(ip));
        let removed: Vec<_> = supply.backends.extract_if(.., is_removed).collect();
        Ok(removed.into_iter().map(|(ip, backend)| supply.retire(ip, backend)).collect())
    }
}

impl Supply {
    fn next_serial(&mut self) -> u16 {
        self.serial += 1;
        self.serial
    }

    fn backend(&mut self) -> IpAddr {
        let [high, low] = self.next_serial().to_be_bytes();
        let host = self.network.host([10, 2, high, low].into());
        self.backends.insert(host.ip, backend::start(&host));
        host.ip
    }

    /// Now and then, none.
    fn endpoints(&mut self) -> BTreeSet<IpAddr> {
        (0..[0, 1, 2, 2, 3, 3][self.random.usize(..6)]).map(|_| self.backend()).collect()
    }

    fn pool(&mut self) -> Pool {
        Pool { name: format!("pool-{}", self.next_serial()), endpoints: self.endpoints(), connect_seconds: 2 }
    }

    fn proxy(&mut self, identities: Vec<&'static str>, plain_port: u16) -> Result<Proxy> {
        let name = format!("listener-{}", self.next_serial());
        let (files, key) = self.keys.for_listener(&name)?;
        Ok(Proxy { identities, plain_port, cert_file: files.cert, key_file: files.key, key })
    }

    /// As a Pod's does, its address may swallow packets from then on.
    fn retire(&mut self, ip: IpAddr, backend: AbortOnDropHandle<()>) -> BoxFuture<'static, ()> {
        let (host, vanishes, grace) = (self.network.host(ip), self.random.bool(), self.random.u64(..2000));
        Box::pin(async move {
            tokio::time::sleep(Duration::from_millis(grace)).await;
            if vanishes {
                host.lose_power(FOR_EVER);
            }
            drop(backend);
        })
    }
}
