//! Golden tests: each case's inputs go through the real sources, resolve and translation, and the outputs are
//! compared with snapshots. `testing/golden/README.md` describes a case.
//!
//! Only `pipeline`, `ir`, `rollouts` and the module of each source use Steerway's crates.
#![cfg(test)]

mod api_server;
mod case;
mod certificates;
mod consul;
mod contributing;
mod files;
mod ir;
mod kubernetes;
mod manifests;
mod object;
mod paths;
mod pipeline;
mod rollouts;
mod schema;
mod sections;
mod snapshot;
mod status;
mod xds;
mod yaml;

use std::fmt::Write;
use std::fs;

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;

use self::case::{Case, CaseStep};
use self::pipeline::Pipeline;
use self::snapshot::{Outputs, Snapshots};

#[test]
fn outputs_match_the_snapshots() {
    let filter = std::env::var("STEERWAY_TEST_CASE").unwrap_or_default();
    let mut names = case::names().unwrap();
    names.retain(|name| name.contains(&filter));
    assert!(!names.is_empty(), "no case has `{filter}` in its name");

    let queue = Mutex::new(names.iter());
    let failures = Mutex::new(Vec::new());
    let next = || queue.lock().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(name) = next() {
                    let outcome = std::panic::catch_unwind(|| check(name));
                    if let Err(error) = outcome.unwrap_or_else(|_| bail!("the case panicked")) {
                        failures.lock().push(format!("{name}: {error:#}"));
                    }
                }
            });
        }
    });
    let mut failures = failures.into_inner();
    failures.sort();
    assert!(
        failures.is_empty(),
        "{}\n\n{} of {} cases failed. STEERWAY_TEST_CASE=NAME selects one, and STEERWAY_TEST_REWRITE=1 rewrites snapshots.",
        failures.join("\n\n"),
        failures.len(),
        names.len(),
    );
}

fn check(name: &str) -> Result<()> {
    let case = Case::read(name)?;
    let outputs = run(&case, &case.steps)?;
    compare_with_files(&case, &Snapshots::of(&case, &outputs))?;
    for (index, step) in case.steps.iter().enumerate().skip(1) {
        let fresh = run(&case, std::slice::from_ref(step))?;
        let fresh = &fresh[0];
        let incremental = &outputs[index];
        let is_same = fresh.is_same_state(incremental);
        let number = index + 1;
        if step.depends_on_history {
            ensure!(!is_same, "step {number} equals a fresh load; remove `depends_on_history`");
        } else if !is_same {
            let difference = diff(
                Labelled { label: "fresh load", text: &fresh.state_as_text() },
                Labelled { label: "incremental", text: &incremental.state_as_text() },
            );
            bail!("step {number} differs from a fresh load of the same inputs\n{difference}");
        }
    }
    Ok(())
}

/// The clock is virtual, so the sources' timers cost no time.
fn run(case: &Case, steps: &[CaseStep]) -> Result<Vec<Outputs>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?;
    runtime.block_on(async {
        let mut pipeline = Pipeline::new(case).await?;
        let mut outputs = Vec::new();
        for step in steps {
            outputs.push(pipeline.apply(step).await?);
        }
        Ok(outputs)
    })
}

fn compare_with_files(case: &Case, snapshots: &Snapshots) -> Result<()> {
    let mut mismatches = String::new();
    for (name, actual) in snapshots.by_file_name() {
        let path = case.folder.join(name);
        let expected = fs::read_to_string(&path).ok();
        let is_stale = expected.is_some() && actual.is_empty();
        let expected = expected.unwrap_or_default();
        if expected == actual && !is_stale {
            continue;
        }
        if std::env::var_os("STEERWAY_TEST_REWRITE").is_none() {
            let problem = if is_stale { "is stale" } else { "differs" };
            let difference =
                diff(Labelled { label: name, text: &expected }, Labelled { label: "actual", text: actual });
            write!(mismatches, "{name} {problem}\n{difference}")?;
        } else if is_stale {
            fs::remove_file(path)?;
        } else {
            fs::write(path, actual)?;
        }
    }
    ensure!(mismatches.is_empty(), mismatches);
    Ok(())
}

struct Labelled<'a> {
    label: &'a str,
    text: &'a str,
}

fn diff(old: Labelled, new: Labelled) -> String {
    similar::TextDiff::from_lines(old.text, new.text).unified_diff().header(old.label, new.label).to_string()
}
