//! Parses `server_uri`, in the forms that people write. It gives addresses, and never decides whether to use TLS.

use std::path::PathBuf;
use std::sync::Arc;

use steerway_net::{DialTarget, PeerAddress};

const FORMS: &str =
    "write host:port, dns:///host:port, ipv4:address,address, unix:path, or an http or https URL";

/// `secure` is what the credentials say. A scheme that says otherwise gets a warning.
pub(super) fn parse(uri: &str, secure: bool) -> Result<Vec<DialTarget>, String> {
    let uri = uri.trim();
    let unix = |path: PathBuf| Ok(vec![DialTarget::Fixed(PeerAddress::Unix(Arc::new(path)))]);
    let (scheme, rest) = uri.split_once(':').unwrap_or_default();
    match (&*scheme.to_ascii_lowercase(), rest.strip_prefix("//")) {
        ("unix", _) if !rest.trim_matches('/').is_empty() => {
            unix(rest.strip_prefix("//").unwrap_or(rest).into())
        }
        ("unix-abstract", _) => unix(format!("\0{rest}").into()),
        ("ipv4" | "ipv6", _) => {
            rest.trim_start_matches('/').split(',').map(|address| host_port(address.trim(), 443)).collect()
        }
        (web @ ("http" | "https"), Some(authority)) => {
            if secure != (web == "https") {
                let used = if secure { "TLS" } else { "plain text" };
                tracing::warn!(
                    server_uri = uri,
                    "the scheme disagrees with channel_creds, which decide: connecting in {used}"
                );
            }
            Ok(vec![host_port(authority.trim_end_matches('/'), if web == "http" { 80 } else { 443 })?])
        }
        ("dns" | "passthrough", Some(path)) => match path.strip_prefix('/') {
            Some(name) => Ok(vec![host_port(name, 443)?]),
            None => {
                Err("a DNS server of its own is not supported: write dns:///host:port, with three slashes"
                    .into())
            }
        },
        // `dns:53` is a host called `dns` and its port.
        ("dns", None) if rest.parse::<u16>().is_err() => Ok(vec![host_port(rest, 443)?]),
        _ => Ok(vec![host_port(uri, 443)?]),
    }
}

fn host_port(text: &str, default_port: u16) -> Result<DialTarget, String> {
    if text.parse::<std::net::Ipv6Addr>().is_ok() {
        return Ok(DialTarget::new(text, default_port));
    }
    let unreadable = || format!("cannot read {text:?}: {FORMS}");
    let authority: http::uri::Authority = text.parse().map_err(|_| unreadable())?;
    let port = if authority.host() == text { Some(default_port) } else { authority.port_u16() };
    let port = port
        .filter(|&port| port != 0 && !authority.host().is_empty() && !text.contains('@'))
        .ok_or_else(unreadable)?;
    Ok(DialTarget::new(authority.host().trim_matches(['[', ']']), port))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_is_read() {
        for (uri, expected) in [
            ("xds.test:18000", "xds.test:18000"),
            (" xds.test ", "xds.test:443"),
            ("dns:///xds.test:1", "xds.test:1"),
            ("dns:xds.test:1", "xds.test:1"),
            ("dns:53", "dns:53"),
            ("http://xds.test/", "xds.test:80"),
            ("HTTPS://[::1]:2", "[::1]:2"),
            ("ipv4:127.0.0.1:1,127.0.0.2", "127.0.0.1:1 127.0.0.2:443"),
            ("unix:///etc/istio/proxy/XDS", "unix:/etc/istio/proxy/XDS"),
            ("unix:xds.sock", "unix:xds.sock"),
        ] {
            let targets: Vec<_> = super::parse(uri, false).unwrap().iter().map(ToString::to_string).collect();
            assert_eq!(targets.join(" "), expected);
        }
        for uri in [
            "",
            "unix:",
            "a:b",
            "a:0",
            "a:70000",
            "grpc://a:1",
            "http://a:1/path",
            "dns://resolver/a:1",
            "u@a:1",
        ] {
            assert!(super::parse(uri, false).is_err(), "{uri}");
        }
    }
}
