//! Gateway API's conformance suite, against Steerway's Helm chart.

mod cluster;
mod options;
mod results;
mod suite;

use std::path::Path;

use anyhow::Result;

use self::cluster::TestCluster;
pub(crate) use self::options::SuiteOptions;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Profiles {
    Gateway,
    Mesh,
}

pub(crate) async fn run(
    profiles: Profiles,
    options: &SuiteOptions,
    steerway: &Path,
    logs: &Path,
) -> Result<()> {
    let test_cluster = TestCluster::start(profiles, options, steerway, logs).await?;
    if options.hold {
        crate::print_how_to_enter(&test_cluster.cluster);
    }
    let outcome = async {
        test_cluster.class_is_accepted().await?;
        suite::run(profiles, options, &test_cluster, logs).await
    };
    let outcome = outcome.await;
    if options.hold {
        crate::hold(&outcome).await;
    }
    outcome
}
