//! The file format. Each struct with `#[derive(Config)]` is the one definition of a map: its keys, their JSON Schema
//! and their validation. The keys of policies come from `steerway-policy`.

mod backends;
mod defaults;
mod document;
mod endpoint;
mod health;
mod listener;
mod matching;
mod named;
mod proxy;
mod raw;
mod redirect;
mod respond;
mod route;
mod service;
mod tls;
mod udp;

pub use self::document::schema;
pub(crate) use self::document::{FileConfig, FileDefinitions};
pub use self::listener::SHADOWED_SERVER_NAME;
pub(crate) use self::named::Named;
pub(crate) use self::proxy::ProxyDefinition;
pub(crate) use self::raw::RawDefinition;
pub(crate) use self::service::ServiceDefinition;
