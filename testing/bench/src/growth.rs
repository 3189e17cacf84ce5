//! Ten times the input should cost about ten times as much.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use steerway_xds::ResourceType;
use testkit::process::output;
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

pub(crate) async fn measure(run: &Run) -> Result<()> {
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

fn report(run: &Run, what: &str, [usual, tenfold]: [Duration; 2]) {
    run.report(what, millis(usual), "ms", None);
    run.report("  with ten times as many", tenfold.div_duration_f64(usual), "times", LINEAR);
}
