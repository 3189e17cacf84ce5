//! The results of the checks, as text and as JSON.

use std::fmt;

use anstyle::Style;
use serde_json::{Value, json};
use steerway_net::{Candidate, DialTarget};
use steerway_util::certificate::CertificateInfo;
use steerway_util::style::{BAD, CAUTION, GOOD, HINT, STRONG, paint};
use steerway_util::text::{count, printable};
use steerway_xds::internal::{ReplicaReport, ServerCondition};

pub(super) struct CheckFailure {
    /// Scripts match on it, so it must not change.
    pub(super) kind: &'static str,
    pub(super) cause: String,
    pub(super) fix: String,
}

impl CheckFailure {
    pub(super) fn new(kind: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), fix: fix.into() }
    }

    fn to_json(&self) -> Value {
        json!({"kind": self.kind, "cause": self.cause, "mend": self.fix})
    }
}

#[derive(Clone, Copy)]
pub(super) enum CheckStep {
    Tcp,
    UnixSocket,
    Tls,
    Http2,
    Xds,
    Load,
}

impl CheckStep {
    fn label(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::UnixSocket => "socket",
            Self::Tls => "TLS",
            Self::Http2 => "HTTP/2",
            Self::Xds => "xDS",
            Self::Load => "load",
        }
    }

    /// The name in the JSON. Scripts match on it, so it must not change.
    fn id(self) -> &'static str {
        match self {
            Self::Tcp | Self::UnixSocket => "connect",
            Self::Tls => "tls",
            Self::Http2 => "http2",
            Self::Xds => "xds",
            Self::Load => "load",
        }
    }
}

/// The results for one address of one server.
pub(super) struct ServerCheck {
    pub(super) server: Candidate,
    /// Each step that passed, with the details to show for it.
    pub(super) passed: Vec<(CheckStep, String)>,
    /// The last step that was tried, to which `failure` belongs.
    pub(super) last_step: CheckStep,
    pub(super) failure: Option<CheckFailure>,
    /// A failure here does not count, since clients will use the name's other addresses.
    pub(super) is_ignored: bool,
    pub(super) certificate: Option<CertificateInfo>,
    pub(super) report: Option<ReplicaReport>,
    pub(super) clusters_hash: Option<u64>,
}

impl ServerCheck {
    pub(super) fn config_hash(&self) -> Option<u64> {
        self.report
            .as_ref()
            .filter(|report| report.condition() != ServerCondition::Loading)
            .map(|report| report.state)
    }

    fn is_ok(&self) -> bool {
        self.failure.is_none() || self.is_ignored
    }

    fn to_json(&self) -> Value {
        let report = self.report.as_ref();
        json!({
            "server": self.server.target.to_string(),
            "address": self.server.address.to_string(),
            "ok": self.is_ok(),
            "passed_steps": self.passed.iter().map(|(step, _)| step.id()).collect::<Value>(),
            "failed_step": self.failure.is_some().then(|| self.last_step.id()),
            "problem": self.failure.as_ref().map(CheckFailure::to_json),
            "certificate_names": self.certificate.as_ref().map(|certificate| &certificate.names),
            "streams": report.map(|report| report.streams),
            "max_streams": report.and_then(|report| report.max_streams),
            "config_hash": self.config_hash().map(|hash| format!("{hash:016x}")),
        })
    }
}

impl fmt::Display for ServerCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", paint(STRONG, &self.server))?;
        if let DialTarget::Dns { .. } = self.server.target {
            write_step(f, GOOD, "ok", "DNS", "")?;
        }
        for (step, details) in &self.passed {
            if matches!(step, CheckStep::Load) && self.report.is_none() {
                write_step(f, CAUTION, "note", step.label(), details)?;
            } else {
                write_step(f, GOOD, "ok", step.label(), details)?;
            }
        }
        let Some(failure) = &self.failure else { return Ok(()) };
        if self.is_ignored {
            let note = format!("{}; the name's other IP family accepts connections", failure.cause);
            return write_step(f, CAUTION, "note", self.last_step.label(), &note);
        }
        write_step(f, BAD, "FAIL", self.last_step.label(), &failure.cause)?;
        writeln!(f, "       {}   {}", paint(HINT, "fix:"), printable(&failure.fix))
    }
}

fn write_step(f: &mut fmt::Formatter<'_>, style: Style, result: &str, step: &str, text: &str) -> fmt::Result {
    let line = format!("  {} {step:<7}{}", paint(style, format!("{result:<4}")), printable(text));
    writeln!(f, "{}", line.trim_end())
}

/// Steerway replicas are compared by their config hash. With any other server, only the clusters can be.
pub(super) fn compares_config_hashes(checks: &[ServerCheck]) -> bool {
    checks.iter().all(|check| check.report.is_some() || check.clusters_hash.is_none())
}

pub(crate) struct DoctorReport {
    pub(super) checks: Vec<ServerCheck>,
    /// Failures that belong to no single server.
    pub(super) failures: Vec<CheckFailure>,
}

impl DoctorReport {
    pub(crate) fn is_healthy(&self) -> bool {
        self.failures.is_empty() && self.checks.iter().all(ServerCheck::is_ok)
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "ok": self.is_healthy(),
            "servers": self.checks.iter().map(ServerCheck::to_json).collect::<Value>(),
            "problems": self.failures.iter().map(CheckFailure::to_json).collect::<Value>(),
        })
    }
}

/// The text has colours.
impl fmt::Display for DoctorReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            writeln!(f, "{check}")?;
        }
        for failure in &self.failures {
            writeln!(f, "{} {}", paint(BAD, "FAIL"), printable(&failure.cause))?;
            writeln!(f, "     {} {}\n", paint(HINT, "fix:"), failure.fix)?;
        }
        let counted = self.checks.iter().filter(|check| !check.is_ignored);
        let total = counted.clone().count();
        let passed = counted.filter(|check| check.is_ok()).count();
        let same = match (total > 1 && self.is_healthy(), compares_config_hashes(&self.checks)) {
            (false, _) => "",
            (true, true) => ", and report the same config hash",
            (true, false) => ", and serve the same clusters",
        };
        let summary = match total {
            0 => "no server was found to check".into(),
            _ => format!("{passed} of {} passed the checks{same}", count(total, "server")),
        };
        let style = if self.is_healthy() { GOOD } else { BAD };
        f.write_str(&paint(style, summary))
    }
}
