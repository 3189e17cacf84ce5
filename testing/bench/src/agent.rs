//! The agent: its memory, what it adds to an update, and how long a replica's failure delays the next.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::Result;
use steerway_xds::ResourceType;
use testkit::control::{Control, Kind};
use testkit::fleet::{CLIENT, Fleet};
use testkit::script::{Script, VARIANTS, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;
use testkit::{http, resources, until};

use crate::Run;
use crate::serve::config;
use crate::stats::{median, millis};

pub(crate) async fn measure(run: &Run) -> Result<()> {
    for variant in VARIANTS {
        memory(run, variant).await;
        added_delay(run, variant).await;
    }
    failover(run).await;
    Ok(())
}

fn fleet_config(services: usize, first_port: u16, listener: SocketAddr) -> String {
    format!("{}    identities: ['{CLIENT}']\n", config(services, first_port, listener))
}

/// Measures memory with everything that costs some: mutual TLS, a cache, and a real Envoy to supervise.
async fn memory(run: &Run, variant: Variant) {
    let services = run.size(1000, 10);
    let listener = (testkit::net::private_ip(), 8080).into();
    let mut fleet = Fleet::new(&run.steerway, &fleet_config(services, 80, listener));
    fleet.start_all().await;
    let cache = format!("--cache-dir={}", fleet.path("cache"));
    let flags: Vec<_> = [&*cache].into_iter().chain((variant == Variant::Sotw).then_some("--sotw")).collect();
    let agent = fleet.agent_with_envoy("edge", &flags).await;
    agent.ready().await;
    for port in 81..81 + run.size(5, 1) as u16 {
        let writes = agent.metric("steerway_agent_cache_writes_total").await;
        let in_use = fleet.in_use().await;
        fleet.terminate(in_use).await;
        fleet.write(&fleet_config(services, port, listener));
        fleet.start(in_use).await;
        until("the cache to be written", async || {
            agent.metric("steerway_agent_cache_writes_total").await > writes
        })
        .await;
    }
    let own = agent.process.memory_kib("RssAnon") as f64 / 1024.0;
    let peak = agent.process.memory_kib("VmHWM") as f64 / 1024.0;
    run.report(
        &format!("the agent's peak memory, {services} services, {variant:?}"),
        peak,
        "MiB",
        Some(15.0),
    );
    run.report("  of that its own data at the end, without the program's pages", own, "MiB", None);
}

async fn added_delay(run: &Run, variant: Variant) {
    let names: Vec<_> = (0..run.size(1000, 10)).map(|n| format!("service-{n}")).collect();
    let mut ways = Vec::new();
    for is_relayed in [false, true] {
        let mut server = Control::start(Kind::Steerway).await;
        server.put(names.iter().map(|name| resources::endpoints(name, 1..=10))).await;
        let agent = Serve::agent(&run.steerway, [format!("--servers={}", server.address)]).await;
        let address = if is_relayed { agent.xds } else { server.address };
        let mut client = Client::ads(address, Script::new(variant, "bench", "")).await;
        client.fetch(&ResourceType::ENDPOINTS, &names).await;
        ways.push((server, agent, client, Vec::new()));
    }
    for revision in 2..2 + run.size(300, 3) as u32 {
        for (server, _, client, samples) in &mut ways {
            server.put([resources::endpoints(&names[0], revision..revision + 10)]).await;
            let start = Instant::now();
            client.accept().await;
            samples.push(start.elapsed());
            // Lets the ACK pass, so that it is no part of the next sample.
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
    let medians: Vec<_> = ways.into_iter().map(|(.., samples)| millis(median(samples))).collect();
    run.report("  added to an update of one of them, median", medians[1] - medians[0], "ms", Some(2.0));
}

/// Measures from the failure, with an edit made at the same moment, until Envoy sends to the new backend.
async fn failover(run: &Run) {
    let ip = testkit::net::private_ip();
    let listener = SocketAddr::from((ip, 8080));
    let config = |turn: usize| {
        let proxy = format!(
            "{{identities: ['{CLIENT}'], listeners: [{{address: {listener}, routes: [{{to: web}}]}}]}}"
        );
        format!("services: {{web: {{endpoints: [{ip}:{}]}}}}\nproxies: {{edge: {proxy}}}", 9000 + turn % 2)
    };
    let backend =
        async |n: u16| testkit::backend::Backend::on((ip, 9000 + n).into(), &n.to_string(), None).await;
    let _backends = [backend(0).await, backend(1).await];
    let mut fleet = Fleet::new(&run.steerway, &config(0));
    fleet.relayed = true;
    fleet.start_all().await;
    let agent = fleet.agent_with_envoy("edge", &[]).await;
    agent.ready().await;
    let load = http::Load::on(listener, 4).await;
    let mut turn = 0;
    let faults = [("killed", 1.0), ("restarted", 1.0), ("black-holed", 15.0)];
    for &(fault, target) in &faults[..run.size(3, 2)] {
        let mut longest = Duration::ZERO;
        for _ in 0..run.size(3, 1) {
            let in_use = fleet.in_use().await;
            let start = Instant::now();
            match fault {
                "killed" => fleet.kill(in_use).await,
                "restarted" => fleet.replica(in_use).process.signal("TERM"),
                _ => fleet.vanish(in_use),
            }
            turn += 1;
            fleet.write(&config(turn));
            until("the change", async || http::get(listener, "/").await.1 == (turn % 2).to_string()).await;
            longest = longest.max(start.elapsed());
            fleet.kill(in_use).await;
            fleet.start(in_use).await;
        }
        run.report(
            &format!("the next change, with the replica {fault}, longest"),
            longest.as_secs_f64(),
            "s",
            Some(target),
        );
    }
    run.report(
        "  requests through Envoy that failed meanwhile",
        load.end().await.len() as f64,
        "",
        Some(0.0),
    );
}
