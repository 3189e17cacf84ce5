//! The `tls` keys, and the certificates and keys that they point to.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_model::config::formats::{
    Boolean, CertificateFile, CrlFile, HostName, Identifier, KeyFile, List,
};
use steerway_model::config::{Config, Fields, Reader};
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::{CertificateChain, PrivateKey};
use steerway_model::{
    ClientCertificates, ClientValidation, DownstreamTls, Endpoint, Host, Identity, Name, TlsCertificate,
    TlsParameters, UpstreamTls,
};
use steerway_policy::TlsParametersConfig;

#[derive(Default, Config)]
#[config(id = "listener_tls", called = "a listener's `tls`", prepare, build = DownstreamTls)]
pub(super) struct DownstreamTlsConfig {
    /// A PEM file of the certificate and its chain.
    #[key(format = CertificateFile)]
    cert: Option<CertificateChain>,
    /// A PEM file of its private key.
    #[key(format = KeyFile)]
    key: Option<PrivateKey>,
    /// In place of `cert` and `key`: several, chosen by the name that the client asks for. The first is the default.
    #[key(format = List<CertificateConfig>)]
    certificates: Vec<Identity>,
    /// A PEM file of CAs. Clients must then present a certificate that one of them has signed.
    #[key(format = CertificateFile)]
    client_ca: Option<CertificateChain>,
    /// Whether a client may present no certificate. One that it presents must be valid. Default: false.
    #[key(format = Boolean)]
    client_cert_optional: bool,
    /// A PEM file of revocation lists, with one from each CA in the chains of clients.
    #[key(format = CrlFile)]
    client_crl: Option<Arc<str>>,
    #[key(flatten = TlsParametersConfig)]
    parameters: TlsParametersConfig,
}

impl DownstreamTlsConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        if let Some(list) = fields.get("certificates") {
            for key in ["cert", "key"] {
                reader.exclude(
                    fields,
                    key,
                    "cannot be combined with `certificates`",
                    "move it into that list",
                );
            }
            if list.is_empty_list() {
                reader.error(
                    list.span,
                    "a listener needs a certificate",
                    "add `{cert: tls.crt, key: tls.key}`",
                );
            }
        } else {
            reader.require(*fields, "cert", "tls.crt");
            reader.require(*fields, "key", "tls.key");
        }
        if !fields.has("client_ca") {
            for key in ["client_cert_optional", "client_crl"] {
                reader.exclude(fields, key, "does nothing without `client_ca`", "add `client_ca: ca.pem`");
            }
        }
    }

    fn build(self, fields: Fields, reader: &mut Reader) -> Option<DownstreamTls> {
        let Self { cert, key, certificates, client_ca, client_cert_optional, client_crl, parameters } = self;
        let parameters = parameters.into_parameters(fields, reader);
        let only = cert.zip(key).and_then(|(cert, key)| identity(&cert, key, fields, reader));
        let labelled = |(index, identity): (usize, Identity)| TlsCertificate {
            label: (index > 0).then(|| format!("certificate-{index}").into()),
            identity: Arc::new(identity),
        };
        let certificates: Vec<_> = only.into_iter().chain(certificates).enumerate().map(labelled).collect();
        let mode =
            if client_cert_optional { ClientCertificates::Optional } else { ClientCertificates::Required };
        let client_validation = client_ca.map(|ca| ClientValidation {
            crl: client_crl,
            ..ClientValidation::new(ca.to_pem().into(), mode)
        });
        (!certificates.is_empty()).then_some(DownstreamTls { certificates, parameters, client_validation })
    }
}

#[derive(Default, Config)]
#[config(id = "certificate", called = "a certificate", build = Identity)]
struct CertificateConfig {
    /// A PEM file of the certificate and its chain.
    #[key(format = CertificateFile, required = "tls.crt")]
    cert: Option<CertificateChain>,
    /// A PEM file of its private key.
    #[key(format = KeyFile, required = "tls.key")]
    key: Option<PrivateKey>,
}

impl CertificateConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Identity> {
        identity(&self.cert?, self.key?, fields, reader)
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
        Some(UpstreamTls {
            parameters: TlsParameters::default(),
            ca: Some(ca?.to_pem().into()),
            server_name,
            sans,
            identity,
        })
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
