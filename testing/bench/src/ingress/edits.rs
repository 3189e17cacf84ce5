//! What one edit costs Steerway and Envoy.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use testkit::envoy::Envoy;
use testkit::serve::Serve;
use testkit::until;
use tokio::time::sleep;

use super::fixture::IngressFixture;
use super::objects::Site;
use crate::Run;
use crate::deployment::received_by;
use crate::stats::{median, millis};

#[derive(Clone, Copy)]
pub(super) struct Edit {
    pub(super) name: &'static str,
    is_new_host: bool,
    has_tls: bool,
    count: usize,
}

pub(super) const EDITS: [Edit; 4] = [
    Edit { name: "another backend for a plain host", is_new_host: false, has_tls: false, count: 15 },
    Edit { name: "another backend for a TLS host", is_new_host: false, has_tls: true, count: 15 },
    Edit { name: "a new plain host", is_new_host: true, has_tls: false, count: 15 },
    Edit { name: "a new TLS host", is_new_host: true, has_tls: true, count: 3 },
];

/// The times are medians.
pub(super) struct EditCost {
    pub(super) cpu: Duration,
    pub(super) delay: Duration,
    pub(super) bytes: f64,
}

impl Edit {
    /// Makes the edits one after another, each when the last has its status.
    pub(super) async fn measure(
        self,
        run: &Run,
        fixture: &IngressFixture,
        serve: &Serve,
        envoy: &Envoy,
    ) -> Result<EditCost> {
        let IngressFixture { kind, cluster, sites, .. } = fixture;
        let count = run.size(self.count, 1);
        let (mut cpu, mut envoy_cpu, mut delays) = (Vec::new(), Vec::new(), Vec::new());
        let bytes = received_by(envoy).await;
        for step in 0..count {
            // The sites take the variants in turn, and differ from those of other sizes.
            let first = if self.is_new_host { 100 * sites } else { sites / 2 };
            let site = Site(first + 14 * step + usize::from(self.has_tls));
            let service = if self.is_new_host { 0 } else { site.service() ^ 1 };
            let object = kind.object(site, service);
            if self.is_new_host {
                fixture.create_secret(site).await;
            }
            let before = [&serve.process, &envoy.process].map(|process| process.cpu_time());
            let began = Instant::now();
            if self.is_new_host {
                cluster.api.create(object.clone()).await;
            } else {
                cluster.api.patch(&object, json!({"spec": object["spec"]})).await;
            }
            fixture.answered(site, service).await?;
            delays.push(began.elapsed());
            until("the status", async || kind.has_status(&cluster.api.reread(&object).await)).await;
            // The ACK, and the event for the status, come a little later.
            sleep(Duration::from_millis(run.size(200, 0) as u64)).await;
            cpu.push(serve.process.cpu_time().saturating_sub(before[0]));
            envoy_cpu.push(envoy.process.cpu_time().saturating_sub(before[1]));
        }
        let bytes = (received_by(envoy).await - bytes) as f64 / count as f64;
        let cost = EditCost { cpu: median(cpu), delay: median(delays), bytes };
        run.report(&format!("  {}: our CPU, with the status", self.name), millis(cost.cpu), "ms", None);
        run.report("    until it answers through Envoy", millis(cost.delay), "ms", None);
        run.report("    Envoy's CPU meanwhile", millis(median(envoy_cpu)), "ms", None);
        run.report(
            "    sent to Envoy",
            bytes / 1024.0,
            "KiB",
            (!(self.is_new_host && self.has_tls)).then_some(32.0),
        );
        Ok(cost)
    }
}
