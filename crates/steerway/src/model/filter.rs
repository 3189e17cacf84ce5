//! What a route does to requests and responses on their way. Only Envoy can; gRPC clients do not.

use std::time::Duration;

use super::Target;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Filters {
    pub(crate) headers: HeaderEdits,
    /// The `Host` that the backend sees.
    pub(crate) host: Option<String>,
    pub(crate) path: Option<PathRewrite>,
    pub(crate) mirrors: Vec<Mirror>,
    pub(crate) cors: Option<Cors>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct HeaderEdits {
    pub(crate) request: Vec<HeaderEdit>,
    pub(crate) response: Vec<HeaderEdit>,
}

impl HeaderEdits {
    pub(crate) fn is_empty(&self) -> bool {
        self.request.is_empty() && self.response.is_empty()
    }
}

/// Removals take effect first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct HeaderEdit {
    /// In lower case.
    pub(crate) name: String,
    pub(crate) change: HeaderChange,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum HeaderChange {
    Set(String),
    Add(String),
    Remove,
}

impl HeaderEdit {
    /// Refuses what would make Envoy reject the whole route table. The error is the mend.
    pub(crate) fn new(name: &str, change: HeaderChange) -> Result<Self, &'static str> {
        let name =
            http::HeaderName::try_from(name).or(Err("write a header's name in letters, digits and `-`"))?;
        if name == http::header::HOST {
            return Err("rewrite the host instead of changing the header `Host`");
        }
        if let HeaderChange::Set(value) | HeaderChange::Add(value) = &change
            && (value.len() > 4096 || http::HeaderValue::try_from(value).is_err())
        {
            return Err("write a header's value in at most 4096 bytes, without control characters");
        }
        Ok(Self { name: name.as_str().into(), change })
    }
}

/// The query stays.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PathRewrite {
    Whole(String),
    /// In place of what the route matched, which must not be a regex. A `/` at its end is ignored.
    Prefix(String),
}

impl PathRewrite {
    /// The error is the mend.
    pub(crate) fn checked(self) -> Result<Self, &'static str> {
        let (Self::Whole(path) | Self::Prefix(path)) = &self;
        let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && !b"?#\\".contains(&byte));
        match self {
            Self::Prefix(path) if path.is_empty() => Ok(Self::Prefix("/".into())),
            _ if is_plain && path.starts_with('/') => Ok(self),
            _ => Err(
                "begin a path with `/`, leave out the query, and percent-encode spaces, `\\` and all that is not ASCII",
            ),
        }
    }
}

/// Gets a copy of some requests. Its answers are dropped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Mirror {
    /// Its weight and header edits have no meaning.
    pub(crate) target: Target,
    pub(crate) per_million: u32,
}

/// In each list, `*` stands for all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Cors {
    /// Such as `https://shop.example`. A `*` within stands for any labels.
    pub(crate) origins: Vec<String>,
    pub(crate) methods: Vec<String>,
    pub(crate) headers: Vec<String>,
    pub(crate) exposed_headers: Vec<String>,
    pub(crate) credentials: bool,
    pub(crate) max_age: Option<Duration>,
}
