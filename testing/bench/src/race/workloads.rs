//! The workloads of the race.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::content::ResourceKind;
use super::testbed::{Contestant, ServerKind, Testbed};
use crate::Run;
use crate::cores::Cores;
use crate::stats::{median, millis, p99};

/// The results of a workload, in the order of its measures.
pub(super) type Figures = Vec<f64>;

pub(super) struct WorkloadRun<'a> {
    pub(super) run: &'a Run,
    pub(super) cores: &'a Cores,
    pub(super) contestant: Contestant,
}

impl WorkloadRun<'_> {
    pub(super) fn testbed(&self, services: usize) -> Result<Testbed> {
        Testbed::start(self.cores, self.contestant, services, false)
    }

    /// Server CPU for a delivery, the time until the last client has it, and the generator's CPU.
    pub(super) fn fan_out(&self, clients: usize, is_secure: bool) -> Result<Figures> {
        let mut testbed = Testbed::start(self.cores, self.contestant, 100, is_secure)?;
        testbed.load_generator.join(testbed.address, clients, |_| [0..0, 0..1])?;
        rounds(&mut testbed, ResourceKind::Endpoints, clients, self.run.size(10, 2))
    }

    pub(super) fn wildcard(&self) -> Result<Figures> {
        let services = self.run.size(5000, 50);
        let clients = self.run.size(500, 5);
        let mut testbed = self.testbed(services)?;
        testbed.load_generator.join(testbed.address, clients, |_| [0..services, 0..0])?;
        rounds(&mut testbed, ResourceKind::Cluster, clients, self.run.size(3, 1))
    }

    /// Memory for each stream, and what is left of it once they have gone.
    pub(super) fn idle(&self, services: usize, clients: usize) -> Result<Figures> {
        let mut testbed = self.testbed(services)?;
        let before = testbed.resting_kib()?;
        testbed.load_generator.join(testbed.address, clients, |_| [0..services, 0..services])?;
        // jemalloc gives memory back over 10 s. Go is told to.
        let decay = if self.contestant.program == ServerKind::Steerway { 12_000 } else { 1500 };
        let at_rest = |testbed: &mut Testbed| {
            let until = Instant::now() + Duration::from_millis(self.run.size(decay, 0) as u64);
            while Instant::now() < until {
                testbed.load_generator.turn(Duration::from_millis(100))?;
            }
            anyhow::Ok((testbed.resting_kib()? - before) / clients as f64)
        };
        let with = at_rest(&mut testbed)?;
        testbed.load_generator.leave();
        Ok(vec![with, at_rest(&mut testbed)?])
    }

    /// CPU, peak memory, the generator's CPU; and in delta, what a restarted server sends again.
    pub(super) fn herd(&self) -> Result<Figures> {
        let size = self.run.size(1000, 10);
        let mut testbed = self.testbed(size)?;
        let cost = testbed
            .cost(|testbed| testbed.load_generator.join(testbed.address, size, |_| [0..size, 0..size]))?;
        let mut figures = vec![
            cost.server.as_secs_f64(),
            testbed.server.memory_kib("VmHWM") as f64 / 1024.0,
            cost.generator.as_secs_f64(),
        ];
        if self.contestant.delta {
            let Testbed { server, address, .. } = self.testbed(size)?;
            testbed.server = server;
            testbed.load_generator.deliveries.resources = 0;
            testbed.load_generator.reconnect(address)?;
            testbed.settle()?;
            // A change that reaches everyone shows that all are back.
            testbed.change(ResourceKind::Endpoints, 0)?;
            testbed.settle()?;
            figures.push((testbed.load_generator.deliveries.resources - size as u64) as f64);
        }
        Ok(figures)
    }
}

fn rounds(testbed: &mut Testbed, kind: ResourceKind, clients: usize, count: usize) -> Result<Figures> {
    testbed.settle()?;
    let mut server = Vec::new();
    let mut generator = Vec::new();
    let mut spans = Vec::new();
    for _ in 0..count {
        let cost = testbed.cost(|testbed| testbed.change(kind, 0).map(|span| spans.push(span)))?;
        server.push(cost.server);
        generator.push(cost.generator);
    }
    let each = |samples| millis(median(samples)) * 1e3 / clients as f64;
    Ok(vec![each(server), millis(p99(spans)), each(generator)])
}
