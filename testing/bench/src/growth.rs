//! Ten times the input should cost about ten times as much.

use std::net::SocketAddr;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterStats, UpstreamLocalityStats};
use envoy_types::pb::envoy::service::load_stats::v3::LoadStatsRequest;
use prost::Message;
use steerway_xds::ResourceType;
use steerway_xds::internal::{LRS_PATH, framed};
use testkit::certs::Authority;
use testkit::faults::callers::Grpc;
use testkit::http::Connection;
use testkit::inputs;
use testkit::process::{Process, output};
use testkit::script::{Script, VARIANTS};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::stats::{median, millis};

/// A sorted tree and a cache that no longer holds all may add this much.
const LINEAR: Option<f64> = Some(15.0);

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn routes(count: usize, test: impl Fn(usize) -> String) -> String {
    let routes = each(count, |n| format!("    - {{to: web, match: {{{}}}}}", test(n)));
    format!(
        "services: {{web: {{}}}}\nproxies:\n edge:\n  listeners:\n  - address: 127.0.0.1:80\n    routes:\n{routes}"
    )
}

/// What there are many of, how many are usual, and a file with that many.
type InputShape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [InputShape; 5] = [
    ("services", 5000, |count| {
        format!("services:\n{}", each(count, |n| format!(" s{n}: {{endpoints: [10.0.0.1:80]}}")))
    }),
    ("aliases", 5000, |count| {
        format!("services:\n a: &a {{endpoints: [10.0.0.1:80]}}\n{}", each(count, |n| format!(" s{n}: *a")))
    }),
    ("endpoints of one service", 5000, |count| {
        format!("services:\n web:\n  endpoints:\n{}", each(count, |n| format!("  - 10.0.0.1:{}", n + 1)))
    }),
    ("hosts of one listener", 5000, |count| routes(count, |n| format!("hosts: [h{n}.test]"))),
    ("regexes", 2000, |count| routes(count, |n| format!("path_regex: '/{n}/[a-z]+'"))),
];

/// These are manifests.
const OBJECTS: [InputShape; 4] = [
    ("annotated Ingresses", 1000, |count| {
        let annotations =
            [("limit-rps", "10"), ("enable-cors", "true"), ("configuration-snippet", "add_header a b;")];
        inputs::manifests((0..count).map(|n| inputs::ingress(&format!("i{n}"), &annotations, 2)))
    }),
    ("paths, with as many addresses", 1000, |count| {
        inputs::manifests([inputs::ingress(
            "web",
            &[("whitelist-source-range", &inputs::address_list(count as u32))],
            count,
        )])
    }),
    ("paths, with as many users", 600, |count| {
        let ingress = inputs::ingress("web", &[("auth-type", "basic"), ("auth-secret", "users")], count);
        inputs::manifests([ingress, inputs::htpasswd_secret("users", inputs::htpasswd(count).as_bytes())])
    }),
    ("includes", 400, |count| inputs::manifests(inputs::includes(count))),
];

pub(crate) async fn measure(run: &Run) -> Result<()> {
    of_manifests(run).await?;
    of_admission_reviews(run).await?;
    of_load_reports(run).await?;
    let file = tempfile::NamedTempFile::new()?;
    let start = async |config: String| {
        std::fs::write(&file, config)?;
        output(Command::new(&run.steerway), &["check", &file.path().to_string_lossy()])
            .await
            .map_err(|why| anyhow!(why))?;
        let mut samples = Vec::new();
        for _ in 0..run.size(3, 1) {
            let serve = Serve::start(&run.steerway, [file.path()]).await;
            serve.ready().await;
            samples.push(serve.process.cpu_time());
        }
        anyhow::Ok(median(samples))
    };
    let empty = start("services: {}".into()).await?;
    for (what, usual, config) in SHAPES {
        let usual = run.size(usual, 2);
        let costs = [start(config(usual)).await?, start(config(usual * 10)).await?];
        report(run, &format!("CPU to load {usual} {what}"), costs.map(|cost| cost.saturating_sub(empty)));
    }

    std::fs::write(&file, "services: {}")?;
    let serve = Serve::start(&run.steerway, [file.path()]).await;
    let usual = run.size(10_000, 2);
    for variant in VARIANTS {
        let ask = async |count| {
            let names: Vec<_> = (0..count).map(|n| format!("{variant:?}-{count}-{n}")).collect();
            let mut client = Client::ads(serve.xds, Script::new(variant, "bench", "")).await;
            let began = Instant::now();
            client.fetch(&ResourceType::ENDPOINTS, &names).await;
            began.elapsed()
        };
        report(
            run,
            &format!("an answer to {usual} names, {variant:?}"),
            [ask(usual).await, ask(usual * 10).await],
        );
    }
    Ok(())
}

