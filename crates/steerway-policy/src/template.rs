//! Text with variables, which the script of a route fills in for each request.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Its text is data at every step, and is never read as Lua or as a format string.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Template(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    Variable(Variable),
}

/// One that a request lacks is empty.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Variable {
    /// `http` or `https`, as the client sees it.
    Scheme,
    /// The `Host` header in lower case, and without its port.
    Host,
    /// 80 or 443, by the scheme.
    Port,
    Method,
    /// The path and the query.
    Target,
    /// The target with all but letters, digits and `-._~` percent-encoded.
    EscapedTarget,
    Path,
    Query,
    /// `?` if there is a query.
    QueryMark,
    ClientAddress,
    /// In lower case. It may be a pseudo-header.
    Header(String),
    Cookie(String),
    Parameter(String),
    /// A header of the answer that `ForwardAuth` has got, in lower case.
    AuthHeader(String),
    /// `SUCCESS`, `NONE`, or `FAILED:` and a reason.
    CertificateStatus,
    CertificateSubject,
    CertificateIssuer,
    /// In PEM, percent-encoded.
    Certificate,
}

impl Variable {
    /// The name by which `variables.lua` knows it, and its argument.
    fn spelling(&self) -> (&'static str, &str) {
        match self {
            Self::Scheme => ("scheme", ""),
            Self::Host => ("host", ""),
            Self::Port => ("port", ""),
            Self::Method => ("header", ":method"),
            Self::Target => ("header", ":path"),
            Self::EscapedTarget => ("escaped_target", ""),
            Self::Path => ("path", ""),
            Self::Query => ("query", ""),
            Self::QueryMark => ("query_mark", ""),
            Self::ClientAddress => ("client_address", ""),
            Self::Header(name) => ("header", name),
            Self::Cookie(name) => ("cookie", name),
            Self::Parameter(name) => ("parameter", name),
            Self::AuthHeader(name) => ("auth_header", name),
            Self::CertificateStatus => ("certificate_status", ""),
            Self::CertificateSubject => ("certificate", "subjectPeerCertificate"),
            Self::CertificateIssuer => ("certificate", "issuerPeerCertificate"),
            Self::Certificate => ("certificate", "urlEncodedPemEncodedPeerCertificate"),
        }
    }
}

impl Template {
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.0
            .iter()
            .filter_map(|part| if let Part::Variable(variable) = part { Some(variable) } else { None })
    }

    /// `None` if it has a variable.
    pub(crate) fn as_text(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn render(&self, value_of: impl Fn(&Variable) -> String) -> String {
        let text = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Variable(variable) => value_of(variable),
        };
        self.0.iter().map(text).collect()
    }

    pub(crate) fn size(&self) -> usize {
        let length = |part: &Part| match part {
            Part::Text(text) => text.len(),
            Part::Variable(variable) => variable.spelling().1.len(),
        };
        crate::size_of_parts(self.0.iter().map(length))
    }

    pub(crate) fn to_script(&self) -> Value {
        let part = |part: &Part| match part {
            Part::Text(text) => json!(text),
            Part::Variable(variable) => json!(variable.spelling()),
        };
        self.0.iter().map(part).collect()
    }
}

/// Joins neighbouring texts, so that equal templates have equal parts.
impl FromIterator<Part> for Template {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut joined = Vec::new();
        for part in parts {
            match (joined.last_mut(), part) {
                (_, Part::Text(text)) if text.is_empty() => {}
                (Some(Part::Text(earlier)), Part::Text(text)) => earlier.push_str(&text),
                (_, part) => joined.push(part),
            }
        }
        Self(joined)
    }
}

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        Self::from_iter([Part::Text(text.into())])
    }
}

impl From<Variable> for Template {
    fn from(variable: Variable) -> Self {
        Self(vec![Part::Variable(variable)])
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.spelling() {
            (kind, "") => write!(f, "{{{kind}}}"),
            (kind, name) => write!(f, "{{{kind} {name}}}"),
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Variable::to_string))
    }
}
