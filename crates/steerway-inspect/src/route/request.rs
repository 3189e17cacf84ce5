//! Reads a request as a user types it, into what a client would send.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Envoy's own limit.
const MAX_REQUEST_BYTES: usize = 60 << 10;
/// Together with all that is not ASCII, which no request line may hold.
const ENCODED_BY_CLIENTS: &AsciiSet = &CONTROLS.add(b' ');
const EXAMPLE: &str = "write one such as https://shop.example.com/cart?id=1 or xds:///checkout/shop.Cart/Add";

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RouteQuery {
    /// A URL with the scheme `http`, `https`, `tcp`, `tls` or `udp`; or `xds:///SERVICE`, and perhaps the path of a method.
    pub url: String,
    /// The proxy that gets the request. It may be left out if there is only one.
    pub proxy: Option<String>,
    /// The default is GET.
    pub method: Option<String>,
    /// One `NAME: VALUE` on each line.
    pub headers: Option<String>,
    /// The port or address of the listener, where that is not the URL's port.
    pub listener: Option<String>,
    /// The address that the connection comes from.
    pub client_ip: Option<String>,
    /// The member of the mesh that calls: `NAMESPACE/POD`, `NAMESPACE/SERVICEACCOUNT`, a service of Consul, a SPIFFE ID, or
    /// `plain-text`. `url` may then be a service's name, which stands for any call.
    #[serde(default)]
    pub from: Option<String>,
}

pub(super) enum Target {
    Proxied(Request),
    Grpc(GrpcCall),
}

pub(super) struct Request {
    pub(super) scheme: Scheme,
    /// What the client dials: in lower case, and without a final dot.
    pub(super) host: String,
    pub(super) port: Option<u16>,
    pub(super) method: Method,
    /// The `Host` header.
    pub(super) authority: String,
    /// The path and the query.
    pub(super) target: String,
    pub(super) headers: HeaderMap,
    pub(super) peer: Option<IpAddr>,
}

pub(super) struct GrpcCall {
    /// The service's name, and perhaps a method's path.
    pub(super) target: String,
    pub(super) headers: HeaderMap,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scheme {
    Http,
    Https,
    Tcp,
    Tls,
    Udp,
}

impl Scheme {
    pub(super) fn has_tls(self) -> bool {
        matches!(self, Self::Https | Self::Tls)
    }

    pub(super) fn default_port(self) -> Option<u16> {
        match self {
            Self::Http => Some(80),
            Self::Https | Self::Tls => Some(443),
            Self::Tcp | Self::Udp => None,
        }
    }
}

impl Request {
    pub(super) fn ip(&self) -> Option<IpAddr> {
        self.host.trim_matches(['[', ']']).parse().ok()
    }
}

/// A field of a form that is left empty counts as not given.
pub(super) fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl RouteQuery {
    /// Finds the errors that it has for any configuration.
    pub fn check(&self) -> Result<(), String> {
        self.parse().map(drop)
    }

    pub(super) fn parse(&self) -> Result<Target, String> {
        let lines = given(&self.headers).unwrap_or_default();
        if self.url.len() + lines.len() > MAX_REQUEST_BYTES {
            let limit = MAX_REQUEST_BYTES >> 10;
            return Err(format!("the URL and the headers are over the limit of {limit} KiB: shorten them"));
        }
        let mut headers = parse_headers(lines)?;
        let url = self.url.trim();
        if let Some(target) = url.strip_prefix("xds:") {
            let target = match target.strip_prefix("//") {
                Some(rest) => {
                    rest.strip_prefix('/').ok_or("an xds target has three slashes: xds:///SERVICE")?
                }
                None => target.trim_start_matches('/'),
            };
            if target.is_empty() {
                return Err("name the service: xds:///SERVICE".into());
            }
            return Ok(Target::Grpc(GrpcCall { target: target.into(), headers }));
        }
        let (scheme, rest) = split_scheme(url)?;
        // A client keeps the fragment to itself.
        let rest = rest.split('#').next().unwrap_or(rest);
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (host, port) =
            parse_authority(authority).map_err(|fix| format!("the URL's host is not valid: {fix}"))?;
        let authority = match headers.remove("host") {
            Some(header) => {
                let text = String::from_utf8_lossy(header.as_bytes()).into_owned();
                parse_authority(&text).map_err(|fix| format!("the Host header is not valid: {fix}"))?;
                text
            }
            None if port == scheme.default_port() => host.clone(),
            None => authority.into(),
        };
        let slash = if target.starts_with('/') { "" } else { "/" };
        let peer = given(&self.client_ip).map(|text| {
            text.parse().map_err(|_| format!("`{text}` is not an IP address: write one such as 192.0.2.7"))
        });
        Ok(Target::Proxied(Request {
            scheme,
            host: host.trim_end_matches('.').to_ascii_lowercase(),
            port,
            method: parse_method(given(&self.method).unwrap_or("GET"))?,
            authority,
            target: format!("{slash}{}", utf8_percent_encode(target, ENCODED_BY_CLIENTS)),
            headers,
            peer: peer.transpose()?,
        }))
    }
}

/// As for curl, a URL without a scheme is HTTP.
fn split_scheme(url: &str) -> Result<(Scheme, &str), String> {
    let Some((name, rest)) = url.split_once("://").filter(|(name, _)| !name.contains(['/', '?'])) else {
        return Ok((Scheme::Http, url));
    };
    let scheme = match &*name.to_ascii_lowercase() {
        "http" | "ws" => Scheme::Http,
        "https" | "wss" => Scheme::Https,
        "tcp" => Scheme::Tcp,
        "tls" => Scheme::Tls,
        "udp" => Scheme::Udp,
        _ => return Err(format!("the scheme `{name}` is not known: use http, https, tcp, tls, udp or xds")),
    };
    Ok((scheme, rest))
}

/// The text is not quoted in an error, since it may hold a password.
fn parse_authority(text: &str) -> Result<(String, Option<u16>), &'static str> {
    if text.contains('@') {
        return Err("leave out the name and the password, and give an Authorization header");
    }
    if !text.is_ascii() {
        return Err("write it in Punycode, as clients send it");
    }
    let authority = text.parse::<Authority>().ok().filter(|authority| !authority.host().is_empty());
    let authority = authority.ok_or(EXAMPLE)?;
    if authority.port_u16().is_none() && authority.host() != text {
        return Err("a port is a number up to 65535");
    }
    Ok((authority.host().into(), authority.port_u16()))
}

fn parse_method(text: &str) -> Result<Method, String> {
    match Method::try_from(&*text.to_ascii_uppercase()) {
        Ok(Method::CONNECT) => {
            Err("listeners take no CONNECT requests: for a TCP listener, use tcp://".into())
        }
        Ok(method) => Ok(method),
        Err(_) => Err(format!("`{text}` is not a method: write one such as POST")),
    }
}

/// A line is not quoted in an error, since it may hold a token.
fn parse_headers(lines: &str) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (index, line) in lines.lines().map(str::trim).filter(|line| !line.is_empty()).enumerate() {
        let parsed = line.split_once(':').and_then(|(name, value)| {
            Some((HeaderName::try_from(name.trim()).ok()?, HeaderValue::try_from(value.trim()).ok()?))
        });
        let (name, value) =
            parsed.ok_or_else(|| format!("header {} is not valid: write it as `NAME: VALUE`", index + 1))?;
        headers.try_append(name, value).map_err(|error| error.to_string())?;
    }
    Ok(headers)
}
