//! What Envoy is sent for a new host that has a policy, which is not all in its virtual host.

use std::net::SocketAddr;

use anyhow::Result;
use testkit::envoy::Envoy;
use testkit::serve::Serve;
use testkit::{http, until};

use crate::Run;
use crate::deployment::{bootstrap, received_by};

/// The settings of a route, by the number of its host.
type Policy = fn(usize) -> String;

fn rate_limit(_: usize) -> String {
    "rate_limit: {requests: 1000, per: 1s},".into()
}

fn own_address_list(host: usize) -> String {
    format!("allow_ips: [127.0.0.0/8, 10.{}.{}.0/24],", host / 256, host % 256)
}

pub(super) async fn measure(run: &Run) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("main.yaml");
    let ip = testkit::net::private_ip();
    let [listener, admin] = [8080, 9901].map(|port| SocketAddr::from((ip, port)));
    let (hosts, some) = (run.size(5000, 10), run.size(100, 2));
    let cases: [(_, Policy, _); 3] = [
        ("a rate limit", rate_limit, 0),
        ("a rate limit", rate_limit, some),
        ("an address list of its own", own_address_list, some),
    ];
    for (what, policy, others) in cases {
        let write = |count: usize| {
            let route = |n| {
                let policy = if n + others >= hosts { policy(n) } else { String::new() };
                format!("          - {{match: {{hosts: [s{n}.example.com]}}, {policy} respond: 200}}\n")
            };
            let routes: String = (0..count).map(route).collect();
            let proxy =
                format!("  edge:\n    listeners:\n      - address: {listener}\n        routes:\n{routes}");
            std::fs::write(&path, format!("proxies:\n{proxy}"))
        };
        write(hosts)?;
        let serve = Serve::start(&run.steerway, [&path]).await;
        serve.ready().await;
        let envoy = Envoy::start(&bootstrap(run, serve.xds, "edge", admin)?, admin);
        envoy.ready().await;

        let bytes = received_by(&envoy).await;
        write(hosts + 1)?;
        let host = format!("s{hosts}.example.com");
        until("the new host", async || http::get_with(listener, "/", &[("host", &host)]).await.0 == 200)
            .await;
        let sent = (received_by(&envoy).await - bytes) as f64 / 1024.0;
        run.report(
            &format!("sent for a new host with {what}, like {others} of {hosts}"),
            sent,
            "KiB",
            Some(32.0),
        );
    }
    Ok(())
}
