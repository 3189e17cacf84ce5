//! Consul's service mesh, which its API calls Connect.

mod authorizer;
mod chain;
mod instances;
mod intentions;
mod local;
mod name;
mod reader;
mod routes;
mod source;
mod watcher;

pub use self::authorizer::{ConsulAuthorizer, TokenVerdict};
pub use self::local::{IssuedCertificate, LocalConsul, LocalService};
pub use self::name::service_name;
pub use self::source::{CONNECT_KIND, ConnectSource};
