//! The workloads in which endpoints change all the time.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::content::ResourceKind;
use super::testbed::Testbed;
use super::workloads::{Figures, WorkloadRun};
use crate::stats::{millis, p99};

/// Changes must arrive within this at p99.
const MAX_P99: Duration = Duration::from_secs(1);
/// Changes a second. A server that misses a lower rate too counts as sustaining none.
const LOWEST_RATE: f64 = 1000.0;
/// From one rate that is tried to the next.
const STEP: f64 = 1.19;
/// How many clients follow a service, about.
const SUBSCRIBERS: usize = 10;

impl WorkloadRun<'_> {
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

    fn seconds(&self, full: f64) -> Duration {
        Duration::from_secs_f64(if self.run.quick { 0.1 } else { full })
    }

    /// The highest rate that is held for a minute, and the generator's load at it.
    pub(super) fn churn(&self) -> Result<Figures> {
        let mut rate = self.highest_burst()?;
        while rate >= LOWEST_RATE / STEP || self.run.quick {
            // A rate that fails leaves nothing behind for the next.
            let (mut testbed, services) = self.churning()?;
            let began = Instant::now();
            let mut delay = Duration::MAX;
            let hold = |testbed: &mut _| {
                churn_at(testbed, services, rate, self.seconds(60.0)).map(|p99| delay = p99)
            };
            let cost = testbed.cost(hold)?;
            if delay < MAX_P99 || self.run.quick {
                return Ok(vec![rate, cost.generator.div_duration_f64(began.elapsed()) * 100.0]);
            }
            rate /= STEP;
        }
        Ok(vec![0.0, 0.0])
    }

    /// The rate to start from: what fails in 2.5 s fails in a minute. It doubles, and then halves the step twice.
    fn highest_burst(&self) -> Result<f64> {
        let (mut testbed, services) = self.churning()?;
        let mut held = 0.0_f64;
        let mut rate = self.run.size(2000, 100) as f64;
        let mut missed = None;
        for _ in 0..self.run.size(12, 1) {
            if churn_at(&mut testbed, services, rate, self.seconds(2.5))? < MAX_P99 {
                held = rate;
            } else {
                missed = Some(rate);
            }
            testbed.settle()?;
            rate = match missed {
                None => rate * 2.0,
                Some(missed) if held == 0.0 && missed < LOWEST_RATE => break,
                Some(missed) if held == 0.0 => missed / 2.0,
                Some(missed) if missed / held > 1.3 => (held * missed).sqrt(),
                Some(_) => break,
            };
        }
        Ok(held)
    }

    /// All of it happens within 20 s, since an unanswered ping closes a stalled client's connection after 20 to 30 s.
    pub(super) fn stalled(&self) -> Result<Figures> {
        let (mut testbed, services) = self.churning()?;
        let rate = self.run.size(1000, 100) as f64;
        let stalled = self.run.size(100, 2);
        let before = churn_at(&mut testbed, services, rate, self.seconds(10.0))?;
        let kib_before = testbed.server.memory_kib("VmRSS") as f64;
        testbed.load_generator.receive_buffer = Some(128 << 10);
        testbed.load_generator.join(testbed.address, stalled, |_| [0..0, 0..services])?;
        testbed.settle()?;
        let ports = testbed.load_generator.stall_last(stalled);

        // The kernel holds megabytes for each of the server's sockets, which the usual rate would not fill in time.
        churn_at(&mut testbed, services, rate * 4.0, self.seconds(8.0))?;
        let (queued, kib_when_full) =
            (testbed.unsent_bytes(&ports)?, testbed.server.memory_kib("VmRSS") as f64);
        let delay = churn_at(&mut testbed, services, rate, self.seconds(10.0))?;
        let kib_later = testbed.server.memory_kib("VmRSS") as f64;
        // The server has had more to send all the time, so a socket whose queue has not grown is full.
        let later = testbed.unsent_bytes(&ports)?;
        let full =
            queued.iter().filter(|(port, bytes)| **bytes > 0 && later.get(port) == Some(bytes)).count();
        let stalled = stalled as f64;
        Ok(vec![
            millis(before),
            100.0 * full as f64 / stalled,
            millis(delay),
            (kib_later - kib_before) / stalled,
            kib_later / kib_when_full,
        ])
    }
}

/// Returns the p99. Each delay counts from when the change was due, so a generator that lags hides nothing.
fn churn_at(testbed: &mut Testbed, services: usize, rate: f64, span: Duration) -> Result<Duration> {
    let total = (rate * span.as_secs_f64()) as usize;
    let began = Instant::now();
    let mut made = 0;
    let mut random = fastrand::Rng::with_seed(rate as u64);
    let (mut seen, mut late) = (0, 0);
    testbed.load_generator.deliveries.delays.clear();
    // Once a hundredth of all deliveries are late, the rest cannot change the outcome.
    while made < total && late <= total * SUBSCRIBERS / 100 {
        let due = total.min((began.elapsed().as_secs_f64() * rate) as usize);
        let revise = |n| {
            let at = began + Duration::from_secs_f64(n as f64 / rate);
            testbed.load_generator.deliveries.revise(ResourceKind::Endpoints, random.usize(..services), at)
        };
        let commands: String = (made..due).map(revise).map(|revision| revision.to_command()).collect();
        testbed.send_commands(&commands)?;
        testbed.load_generator.turn(Duration::from_millis(1))?;
        made = due;
        let delays = &testbed.load_generator.deliveries.delays;
        late += delays[seen..].iter().filter(|&&delay| delay >= MAX_P99).count();
        seen = delays.len();
    }
    testbed.load_generator.catch_up()?;
    Ok(p99(std::mem::take(&mut testbed.load_generator.deliveries.delays)))
}
