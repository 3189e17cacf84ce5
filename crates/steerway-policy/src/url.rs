//! URLs that Envoy itself sends requests to, such as that of a key set.

use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::HttpUri;
use http::Uri;
use serde::{Deserialize, Serialize};
use steerway_model::config::{Reader, Span, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::{CertificateChain, system_roots};
use steerway_model::{Address, ClusterRef, Host, Name, Traffic, UpstreamOverride, is_on_own_machine};

use crate::envoy::ProxyView;
use crate::filters::fingerprint;
use crate::proto::http_uri;

const MAX_URL_BYTES: usize = 2048;

/// A server that is no service. It gets a cluster of its own, whose name Envoy resolves.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HttpOrigin {
    pub address: Address,
    /// The CAs in PEM, for HTTPS.
    pub ca: Option<Arc<str>>,
    /// Tells the CAs from others, and is quick to hash.
    ca_id: String,
}

impl HttpOrigin {
    /// The server of an `http` or `https` URL. HTTPS is verified with `ca`, or else with the server's own CAs.
    pub fn of_url(url: &str, ca: Option<Arc<str>>) -> Result<Self, InvalidValue> {
        let (address, is_https) = parse_url(url)?;
        let no_roots = || {
            InvalidValue::new(
                "this machine has no CAs to verify the URL with",
                "install the system's, or add `ca`",
            )
        };
        Ok(match ca {
            _ if !is_https => Self { address, ca: None, ca_id: String::new() },
            Some(ca) => Self { address, ca_id: format!(" {}", fingerprint(&ca)), ca: Some(ca) },
            None => Self { address, ca: Some(system_roots().ok_or_else(no_roots)?), ca_id: " https".into() },
        })
    }

    /// No service's name has a space.
    pub fn cluster_name(&self) -> String {
        format!("{} (url{})", self.address, self.ca_id)
    }
}

impl std::fmt::Debug for HttpOrigin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.cluster_name())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteUrl {
    pub text: String,
    server: Server,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Server {
    Origin(HttpOrigin),
    Service(Name, UpstreamOverride),
}

impl std::hash::Hash for RemoteUrl {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.text, self.origin().map(|origin| &origin.ca_id)).hash(state);
        if let Some(custom) = self.service_cluster().and_then(|cluster| cluster.upstream.custom()) {
            custom.hash(state);
        }
    }
}

/// Checks an `http` or `https` URL. Returns its server, and whether that speaks HTTPS.
pub fn parse_url(text: &str) -> Result<(Address, bool), InvalidValue> {
    // The text is not shown, since it may hold a password.
    let invalid = |fix: &str| InvalidValue::new("this is not a URL that can be used", fix);
    let is_plain = text.len() <= MAX_URL_BYTES
        && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\\\"<>^`{|}".contains(&byte));
    let uri = text.parse::<Uri>().ok().filter(|_| is_plain);
    let parts = uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.authority()));
    let Some((scheme @ ("http" | "https"), authority)) = parts else {
        return Err(invalid("write one such as https://id.example.com/keys, without spaces or a fragment"));
    };
    if authority.as_str().contains('@') {
        return Err(invalid("leave out the user name and the password"));
    }
    // Envoy would reject the filters of the whole proxy.
    if authority.as_str().contains(['_', '+']) {
        return Err(invalid("use a host and a port without `_` or `+`"));
    }
    let is_https = scheme == "https";
    let with_port = if authority.as_str() == authority.host() {
        format!("{authority}:{}", if is_https { 443 } else { 80 })
    } else {
        authority.to_string()
    };
    match with_port.parse::<Address>() {
        Ok(Address { port: 0, .. }) => Err(invalid("write a port from 1 to 65535")),
        outcome => outcome.map(|address| (address, is_https)).map_err(invalid),
    }
}

/// The Kubernetes Service that a URL names, as in `NAME.NAMESPACE.svc.cluster.local`.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServiceHost<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
}

