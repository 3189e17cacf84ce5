//! The project's development tasks, run as `cargo xtask <task>`.

mod conformance;
mod consul;
mod debian;
mod dependencies;
mod descriptors;
mod environment;
mod fuzz;
mod go;
mod grpc;
mod image;
mod istio;
mod launcher;
mod layers;
mod lua;
mod notices;
mod oldest;
mod package;
mod page;
mod panics;
mod peers;
mod promtool;
mod rivals;
mod shell;
mod simulation;
mod upgrade;

use anyhow::Result;
use clap::Parser;

use crate::shell::{cargo, run};

#[derive(Parser)]
enum Task {
    /// Install the pinned peers and run every test
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Run Gateway API's conformance suite and Contour's end-to-end suite; the first run builds them
    #[command(disable_help_flag = true)]
    Conformance {
        /// Passed on to the runner
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Run replicas, agents and clients through faults under a virtual clock: 10,000 seeds by default
    Simulate(simulation::Args),
    /// Fuzz the parsers and state machines, with seeds and then with libFuzzer
    Fuzz(fuzz::Args),
    /// Follow a rollout through a real istiod and Kubernetes; the first run builds istiod
    Istio,
    /// Run the tests of Consul against a newer Consul; the first run builds it
    Consul,
    /// Build the image and run the chart from it on a real kubelet; needs root on Debian 12
    Image {
        /// Run only the tests with these in their names
        tests: Vec<String>,
    },
    /// Build the last release, upgrade fleets from it under load, and follow its manual
    Upgrade,
    /// Install the pinned peers and print where they are
    Peers,
    /// Lint and type-check the Python code
    LintPython,
    /// Check the Go code with gofmt and go vet
    LintGo,
    /// Lint and type-check the Lua scripts
    LintLua,
    /// Lint the JavaScript, and type-check the admin page
    LintPage,
    /// Check licences, unused and duplicated dependencies, the workflows and the shell scripts
    LintDependencies,
    /// Try the oldest Rust or Envoy that is supported
    Oldest { subject: oldest::OldestVersionOf },
    /// Install from git and from the crates' archives, outside the checkout, and build against the libraries
    Package,
    /// Build the archive of a release
    Dist,
    /// Measure speed and memory
    Bench {
        /// Passed on to the benchmark; try `-- --help`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Regenerate the protobuf descriptors from the `envoy-types` package
    Descriptors {
        /// Fail if the committed copy is out of date, and change nothing
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { args } => {
            let peers = peers::install()?;
            panics::run_and_repeat(
                cargo().args(["test", "--workspace", "--locked", "--no-fail-fast"]).args(args).envs(peers),
            )
        }
        Task::Conformance { args } => conformance::test(&args),
        Task::Simulate(args) => simulation::simulate(args),
        Task::Fuzz(args) => fuzz::fuzz(args),
        Task::Istio => istio::test(),
        Task::Consul => consul::test(),
        Task::Image { tests } => image::test(&tests),
        Task::Upgrade => upgrade::test(),
        Task::Peers => {
            for (variable, path) in peers::install()? {
                println!("{variable}={}", path.display());
            }
            Ok(())
        }
        Task::LintPython => peers::lint_python(),
        Task::LintGo => go::lint(),
        Task::LintLua => lua::lint(),
        Task::LintPage => page::lint(),
        Task::LintDependencies => dependencies::lint(),
        Task::Oldest { subject } => oldest::test(&subject),
        Task::Package => package::test(),
        Task::Dist => package::dist(),
        Task::Bench { args } => bench(&args),
        Task::Descriptors { check } => descriptors::regenerate(check),
    }
}

fn bench(args: &[String]) -> Result<()> {
    // The quick mode only shows that the benchmark works, so it reuses the build of the tests.
    let quick = args.iter().any(|arg| arg == "--quick");
    let (profile, folder) = if quick { ("dev", "debug") } else { ("release", "release") };
    let build = ["build", "--locked", "--workspace", "--bins", "--profile", profile];
    // The simulation would give tokio a clock that can be paused, which the program does not have.
    run(cargo().args(build).arg(if quick { "--tests" } else { "--exclude=simulation" }))?;
    let is_named = |suite: &str| args.iter().any(|arg| arg == suite);
    let runs_all = args.first().is_none_or(|first| first.starts_with('-')) && !is_named("--help");
    let rivals = match is_named("controllers") || runs_all {
        true if !quick => rivals::ALL,
        _ if is_named("mesh") => &[istio::ISTIOD],
        _ => &[],
    };
    run(std::process::Command::new(shell::target_dir()?.join(folder).join("bench"))
        .args(args)
        .envs(peers::install_for_bench()?)
        .envs(peers::variables(rivals)?))
}