async fn median_time(run: &Run, mut work: impl AsyncFnMut() -> Result<()>) -> Result<Duration> {
    let mut samples = Vec::new();
    for _ in 0..run.size(5, 1) {
        let began = Instant::now();
        work().await?;
        samples.push(began.elapsed());
    }
    Ok(median(samples))
}

async fn of_manifests(run: &Run) -> Result<()> {
    let folder = tempfile::TempDir::new()?;
    let check = async |flags: &[&str], text: String| {
        let file = folder.path().join("input.yaml");
        std::fs::write(&file, text)?;
        let file = file.to_string_lossy();
        let args = [&["check"], flags, &[&file]].concat();
        let once =
            async || output(Command::new(&run.steerway), &args).await.map(drop).map_err(|why| anyhow!(why));
        median_time(run, once).await
    };
    let flags = ["--ingress-class=nginx", "--manifests"];
    let empty = check(&flags, inputs::manifests([inputs::ingress("web", &[], 1)])).await?;
    for (what, usual, text) in OBJECTS {
        let usual = run.size(usual, 2);
        let costs = [check(&flags, text(usual)).await?, check(&flags, text(usual * 10)).await?];
        report(run, &format!("a check of {usual} {what}"), costs.map(|cost| cost.saturating_sub(empty)));
    }
    let with_keys = async |count| {
        std::fs::write(folder.path().join("keys.json"), inputs::key_set(count))?;
        let guard = "jwt: {issuer: shop, audiences: [web], jwks: keys.json}, to: web";
        check(&[], routes(count * 10, |n| format!("path: /{n}")).replace("to: web", guard)).await
    };
    report(
        run,
        "a check of 1,000 routes with a set of 100 keys",
        [with_keys(100).await?, with_keys(1000).await?],
    );
    Ok(())
}

async fn of_admission_reviews(run: &Run) -> Result<()> {
    let folder = tempfile::TempDir::new()?;
    let authority = Authority::named("bench");
    authority.issue("injector.test").write(folder.path(), "tls");
    let address = SocketAddr::from((testkit::net::private_ip(), 8443));
    let mut command = Command::new(std::path::absolute(&run.steerway)?);
    command.current_dir(&folder).args(["injector", "--listen", &address.to_string(), "--image=any"]);
    command.args(["--tls-cert=tls.crt", "--tls-key=tls.key", "--server-ca=tls.crt", "--", "--servers=any"]);
    let injector = Process::start("the injector", &mut command);
    injector.logs("listening").await;
    let review = async |containers| {
        let body = inputs::admission_review(&inputs::member_pod(containers, 10));
        let once = async || {
            let (stream, _) = authority.connect(address, "injector.test").await?;
            let mut connection = Connection::over(stream).await.map_err(anyhow::Error::from_boxed)?;
            let sent = connection.send("POST", "/inject", &[], body.clone().into()).await;
            ensure!(sent.map_err(anyhow::Error::from_boxed)?.1.contains("JSONPatch"), "the Pod is refused");
            Ok(())
        };
        median_time(run, once).await
    };
    report(run, "an admission review of 100 containers", [review(100).await?, review(1000).await?]);
    Ok(())
}

/// The server ends the stream at the message after the report, which is malformed.
async fn of_load_reports(run: &Run) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let usual = run.size(1000, 2);
    std::fs::write(&file, (SHAPES[0].2)(usual * 10))?;
    let serve = Serve::start(&run.steerway, [file.path()]).await;
    serve.ready().await;
    let send = async |count| {
        let locality = UpstreamLocalityStats { total_successful_requests: 1, ..Default::default() };
        let stats = |n| ClusterStats {
            cluster_name: format!("s{n}"),
            upstream_locality_stats: vec![locality.clone()],
            ..Default::default()
        };
        let message = LoadStatsRequest { node: None, cluster_stats: (0..count).map(stats).collect() };
        let messages = [framed(&message.encode_to_vec()), framed(&[0x12, 9, 1])];
        let once = async || {
            let opened = Grpc::to(serve.xds).await.open(LRS_PATH, &[]).await;
            let (response, mut upload) = opened.map_err(anyhow::Error::from_boxed)?;
            messages.iter().try_for_each(|message| upload.send_data(message.clone(), false))?;
            let mut body = response.await?.into_body();
            while body.data().await.transpose()?.is_some() {}
            Ok(())
        };
        median_time(run, once).await
    };
    report(run, &format!("a load report of {usual} services"), [send(usual).await?, send(usual * 10).await?]);
    Ok(())
}

fn report(run: &Run, what: &str, [usual, tenfold]: [Duration; 2]) {
    run.report(what, millis(usual), "ms", None);
    run.report("  with ten times as many", tenfold.div_duration_f64(usual), "times", LINEAR);
}
