//! `serve --consul` on a real Consul with its default limits. One client follows every service.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use steerway_xds::ResourceType;
use testkit::consul::Consul;
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::stats::{median, millis};

const REQUESTS: &str = "steerway_consul_requests_total";

fn instance(service: usize, number: u8) -> SocketAddr {
    ([10, 0, (service % 50) as u8, number], 8080).into()
}

pub(crate) async fn measure(run: &Run) {
    for (services, is_large) in [(run.size(100, 2), false), (run.size(1000, 5), true)] {
        // A new Consul each time, since it counts the last server's blocking queries until their wait ends.
        let consul = Consul::start(&[]).await;
        for n in 0..services {
            for number in 1..=3 {
                consul.register(&format!("s{n}"), instance(n, number), "passing").await;
            }
        }
        let serve = Serve::start(&run.steerway, ["--consul", &consul.url()]).await;
        let names: Vec<_> = (0..services).map(|n| format!("s{n}.service.consul")).collect();
        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await;
        let began = Instant::now();
        client.subscribe(&ResourceType::ENDPOINTS, &names).await;
        client.accept_until(&ResourceType::ENDPOINTS, |held| held.len() == services).await;
        run.report(
            &format!("the first read of {services} services of 3 instances"),
            millis(began.elapsed()),
            "ms",
            None,
        );

        let mut checks = Vec::new();
        let mut registrations = Vec::new();
        let mut random = fastrand::Rng::with_seed(1);
        for n in random.choose_multiple(0..services, run.size(10, 1)) {
            let service = format!("s{n}");
            let address = instance(n, 1);
            for step in 0..4 {
                let began = Instant::now();
                match step {
                    0 => consul.register(&service, address, "critical").await,
                    2 => consul.deregister(&service, address).await,
                    _ => consul.register(&service, address, "passing").await,
                }
                client.accept().await;
                if step < 2 { &mut checks } else { &mut registrations }.push(began.elapsed());
            }
        }
        for (what, delays) in [("a check's change", checks), ("a registration or its end", registrations)] {
            let longest = delays.iter().max().copied().unwrap_or_default();
            run.report(
                &format!("  {what}, until the client has it, median"),
                millis(median(delays)),
                "ms",
                (!is_large).then_some(100.0),
            );
            run.report("  the same, longest", millis(longest), "ms", Some(3000.0));
        }
        if is_large {
            tokio::time::sleep(Duration::from_secs(run.size(3, 0) as u64)).await;
            let before = serve.metric(REQUESTS).await;
            let span = Duration::from_millis(run.size(60_000, 10) as u64);
            tokio::time::sleep(span).await;
            run.report(
                "  requests while the catalog is idle",
                (serve.metric(REQUESTS).await - before) as f64 / span.as_secs_f64(),
                "/s",
                None,
            );
        }
        let log = serve.process.log();
        run.report(
            "  refusals and failures",
            log.lines().filter(|line| line.contains("ERROR")).inspect(|line| eprintln!("{line}")).count()
                as f64,
            "",
            Some(0.0),
        );
    }
}
