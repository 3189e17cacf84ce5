//! The seeded fuzz tests, and then libFuzzer on each target of `testing/fuzz`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, run, target_dir};

const TARGETS: [&str; 9] =
    ["admission", "annotations", "consul", "files", "guard-files", "manifests", "regex", "texts", "wire"];

/// Only the workspace's own crates guide the fuzzer, so the others need not be built again.
const WRAPPER: &str = r#"#!/bin/sh
case "$*" in *"--crate-type proc-macro"* | *build_script* | *--print* | *-vV*) exec "$@" ;; esac
exec "$@" -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares
"#;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only these of libFuzzer's targets, and not the seeded tests
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// How many times longer the seeded tests run than in `test`
    #[arg(long, default_value_t = 100)]
    times: u64,
    /// How long libFuzzer runs each target
    #[arg(long, default_value_t = 300)]
    seconds: u32,
}

pub(crate) fn fuzz(Args { mut targets, times, seconds }: Args) -> Result<()> {
    if targets.is_empty() {
        targets = TARGETS.map(Into::into).into();
        // In a debug build, which also catches overflows.
        run(cargo()
            .args(["test", "--workspace", "--locked", "--no-fail-fast", "--lib", "fuzz::"])
            .env("STEERWAY_FUZZ_TIMES", times.to_string()))?;
    }
    let home = target_dir()?.join("fuzz");
    let wrapper = home.join("with-coverage");
    fs::create_dir_all(&home)?;
    fs::write(&wrapper, WRAPPER)?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    let build = ["build", "--locked", "--profile=simulation", "--package=fuzz", "--features=libfuzzer"];
    run(cargo().args(build).env("RUSTC_WORKSPACE_WRAPPER", wrapper))?;

    let mut failed = Vec::new();
    for target in targets {
        let [corpus, findings] = ["corpus", "findings"].map(|folder| home.join(&target).join(folder));
        [&corpus, &findings].into_iter().try_for_each(fs::create_dir_all)?;
        let log = home.join(&target).join("log");
        let status = Command::new(target_dir()?.join("simulation/fuzz"))
            .arg(corpus)
            .args([
                "-max_len=8192",
                "-timeout=10",
                "-rss_limit_mb=2048",
                &format!("-max_total_time={seconds}"),
            ])
            .arg(format!("-artifact_prefix={}/", findings.display()))
            .env("STEERWAY_FUZZ_TARGET", &target)
            .stderr(fs::File::create(&log)?)
            .status()
            .context("cannot start the fuzzer")?;
        let text = fs::read(&log)?;
        println!("{target}: {}", String::from_utf8_lossy(&text).lines().last().unwrap_or_default());
        failed.extend((!status.success()).then_some(log));
    }
    ensure!(
        failed.is_empty(),
        "see {failed:?}; fix each finding, and keep its input in testing/fuzz/findings/TARGET"
    );
    Ok(())
}
