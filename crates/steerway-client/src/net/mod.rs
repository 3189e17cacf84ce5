//! HTTP/2 connections that know whether their peer is alive, for xDS servers and backends alike.

mod backoff;
mod certificates;
mod connection;
mod dial;
mod failure;
mod monitor;
mod network;
mod target;
mod tls;

pub use self::backoff::Backoff;
pub use self::certificates::{Certificates, Loaded, provider};
pub use self::connection::{Connection, Health};
pub use self::dial::Dialer;
pub(crate) use self::dial::{HEAD_START, race};
pub use self::failure::{Failure, Fault, Step};
pub use self::network::{Connect, Io, Network};
pub use self::target::{Address, Candidate, Resolution, Target};
pub use self::tls::{NameCheck, Security, Shown};
