//! The parts of a bootstrap that its JSON form and its builder share.

use std::sync::Arc;

use steerway_net::{ClientTls, DialTarget};

use crate::credentials::CredentialList;

/// One entry of `xds_servers`. All its addresses are equal replicas.
#[derive(Debug, Clone)]
pub(crate) struct ServerTier {
    /// The `server_uri` of its first replica, for metrics.
    pub(crate) uri: String,
    pub(crate) targets: Arc<[DialTarget]>,
    pub(crate) security: Option<ClientTls>,
    /// Empty without `security`.
    pub(crate) credentials: CredentialList,
    pub(crate) features: ServerFeatures,
}

/// `server_features`, by gRFCs A81 and A88.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ServerFeatures {
    pub(crate) fail_on_data_errors: bool,
    pub(crate) timer_is_transient: bool,
    pub(crate) is_trusted: bool,
}

/// What is wrong with a bootstrap, and where.
#[derive(Debug, Clone, thiserror::Error)]
#[error("xDS bootstrap: {field}: {problem}")]
pub struct BootstrapError {
    field: String,
    problem: String,
}

impl BootstrapError {
    pub(super) fn new(field: impl Into<String>, problem: impl ToString) -> Self {
        Self { field: field.into(), problem: problem.to_string() }
    }

    /// The invalid field, such as `xds_servers[0].server_uri`, or the file or variable.
    pub fn field(&self) -> &str {
        &self.field
    }
}
