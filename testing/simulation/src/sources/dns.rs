//! A DNS server, as the resolver's results show it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use steerway_runtime::dns::LOOKUP_TIMEOUT;
use tokio::time::timeout;

use super::outage::Outage;
use crate::network::SimHost;

const TTL: Duration = Duration::from_secs(2);

pub(crate) struct SimDns {
    pub(crate) host: SimHost,
    pub(crate) outage: Outage,
    records: Mutex<BTreeMap<String, Vec<IpAddr>>>,
}

impl SimDns {
    pub(super) fn new(host: SimHost) -> Self {
        Self { host, outage: Outage::default(), records: Mutex::default() }
    }

    pub(super) fn set_records(&self, name: String, addresses: &BTreeSet<IpAddr>) {
        self.records.lock().insert(name, addresses.iter().copied().collect());
    }

    pub(crate) async fn look_up(&self, client: &SimHost, name: &str) -> Result<(Vec<IpAddr>, Duration)> {
        let answer = async {
            client.round_trip(self.host.ip).await;
            if self.outage.failure().await.is_some() {
                bail!("SERVFAIL");
            }
            Ok((self.records.lock().get(name).cloned().unwrap_or_default(), TTL))
        };
        timeout(LOOKUP_TIMEOUT, answer).await.context("no answer")?
    }
}
