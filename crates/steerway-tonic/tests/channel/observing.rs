//! Metrics, and channels that share a client.

use std::sync::atomic::AtomicU64;

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};
use parking_lot::Mutex;

use super::*;

/// Each series, and the names of all metrics with those of their labels.
#[derive(Default)]
struct Counters(Mutex<BTreeMap<String, Arc<AtomicU64>>>, Mutex<Vec<String>>);

impl Counters {
    fn series(&self, key: &Key) -> Arc<AtomicU64> {
        let names = key.labels().map(|label| format!("{} by {}", key.name(), label.key()));
        self.1.lock().extend(names.chain([key.name().into()]));
        let labels: String = key.labels().map(|label| format!(" {}", label.value())).collect();
        self.0.lock().entry(format!("{}{labels}", key.name())).or_default().clone()
    }

    fn gauge(&self, name: &str) -> Option<f64> {
        self.0.lock().get(name).map(|bits| f64::from_bits(bits.load(Ordering::Relaxed)))
    }
}

impl Recorder for Counters {
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.series(key))
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.series(key))
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }

    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, name: KeyName, _: Option<Unit>, _: SharedString) {
        self.1.lock().push(name.as_str().into());
    }
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}

#[tokio::test]
async fn calls_retries_failures_and_backends_are_counted() {
    let counters = Counters::default();
    let _installed = metrics::set_default_local_recorder(&counters);
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.control.put(config::service("api", &fixture.at[..1])).await;
    fixture.backends[0].refuse_next(1);
    fixture.call(&[]).await.unwrap();
    fixture.backends.clear();
    fixture.backend_is(0, BackendState::Failed).await;
    fixture.call(&[]).await.unwrap_err();

    let count = |name: &str| counters.0.lock()[&format!("steerway_{name}")].load(Ordering::Relaxed);
    let of_calls = ["calls", "retries", "failures"].map(|what| count(&format!("channel_{what}_total api")));
    let of_backends =
        ["ready", "failed"].map(|state| count(&format!("channel_backend_changes_total {state}")));
    assert_eq!((of_calls, of_backends, count("client_streams_total")), ([2, 1, 1], [1, 1], 1));

    let served = || counters.gauge("steerway_client_streams_served");
    assert_eq!((served(), count("client_connect_failures_total unreachable")), (Some(1.0), 0));
    drop(fixture.relay);
    until("a failed connection", async || count("client_connect_failures_total unreachable") > 0).await;
    assert_eq!((served(), count("client_moves_total failure")), (Some(0.0), 0));
    promise::keep("channel-metrics", counters.1.lock().clone());
}

#[tokio::test]
async fn the_xds_client_and_the_balancers_have_the_metrics_of_grpc() {
    let counters = Counters::default();
    let _installed = metrics::set_default_local_recorder(&counters);
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.serve(2).await;
    let count = |name: &str| counters.0.lock().get(name).map_or(0, |count| count.load(Ordering::Relaxed));
    let (server, cluster) = (format!("#shared {}", fixture.relay.address), "envoy.config.cluster.v3.Cluster");
    let clusters =
        |state| counters.gauge(&format!("grpc.xds_client.resources #shared #old {state} {cluster}"));
    until("the cluster to be counted", async || clusters("acked") == Some(1.0)).await;
    assert_eq!(counters.gauge(&format!("grpc.xds_client.connected {server}")), Some(1.0));

    fixture.control.put([config::cluster("api", json!({"lb_policy": "MAGLEV"}))]).await;
    until("the rejection", async || clusters("nacked_but_cached") == Some(1.0)).await;
    let updates = ["valid", "invalid"]
        .map(|kind| count(&format!("grpc.xds_client.resource_updates_{kind} {server} {cluster}")));
    assert_eq!((updates, clusters("acked")), ([1, 1], Some(0.0)));

    for (policy, metric) in [
        ("client_side_weighted_round_robin.v3.ClientSideWeightedRoundRobin", "grpc.lb.wrr.rr_fallback"),
        ("pick_first.v3.PickFirst", "grpc.lb.pick_first.disconnections"),
    ] {
        fixture.control.put(super::policies::with_policy(policy, json!({}))).await;
        until(metric, async || {
            fixture.spread(5).await;
            fixture.backends.iter().for_each(Backend::go_away);
            counters
                .0
                .lock()
                .iter()
                .any(|(name, count)| name.starts_with(metric) && count.load(Ordering::Relaxed) > 0)
        })
        .await;
    }
    drop(fixture.relay);
    until("the failure", async || count(&format!("grpc.xds_client.server_failure {server}")) == 1).await;
    assert_eq!(counters.gauge(&format!("grpc.xds_client.connected {server}")), Some(0.0));
}

#[tokio::test]
async fn the_end_of_a_certificate_is_a_gauge() {
    const START_OF_2100: f64 = 4_102_444_800.0;
    let counters = Counters::default();
    let folder = tempfile::TempDir::new().unwrap();
    let _installed = metrics::set_default_local_recorder(&counters);
    testkit::certs::Authority::named("mesh").issue_until("caller", 2100).write(folder.path(), "me");
    let cert = folder.path().join("me.crt");
    let files = steerway_client::Tls::new().identity(&cert, folder.path().join("me.key"));
    let bootstrap = Bootstrap::builder("127.0.0.1:1").certificate_provider("default", files).build().unwrap();
    let _client = Client::builder(bootstrap).build().unwrap();
    let name = format!("steerway_client_certificate_expiry_timestamp_seconds {}", cert.display());
    until("the gauge", async || counters.gauge(&name) == Some(START_OF_2100)).await;
}

#[tokio::test]
async fn channels_of_one_client_share_its_stream_and_outlive_each_other() {
    let mut fixture = ChannelFixture::new(Kind::Go, false).await;
    fixture.control.put(config::service("other", &fixture.at[3..])).await;
    fixture.serve(1).await;
    for (name, backend) in [("other", 3), ("api", 0), ("other", 3)] {
        let channel = Channel::builder(format!("xds:///{name}"))
            .client(fixture.channel.client().clone())
            .build()
            .unwrap();
        assert_eq!(call(channel, &[], WAIT_LIMIT).await.unwrap(), fixture.at[backend]);
    }
    fixture.control.put([config::endpoints("api", &fixture.at[1..2])]).await;
    fixture.settles_on(&[1]).await;
    assert_eq!(fixture.relay.connections(), 1);
}
