//! The `tls` keys, and the certificates and keys that they point to.

use std::collections::BTreeSet;
use std::sync::Arc;

use pem::Pem;
use steerway_model::config::formats::{HostName, Identifier, List, Text};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::{CertificateChain, PrivateKey};
use steerway_model::{
    ClientValidation, DownstreamTls, Endpoint, Host, Identity, Name, TlsCertificate, UpstreamTls,
};

#[derive(Default, Config)]
#[config(id = "listener_tls", called = "a listener's `tls`", build = DownstreamTls)]
pub(super) struct DownstreamTlsConfig {
    /// A PEM file of the certificate and its chain.
    #[key(format = CertificateFile, required = "tls.crt")]
    cert: Option<CertificateChain>,
    /// A PEM file of its private key.
    #[key(format = KeyFile, required = "tls.key")]
    key: Option<PrivateKey>,
    /// A PEM file of CAs. Clients must then present a certificate that one of them has signed.
    #[key(format = CertificateFile)]
    client_ca: Option<CertificateChain>,
}

impl DownstreamTlsConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<DownstreamTls> {
        let Self { cert, key, client_ca } = self;
        let identity = Arc::new(identity(&cert?, key?, fields, reader)?);
        Some(DownstreamTls {
            certificates: vec![TlsCertificate { label: None, identity }],
            only_version: None,
            client_validation: client_ca
                .map(|ca| ClientValidation { ca: ca.to_pem().into(), is_optional: false }),
        })
    }
}

#[derive(Default, Config)]
#[config(id = "backend_tls", called = "a service's `tls`", validate)]
pub(super) struct UpstreamTlsConfig {
    /// A PEM file of the CAs to trust.
    #[key(format = CertificateFile, required = "ca.pem")]
    ca: Option<CertificateChain>,
    /// The SNI, and the name that backends' certificates must have. Default: their one DNS name.
    #[key(format = HostName)]
    server_name: Option<Host>,
    /// The SANs, of which a backend's certificate must have one. Default: `server_name`.
    #[key(format = List<Identifier>)]
    sans: Vec<Name>,
    /// A PEM file of the callers' own certificate, for mutual TLS.
    #[key(format = CertificateFile)]
    cert: Option<CertificateChain>,
    /// A PEM file of that certificate's private key.
    #[key(format = KeyFile)]
    key: Option<PrivateKey>,
}

impl UpstreamTlsConfig {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        if fields.has("cert") || fields.has("key") {
            reader.require(fields, "cert", "tls.crt");
            reader.require(fields, "key", "tls.key");
        }
    }

    pub(super) fn into_upstream_tls(
        self,
        endpoints: &[Endpoint],
        fields: Fields,
        reader: &mut Reader,
    ) -> Option<UpstreamTls> {
        let Self { ca, server_name, sans, cert, key } = self;
        let identity = cert.zip(key).and_then(|(cert, key)| identity(&cert, key, fields, reader));
        let server = if fields.has("server_name") { Some(server_name?) } else { only_dns_name(endpoints) };
        let name = server.as_ref().map(|host| host.to_string().trim_end_matches('.').to_owned());
        let mut sans: Vec<_> = sans.iter().map(ToString::to_string).collect();
        if sans.is_empty() {
            let Some(name) = &name else {
                let problem = "nothing says whom the backends' certificates must name";
                return reader.refuse(fields.span, problem, "add `server_name`, or a list of `sans`");
            };
            sans.push(name.clone());
        }
        // SNI carries names only.
        let server_name = if let Some(Host::Dns(_)) = server { name } else { None };
        Some(UpstreamTls { ca: Some(ca?.to_pem().into()), server_name, sans, identity })
    }
}

fn only_dns_name(endpoints: &[Endpoint]) -> Option<Host> {
    let names: BTreeSet<_> = endpoints.iter().filter_map(Endpoint::dns_name).collect();
    if names.len() == 1 { names.first().map(|&name| Host::Dns(name.clone())) } else { None }
}

fn identity(
    chain: &CertificateChain,
    key: PrivateKey,
    fields: Fields,
    reader: &mut Reader,
) -> Option<Identity> {
    let identity = reader.check(fields.value_span("key"), chain.with_key(key))?;
    reader.check(fields.value_span("cert"), chain.check_for_envoy())?;
    if let Err(InvalidValue { problem, fix }) = chain.check_dates() {
        reader.warn(fields.value_span("cert"), problem, fix);
    }
    Some(identity)
}

struct CertificateFile;

impl Format for CertificateFile {
    type Value = CertificateChain;

    fn read(node: &Node, reader: &mut Reader) -> Option<CertificateChain> {
        let blocks = pem_file(node, reader)?;
        reader.check(node.span, CertificateChain::among(blocks))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Text::schema(definitions)
    }
}

struct KeyFile;

impl Format for KeyFile {
    type Value = PrivateKey;

    fn read(node: &Node, reader: &mut Reader) -> Option<PrivateKey> {
        let blocks = pem_file(node, reader)?;
        reader.check(node.span, PrivateKey::among(blocks))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Text::schema(definitions)
    }
}

fn pem_file(node: &Node, reader: &mut Reader) -> Option<Vec<Pem>> {
    let path = reader.text(node)?;
    if path.contains(['\n', '\0']) || path.contains("-----BEGIN") {
        let fix = "save the PEM text in a file, and write its path here";
        return reader.refuse(node.span, "this is not a file's path", fix);
    }
    match reader.load(path).map(pem::parse_many) {
        Ok(Ok(blocks)) => Some(blocks),
        Ok(Err(_)) => reader.refuse(
            node.span,
            format!("{} is not valid PEM", quoted(path)),
            "copy the file again, whole",
        ),
        Err(cause) => {
            let fix = "point to a PEM file; a relative path starts at this file's folder";
            reader.refuse(node.span, format!("cannot read {}: {cause}", quoted(path)), fix)
        }
    }
}
