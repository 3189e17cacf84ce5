//! The values that URLs and requests are made of: addresses, hosts, paths and headers.

use super::fault::quoted;
use super::reader::Reader;
use super::yaml::Node;
use crate::model::{Address, Host};

impl Reader {
    pub(super) fn host(&mut self, node: &Node) -> Option<Host> {
        let text = self.text(node)?;
        text.parse()
            .map_or_else(|mend| self.refuse(node.span, format!("{} is not a host", quoted(text)), mend), Some)
    }

    pub(super) fn url_host(&mut self, node: &Node) -> Option<String> {
        Some(match self.host(node)? {
            Host::Ip(ip) if ip.is_ipv6() => format!("[{ip}]"),
            host => host.to_string(),
        })
    }

    pub(super) fn address(&mut self, node: &Node) -> Option<Address> {
        let Some(text) = node.scalar() else {
            return self.expected(node, "an address", "host:port, with no space after the colon");
        };
        let parsed = text.trim().parse().and_then(|address: Address| match address.port {
            0 => Err("write a port from 1 to 65535"),
            _ => Ok(address),
        });
        parsed.map_or_else(
            |mend| self.refuse(node.span, format!("{} is not an address", quoted(text)), mend),
            Some,
        )
    }

    pub(super) fn header_name(&mut self, node: &Node) -> Option<String> {
        let name = self.text(node)?.to_ascii_lowercase();
        if http::HeaderName::try_from(name.strip_prefix(':').unwrap_or(&name)).is_err() {
            return self.refuse(
                node.span,
                format!("{} is not a header name", quoted(&name)),
                "use letters, digits and `-`",
            );
        }
        // Envoy keeps the host under HTTP/2's name for it.
        Some(if name == "host" { ":authority".into() } else { name })
    }

    pub(super) fn header_value(&mut self, node: &Node) -> Option<String> {
        let value = self.text(node)?;
        if value.contains(char::is_control) {
            return self.refuse(
                node.span,
                "a header cannot hold a control character",
                "write the value on one line",
            );
        }
        Some(value.into())
    }

    pub(super) fn url_path(&mut self, node: &Node) -> Option<String> {
        let path = self.text(node)?;
        if !path.starts_with('/') || !path.bytes().all(|byte| byte.is_ascii_graphic()) {
            let mend = "start it with `/`, and percent-encode spaces and all that is not ASCII";
            return self.refuse(node.span, format!("{} is not a path", quoted(path)), mend);
        }
        Some(path.into())
    }
}
