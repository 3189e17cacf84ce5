//! The source that reads Consul's catalog, for the services that are in use. `docs/consul.md` describes the
//! behaviour. This is not public API.

mod access;
mod book;
mod demand;
mod http;
mod instance;
mod name;
mod query;
mod session;
mod source;

pub use self::access::{Access, Url};
pub use self::book::Book;
pub use self::demand::Demand;
pub use self::instance::Instances;
pub use self::source::{ConsulSource, KIND, Settings};
