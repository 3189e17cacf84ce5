//! The command line.

use clap::Args;

/// Runs Gateway API's conformance suite. A full run writes docs/conformance/report.yaml.
#[derive(Args)]
#[command(
    after_help = "The other suites are `cargo xtask conformance mesh` and `cargo xtask conformance contour`."
)]
pub(crate) struct SuiteOptions {
    /// Run only these, such as HTTPRouteWeight or 'TLSRoute.*'
    pub(crate) tests: Vec<String>,
    /// Run the part that CI runs
    #[arg(long, conflicts_with = "tests")]
    pub(crate) quick: bool,
    /// Install the standard channel's CRDs, and not the experimental one's
    #[arg(long)]
    pub(crate) standard: bool,
    /// Test these features and the core, and not those that the GatewayClass declares
    #[arg(long, value_delimiter = ',')]
    pub(crate) features: Vec<String>,
    /// How long the suite waits for any one thing [default: 10 for named tests, or else 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=30))]
    pub(crate) timeout: Option<u64>,
    /// A value for the chart, such as server.replicas=2
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) set: Vec<String>,
    /// Keep the cluster afterwards, until interrupted
    #[arg(long)]
    pub(crate) hold: bool,
    /// Passed on to the suite, such as --cleanup-test-resources=false
    #[arg(last = true)]
    pub(crate) suite_flags: Vec<String>,
}

impl SuiteOptions {
    pub(crate) fn is_full_run(&self) -> bool {
        let choices = [&self.tests, &self.features, &self.set, &self.suite_flags];
        !self.quick && !self.standard && choices.iter().all(|choice| choice.is_empty())
    }
}
