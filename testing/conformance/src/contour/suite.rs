//! The suite's own test program. It runs once for each spec, so that no spec meets an earlier one's Envoy.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use testkit::kubernetes::HOST;
use testkit::process::{Process, peer};
use tokio::time::{sleep, timeout};

use super::SuiteOptions;
use super::report::Outcome;

/// Ginkgo matches a spec's name with this before it.
const DESCRIPTION: &str = "HTTPProxy tests";

pub(super) struct Suite<'a> {
    pub(super) options: &'a SuiteOptions,
    pub(super) kubeconfig: PathBuf,
    /// The folder with `steerway`, and with the adapter as `go`.
    pub(super) programs: PathBuf,
}

pub(super) struct Spec {
    pub(super) name: String,
    pub(super) namespace: String,
    /// The namespace, with a number if an earlier spec has it too.
    pub(super) folder: String,
}

/// A part of Ginkgo's JSON report.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SuiteReport {
    spec_reports: Vec<NodeReport>,
}

/// The report of a spec, or of what runs before or after the suite.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct NodeReport {
    container_hierarchy_texts: Option<Vec<String>>,
    leaf_node_type: String,
    leaf_node_text: String,
    state: String,
    #[serde(default)]
    failure: serde_json::Value,
}

impl NodeReport {
    fn containers(&self) -> impl Iterator<Item = &str> {
        self.container_hierarchy_texts.iter().flatten().map(String::as_str)
    }

    fn name(&self) -> String {
        self.containers().chain([self.leaf_node_text.as_str()]).collect::<Vec<_>>().join(" ")
    }

    /// Where it failed and why, on one line.
    fn cause(&self) -> String {
        let goroutines = self.failure["ProgressReport"]["Goroutines"].as_array().into_iter().flatten();
        let own = goroutines.filter(|goroutine| goroutine["IsSpecGoroutine"] == true);
        let mut frames = own.filter_map(|goroutine| goroutine["Stack"].as_array()).flatten();
        let waiting =
            frames.find(|frame| frame["Filename"].as_str().is_some_and(|file| file.ends_with("_test.go")));
        let place = waiting
            .map(|frame| format!("{}:{} ", frame["Filename"].as_str().unwrap_or_default(), frame["Line"]));
        let message = self.failure["Message"].as_str().unwrap_or_default();
        let words: Vec<_> = message.split_whitespace().collect();
        let cause = format!("{}{}", place.unwrap_or_default(), words.join(" "));
        let module = format!("{}/", peer("Contour", "STEERWAY_TEST_CONTOUR").display());
        format!("{:.600}", cause.replace(&module, ""))
    }
}

impl Suite<'_> {
    /// Specs that share a namespace are kept apart, since each waits until the last one's is deleted.
    pub(super) async fn list(&self, folder: &Path) -> Result<Vec<Spec>> {
        ended(&mut self.start(folder, "--ginkgo.dry-run")?).await?;
        let mut nodes = read_report(folder)?;
        nodes.retain(|node| node.leaf_node_type == "It");
        nodes.sort_by_key(NodeReport::name);
        let mut uses = HashMap::new();
        let mut specs = Vec::new();
        for node in &nodes {
            let namespace = node.containers().find_map(|text| text.strip_prefix("with namespace: "));
            let namespace = namespace.with_context(|| format!("{:?} has no namespace", node.name()))?;
            let turn = *uses.entry(namespace).and_modify(|turn| *turn += 1).or_insert(1);
            let folder = if turn == 1 { namespace.into() } else { format!("{namespace}.{turn}") };
            specs.push((turn, Spec { name: node.name(), namespace: namespace.into(), folder }));
        }
        specs.sort_by_key(|&(turn, _)| turn);
        Ok(specs.into_iter().map(|(_, spec)| spec).collect())
    }

    pub(super) async fn run(&self, spec: &Spec, folder: &Path, limit: Option<Duration>) -> Result<Outcome> {
        let focus = format!("--ginkgo.focus=^{DESCRIPTION} {}$", regex::escape(&spec.name));
        let mut process = self.start(folder, &focus)?;
        if timeout(limit.unwrap_or(Duration::MAX), ended(&mut process)).await.is_err() {
            if self.options.hold {
                process.signal("STOP");
                crate::hold(&Err(anyhow!("{} is paused, with its objects and its server", spec.folder)))
                    .await;
            }
            // Ginkgo then reports where the spec was, and cleans up.
            process.signal("INT");
        }
        let is_success = ended(&mut process).await?;
        let nodes = read_report(folder)?;
        if let Some(failed) = nodes.iter().find(|node| !["passed", "skipped"].contains(&node.state.as_str()))
        {
            return Ok(Outcome::Failed(failed.cause()));
        }
        let own = nodes.iter().find(|node| node.name() == spec.name);
        Ok(match own.context("the suite's report lacks the spec")?.state.as_str() {
            _ if !is_success => Outcome::Failed("the suite failed outside the spec".into()),
            "passed" => Outcome::Passed,
            _ => Outcome::Skipped,
        })
    }

    fn start(&self, folder: &Path, selection: &str) -> Result<Process> {
        let mut suite = Command::new(peer("Contour", "STEERWAY_TEST_CONTOUR_SUITE"));
        suite.current_dir(folder).stdout(File::create(folder.join("suite.log"))?).env_clear();
        suite.args(["--ginkgo.v", "--ginkgo.no-color", "--ginkgo.json-report=ginkgo.json", selection]);
        suite.env("PATH", &self.programs).env("KUBECONFIG", &self.kubeconfig).env("TMPDIR", folder).envs([
            ("CONTOUR_E2E_LOCAL_HOST", HOST.to_string()),
            ("CONTOUR_E2E_HTTP_URL_BASE", format!("http://{HOST}:80")),
            ("CONTOUR_E2E_HTTPS_URL_BASE", format!("https://{HOST}:443")),
            ("CONTOUR_E2E_ENVOY_DEPLOYMENT_MODE", "deployment".into()),
        ]);
        // The suite refuses to build `contour` without this.
        suite.env("GOPATH", folder);
        if self.options.reference {
            let variable = "STEERWAY_TEST_CONTOUR_PROGRAM";
            suite.env(variable, peer("Contour", variable));
        }
        let errors = tempfile::Builder::new()
            .prefix("stderr.log")
            .rand_bytes(0)
            .disable_cleanup(true)
            .tempfile_in(folder)?;
        Ok(Process::logging_to(errors, "Contour's suite", &mut suite))
    }
}

/// Returns whether it succeeded. The suite bounds its own waits, some by more than a test's limit.
async fn ended(process: &mut Process) -> Result<bool> {
    loop {
        if let Some(status) = process.child().try_wait()? {
            return Ok(status.success());
        }
        sleep(Duration::from_millis(20)).await;
    }
}

fn read_report(folder: &Path) -> Result<Vec<NodeReport>> {
    let report = fs::read(folder.join("ginkgo.json"));
    let report = report.with_context(|| format!("the suite wrote no report: see {}", folder.display()))?;
    let [report]: [SuiteReport; 1] = serde_json::from_slice(&report)?;
    Ok(report.spec_reports)
}
