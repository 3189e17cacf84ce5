//! The memory, tasks and file descriptors of each long-lived process, over time.

use std::collections::BTreeMap;

use anyhow::Result;
use testkit::process::Process;
use testkit::serve::Serve;

use crate::Run;

/// Usage counts as flat if it grows by no more than this, beyond what one more client on a replica would explain.
const GROWTH: f64 = 1.1;

#[derive(Default)]
pub(super) struct UsageSamples(BTreeMap<(&'static str, UsageKind), Vec<u64>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UsageKind {
    Memory,
    Tasks,
    Descriptors,
}

impl UsageSamples {
    /// `serve` is the same process, if it has metrics.
    pub(super) async fn sample(
        &mut self,
        name: &'static str,
        process: &Process,
        serve: Option<&Serve>,
    ) -> Result<()> {
        let descriptors = std::fs::read_dir(format!("/proc/{}/fd", process.id()))?.count() as u64;
        let mut figures =
            vec![(UsageKind::Memory, process.memory_kib("RssAnon")), (UsageKind::Descriptors, descriptors)];
        if let Some(serve) = serve {
            figures.push((UsageKind::Tasks, serve.metric("steerway_tasks").await));
        }
        figures.into_iter().for_each(|(kind, figure)| self.0.entry((name, kind)).or_default().push(figure));
        Ok(())
    }

    /// Compares the medians of the second quarter of the run and of the last. Returns whether all are flat.
    pub(super) fn report(mut self, run: &Run) -> bool {
        let mut is_flat = true;
        for ((name, kind), samples) in &mut self.0 {
            let quarter = samples.len().div_ceil(4);
            let [early, late] = [quarter, samples.len() - quarter].map(|start| {
                *samples[start..start + quarter].to_vec().select_nth_unstable(quarter / 2).1 as f64
            });
            let (unit, slack) = if *kind == UsageKind::Memory { ("KiB", 1024.0) } else { ("", 4.0) };
            let limit = early * GROWTH + slack;
            run.report(&format!("{name}: {kind:?}, early").to_lowercase(), early, unit, None);
            run.report("  at the end", late, unit, Some(limit));
            is_flat &= late <= limit;
        }
        is_flat
    }
}
