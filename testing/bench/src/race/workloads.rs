//! What each contestant is put through.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::bout::{Bout, Contestant, Program};
use super::content::Kind;
use crate::cores::Cores;
use crate::{Run, median, millis};

/// Changes must arrive within this, at the 99th percentile.
const HELD: Duration = Duration::from_secs(1);
/// Changes a second. One who misses a lower rate too counts as holding none.
const LOWEST_RATE: f64 = 1000.0;

/// In the order of the workload's measures.
pub(super) type Figures = Vec<f64>;

pub(super) struct Entry<'a> {
    pub(super) run: &'a Run,
    pub(super) cores: &'a Cores,
    pub(super) contestant: Contestant,
}

fn p99(mut samples: Vec<Duration>) -> Duration {
    let rank = (samples.len() * 99).div_ceil(100).saturating_sub(1);
    if samples.is_empty() { Duration::ZERO } else { *samples.select_nth_unstable(rank).1 }
}

impl Entry<'_> {
    fn bout(&self, services: usize) -> Result<Bout> {
        Bout::start(self.cores, self.contestant, services, false)
    }

    /// Server CPU for a delivery, the time until the last client has it, and the generator's CPU.
    pub(super) fn fan_out(&self, clients: usize, is_secure: bool) -> Result<Figures> {
        let mut bout = Bout::start(self.cores, self.contestant, 100, is_secure)?;
        bout.crowd.join(bout.address, clients, |_| [0..0, 0..1])?;
        rounds(&mut bout, Kind::Endpoints, clients, self.run.size(10, 2))
    }

    pub(super) fn wildcard(&self) -> Result<Figures> {
        let (services, clients) = (self.run.size(5000, 50), self.run.size(500, 5));
        let mut bout = self.bout(services)?;
        bout.crowd.join(bout.address, clients, |_| [0..services, 0..0])?;
        rounds(&mut bout, Kind::Cluster, clients, self.run.size(3, 1))
    }

    /// Memory for each stream, and what is left of it once they have gone.
    pub(super) fn idle(&self) -> Result<Figures> {
        let (services, clients) = (self.run.size(100, 5), self.run.size(10_000, 20));
        let mut bout = self.bout(services)?;
        let before = bout.resting_kib()?;
        bout.crowd.join(bout.address, clients, |_| [0..services, 0..services])?;
        bout.settle()?;
        let with = bout.resting_kib()?;
        bout.crowd.leave();
        bout.settle()?;
        // jemalloc gives memory back over 10 s. Go is told to.
        let decay = if self.contestant.program == Program::Steerway { 12_000 } else { 1500 };
        std::thread::sleep(Duration::from_millis(self.run.size(decay, 0) as u64));
        Ok([with, bout.resting_kib()?].map(|kib| (kib - before) / clients as f64).into())
    }

    /// CPU, peak memory, the generator's CPU; and in delta, what a restarted server sends again.
    pub(super) fn herd(&self) -> Result<Figures> {
        let size = self.run.size(1000, 10);
        let mut bout = self.bout(size)?;
        let cost = bout.cost(|bout| bout.crowd.join(bout.address, size, |_| [0..size, 0..size]))?;
        let mut figures = vec![
            cost.server.as_secs_f64(),
            bout.server.memory_kib("VmHWM") as f64 / 1024.0,
            cost.generator.as_secs_f64(),
        ];
        if self.contestant.delta {
            let Bout { server, address, .. } = self.bout(size)?;
            (bout.server, bout.crowd.tally.resources) = (server, 0);
            bout.crowd.reconnect(address)?;
            bout.settle()?;
            // A change that reaches everyone shows that all are back.
            bout.change(Kind::Endpoints, 0)?;
            bout.settle()?;
            figures.push((bout.crowd.tally.resources - size as u64) as f64);
        }
        Ok(figures)
    }

    fn churning(&self) -> Result<(Bout, usize)> {
        let (services, clients, each) = (self.run.size(10_000, 100), self.run.size(5000, 40), 20);
        let mut bout = self.bout(services)?;
        let first = |client| client * (services - each) / (clients - 1);
        bout.crowd.join(bout.address, clients, |client| [0..0, first(client)..first(client) + each])?;
        bout.settle()?;
        Ok((bout, services))
    }

    /// The highest rate that is held, doubling and then halving the step twice; and the generator's load at it.
    pub(super) fn churn(&self) -> Result<Figures> {
        let (mut bout, services) = self.churning()?;
        let (mut held, mut load, mut rate, mut missed) =
            (0.0_f64, 0.0, self.run.size(2000, 100) as f64, None);
        for _ in 0..self.run.size(12, 1) {
            let (began, mut delay) = (Instant::now(), Duration::MAX);
            let cost = bout.cost(|bout| self.churn_at(bout, services, rate).map(|p99| delay = p99))?;
            if delay < HELD {
                (held, load) = (rate, cost.generator.div_duration_f64(began.elapsed()) * 100.0);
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
        let (mut bout, services) = self.churning()?;
        let mut runs = Vec::new();
        for _ in 0..2 {
            let delays = (0..self.run.size(3, 1))
                .map(|_| self.churn_at(&mut bout, services, self.run.size(1000, 100) as f64));
            runs.push((
                millis(median(delays.collect::<Result<_>>()?)),
                bout.server.memory_kib("VmHWM") as f64,
            ));
            if runs.len() == 1 {
                bout.crowd.stall_some();
            }
        }
        Ok(vec![runs[0].0, runs[1].0 / runs[0].0, runs[1].1 / runs[0].1])
    }

    /// Each delay counts from when the change was due, so a generator that lags hides nothing.
    fn churn_at(&self, bout: &mut Bout, services: usize, rate: f64) -> Result<Duration> {
        let total = (rate * self.run.size(2500, 100) as f64 / 1e3) as usize;
        let (began, mut made, mut random) = (Instant::now(), 0, fastrand::Rng::with_seed(rate as u64));
        bout.crowd.tally.delays.clear();
        while made < total {
            let due = total.min((began.elapsed().as_secs_f64() * rate) as usize);
            let revise = |n| {
                bout.crowd.tally.revise(
                    Kind::Endpoints,
                    random.usize(..services),
                    began + Duration::from_secs_f64(n as f64 / rate),
                )
            };
            let commands: String = (made..due).map(revise).map(|revision| revision.to_command()).collect();
            bout.tell(&commands)?;
            bout.crowd.turn(Duration::from_millis(1))?;
            made = due;
        }
        bout.crowd.catch_up()?;
        Ok(p99(std::mem::take(&mut bout.crowd.tally.delays)))
    }
}

fn rounds(bout: &mut Bout, kind: Kind, clients: usize, count: usize) -> Result<Figures> {
    bout.settle()?;
    let (mut server, mut generator, mut spans) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..count {
        let cost = bout.cost(|bout| bout.change(kind, 0).map(|span| spans.push(span)))?;
        server.push(cost.server);
        generator.push(cost.generator);
    }
    let each = |samples| millis(median(samples)) * 1e3 / clients as f64;
    Ok(vec![each(server), millis(p99(spans)), each(generator)])
}
