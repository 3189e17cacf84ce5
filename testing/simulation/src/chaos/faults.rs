//! The injected faults, each from its beginning to its end.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;

use super::Chaos;
use crate::network::{FOREVER, SimHost};
use crate::sources::{Failure, SimSources};

impl Chaos {
    fn any_replica(&self) -> usize {
        self.index(self.fleet.replicas.len())
    }

    fn any_host(&self) -> &SimHost {
        let clients = self.fleet.client_hosts();
        if self.scenario.has_sources && self.chance(20) {
            self.sources.hosts()[self.index(3)]
        } else if self.chance(40) {
            &self.fleet.replicas[self.any_replica()].host
        } else {
            clients[self.index(clients.len())]
        }
    }

    /// The length of a fault. Most are short, and some outlast every timeout.
    fn span(&self) -> Duration {
        self.up_to(if self.chance(6) { 35_000 } else { 8000 })
    }

    pub(super) async fn inject_fault(self: Arc<Self>) -> Result<()> {
        self.checker.count(|stats| &mut stats.faults);
        let host = self.any_host();
        let span = self.span();
        if self.scenario.has_sources && self.chance(25) {
            return self.break_source(span).await;
        }
        if self.scenario.has_mesh && self.chance(20) {
            return self.restart_member(self.index(self.fleet.members.len()), span / 4).await;
        }
        match self.index(12) {
            0 => {
                tracing::info!(?host, ?span, "FAULT: a host is cut off");
                host.isolate(span);
            }
            1 | 2 => {
                let mut ends = [host.ip, self.fleet.replicas[self.any_replica()].host.ip];
                self.random.lock().shuffle(&mut ends);
                let both_ways = self.chance(40);
                let [from, to] = ends.map(Some);
                tracing::info!(?ends, both_ways, ?span, "FAULT: packets are dropped");
                self.network.packets.drop_between(from, to, span);
                if both_ways {
                    self.network.packets.drop_between(to, from, span);
                }
            }
            3 => {
                let delay = self.up_to(250);
                tracing::info!(?host, ?delay, ?span, "FAULT: packets are delayed");
                host.delay_packets(delay);
                sleep(span).await;
                host.delay_packets(Duration::ZERO);
                return Ok(());
            }
            4 => {
                tracing::info!(?host, "FAULT: connections go half-open");
                host.make_connections_half_open();
                return Ok(());
            }
            5 => {
                tracing::info!(?host, "FAULT: connections are reset");
                host.reset_connections();
                return Ok(());
            }
            6 => {
                let envoy = &self.fleet.proxies[self.index(self.fleet.proxies.len())].envoy;
                tracing::info!(envoy = envoy.profile.name, ?span, "FAULT: it stops reading");
                envoy.stall(span);
            }
            7 => return self.block_edits(self.any_replica(), span).await,
            8 | 9 => return self.restart_replica(self.any_replica(), span).await,
            _ => return self.restart_proxy(self.index(self.fleet.proxies.len()), span / 4).await,
        }
        sleep(span).await;
        Ok(())
    }

    async fn break_source(&self, span: Duration) -> Result<()> {
        self.checker.count(|stats| &mut stats.source_faults);
        let SimSources { kubernetes, consul, dns, .. } = &self.sources;
        let outages = [("Kubernetes", &kubernetes.outage), ("Consul", &consul.outage), ("DNS", &dns.outage)];
        match self.index(9) {
            0 => {
                tracing::info!("FAULT: the API server restarts, and has no history");
                kubernetes.compact();
            }
            1 => {
                tracing::info!("FAULT: etcd is restored");
                kubernetes.restore();
            }
            2 => {
                tracing::info!("FAULT: Consul is restored");
                consul.restore();
            }
            _ => {
                let (source, outage) = outages[self.index(outages.len())];
                let failure = Failure::ALL[self.index(Failure::ALL.len())];
                tracing::info!(source, ?failure, ?span, "FAULT: a source fails");
                outage.begin(failure, span);
                sleep(span).await;
            }
        }
        Ok(())
    }

