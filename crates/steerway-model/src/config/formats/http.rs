//! The parts of URLs and requests: addresses, hosts, paths, methods and headers.

use serde_json::Value as Json;
use steerway_util::address::{Address, Host};

use super::scalars::Text;
use crate::config::{Definitions, Format, Node, Reader, TextFormat, quoted};
use crate::validate::{InvalidValue, re2};

/// A DNS name or an IP address.
#[derive(Debug)]
pub struct HostName;

impl TextFormat for HostName {
    type Value = Host;

    fn parse(text: &str) -> Result<Host, InvalidValue> {
        text.parse().map_err(|fix| InvalidValue::new(format!("{} is not a host", quoted(text)), fix))
    }
}

/// A host, read into the form that it has in a URL.
#[derive(Debug)]
pub struct UrlHost;

impl TextFormat for UrlHost {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        Ok(match HostName::parse(text)? {
            Host::Ip(ip) if ip.is_ipv6() => format!("[{ip}]"),
            host => host.to_string(),
        })
    }
}

/// `host:port`.
#[derive(Debug)]
pub struct SocketAddress;

impl Format for SocketAddress {
    type Value = Address;

    fn read(node: &Node, reader: &mut Reader) -> Option<Address> {
        let Some(text) = node.scalar() else {
            return reader.expected(node, "an address", "host:port, with no space after the colon");
        };
        let fix = match text.trim().parse::<Address>() {
            Ok(Address { port: 0, .. }) => "write a port from 1 to 65535",
            Ok(address) => return Some(address),
            Err(fix) => fix,
        };
        reader.refuse(node.span, format!("{} is not an address", quoted(text)), fix)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Text::schema(definitions)
    }
}

#[derive(Debug)]
pub struct UrlPath;

impl TextFormat for UrlPath {
    type Value = String;

    fn parse(path: &str) -> Result<String, InvalidValue> {
        if !path.starts_with('/') || !path.bytes().all(|byte| byte.is_ascii_graphic()) {
            let fix = "start it with `/`, and percent-encode spaces and all that is not ASCII";
            return Err(InvalidValue::new(format!("{} is not a path", quoted(path)), fix));
        }
        Ok(path.into())
    }
}

/// An HTTP method, read into upper case.
#[derive(Debug)]
pub struct Method;

impl TextFormat for Method {
    type Value = String;

    fn parse(method: &str) -> Result<String, InvalidValue> {
        match http::Method::try_from(method) {
            Ok(_) => Ok(method.to_ascii_uppercase()),
            Err(_) => Err(InvalidValue::new(
                format!("{} is not a method", quoted(method)),
                "write one, such as GET",
            )),
        }
    }
}

/// The name of a header or pseudo-header whose value Envoy is to look at, read into lower case.
#[derive(Debug)]
pub struct MatchedHeader;

impl TextFormat for MatchedHeader {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let name = text.to_ascii_lowercase();
        if http::HeaderName::try_from(name.strip_prefix(':').unwrap_or(&name)).is_err() {
            let problem = format!("{} is not a header name", quoted(&name));
            return Err(InvalidValue::new(problem, "use letters, digits and `-`"));
        }
        // Envoy keeps the host under HTTP/2's name for it.
        Ok(if name == "host" { ":authority".into() } else { name })
    }
}

/// The name of a header that a policy reads or sets, read into lower case. It is safe in Envoy's format strings.
#[derive(Debug)]
pub struct HeaderName;

impl TextFormat for HeaderName {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        plain_name(text, "a header name").map(str::to_ascii_lowercase)
    }
}

#[derive(Debug)]
pub struct CookieName;

impl TextFormat for CookieName {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        plain_name(text, "a cookie's name").map(Into::into)
    }
}

fn plain_name<'a>(text: &'a str, what: &str) -> Result<&'a str, InvalidValue> {
    if (1..=256).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        return Ok(text);
    }
    Err(InvalidValue::new(
        format!("{} is not {what}", quoted(text)),
        "use up to 256 letters, digits, `-`, `_` and `.`",
    ))
}

#[derive(Debug)]
pub struct HeaderValue;

impl TextFormat for HeaderValue {
    type Value = String;

    fn parse(value: &str) -> Result<String, InvalidValue> {
        if value.contains(char::is_control) {
            return Err(InvalidValue::new(
                "a header cannot hold a control character",
                "write the value on one line",
            ));
        }
        Ok(value.into())
    }
}

/// A regex in RE2's syntax.
#[derive(Debug)]
pub struct Regex;

impl TextFormat for Regex {
    type Value = String;

    fn parse(regex: &str) -> Result<String, InvalidValue> {
        match re2::check(regex) {
            Ok(()) => Ok(regex.into()),
            Err(cause) => Err(InvalidValue::new(format!("not a valid regex: {cause}"), re2::FIX)),
        }
    }
}
