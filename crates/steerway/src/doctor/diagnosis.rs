//! What was found, as text and as JSON.

use std::fmt;

use serde_json::{Value, json};
use steerway_net::{Candidate, DialTarget};
use steerway_xds::internal::{ReplicaReport, ServerCondition};

use steerway_util::certificate::Certificate;
use steerway_util::style::{BAD, CAUTION, GOOD, HINT, STRONG, paint};
use steerway_util::text::printable;

pub(super) struct Finding {
    /// For scripts, so it never changes.
    pub(super) kind: &'static str,
    pub(super) cause: String,
    pub(super) mend: String,
}

impl Finding {
    pub(super) fn new(kind: &'static str, cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), mend: mend.into() }
    }

    fn to_json(&self) -> Value {
        json!({"kind": self.kind, "cause": self.cause, "mend": self.mend})
    }
}

/// One address of one server.
pub(super) struct Chart {
    pub(super) server: Candidate,
    /// Each step that went well, and what it showed.
    pub(super) passed: Vec<(&'static str, String)>,
    /// The step after those.
    pub(super) failed_step: &'static str,
    pub(super) finding: Option<Finding>,
    /// Clients will do without this address.
    pub(super) is_excused: bool,
    pub(super) certificate: Option<Certificate>,
    pub(super) report: Option<ReplicaReport>,
    /// A hash of the clusters that it sent.
    pub(super) clusters: Option<u64>,
}

impl Chart {
    pub(super) fn state(&self) -> Option<u64> {
        self.report
            .as_ref()
            .filter(|report| report.condition() != ServerCondition::Loading)
            .map(|report| report.state)
    }

    fn is_faulty(&self) -> bool {
        self.finding.is_some() && !self.is_excused
    }

    fn to_json(&self) -> Value {
        let report = self.report.as_ref();
        json!({
            "server": self.server.target.to_string(),
            "address": self.server.address.to_string(),
            "ok": !self.is_faulty(),
            "passed_steps": self.passed.iter().map(|(step, _)| id_of(step)).collect::<Value>(),
            "failed_step": self.finding.as_ref().map(|_| id_of(self.failed_step)),
            "problem": self.finding.as_ref().map(Finding::to_json),
            "certificate_names": self.certificate.as_ref().map(|certificate| &certificate.names),
            "streams": report.map(|report| report.streams),
            "max_streams": report.and_then(|report| report.max_streams),
            "config_hash": self.state().map(|state| format!("{state:016x}")),
        })
    }
}

/// For scripts, so it never changes.
fn id_of(step: &str) -> String {
    match step {
        "TCP" | "socket" => "connect".into(),
        other => other.to_lowercase().replace('/', ""),
    }
}

pub(crate) struct Diagnosis {
    pub(super) charts: Vec<Chart>,
    /// Those that belong to no one server.
    pub(super) findings: Vec<Finding>,
}

impl Diagnosis {
    pub(crate) fn is_healthy(&self) -> bool {
        self.findings.is_empty() && !self.charts.iter().any(Chart::is_faulty)
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "ok": self.is_healthy(),
            "servers": self.charts.iter().map(Chart::to_json).collect::<Value>(),
            "problems": self.findings.iter().map(Finding::to_json).collect::<Value>(),
        })
    }
}

/// With colours.
impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |f: &mut fmt::Formatter<'_>, verdict: &str, step: &str, text: &str| {
            let head = match verdict {
                "ok" => format!("{}   {step:<7}", paint(GOOD, verdict)),
                "note" => format!("{} {step:<7}", paint(CAUTION, verdict)),
                "FAIL" => format!("{} {step:<7}", paint(BAD, verdict)),
                _ => format!("     {}", paint(HINT, format!("{step:<7}"))),
            };
            writeln!(f, "{}", format!("  {head}{}", printable(text)).trim_end())
        };
        for chart in &self.charts {
            writeln!(f, "{}", paint(STRONG, &chart.server))?;
            if let DialTarget::Dns { .. } = chart.server.target {
                line(f, "ok", "DNS", "")?;
            }
            chart.passed.iter().try_for_each(|(step, seen)| line(f, "ok", step, seen))?;
            match &chart.finding {
                Some(finding) if chart.is_excused => line(
                    f,
                    "note",
                    chart.failed_step,
                    &format!("{}; clients will use the name's other addresses", finding.cause),
                )?,
                Some(finding) => {
                    line(f, "FAIL", chart.failed_step, &finding.cause)?;
                    line(f, "", "mend:", &finding.mend)?;
                }
                None => {}
            }
            writeln!(f)?;
        }
        for finding in &self.findings {
            let (fail, mend) = (paint(BAD, "FAIL"), paint(HINT, "mend:"));
            writeln!(f, "{fail} {}\n     {mend} {}\n", printable(&finding.cause), finding.mend)?;
        }
        let counted = self.charts.iter().filter(|chart| !chart.is_excused);
        let (well, all) = (counted.clone().filter(|chart| !chart.is_faulty()).count(), counted.count());
        let same = if all > 1 && self.is_healthy() { ", and hold the same state" } else { "" };
        let style = if self.is_healthy() { GOOD } else { BAD };
        f.write_str(&paint(style, format!("{well} of {all} servers are well{same}")))
    }
}
