//! Which servers to ask, and who is asking.

mod builder;
mod json;
mod uri;

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::Node;
use steerway_net::{CertificateFiles, ClientTls, DialTarget, Network};

pub use self::builder::{BootstrapBuilder, Tls};

const FILE_VARIABLE: &str = "GRPC_XDS_BOOTSTRAP";
const CONFIG_VARIABLE: &str = "GRPC_XDS_BOOTSTRAP_CONFIG";
const MAX_FILE_BYTES: u64 = 4 << 20;

/// gRPC's xDS bootstrap.
#[derive(Debug, Clone)]
pub struct Bootstrap {
    /// In order of preference: a later one is a fallback, not an equal (gRFC A71).
    pub(crate) tiers: Vec<Tier>,
    pub(crate) node: Node,
    pub(crate) providers: HashMap<String, Arc<CertificateFiles>>,
    pub(crate) listener_template: String,
    pub(crate) network: Network,
}

/// One entry of `xds_servers`. All its addresses are equal replicas.
#[derive(Debug, Clone)]
pub(crate) struct Tier {
    pub(crate) targets: Arc<[DialTarget]>,
    pub(crate) security: Option<ClientTls>,
    pub(crate) features: Features,
}

/// `server_features`, by gRFC A88.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Features {
    pub(crate) fail_on_data_errors: bool,
    pub(crate) timer_is_transient: bool,
}

/// What is wrong with a bootstrap, and where.
#[derive(Debug, Clone, thiserror::Error)]
#[error("xDS bootstrap: {field}: {problem}")]
pub struct BootstrapError {
    field: String,
    problem: String,
}

impl BootstrapError {
    fn new(field: impl Into<String>, problem: impl ToString) -> Self {
        Self { field: field.into(), problem: problem.to_string() }
    }

    /// The field at fault, such as `xds_servers[0].server_uri`, or the file or variable.
    pub fn field(&self) -> &str {
        &self.field
    }
}

impl Bootstrap {
    /// Reads the file that `GRPC_XDS_BOOTSTRAP` names, or else the JSON in `GRPC_XDS_BOOTSTRAP_CONFIG`.
    pub fn from_env() -> Result<Self, BootstrapError> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        match (variable(FILE_VARIABLE), variable(CONFIG_VARIABLE)) {
            (Some(path), _) => Self::from_file(path),
            (None, Some(json)) => Self::from_json(&json.to_string_lossy()),
            (None, None) => Err(BootstrapError::new(
                FILE_VARIABLE,
                format!("not set: point it to a bootstrap file, or put the JSON in {CONFIG_VARIABLE}"),
            )),
        }
    }

    /// Reads a bootstrap file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, BootstrapError> {
        let failed = |problem: String| BootstrapError::new(format!("{:?}", path.as_ref()), problem);
        let mut bytes = Vec::new();
        std::fs::File::open(&path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| failed(format!("cannot read it: {error}")))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(failed(format!("it is over the limit of {MAX_FILE_BYTES} bytes")));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Self::from_json(&text),
            _ => Err(failed("it is not UTF-8 text: save it as that".into())),
        }
    }

    /// Reads a bootstrap. Fields that are not known are ignored, as in gRPC.
    pub fn from_json(json: &str) -> Result<Self, BootstrapError> {
        json::parse(json)
    }

    /// Starts a bootstrap in code, with one `server_uri` in plain text.
    pub fn builder(server_uri: impl Into<String>) -> BootstrapBuilder {
        BootstrapBuilder::new(server_uri.into())
    }

    /// The node's `id`.
    pub fn node_id(&self) -> &str {
        &self.node.id
    }
}
