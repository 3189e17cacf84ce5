//! The workloads of the race.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::content::ResourceKind;
use super::testbed::{Contestant, ServerKind, Testbed};
use crate::Run;
use crate::cores::Cores;
use crate::stats::{median, millis, p99};

/// Changes must arrive within this at p99.
const MAX_P99: Duration = Duration::from_secs(1);
/// Changes a second. A server that misses a lower rate too counts as sustaining none.
const LOWEST_RATE: f64 = 1000.0;

/// The results of a workload, in the order of its measures.
pub(super) type Figures = Vec<f64>;

pub(super) struct WorkloadRun<'a> {
    pub(super) run: &'a Run,
    pub(super) cores: &'a Cores,
    pub(super) contestant: Contestant,
}

impl WorkloadRun<'_> {
    fn testbed(&self, services: usize) -> Result<Testbed> {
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
    pub(super) fn idle(&self) -> Result<Figures> {
        let services = self.run.size(100, 5);
        let clients = self.run.size(10_000, 20);
        let mut testbed = self.testbed(services)?;
        let before = testbed.resting_kib()?;
        testbed.load_generator.join(testbed.address, clients, |_| [0..services, 0..services])?;
        testbed.settle()?;
        let with = testbed.resting_kib()?;
        testbed.load_generator.leave();
        testbed.settle()?;
        // jemalloc gives memory back over 10 s. Go is told to.
        let decay = if self.contestant.program == ServerKind::Steerway { 12_000 } else { 1500 };
        std::thread::sleep(Duration::from_millis(self.run.size(decay, 0) as u64));
        Ok([with, testbed.resting_kib()?].map(|kib| (kib - before) / clients as f64).into())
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

    fn churning(&self) -> Result<(Testbed, usize)> {
        let services = self.run.size(10_000, 100);
        let clients = self.run.size(5000, 40);
        let each = 20;
        let mut testbed = self.testbed(services)?;
        let first = |client| client * (services - each) / (clients - 1);
        testbed
            .load_generator
            .join(testbed.address, clients, |client| [0..0, first(client)..first(client) + each])?;
        testbed.settle()?;
        Ok((testbed, services))
    }

    /// The highest rate that is sustained, doubling and then halving the step twice; and the generator's load at it.
    pub(super) fn churn(&self) -> Result<Figures> {
        let (mut testbed, services) = self.churning()?;
        let mut held = 0.0_f64;
        let mut load = 0.0;
        let mut rate = self.run.size(2000, 100) as f64;
        let mut missed = None;
        for _ in 0..self.run.size(12, 1) {
            let began = Instant::now();
            let mut delay = Duration::MAX;
            let cost =
                testbed.cost(|testbed| self.churn_at(testbed, services, rate).map(|p99| delay = p99))?;
            if delay < MAX_P99 {
                held = rate;
                load = cost.generator.div_duration_f64(began.elapsed()) * 100.0;
            } else {
                missed = Some(rate);
            }
            rate = match missed {
                None => rate * 2.0,
                Some(missed) if held == 0.0 && missed < LOWEST_RATE => break,
                Some(missed) if held == 0.0 => missed / 2.0,
                Some(missed) if missed / held > 1.3 => (held * missed).sqrt(),
                Some(_) => break,
            };
        }
        Ok(vec![held, load])
    }

    /// The p99 and the peak memory with stalled clients, each as a ratio to the run without.
    pub(super) fn stalled(&self) -> Result<Figures> {
        let (mut testbed, services) = self.churning()?;
        let mut runs = Vec::new();
        for _ in 0..2 {
            let delays = (0..self.run.size(3, 1))
                .map(|_| self.churn_at(&mut testbed, services, self.run.size(1000, 100) as f64));
            runs.push((
                millis(median(delays.collect::<Result<_>>()?)),
                testbed.server.memory_kib("VmHWM") as f64,
            ));
            if runs.len() == 1 {
                testbed.load_generator.stall_some();
            }
        }
        Ok(vec![runs[0].0, runs[1].0 / runs[0].0, runs[1].1 / runs[0].1])
    }

    /// Each delay counts from when the change was due, so a generator that lags hides nothing.
    fn churn_at(&self, testbed: &mut Testbed, services: usize, rate: f64) -> Result<Duration> {
        let total = (rate * self.run.size(2500, 100) as f64 / 1e3) as usize;
        let began = Instant::now();
        let mut made = 0;
        let mut random = fastrand::Rng::with_seed(rate as u64);
        testbed.load_generator.deliveries.delays.clear();
        while made < total {
            let due = total.min((began.elapsed().as_secs_f64() * rate) as usize);
            let revise = |n| {
                testbed.load_generator.deliveries.revise(
                    ResourceKind::Endpoints,
                    random.usize(..services),
                    began + Duration::from_secs_f64(n as f64 / rate),
                )
            };
            let commands: String = (made..due).map(revise).map(|revision| revision.to_command()).collect();
            testbed.send_commands(&commands)?;
            testbed.load_generator.turn(Duration::from_millis(1))?;
            made = due;
        }
        testbed.load_generator.catch_up()?;
        Ok(p99(std::mem::take(&mut testbed.load_generator.deliveries.delays)))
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
