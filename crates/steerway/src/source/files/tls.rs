//! The `tls` keys, and the certificates and keys that they point to.

use std::collections::BTreeSet;
use std::path::Path;

use pem::{EncodeConfig, LineEnding, Pem};
use rustls::SignatureAlgorithm;
use rustls::pki_types::PrivateKeyDer;
use x509_parser::prelude::{ASN1Time, FromDer, X509Certificate};
use x509_parser::public_key::PublicKey;

use super::disk::Seen;
use super::fault::quoted;
use super::reader::{Fields, Reader};
use super::yaml::Node;
use crate::model::{BackendTls, Host, Identity, Service};

impl Reader {
    pub(super) fn listener_tls(&mut self, node: &Node) -> Option<Identity> {
        let fields = self.fields(node, "a listener's `tls`", &["cert", "key"])?;
        self.identity(fields)
    }

    pub(super) fn backend_tls(&mut self, node: &Node, service: &Service) -> Option<BackendTls> {
        let fields = self.fields(node, "a service's `tls`", &["ca", "server_name", "sans", "cert", "key"])?;
        let ca = self.require(fields, "ca", "ca.pem").and_then(|node| self.certificates(node));
        let identity = fields.get("cert").or(fields.get("key")).and_then(|_| self.identity(fields));
        let mut sans = fields.get("sans").map(|node| self.each(node, Self::san)).unwrap_or_default();

        let dns_names: BTreeSet<_> = service.dns_names().collect();
        let server = match fields.get("server_name") {
            Some(node) => Some(self.host(node)?),
            None => dns_names.first().filter(|_| dns_names.len() == 1).map(|&name| Host::Dns(name.clone())),
        };
        let name = server.as_ref().map(|host| host.to_string().trim_end_matches('.').to_owned());
        if sans.is_empty() {
            let unverified = "nothing says whom the backends' certificates must name";
            sans.push(
                name.clone().or_else(|| {
                    self.refuse(node.span, unverified, "add `server_name`, or a list of `sans`")
                })?,
            );
        }
        // SNI carries names only.
        let server_name = name.filter(|_| matches!(server, Some(Host::Dns(_))));
        Some(BackendTls { ca: encode(&ca?), server_name, sans, identity })
    }

    pub(super) fn san(&mut self, node: &Node) -> Option<String> {
        self.name(node).map(|name| name.to_string())
    }

    fn identity(&mut self, fields: Fields) -> Option<Identity> {
        let (cert_node, key_node) =
            (self.require(fields, "cert", "tls.crt"), self.require(fields, "key", "tls.key"));
        let chain = cert_node.and_then(|node| self.certificates(node));
        let key = key_node.and_then(|node| self.private_key(node));
        let (chain, (key, public_key)) = (chain?, key?);

        let (_, leaf) = X509Certificate::from_der(chain.first()?.contents()).ok()?;
        if leaf.public_key().raw != public_key {
            let mend =
                "use the key that the certificate was issued for; in a chain, that certificate comes first";
            return self.refuse(key_node?.span, "this key does not match the certificate", mend);
        }
        if let Some(flaw) = flaw_for_envoy(&leaf) {
            return self.refuse(
                cert_node?.span,
                format!("Envoy refuses a certificate that {flaw}"),
                "have another issued",
            );
        }
        let validity = leaf.validity();
        if !validity.is_valid_at(ASN1Time::now()) {
            let problem = format!(
                "this certificate is valid only from {} to {}",
                validity.not_before, validity.not_after
            );
            self.warn(cert_node?.span, problem, "renew it: peers will refuse it");
        }
        Some(Identity { chain: encode(&chain), key: encode(&[key]) })
    }

    /// Only the certificates of the file: it may hold a key too, which must not travel with them.
    fn certificates(&mut self, node: &Node) -> Option<Vec<Pem>> {
        let mut blocks = self.pem_file(node)?;
        blocks.retain(|block| block.tag() == "CERTIFICATE");
        if blocks.is_empty()
            || blocks.iter().any(|block| X509Certificate::from_der(block.contents()).is_err())
        {
            let mend = "point to a PEM file, with blocks that begin `-----BEGIN CERTIFICATE-----`";
            return self.refuse(node.span, "this file holds no certificate, or a damaged one", mend);
        }
        Some(blocks)
    }

    /// The key, and its public half as a certificate holds it.
    fn private_key(&mut self, node: &Node) -> Option<(Pem, Vec<u8>)> {
        let Some(block) = self.pem_file(node)?.into_iter().find(|block| block.tag().ends_with("PRIVATE KEY"))
        else {
            return self.refuse(node.span, "this file holds no private key", "point to the key's PEM file");
        };
        if block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
            return self.refuse(
                node.span,
                "this key has a passphrase",
                "remove it with `openssl pkey -in OLD -out NEW`",
            );
        }
        let key = PrivateKeyDer::try_from(block.contents())
            .ok()
            .and_then(|der| rustls::crypto::aws_lc_rs::sign::any_supported_type(&der).ok())
            .filter(|key| matches!(key.algorithm(), SignatureAlgorithm::RSA | SignatureAlgorithm::ECDSA));
        match key.as_ref().and_then(|key| key.public_key()) {
            Some(public) => Some((block, public.to_vec())),
            None => self.refuse(
                node.span,
                "Envoy cannot use this key",
                "use RSA of 2048 to 8192 bits, or ECDSA on P-256, P-384 or P-521",
            ),
        }
    }

    fn pem_file(&mut self, node: &Node) -> Option<Vec<Pem>> {
        let written = self.text(node)?;
        if written.contains(['\n', '\0']) || written.contains("-----BEGIN") {
            return self.refuse(
                node.span,
                "this is not a file's path",
                "save the PEM text in a file, and write its path here",
            );
        }
        let (seen, content) = Seen::read(self.text.path.parent().unwrap_or(Path::new("")).join(written));
        self.dependencies.push(seen);
        let problem = match content.map(pem::parse_many) {
            Ok(Ok(blocks)) => return Some(blocks),
            Ok(Err(_)) => (format!("{} is not valid PEM", quoted(written)), "copy the file again, whole"),
            Err(cause) => (
                format!("cannot read {}: {cause}", quoted(written)),
                "point to a PEM file; a relative path starts at this file's folder",
            ),
        };
        self.refuse(node.span, problem.0, problem.1)
    }
}

fn flaw_for_envoy(leaf: &X509Certificate<'_>) -> Option<&'static str> {
    const TLS_FEATURE: &str = "1.3.6.1.5.5.7.1.24";
    let has_name = leaf.subject().iter_common_name().next().is_some()
        || matches!(leaf.subject_alternative_name(), Ok(Some(_)));
    let is_elliptic = matches!(leaf.public_key().parsed(), Ok(PublicKey::EC(_)));
    if !has_name {
        Some("has neither a common name nor a SAN")
    } else if leaf.extensions().iter().any(|extension| extension.oid.to_id_string() == TLS_FEATURE) {
        Some("demands OCSP stapling")
    } else {
        let may_not_sign = leaf.key_usage().ok()?.is_some_and(|usage| !usage.value.digital_signature());
        (is_elliptic && may_not_sign).then_some("lacks the key usage digitalSignature")
    }
}

/// Written anew, so that the way a file was saved makes no difference to what is served.
fn encode(blocks: &[Pem]) -> String {
    blocks
        .iter()
        .map(|block| pem::encode_config(block, EncodeConfig::new().set_line_ending(LineEnding::LF)))
        .collect()
}
