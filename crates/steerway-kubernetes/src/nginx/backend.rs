//! How a backend is spoken to, chosen and mirrored.

use steerway_model::{Name, TlsParameters};
use steerway_policy::Variable;
use steerway_policy::request_hash::{HashSource, HashedPart, RequestHash};

use super::auth_url::{Server, Url};
use super::reader::{Outcome, Reader};
use super::text::{Piece, Text};
use super::values::{self, on_or_off};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BackendProtocol {
    Http,
    Https,
    /// The scheme of the client's connection.
    LikeClient,
    Grpc,
    Grpcs,
}

pub(super) fn protocol(text: &str) -> Result<BackendProtocol, String> {
    use BackendProtocol::{Grpc, Grpcs, Http, Https, LikeClient};
    if text.eq_ignore_ascii_case("FCGI") {
        return Err("Envoy does not speak FastCGI; put a web server in front of the process".into());
    }
    values::one_of(&[
        ("HTTP", Http),
        ("HTTPS", Https),
        ("AUTO_HTTP", LikeClient),
        ("GRPC", Grpc),
        ("GRPCS", Grpcs),
    ])(text)
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct BackendTls {
    pub(crate) secret: Option<Name>,
    pub(crate) verifies: bool,
    pub(crate) name: Option<String>,
    pub(crate) sends_name: bool,
    pub(crate) parameters: TlsParameters,
}

impl BackendTls {
    pub(super) fn read(reader: &mut Reader<'_>, namespace: &str) -> Self {
        let verifies = reader.get("proxy-ssl-verify", on_or_off) == Some(true);
        if verifies && !reader.has("proxy-ssl-secret") {
            reader
                .reject("proxy-ssl-verify", "add proxy-ssl-secret with the CAs to verify by, or write `off`");
        }
        let version =
            reader.get_same_if("proxy-ssl-protocols", values::protocols, |versions| versions.is_whole);
        let ciphers = reader.get_same_if("proxy-ssl-ciphers", values::ciphers, |suites| suites.is_whole);
        Self {
            secret: reader.get("proxy-ssl-secret", values::own_object(namespace)),
            verifies,
            name: reader.get("proxy-ssl-name", values::host),
            sends_name: reader.get("proxy-ssl-server-name", on_or_off) == Some(true),
            parameters: TlsParameters {
                ciphers: ciphers.unwrap_or_default().value,
                ..TlsParameters::only(version.unwrap_or_default().value)
            },
        }
    }
}

/// Fixed text changes which backend a hash leads to, but not which requests share one.
pub(super) fn hash(text: &str) -> Result<RequestHash, String> {
    let header = |name: &str| HashSource::Header(name.into());
    let source =
        |variable| match variable {
            Variable::ClientAddress => Ok(HashSource::ClientIp),
            Variable::Target | Variable::EscapedTarget => Ok(header(":path")),
            Variable::Path => Ok(HashSource::Path),
            Variable::Host => Ok(header(":authority")),
            Variable::Method => Ok(header(":method")),
            Variable::Scheme => Ok(header("x-forwarded-proto")),
            Variable::Header(name) => Ok(HashSource::Header(name)),
            Variable::Cookie(name) => Ok(HashSource::Cookie(name)),
            Variable::Parameter(name) => Ok(HashSource::Parameter(name)),
            _ => Err("hash $remote_addr, $request_uri, $uri, $host, or a header, a cookie or a parameter"
                .to_owned()),
        };
    let mut sources = Vec::new();
    for piece in Text::parse(text)?.0 {
        let Piece::Variable(variable) = piece else { continue };
        sources.push(match source(variable)? {
            // Envoy compares these names in the letter case in which they are written.
            HashSource::Cookie(name) => HashSource::Cookie(as_written(text, "cookie_", name)),
            HashSource::Parameter(name) => HashSource::Parameter(as_written(text, "arg_", name)),
            other => other,
        });
    }
    if sources.is_empty() {
        sources.push(header(":scheme"));
    }
    Ok(RequestHash(sources.into_iter().map(|source| HashedPart { source, is_terminal: false }).collect()))
}

fn as_written(text: &str, prefix: &str, name: String) -> String {
    let start = text.to_ascii_lowercase().find(&format!("{prefix}{name}")).map(|start| start + prefix.len());
    start.and_then(|start| text.get(start..start + name.len())).map_or(name, Into::into)
}

#[derive(Clone, PartialEq)]
pub(crate) struct MirrorTarget {
    /// In the Ingress's namespace.
    pub(crate) service: Name,
    pub(crate) port: u16,
    pub(crate) is_https: bool,
    pub(crate) host: String,
}

impl MirrorTarget {
    pub(super) fn read(reader: &mut Reader<'_>, namespace: &str) -> Option<Self> {
        let parse = |text| {
            let url = Url::parse(text, namespace)?;
            let is_whole_target = url.target.0 == [Piece::Variable(Variable::Target)];
            match &url.server {
                Server::Service(service) if &*service.namespace == namespace && is_whole_target => Ok(Self {
                    service: service.name.clone(),
                    port: url.port_or_default(),
                    is_https: url.is_https,
                    host: url.host,
                }),
                _ => Err(format!(
                    "write http://NAME.{namespace}.svc.cluster.local$request_uri; for a server elsewhere, make that Service an ExternalName, and give `serve` --ingress-external-names"
                )),
            }
        };
        let is_rewritten = reader.has("rewrite-target");
        let target = reader.get_same_if("mirror-target", parse, |_| !is_rewritten);
        let host = reader.get("mirror-host", |text| values::authority(text).map(|_| text.to_owned()));
        // A copy with the body could carry what the user has meant to keep from the mirror.
        if reader.get_same_if("mirror-request-body", on_or_off, |&is_on| is_on) == Some(false) {
            let why = "copies always have the body; remove mirror-request-body";
            reader.set("mirror-target", Outcome::Unsupported(why.into()));
            return None;
        }
        target.map(|target| Self { host: host.unwrap_or(target.host), ..target })
    }
}
