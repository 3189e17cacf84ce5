//! One endpoint change, in a small store and in a large one.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use steerway_server::{Batch, ResourceType, Server, Store};
use testkit::resources::{cluster, endpoints};
use testkit::script::{Script, Variant};
use testkit::xds::Client;

use crate::Run;
use crate::stats::{median, millis};

/// The services that change, and that the named subscriber follows.
const FOLLOWED: usize = 20;

struct Fixture {
    store: Store,
    address: std::net::SocketAddr,
    client: Client,
    publishing: Vec<Duration>,
    delivering: Vec<Duration>,
}

impl Fixture {
    async fn new(services: usize, wildcard: bool) -> Self {
        let store = Store::new();
        let mut batch = Batch::new();
        for name in (0..services).map(|n| format!("service-{n}")) {
            batch.put(cluster(&name, 0)).put(endpoints(&name, 1..=10));
        }
        store.publish(batch);
        let (listener, address) = testkit::net::listen().await;
        let server = Server::builder(store.clone()).build();
        tokio::spawn(async move { server.serve(listener, std::future::pending()).await });

        let mut client = Client::ads(address, Script::new(Variant::Delta, "bench", "")).await;
        let names =
            if wildcard { vec!["*".into()] } else { (0..FOLLOWED).map(|n| format!("service-{n}")).collect() };
        client.fetch(&ResourceType::ENDPOINTS, &names).await;
        Self { store, address, client, publishing: Vec::new(), delivering: Vec::new() }
    }

    async fn change(&mut self, round: usize) -> Result<()> {
        let resource =
            endpoints(&format!("service-{}", round % FOLLOWED), (1..=9).chain([100 + round as u32]));
        let mut batch = Batch::new();
        batch.put(resource.clone());
        let start = Instant::now();
        self.store.publish(batch);
        self.publishing.push(start.elapsed());
        ensure!(self.client.accept().await.resources == [resource], "the client got something else");
        self.delivering.push(start.elapsed());
        Ok(())
    }
}

/// Two clients that follow the same names each add one more.
async fn one_more_name(run: &Run, names: usize) -> f64 {
    let address = Fixture::new(names, false).await.address;
    let mut pair = Vec::new();
    for _ in 0..2 {
        let mut client = Client::ads(address, Script::new(Variant::Delta, "bench", "")).await;
        client
            .fetch(&ResourceType::ENDPOINTS, &(0..names).map(|n| format!("service-{n}")).collect::<Vec<_>>())
            .await;
        pair.push(client);
    }
    let mut samples = Vec::new();
    for round in 0..run.size(500, 5) {
        let start = Instant::now();
        for client in &mut pair {
            let request = client.script.subscribe_also(&ResourceType::ENDPOINTS, &format!("new-{round}"));
            client.send(request).await;
            client.accept().await;
        }
        samples.push(start.elapsed());
    }
    millis(median(samples)) * 1e3
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let sizes = [100, run.size(100_000, 200)];
    for (wildcard, subscriber) in [(false, "a subscriber of 20 names"), (true, "a subscriber of everything")]
    {
        let mut fixtures = [Fixture::new(sizes[0], wildcard).await, Fixture::new(sizes[1], wildcard).await];
        for round in 0..run.size(10_000, 20) {
            for fixture in &mut fixtures {
                fixture.change(round).await?;
            }
        }
        let [small, large] = fixtures.map(|fixture| {
            [fixture.publishing, fixture.delivering].map(|samples| millis(median(samples)) * 1e3)
        });
        for (index, step) in ["publish", "publish and deliver"].into_iter().enumerate() {
            run.report(&format!("{step}, {subscriber}, {} services", sizes[0]), small[index], "µs", None);
            run.report(
                &format!("  the same with {} services", sizes[1]),
                large[index] / small[index],
                "times",
                Some(2.0),
            );
        }
    }
    let few = one_more_name(run, sizes[0]).await;
    let many = one_more_name(run, sizes[1]).await;
    run.report(&format!("two clients add a name to the same {}", sizes[0]), few, "µs", None);
    run.report(&format!("  the same with {} names", sizes[1]), many / few, "times", None);
    Ok(())
}
