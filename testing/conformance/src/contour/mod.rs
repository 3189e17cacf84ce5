//! Contour's end-to-end suite of HTTPProxy, with Steerway in Contour's place.

mod cluster;
mod issuer;
mod report;
mod suite;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;

use self::cluster::TestCluster;
use self::report::{Outcome, Report};
use self::suite::Suite;

/// Runs Contour's end-to-end suite of HTTPProxy. A full run writes docs/conformance/contour.json.
#[derive(Args)]
pub(crate) struct SuiteOptions {
    /// Run only the specs whose names match one of these regexes, such as 'rate-limiting' or 'crl|grpc'
    specs: Vec<regex::Regex>,
    /// Fail a spec that takes longer than this [default: the suite waits 60 s for any one thing]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Keep the cluster until interrupted, and with --timeout pause the first spec that reaches it
    #[arg(long)]
    hold: bool,
    /// Test the real Contour, to tell a fault of the simulated cluster from one of Steerway
    #[arg(long)]
    reference: bool,
}

pub(crate) async fn run(options: &SuiteOptions, steerway: &Path, logs: &Path) -> Result<()> {
    // A build during the run replaces the programs, and these links keep the ones that it began with.
    let programs = logs.join("bin");
    fs::create_dir(&programs)?;
    fs::hard_link(steerway, programs.join("steerway"))?;
    fs::hard_link(steerway.with_file_name("contour-adapter"), programs.join("go"))?;

    let test_cluster = TestCluster::start(options, &programs.join("steerway"), logs).await?;
    if options.hold {
        crate::print_how_to_enter(&test_cluster.cluster);
    }
    let suite = Suite { options, kubeconfig: test_cluster.cluster.kubeconfig(), programs };
    let outcome = run_specs(&suite, &test_cluster, logs).await;
    if options.hold {
        crate::hold(&outcome).await;
    }
    outcome
}

async fn run_specs(suite: &Suite<'_>, test_cluster: &TestCluster, logs: &Path) -> Result<()> {
    let options = suite.options;
    let mut specs = suite.list(logs).await?;
    if !options.specs.is_empty() {
        specs.retain(|spec| options.specs.iter().any(|regex| regex.is_match(&spec.name)));
    }
    ensure!(!specs.is_empty(), "no spec's name matches: docs/conformance/contour.json lists them");
    let mut report = Report::default();
    for spec in specs {
        let folder = logs.join("tests").join(&spec.folder);
        fs::create_dir(&folder)?;
        test_cluster.namespace_is_gone(&spec.namespace).await;
        let start = Instant::now();
        let outcome = suite.run(&spec, &folder, options.timeout.map(Duration::from_secs)).await?;
        let took = start.elapsed().as_secs_f32();
        match &outcome {
            Outcome::Passed => println!("PASS: {} ({took:.1}s)", spec.folder),
            Outcome::Skipped => println!("SKIP: {}", spec.folder),
            Outcome::Failed(cause) => {
                println!("FAIL: {} ({took:.1}s)\n    {}\n    {cause}", spec.folder, spec.name)
            }
        }
        test_cluster.end_spec(&folder).await?;
        report.add(spec.name, &outcome)?;
    }
    println!("{report}");
    report.write(&logs.join("contour.json"))?;
    if options.specs.is_empty() && options.timeout.is_none() && !options.reference {
        report.write(&crate::root().join("docs/conformance/contour.json"))?;
    }
    ensure!(report.failed.is_empty(), "the suite failed: see each spec's folder in the logs");
    Ok(())
}
