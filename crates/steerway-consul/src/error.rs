//! Errors from Consul, classified by what the source does about them.

use std::time::Duration;

use http::StatusCode;
use steerway_util::text::printable;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ConsulErrorKind {
    /// Consul is unreachable, or fails every request.
    Unavailable,
    /// Consul wants fewer connections or requests.
    RateLimited,
    /// Only this request has failed.
    Request,
    /// Nothing has failed, but what has been read may no longer be valid.
    Invalidated,
}

#[derive(Debug)]
pub(crate) struct ConsulError {
    pub(crate) kind: ConsulErrorKind,
    pub(crate) cause: String,
    /// That of the response, if there was one.
    pub(crate) status: Option<u16>,
    /// A lower bound on how long the failure lasted before it was detected.
    pub(crate) detection_delay: Duration,
}

impl ConsulError {
    pub(crate) fn new(kind: ConsulErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), status: None, detection_delay: Duration::ZERO }
    }

    pub(crate) fn unavailable(cause: impl Into<String>) -> Self {
        Self::new(ConsulErrorKind::Unavailable, cause)
    }

    pub(crate) fn request(cause: impl Into<String>) -> Self {
        Self::new(ConsulErrorKind::Request, cause)
    }

    pub(crate) fn transport(error: impl std::error::Error + 'static) -> Self {
        let root = anyhow::Chain::new(&error).last();
        Self::unavailable(printable(&root.map(ToString::to_string).unwrap_or_default()))
    }

    pub(crate) fn no_leader() -> Self {
        Self::unavailable("its servers have no leader; see that most of them are up")
    }

    /// Whether Consul has answered, and may answer other requests well.
    pub(crate) fn is_of_one_request(&self) -> bool {
        let has_no_leader = self.cause == Self::no_leader().cause;
        self.kind == ConsulErrorKind::Request || (matches!(self.status, Some(403 | 500)) && !has_no_leader)
    }

    pub(crate) fn from_status(status: StatusCode, body: &str) -> Self {
        Self { status: Some(status.as_u16()), ..Self::described(status, body) }
    }

    fn described(status: StatusCode, body: &str) -> Self {
        match status.as_u16() {
            401 | 403 => Self::unavailable(format!(
                "access is denied ({status}: {body}); use a token with service:read and node:read"
            )),
            429 => Self::new(
                ConsulErrorKind::RateLimited,
                format!(
                    "requests are rate-limited ({status}: {body}); raise its `limits`, such as http_max_conns_per_client, or lower --consul-watches"
                ),
            ),
            // Consul has no distinct status code for these errors.
            500 if body.contains("No cluster leader") => Self::no_leader(),
            500 if body.contains("No path to datacenter") => {
                Self::unavailable(format!("{body}; check --consul-datacenter"))
            }
            500.. => Self::unavailable(format!("{status}: {body}")),
            _ => Self::request(format!("{status}: {body}")),
        }
    }
}
