//! What RBAC costs an xDS-enabled server, with the rules that `serve` makes of a service's `authorization`.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use serde_json::{Value, json};
use steerway_tonic::{Bootstrap, Channel, Client, Server};
use tempfile::TempDir;
use testkit::certs::Authority;
use testkit::serve::Serve;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::Run;
use crate::cores::own_cpu_time;
use crate::stats::{median, millis};

const CALLERS: usize = 48;
const CALLER: &str = "spiffe://shop.test/orders";

/// As many rules deny as allow. Only the last one that allows matches the calls.
fn authorization(rules: usize) -> Value {
    let rule = |identity: String| json!({"identities": [identity], "paths": ["/shop.Checkout/Pay", "/grpc.health.v1.Health/*"]});
    let others = |count| (0..count).map(|n| rule(format!("spiffe://shop.test/o{n:05}")));
    let allow: Value = others(rules / 2 - 1).chain([rule(CALLER.into())]).collect();
    json!({"allow": allow, "deny": others(rules / 2).collect::<Value>()})
}

fn client(run: &Run, folder: &Path, server: SocketAddr, service: &str) -> Result<Client> {
    let mut command = Command::new(&run.steerway);
    command.args(["bootstrap", "grpc", "--server", &server.to_string(), "--service", service]);
    for (flag, file) in
        [("--backend-ca", "ca.crt"), ("--backend-cert", "id.crt"), ("--backend-key", "id.key")]
    {
        command.arg(flag).arg(folder.join(file));
    }
    Ok(Client::builder(Bootstrap::from_json(&String::from_utf8(command.output()?.stdout)?)?).build()?)
}

async fn make_calls(channel: Channel, each: usize) -> Result<()> {
    let callers = (0..CALLERS).map(async |_| {
        let mut client = HealthClient::new(channel.clone());
        for _ in 0..each {
            client.check(HealthCheckRequest::default()).await?;
        }
        Ok(())
    });
    join_all(callers).await.into_iter().collect()
}

/// The servers run on this thread, and their callers on another.
pub(crate) async fn measure(run: &Run) -> Result<()> {
    let folder = TempDir::new()?;
    let authority = Authority::named("bench");
    std::fs::write(folder.path().join("ca.crt"), authority.pem())?;
    authority.issue(CALLER).write(folder.path(), "id");
    let ip = testkit::net::private_ip();
    let sizes = [0, 10, run.size(1000, 20)];
    let services = (9000..).zip(sizes).map(|(port, rules): (u16, _)| {
        let tls = json!({"ca": "ca.crt", "sans": [CALLER], "cert": "id.crt", "key": "id.key"});
        let mut service = json!({"protocol": "grpc", "tls": tls, "endpoints": [format!("{ip}:{port}")]});
        if rules > 0 {
            service["authorization"] = authorization(rules);
        }
        (format!("rules-{rules}"), service)
    });
    let path = folder.path().join("services.json");
    std::fs::write(&path, json!({"services": services.collect::<Value>()}).to_string())?;
    let serve = Serve::start(&run.steerway, [&path]).await;

    let callers = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let mut servers = tokio::task::JoinSet::new();
    let mut channels = Vec::new();
    for (port, rules) in (9000..).zip(sizes) {
        let name = format!("rules-{rules}");
        let server = Server::builder((ip, port).into())
            .client(client(run, folder.path(), serve.xds, &name)?)
            .build()?;
        servers.spawn(server.serve(tonic_health::server::health_reporter().1, std::future::pending()));
        let _on_callers = callers.enter();
        let builder = Channel::builder(format!("xds:///{name}")).wait_for_ready(true);
        channels.push(builder.client(client(run, folder.path(), serve.xds, &name)?).build()?);
    }
    let each = run.size(100, 2);
    let mut samples = sizes.map(|_| Vec::new());
    let rounds = async {
        for _ in 0..run.size(101, 1) {
            for (channel, samples) in channels.iter().zip(&mut samples) {
                let before = own_cpu_time()?;
                callers.spawn(make_calls(channel.clone(), each)).await??;
                samples.push((own_cpu_time()? - before) / (each * CALLERS) as u32);
            }
        }
        ensure!(servers.try_join_next().is_none(), "a server has ended");
        Ok(())
    };
    let outcome = rounds.await;
    callers.shutdown_background();
    outcome?;
    let micros = samples.map(|samples| millis(median(samples)) * 1e3);
    run.report("server CPU for a unary call with mutual TLS, without rules", micros[0], "µs", None);
    for (rules, with_rules) in sizes.iter().zip(micros).skip(1) {
        run.report(&format!("  with {rules} rules"), with_rules / micros[0], "times", Some(1.05));
    }
    Ok(())
}