    /// Replays the first two incidents, each in a part of the runs.
    pub(super) fn inject_final_faults(&self) {
        if self.chance(25) {
            let replica = &self.fleet.replicas[*self.lost.lock().insert(self.any_replica())];
            tracing::info!(host = ?replica.host, "FAULT: a replica is lost for good");
            replica.host.lose_power(FOREVER);
            replica.program.lock().kill();
        }
        if self.chance(25) {
            let host = self.any_host();
            tracing::info!(?host, "FAULT: connections go half-open");
            host.make_connections_half_open();
        }
    }

    pub(super) async fn first_start(self: Arc<Self>, process: usize) -> Result<()> {
        let _turn = self.turns[process].lock().await;
        sleep(self.up_to(1500)).await;
        match process.checked_sub(self.fleet.replicas.len()) {
            None => return self.start_replica(process).await,
            Some(client) if client >= self.fleet.proxies.len() => {
                self.fleet.members[client - self.fleet.proxies.len()].agent.lock().start();
            }
            Some(proxy) => {
                self.fleet.proxies[proxy].agent.iter().for_each(|agent| agent.lock().start());
                self.start_envoy(proxy);
            }
        }
        Ok(())
    }

    /// A replica listens before it has read its files.
    pub(super) async fn start_replica(&self, index: usize) -> Result<()> {
        self.frozen.lock()[index] = true;
        self.fleet.replicas[index].program.lock().start();
        sleep(self.up_to(if self.chance(20) { 5000 } else { 100 })).await;
        tracing::info!(host = ?self.fleet.replicas[index].host, "a replica reads its files");
        self.frozen.lock()[index] = false;
        self.update_files(index)
    }

    fn start_envoy(&self, index: usize) {
        let proxy = &self.fleet.proxies[index];
        *proxy.running.lock() = Some(self.checker.spawn(proxy.envoy.clone().run()));
    }

    /// The replica falls behind the others, and knows it only if its files are broken.
    async fn block_edits(&self, index: usize, span: Duration) -> Result<()> {
        let Ok(_turn) = self.turns[index].try_lock() else { return Ok(()) };
        let replica = &self.fleet.replicas[index];
        let is_broken = self.chance(70);
        tracing::info!(host = ?replica.host, is_broken, ?span, "FAULT: edits do not reach a replica");
        self.frozen.lock()[index] = true;
        if is_broken {
            std::fs::write(
                replica.folder.join("services.json"),
                if self.chance(50) { "" } else { "{\"services\": {" },
            )?;
            replica.program.lock().read_files();
        }
        sleep(span).await;
        self.frozen.lock()[index] = false;
        self.update_files(index)
    }

    async fn restart_replica(&self, index: usize, span: Duration) -> Result<()> {
        let Ok(_turn) = self.turns[index].try_lock() else { return Ok(()) };
        let replica = &self.fleet.replicas[index];
        let how = ["SIGTERM", "SIGKILL", "a power cut"][self.index(3)];
        tracing::info!(host = ?replica.host, ?span, "FAULT: a replica is ended by {how}");
        if how == "SIGTERM" {
            let ended = replica.program.lock().terminate();
            ended.await?;
        } else if how != "SIGKILL" {
            replica.host.lose_power(span);
        }
        replica.program.lock().kill();
        sleep(span).await;
        self.start_replica(index).await
    }

    async fn restart_proxy(&self, index: usize, span: Duration) -> Result<()> {
        let Ok(_turn) = self.turns[self.fleet.replicas.len() + index].try_lock() else { return Ok(()) };
        let proxy = &self.fleet.proxies[index];
        let agent = if proxy.agent.is_some() && self.chance(70) { proxy.agent.as_ref() } else { None };
        let ends_envoy = agent.is_none() || self.chance(50);
        let envoy = proxy.envoy.profile.name;
        tracing::info!(envoy, ends_envoy, ends_agent = agent.is_some(), ?span, "FAULT: processes are killed");
        agent.iter().for_each(|agent| agent.lock().kill());
        if ends_envoy {
            *proxy.running.lock() = None;
        }
        sleep(span).await;
        agent.iter().for_each(|agent| agent.lock().start());
        if ends_envoy {
            self.start_envoy(index);
        }
        Ok(())
    }
}
