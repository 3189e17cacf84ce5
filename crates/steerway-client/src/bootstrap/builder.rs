use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::{Locality, Node};
use envoy_types::pb::google::protobuf::Value;
use envoy_types::pb::google::protobuf::value::Kind;
use steerway_net::{CertificateFiles, ClientTls};

use super::{Bootstrap, BootstrapError, Features, Tier, uri};

/// The files of a TLS client. They are read again for each handshake.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Tls {
    ca: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    /// Trusts the system's roots, and shows no certificate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts the CAs of this PEM file instead.
    pub fn ca(self, file: impl Into<PathBuf>) -> Self {
        Self { ca: Some(file.into()), ..self }
    }

    /// Shows the certificate chain of this PEM file.
    pub fn identity(self, cert: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { identity: Some((cert.into(), key.into())), ..self }
    }

    fn certificates(self) -> Arc<CertificateFiles> {
        Arc::new(CertificateFiles::new(self.ca, self.identity))
    }
}

/// A [`Bootstrap`] with one set of equal servers. For fallback servers, use the JSON form.
#[derive(Debug, Clone)]
#[must_use]
pub struct BootstrapBuilder {
    uris: Vec<String>,
    tls: Option<Tls>,
    server_name: Option<String>,
    features: Features,
    node: Node,
    providers: HashMap<String, Arc<CertificateFiles>>,
}

impl BootstrapBuilder {
    pub(super) fn new(uri: String) -> Self {
        let (tls, server_name, features, node, providers) = Default::default();
        Self { uris: vec![uri], tls, server_name, features, node, providers }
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

    /// Adds files that clusters can name, for TLS to backends (gRFC A29).
    pub fn certificate_provider(mut self, name: impl Into<String>, files: Tls) -> Self {
        self.providers.insert(name.into(), files.certificates());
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
        let tier = Tier { targets: targets.into(), security, features: self.features };
        Ok(Bootstrap {
            tiers: vec![tier],
            node: self.node,
            providers: self.providers,
            listener_template: "%s".into(),
            network: None,
        })
    }
}
