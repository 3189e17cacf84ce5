//! Text with nginx's variables.

use std::collections::BTreeMap;

use steerway_policy::{Part, Template, Variable};

use super::values;
use crate::object::ObjectKey;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Text(pub(super) Vec<Piece>);

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Piece {
    Text(String),
    Variable(Variable),
    Namespace,
    IngressName,
    ServiceName,
    ServicePort,
    RulePath,
    /// A group of the path's regex.
    Group(u32),
}

/// The values that are known once a route is built.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) ingress: &'a ObjectKey,
    pub(crate) service: &'a str,
    pub(crate) port: &'a str,
    pub(crate) path: &'a str,
}

/// The variables that a snippet has defined.
pub(super) type Defined = BTreeMap<String, Variable>;

impl Text {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        Self::parse_with(text, &Defined::new())
    }

    pub(super) fn parse_with(text: &str, defined: &Defined) -> Result<Self, String> {
        let parsed = Self::parse_with_groups(text, defined)?;
        if parsed.has_groups() {
            return Err("only rewrite-target can use the groups of a regex, such as $1".into());
        }
        Ok(parsed)
    }

    pub(super) fn parse_with_groups(text: &str, defined: &Defined) -> Result<Self, String> {
        values::header_value(text)?;
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            let (name, after) = split_name(after).ok_or("write a variable's name after each `$`")?;
            pieces.extend([Piece::Text(before.into()), piece(&name.to_ascii_lowercase(), defined)?]);
            rest = after;
        }
        pieces.push(Piece::Text(rest.into()));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(Self(pieces))
    }

    pub(crate) fn literal(text: &str) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    pub(super) fn has_groups(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Group(_)))
    }

    pub(crate) fn at(&self, place: Place<'_>) -> Template {
        let part = |piece: &Piece| match piece {
            Piece::Variable(variable) => Part::Variable(variable.clone()),
            Piece::Text(text) => Part::Text(text.clone()),
            Piece::Namespace => Part::Text(place.ingress.namespace.to_string()),
            Piece::IngressName => Part::Text(place.ingress.name.to_string()),
            Piece::ServiceName => Part::Text(place.service.replace(char::is_control, "")),
            Piece::ServicePort => Part::Text(place.port.replace(char::is_control, "")),
            Piece::RulePath => Part::Text(place.path.replace(char::is_control, "")),
            Piece::Group(_) => Part::Text(String::new()),
        };
        self.0.iter().map(part).collect()
    }
}

/// The name at the start of what follows a `$`, and the rest.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (name, rest) = match text.strip_prefix('{') {
        Some(inside) => inside.split_once('}')?,
        None if text.starts_with(|c: char| c.is_ascii_digit()) => text.split_at(1),
        None => text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len())),
    };
    (!name.is_empty() && name.len() <= 256 && name.chars().all(is_in_name)).then_some((name, rest))
}

fn piece(name: &str, defined: &Defined) -> Result<Piece, String> {
    let header = |name: &str| Variable::Header(name.into());
    let variable = match name {
        "namespace" => return Ok(Piece::Namespace),
        "ingress_name" => return Ok(Piece::IngressName),
        "service_name" => return Ok(Piece::ServiceName),
        "service_port" => return Ok(Piece::ServicePort),
        "location_path" => return Ok(Piece::RulePath),
        "scheme" | "pass_access_scheme" => Variable::Scheme,
        "host" | "server_name" => Variable::Host,
        "http_host" | "best_http_host" => header(":authority"),
        "server_port" | "pass_port" | "pass_server_port" => Variable::Port,
        "request_method" => Variable::Method,
        "request_uri" => Variable::Target,
        "escaped_request_uri" => Variable::EscapedTarget,
        "uri" | "document_uri" => Variable::Path,
        "args" | "query_string" => Variable::Query,
        "is_args" => Variable::QueryMark,
        "remote_addr" | "binary_remote_addr" => Variable::ClientAddress,
        "req_id" | "request_id" => header("x-request-id"),
        "proxy_add_x_forwarded_for" | "full_x_forwarded_for" => header("x-forwarded-for"),
        "content_type" => header("content-type"),
        "content_length" => header("content-length"),
        "ssl_client_verify" => Variable::CertificateStatus,
        "ssl_client_s_dn" => Variable::CertificateSubject,
        "ssl_client_i_dn" => Variable::CertificateIssuer,
        "ssl_client_escaped_cert" => Variable::Certificate,
        _ => match (name.split_once('_'), name.parse()) {
            (_, Ok(group @ 1..=9)) => return Ok(Piece::Group(group)),
            (Some(("http", name)), _) if !name.is_empty() => header(&name.replace('_', "-")),
            (Some(("cookie", name)), _) if !name.is_empty() => Variable::Cookie(name.into()),
            (Some(("arg", name)), _) if !name.is_empty() => Variable::Parameter(name.into()),
            _ => defined
                .get(name)
                .cloned()
                .ok_or_else(|| format!("the variable ${name} is not supported; leave it out"))?,
        },
    };
    Ok(Piece::Variable(variable))
}
