//! The `tls` keys, and the certificates and keys that they point to.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use pem::Pem;

use super::disk::Seen;
use super::fault::quoted;
use super::keys;
use super::reader::{Fields, Reader};
use super::yaml::Node;
use crate::model::{BackendTls, Certificate, ClientTrust, Host, Identity, ListenerTls, Service};
use crate::source::checks::keys::{Certificates, Flaw, Key};

impl Reader {
    pub(super) fn listener_tls(&mut self, node: &Node) -> Option<ListenerTls> {
        let fields = self.fields(node, &keys::LISTENER_TLS)?;
        let ca = fields.get("client_ca").and_then(|node| self.certificates(node));
        let clients = ca.map(|ca| ClientTrust { ca: ca.to_pem().into(), is_optional: false });
        let certificate = Certificate { label: None, identity: Arc::new(self.identity(fields)?) };
        Some(ListenerTls { certificates: vec![certificate], only_version: None, clients })
    }

    pub(super) fn backend_tls(&mut self, node: &Node, service: &Service) -> Option<BackendTls> {
        let fields = self.fields(node, &keys::BACKEND_TLS)?;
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
        Some(BackendTls { ca: Some(ca?.to_pem().into()), server_name, sans, identity })
    }

    pub(super) fn san(&mut self, node: &Node) -> Option<String> {
        self.name(node).map(|name| name.to_string())
    }

    fn identity(&mut self, fields: Fields) -> Option<Identity> {
        let (cert_node, key_node) =
            (self.require(fields, "cert", "tls.crt"), self.require(fields, "key", "tls.key"));
        let chain = cert_node.and_then(|node| self.certificates(node));
        let key = key_node.and_then(|node| self.private_key(node));
        let chain = chain?;
        let identity = self.sound(key_node?, chain.with_key(key?))?;
        self.sound(cert_node?, chain.check_for_envoy())?;
        if let Err(Flaw { problem, mend }) = chain.check_dates() {
            self.warn(cert_node?.span, problem, mend);
        }
        Some(identity)
    }

    fn sound<T>(&mut self, node: &Node, outcome: Result<T, Flaw>) -> Option<T> {
        outcome.map_or_else(|Flaw { problem, mend }| self.refuse(node.span, problem, mend), Some)
    }

    fn certificates(&mut self, node: &Node) -> Option<Certificates> {
        let blocks = self.pem_file(node)?;
        self.sound(node, Certificates::among(blocks))
    }

    fn private_key(&mut self, node: &Node) -> Option<Key> {
        let blocks = self.pem_file(node)?;
        self.sound(node, Key::among(blocks))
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
