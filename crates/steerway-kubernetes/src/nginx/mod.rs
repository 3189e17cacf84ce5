//! The annotations and the ConfigMap of ingress-nginx, as typed values. `docs/ingress-nginx.md` describes the
//! behaviour, and `ingress::annotated` makes routes of them.

pub(crate) mod access;
mod affinity;
mod annotations;
pub(crate) mod auth_url;
pub(crate) mod backend;
pub(crate) mod canary;
mod config;
mod cors;
mod reader;
pub(crate) mod redirects;
pub(crate) mod snippet;
mod table;
pub(crate) mod text;
pub(crate) mod tuning;
pub(crate) mod values;

pub(crate) use self::annotations::{Annotations, HostAnnotations, is_known};
pub(crate) use self::config::Config;
pub(crate) use self::table::Guards;
pub use self::table::{ANNOTATIONS, CONFIG_KEYS, Entry, Support};

/// What the key of each annotation starts with.
pub const PREFIX: &str = "nginx.ingress.kubernetes.io/";
