//! The source that reads Consul's catalog, for the services that are in use. `docs/consul.md` describes the
//! behaviour. This is not public API.

mod access;
mod client;
pub mod connect;
mod error;
mod instance;
mod name;
mod query;
mod requested_names;
mod service_cache;
mod source;
mod watcher;

pub use self::access::{ConsulAccess, ConsulUrl};
pub use self::instance::ServiceInstances;
pub use self::requested_names::RequestedNames;
pub use self::service_cache::ServiceCache;
pub use self::source::{ConsulSettings, ConsulSource, KIND};