impl<'a> ServiceHost<'a> {
    /// `host` is in lower case. A cluster may have any domain, but under a public one HTTPS may mean a server outside.
    pub fn parse(host: &'a str, is_https: bool) -> Option<Self> {
        match host.trim_end_matches('.').split('.').collect::<Vec<_>>()[..] {
            [name, namespace, "svc"] | [name, namespace, "svc", .., "local"] => {
                Some(Self { name, namespace })
            }
            [name, namespace, "svc", ..] if !is_https => Some(Self { name, namespace }),
            _ => None,
        }
    }
}

impl RemoteUrl {
    pub(crate) const TIMEOUT: Duration = Duration::from_secs(5);

    /// Without `ca`, HTTPS is verified with the server's own CAs.
    pub fn new(text: &str, ca: Option<Arc<str>>) -> Result<Self, InvalidValue> {
        Ok(Self { text: text.into(), server: Server::Origin(HttpOrigin::of_url(text, ca)?) })
    }

    /// A tenant's URL must not lead Envoy into the cluster or to its own machine. So it names a Service that the
    /// tenant may use, or else a host that proves its name with a public CA.
    pub(crate) fn read(
        text: &str,
        ca: Option<&CertificateChain>,
        span: Span,
        reader: &mut Reader,
    ) -> Option<Self> {
        let (address, is_https) = reader.check(span, parse_url(text))?;
        if reader.is_tenant() {
            let host = address.host.to_string().to_ascii_lowercase();
            if let Some(ServiceHost { name, namespace }) = ServiceHost::parse(&host, is_https) {
                let service = reader.environment.service(&format!("{namespace}/{name}:{}", address.port));
                let service = reader.check(span, service)?;
                if !is_https {
                    return Some(Self::of_service(text, service, UpstreamOverride::None));
                }
            } else if !is_https
                || ca.is_some()
                || matches!(address.host, Host::Ip(ip) if is_on_own_machine(ip))
            {
                let problem = format!("a policy may not send Envoy to {}", quoted(text));
                let fix = "use HTTPS with a CA that the server trusts, or name a Service, as in http://NAME.NAMESPACE.svc:8080/";
                return reader.refuse(span, problem, fix);
            }
        }
        reader.check(span, Self::new(text, ca.map(|ca| ca.to_pem().into())))
    }

    /// For a URL that `parse_url` accepts.
    pub fn of_service(text: &str, service: Name, upstream: UpstreamOverride) -> Self {
        Self { text: text.into(), server: Server::Service(service, upstream) }
    }

    pub fn origin(&self) -> Option<&HttpOrigin> {
        match &self.server {
            Server::Origin(origin) => Some(origin),
            Server::Service(..) => None,
        }
    }

    pub(crate) fn service_cluster(&self) -> Option<ClusterRef<'_>> {
        let Server::Service(service, upstream) = &self.server else { return None };
        Some(ClusterRef { service, upstream, traffic: Traffic::Requests })
    }

    pub(crate) fn to_envoy(&self, proxy: &dyn ProxyView) -> Option<HttpUri> {
        let of_service = self.service_cluster().map(|cluster| proxy.cluster_name(cluster));
        http_uri(
            self.text.clone(),
            of_service.or(self.origin().map(HttpOrigin::cluster_name))?,
            Self::TIMEOUT,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_that_envoy_cannot_parse_is_refused() {
        for url in ["http://a_b.test/", "http://a.test:+80/", "http://a.test:/", "http://[fe80::1%25a]/"] {
            assert!(parse_url(url).is_err(), "{url}");
        }
        assert!(parse_url("http://[::1]/a_b?c=+[1]").is_ok());
    }

    #[test]
    fn a_service_has_any_cluster_domain_unless_https_may_lead_outside() {
        let keys = || Some(ServiceHost { name: "keys", namespace: "shop" });
        for host in ["keys.shop.svc", "keys.shop.svc.cluster.local.", "keys.shop.svc.east.local"] {
            assert_eq!(ServiceHost::parse(host, true), keys(), "{host}");
        }
        assert_eq!(ServiceHost::parse("keys.shop.svc.example.com", false), keys());
        assert_eq!(ServiceHost::parse("keys.shop.svc.example.com", true), None);
        assert_eq!(ServiceHost::parse("keys.shop.example.com", false), None);
    }
}
