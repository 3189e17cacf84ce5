//! The channel through generated clients. Each scenario runs against our server and go-control-plane,
//! in both variants.
#![cfg(test)]

/// Makes four tests of each `async fn(Lab)`.
macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            scenarios!(@one $name, steerway_sotw, Steerway, false);
            scenarios!(@one $name, steerway_delta, Steerway, true);
            scenarios!(@one $name, go_sotw, Go, false);
            scenarios!(@one $name, go_delta, Go, true);
        }
    )*};
    (@one $name:ident, $test:ident, $kind:ident, $delta:expr) => {
        #[tokio::test]
        async fn $test() {
            super::$name(crate::ChannelFixture::new(testkit::control::Kind::$kind, $delta).await).await;
        }
    };
}

mod balancing;
mod calls;
mod faults;
mod hooks;
mod observing;
mod policies;
mod routing;
mod security;
mod serving;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use steerway_tonic::{BackendState, Bootstrap, Channel, Client, Peer};
use testkit::backend::Backend;
use testkit::control::{Control, Kind};
use testkit::grpc_config::{self as config, EXTENSIONS};
use testkit::net::TcpRelay;
use testkit::{WAIT_LIMIT, until};
use tokio::task::JoinSet;
use tonic::{Code, Request, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

/// The service `api`, an xDS server behind a relay that can be cut, and backends 0 to 3.
struct ChannelFixture {
    control: Control,
    relay: TcpRelay,
    delta: bool,
    backends: Vec<Backend>,
    at: Vec<SocketAddr>,
    channel: Channel,
}

impl ChannelFixture {
    async fn new(kind: Kind, delta: bool) -> Self {
        let control = Control::start(kind).await;
        let relay = TcpRelay::to(control.address).await;
        let mut backends = Vec::new();
        // The server's own address, so that no other test takes the port of a backend that has died.
        for port in 9000..9004 {
            backends.push(Backend::on((control.address.ip(), port).into(), "", None).await);
        }
        let bootstrap = Bootstrap::builder(relay.address.to_string()).node_id("n1").build().unwrap();
        let channel = Channel::builder("xds:///api")
            .client(Client::builder(bootstrap).delta(delta).build().unwrap())
            .build()
            .unwrap();
        Self {
            control,
            relay,
            delta,
            at: backends.iter().map(|backend| backend.address).collect(),
            backends,
            channel,
        }
    }

    /// Serves `api` from the first backends, and waits until all of them get calls.
    async fn serve(&mut self, count: usize) {
        self.control.put(config::service("api", &self.at[..count])).await;
        self.settles_on(&(0..count).collect::<Vec<_>>()).await;
    }

    /// The backend that served the call.
    async fn call(&self, headers: &[(&'static str, &str)]) -> Result<usize, Status> {
        let peer = call(self.channel.clone(), headers, WAIT_LIMIT).await?;
        Ok(self.at.iter().position(|&address| address == peer).unwrap())
    }

    /// How many calls each backend served. Failures count under `usize::MAX`.
    async fn spread(&self, calls: usize) -> BTreeMap<usize, usize> {
        let mut spread = BTreeMap::new();
        for _ in 0..calls {
            *spread.entry(self.call(&[]).await.unwrap_or(usize::MAX)).or_default() += 1;
        }
        spread
    }

    async fn settles_on(&self, backends: &[usize]) {
        until(&format!("calls to land on {backends:?}"), async || self.spread(30).await.keys().eq(backends))
            .await;
    }

    /// Waits until calls fail with all these words.
    async fn fails_with(&self, words: &[&str]) -> Status {
        let has_words = |status: &Status| words.iter().all(|word| status.message().contains(word));
        testkit::eventually(&format!("a failure with {words:?}"), async || {
            self.call(&[]).await.err().filter(has_words)
        })
        .await
    }

    async fn backend_is(&self, index: usize, state: BackendState) {
        let address = self.at[index].to_string();
        let is = async || {
            self.channel
                .status()
                .backends
                .iter()
                .any(|backend| backend.address == address && backend.state == state)
        };
        until(&format!("backend {index} to be {state:?}"), is).await;
    }

    /// Calls without pause while `work` runs, and returns the failures.
    async fn under_load(channel: Channel, work: impl Future<Output = ()>) -> Vec<String> {
        let done = Arc::new(AtomicBool::new(false));
        let mut callers = JoinSet::new();
        for _ in 0..4 {
            let channel = channel.clone();
            let done = done.clone();
            callers.spawn(async move {
                while !done.load(Ordering::Relaxed) {
                    call(channel.clone(), &[], WAIT_LIMIT).await.map_err(|status| status.to_string())?;
                }
                Ok(())
            });
        }
        work.await;
        done.store(true, Ordering::Relaxed);
        callers.join_all().await.into_iter().filter_map(Result::err).collect()
    }
}

async fn call(
    channel: Channel,
    headers: &[(&'static str, &str)],
    deadline: Duration,
) -> Result<SocketAddr, Status> {
    let mut request = Request::new(HealthCheckRequest::default());
    request.set_timeout(deadline);
    for (name, value) in headers {
        request.metadata_mut().append(*name, value.parse().unwrap());
    }
    Ok(HealthClient::new(channel).check(request).await?.extensions().get::<Peer>().unwrap().address())
}

fn typed(name: &str, mut fields: Value) -> Value {
    fields["@type"] = format!("{EXTENSIONS}.{name}").into();
    fields
}
