//! gRPC's xDS bootstrap: the servers to use, and the node that identifies the client.

mod certificate_provider;
mod config;
mod json;
mod tls;
mod uri;

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::{Locality, Node};
use envoy_types::pb::google::protobuf::Value;
use envoy_types::pb::google::protobuf::value::Kind;
use steerway_net::{CertificateSource, ClientTls, Network};

pub use self::certificate_provider::{CertificateProvider, Certificates};
pub use self::config::BootstrapError;
use self::config::{ServerFeatures, ServerTier};
use self::json::ParsedBootstrap;
pub use self::tls::Tls;
use crate::CallCredentials;

const FILE_VARIABLE: &str = "GRPC_XDS_BOOTSTRAP";
const CONFIG_VARIABLE: &str = "GRPC_XDS_BOOTSTRAP_CONFIG";
const MAX_FILE_BYTES: u64 = 4 << 20;

/// gRPC's xDS bootstrap.
#[derive(Debug, Clone)]
pub struct Bootstrap {
    /// In order of preference: a later tier is a fallback, not a replica (gRFC A71).
    pub(crate) tiers: Vec<ServerTier>,
    pub(crate) node: Node,
    pub(crate) providers: HashMap<String, CertificateSource>,
    pub(crate) listener_template: String,
    pub(crate) server_listener_template: Option<String>,
    pub(crate) network: Network,
    /// Sent when a stream is opened.
    pub(crate) headers: http::HeaderMap,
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
        let ParsedBootstrap { tiers, node, providers, listener_template, server_listener_template } =
            json::parse(json)?;
        Ok(Self {
            tiers,
            node,
            providers,
            listener_template,
            server_listener_template,
            network: None,
            headers: http::HeaderMap::new(),
        })
    }

    /// Starts a bootstrap in code, with one `server_uri` in plain text.
    pub fn builder(server_uri: impl Into<String>) -> BootstrapBuilder {
        BootstrapBuilder::new(server_uri.into())
    }

    /// Sends these credentials on every stream to the xDS servers, after any of `call_creds`.
    ///
    /// It is an error if a server is reached in plain text.
    pub fn with_call_credentials(
        mut self,
        credentials: impl CallCredentials,
    ) -> Result<Self, BootstrapError> {
        let credentials = Arc::new(credentials);
        for tier in &mut self.tiers {
            if tier.security.is_none() {
                let problem =
                    format!("{:?} is reached in plain text, and call credentials need TLS", tier.uri);
                return Err(BootstrapError::new("channel_creds", problem));
            }
            tier.credentials.push(credentials.clone());
        }
        Ok(self)
    }

    /// Adds a provider that clusters and listeners can name, or replaces the one of this name.
    #[must_use]
    pub fn with_certificate_provider(mut self, name: &str, provider: impl CertificateProvider) -> Self {
        self.providers.insert(name.into(), certificate_provider::source(name, provider));
        self
    }

    /// The node's `id`.
    pub fn node_id(&self) -> &str {
        &self.node.id
    }
}

/// A [`Bootstrap`] with one set of equal servers. For fallback servers, use the JSON form.
#[derive(Debug, Clone)]
#[must_use]
pub struct BootstrapBuilder {
    uris: Vec<String>,
    tls: Option<Tls>,
    server_name: Option<String>,
    features: ServerFeatures,
    node: Node,
    providers: HashMap<String, CertificateSource>,
    server_listener_template: Option<String>,
}

impl BootstrapBuilder {
    fn new(uri: String) -> Self {
        Self {
            uris: vec![uri],
            tls: Default::default(),
            server_name: Default::default(),
            features: Default::default(),
            node: Default::default(),
            providers: Default::default(),
            server_listener_template: None,
        }
    }

    /// Adds a server that is an equal of the first: any one is used, and another at once if it fails.
    pub fn replica(mut self, server_uri: impl Into<String>) -> Self {
        self.uris.push(server_uri.into());
        self
    }

    /// Connects with TLS, and verifies each server against its own host.
    pub fn tls(self, tls: Tls) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// With [`tls`](Self::tls), verifies every server against this one name instead.
    pub fn tls_server_name(self, name: impl Into<String>) -> Self {
        Self { server_name: Some(name.into()), ..self }
    }

    /// Drops a resource that the server deletes or that fails validation, where the default keeps the
    /// last good one (gRFC A88).
    pub fn fail_on_data_errors(mut self, fail: bool) -> Self {
        self.features.fail_on_data_errors = fail;
        self
    }

    /// Lets the servers rewrite the `:authority` of calls (gRFC A81).
    pub fn trusted_xds_server(mut self, is_trusted: bool) -> Self {
        self.features.is_trusted = is_trusted;
        self
    }

    /// The name of an xDS-enabled server's listener, with `%s` for the address that it listens on (gRFC A36).
    pub fn server_listener_resource_name_template(self, template: impl Into<String>) -> Self {
        Self { server_listener_template: Some(template.into()), ..self }
    }

    /// The node's `id`.
    pub fn node_id(mut self, id: impl Into<String>) -> Self {
        self.node.id = id.into();
        self
    }

    /// The node's `cluster`.
    pub fn node_cluster(mut self, cluster: impl Into<String>) -> Self {
        self.node.cluster = cluster.into();
        self
    }

    /// The node's `locality`.
    pub fn node_locality(
        mut self,
        region: impl Into<String>,
        zone: impl Into<String>,
        sub_zone: impl Into<String>,
    ) -> Self {
        self.node.locality =
            Some(Locality { region: region.into(), zone: zone.into(), sub_zone: sub_zone.into() });
        self
    }

    /// Adds an entry to the node's `metadata`.
    pub fn node_metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        let value = Value { kind: Some(Kind::StringValue(value.into())) };
        self.node.metadata.get_or_insert_default().fields.insert(key.into(), value);
        self
    }

    /// Adds files that clusters and listeners can name, for their TLS (gRFC A29).
    pub fn certificate_provider(mut self, name: impl Into<String>, files: Tls) -> Self {
        self.providers.insert(name.into(), CertificateSource::Files(files.certificates()));
        self
    }

    /// Checks the addresses, and the files of [`tls`](Self::tls).
    pub fn build(self) -> Result<Bootstrap, BootstrapError> {
        let files = self.tls.map(Tls::certificates);
        files
            .iter()
            .try_for_each(|files| files.current().map(drop))
            .map_err(|problem| BootstrapError::new("tls", problem))?;
        if let Some(name) = &self.server_name
            && (files.is_none() || rustls::pki_types::ServerName::try_from(&**name).is_err())
        {
            return Err(BootstrapError::new(
                "tls_server_name",
                "it must be a DNS name or an IP address, and needs `tls`",
            ));
        }
        let mut targets = Vec::new();
        for text in &self.uris {
            targets.extend(
                uri::parse(text, files.is_some())
                    .map_err(|problem| BootstrapError::new("server_uri", problem))?,
            );
        }
        let security = files.map(|files| ClientTls::new(files, self.server_name));
        let tier = ServerTier {
            uri: self.uris[0].trim().into(),
            targets: targets.into(),
            security,
            credentials: Default::default(),
            features: self.features,
        };
        Ok(Bootstrap {
            tiers: vec![tier],
            node: self.node,
            providers: self.providers,
            listener_template: "%s".into(),
            server_listener_template: self.server_listener_template,
            network: None,
            headers: http::HeaderMap::new(),
        })
    }
}
