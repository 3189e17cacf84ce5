//! Builds the last release from git, upgrades fleets that run it, and follows its manual with today's code.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{cargo, root, run};
use crate::{environment, package, peers};

const LAST_RELEASE: &str = "28c981a";

/// The tests that run the commands and snippets of the pages which that release has.
const TESTS_OF_THE_MANUAL: &[&str] = &[
    "every_snippet_of_configuration_is_valid",
    "the_first_steps_work_as_written",
    "the_replicas_start_as_written",
    "the_example_of_the_library_gives_each_node_its_own_flags",
    "the_chart_installs_as_the_manual_says",
    "the_chart_serves_the_ingress_and_workloads",
    "the_objects_in_the_manual_are_accepted",
    "a_service_moves_from_vms_to_pods_and_fails_back",
];

pub(crate) fn test() -> Result<()> {
    let release = environment::once("last-release", &[LAST_RELEASE], |home| {
        fs::create_dir_all(home)?;
        let archive = home.join("source.tar");
        run(Command::new("git")
            .args(["archive", LAST_RELEASE, "--output"])
            .arg(&archive)
            .current_dir(root()))
        .context("this needs a clone with the whole history")?;
        run(Command::new("tar").arg("-xf").arg(archive).current_dir(home))?;
        let install =
            ["install", "--debug", "--locked", "--path=crates/steerway", "--root=.", "--target-dir=target"];
        run(cargo().args(install).env("CARGO_PROFILE_DEV_DEBUG", "false").current_dir(home))?;
        Ok(fs::remove_dir_all(home.join("target"))?)
    })?
    .with_file_name("");
    let peers = peers::install()?;
    let test = |variable: &str, filters: &[&str]| {
        let mut test = cargo();
        test.args(["test", "--workspace", "--locked", "--test", "product", "--"]).args(filters);
        run(test.envs(peers.clone()).env(variable, &release))
    };
    test("STEERWAY_TEST_LAST_RELEASE", &["--ignored", "upgrade::"])?;
    run(cargo().args(["build", "--workspace", "--locked", "--examples"]))?;
    test("STEERWAY_TEST_MANUAL", TESTS_OF_THE_MANUAL)?;
    package::follow_the_rust_of(&release)
}
