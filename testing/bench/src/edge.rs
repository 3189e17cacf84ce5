//! What Steerway's defaults and policies cost Envoy.

use std::net::SocketAddr;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::envoy::Envoy;
use testkit::faults::Defaults;
use testkit::faults::callers::Grpc;
use testkit::faults::fixture::{EnvoyFixture, ServiceShape};
use testkit::http::Connection;
use testkit::process::output;
use testkit::serve::Serve;

use crate::Run;

const CALLERS: usize = 16;
const ENDPOINTS: u16 = 3;
const HEADERS: [(&str, &str); 3] = [("accept", "*/*"), ("user-agent", "bench"), ("cookie", "a=b")];

pub(crate) async fn measure(run: &Run) -> Result<()> {
    for protocol in ["http", "grpc"] {
        cpu_for_a_request(run, protocol).await?;
    }
    memory_for_filter_chains(run).await
}

/// The configurations take turns, and a ratio is the median of those within each round.
async fn cpu_for_a_request(run: &Run, protocol: &'static str) -> Result<()> {
    let no_log = json!({"access_log": false});
    let guarded = json!({
        "match": {"path": "/guarded"}, "to": "web", "allow_ips": ["192.0.2.0/24"], "compression": true,
        "external_auth": {"to": "web"}, "rate_limit": {"requests": 1, "per": "1s"}, "max_request_body": "1MB",
    });
    let mut contestants = Vec::new();
    for (defaults, proxy, other_routes) in [
        (Defaults::Stock, json!({}), vec![]),
        (Defaults::Steerway, no_log.clone(), vec![]),
        (Defaults::Steerway, json!({}), vec![]),
        (Defaults::Steerway, no_log, vec![guarded]),
    ] {
        let shape = ServiceShape { proxy, other_routes, ..ServiceShape::of(protocol, ENDPOINTS) };
        let fixture = EnvoyFixture::start(&run.steerway, defaults, &shape, &[]).await;
        contestants.push((fixture.backends(0..ENDPOINTS).await, fixture));
    }
    let requests = run.size(250, 2);
    let mut rounds = Vec::new();
    for _ in 0..run.size(41, 1) {
        let mut micros = Vec::new();
        for (_, fixture) in &contestants {
            let before = fixture.envoy.process.cpu_time();
            send(fixture.listener(), protocol, requests).await.map_err(|error| anyhow!(error))?;
            let used = fixture.envoy.process.cpu_time() - before;
            micros.push(used.as_secs_f64() * 1e6 / (CALLERS * requests) as f64);
        }
        rounds.push(micros);
    }
    let report = |what: &str, unit, target, figure: fn(&[f64]) -> f64| {
        let mut figures: Vec<_> = rounds.iter().map(|micros| figure(micros)).collect();
        figures.sort_by(f64::total_cmp);
        run.report(what, figures[figures.len() / 2], unit, target);
    };
    report(&format!("Envoy's CPU for a request, {protocol}, bare"), "µs", None, |micros| micros[0]);
    report("  with Steerway's defaults and no access log", "times", Some(1.15), |micros| {
        micros[1] / micros[0]
    });
    report("  with the access log", "times", None, |micros| micros[2] / micros[0]);
    report("  of which the log", "µs", None, |micros| micros[2] - micros[1]);
    report("  beside a route with five policies, against none", "times", Some(1.05), |micros| {
        micros[3] / micros[1]
    });
    Ok(())
}

/// Each caller sends this many requests.
async fn send(listener: SocketAddr, protocol: &str, requests: usize) -> Result<(), testkit::http::Error> {
    let grpc = if protocol == "grpc" { Some(Grpc::to(listener).await) } else { None };
    let caller = async || {
        let mut connection = Connection::to(listener).await?;
        for _ in 0..requests {
            let is_served = match &grpc {
                Some(client) => client.clone().call(&[]).await?,
                None => connection.get("/", &HEADERS).await?.0 == 200,
            };
            is_served.then_some(()).ok_or("a request failed")?;
        }
        Ok(())
    };
    try_join_all((0..CALLERS).map(|_| caller())).await.map(drop)
}

/// Envoy builds each policy's filter once for each filter chain. The chains are raw copies of one of Steerway's,
/// since only Kubernetes objects make many.
async fn memory_for_filter_chains(run: &Run) -> Result<()> {
    let (chains, policies) = (run.size(500, 2), run.size(100, 2));
    let ip = testkit::net::private_ip();
    let admin = SocketAddr::from((ip, 9901));
    let folder = TempDir::new()?;
    let path = folder.path().join("main.json");
    let start = async |policies: usize, resources: &[Value]| {
        let route = |index| json!({"match": {"path": format!("/{index}")}, "allow_ips": [format!("10.0.0.{index}")], "respond": 200});
        let routes: Vec<_> = (0..policies).map(route).chain([json!({"respond": 404})]).collect();
        let listeners = json!([{"address": format!("{ip}:8080"), "routes": routes}]);
        std::fs::write(
            &path,
            json!({"proxies": {"edge": {"listeners": listeners, "resources": resources}}}).to_string(),
        )?;
        let serve = Serve::start(&run.steerway, [&path]).await;
        serve.ready().await;
        anyhow::Ok(serve)
    };
    let ask = async |serve: &Serve, args: &[&str]| {
        let server = serve.xds.to_string();
        let args = [args, &["--proxy", "edge", "--server", &server]].concat();
        output(Command::new(&run.steerway), &args).await.map_err(|error| anyhow!(error))
    };
    let mut listener: Value = ask(&start(0, &[]).await?, &["get", "listeners", "--json"]).await?.parse()?;
    let chain = |index| json!({"filter_chain_match": {"server_names": [format!("{index}.test")]}, "filters": listener["filter_chains"][0]["filters"]});
    listener["filter_chains"] = (0..chains).map(chain).collect();
    listener["name"] = "copies".into();
    listener["address"]["socket_address"]["port_value"] = 8081.into();
    for policies in [0, policies] {
        let serve = start(policies, std::slice::from_ref(&listener)).await?;
        let bootstrap = ask(&serve, &["bootstrap", "envoy", "--admin", &admin.to_string()]).await?;
        let envoy = Envoy::start(&bootstrap, admin);
        envoy.ready().await;
        ensure!(envoy.stat("total_listeners_active").await == 2, "Envoy lacks a listener");
        let what = format!("Envoy's memory with {chains} filter chains and {policies} distinct guards");
        run.report(&what, envoy.process.memory_kib("VmRSS") as f64 / 1024.0, "MiB", None);
        run.report("  its CPU until it is ready", envoy.process.cpu_time().as_secs_f64(), "s", None);
    }
    Ok(())
}
