//! Metrics, and channels that share a client.

use std::sync::atomic::AtomicU64;

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};
use parking_lot::Mutex;

use super::*;

#[derive(Default)]
struct Counters(Mutex<BTreeMap<String, Arc<AtomicU64>>>);

impl Recorder for Counters {
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        let labels: String = key.labels().map(|label| format!(" {}", label.value())).collect();
        Counter::from_arc(self.0.lock().entry(format!("{}{labels}", key.name())).or_default().clone())
    }

    fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::noop()
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }

    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}

#[tokio::test]
async fn calls_retries_failures_and_backends_are_counted() {
    let counters = Counters::default();
    let _installed = metrics::set_default_local_recorder(&counters);
    let mut lab = Lab::new(Kind::Steerway, false).await;
    lab.control.put(config::service("api", &lab.at[..1])).await;
    lab.backends[0].refuse_next(1);
    lab.call(&[]).await.unwrap();
    lab.backends.clear();
    lab.backend_is(0, BackendState::Failed).await;
    lab.call(&[]).await.unwrap_err();

    let count = |name: &str| counters.0.lock()[&format!("steerway_{name}")].load(Ordering::Relaxed);
    let of_calls = ["calls", "retries", "failures"].map(|what| count(&format!("channel_{what}_total api")));
    let of_backends =
        ["ready", "failed"].map(|state| count(&format!("channel_backend_changes_total {state}")));
    assert_eq!((of_calls, of_backends, count("client_streams_total")), ([2, 1, 1], [1, 1], 1));
}

#[tokio::test]
async fn channels_of_one_client_share_its_stream_and_outlive_each_other() {
    let mut lab = Lab::new(Kind::Go, false).await;
    lab.control.put(config::service("other", &lab.at[3..])).await;
    lab.serve(1).await;
    for (name, backend) in [("other", 3), ("api", 0), ("other", 3)] {
        let channel =
            Channel::builder(format!("xds:///{name}")).client(lab.channel.client().clone()).build().unwrap();
        assert_eq!(call(channel, &[], PATIENCE).await.unwrap(), lab.at[backend]);
    }
    lab.control.put([config::endpoints("api", &lab.at[1..2])]).await;
    lab.settles_on(&[1]).await;
    assert_eq!(lab.relay.connections(), 1);
}
