//! The name of an object, as a flag gives it.

use std::fmt;
use std::str::FromStr;

/// `NAME` or `NAMESPACE/NAME`.
#[derive(Debug, Clone)]
pub struct ObjectName {
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

impl ObjectName {
    pub fn check_name(text: &str) -> Result<String, &'static str> {
        let is_allowed =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        let name = text.trim();
        match name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.bytes().all(is_allowed) {
            true => Ok(name.into()),
            false => Err("a name in Kubernetes has lower-case letters, digits, `-` and `.`"),
        }
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

impl FromStr for ObjectName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (namespace, name) =
            text.split_once('/').map_or((None, text), |(namespace, name)| (Some(namespace), name));
        Ok(Self { namespace: namespace.map(Self::check_name).transpose()?, name: Self::check_name(name)? })
    }
}
