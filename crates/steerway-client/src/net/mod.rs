//! HTTP/2 connections that know whether their peer is alive, for xDS servers and backends alike.

mod backoff;
mod connection;
mod dial;
mod monitor;
mod tls;

pub use self::backoff::Backoff;
pub use self::connection::{Connection, Health};
pub use self::dial::{Address, Dialer, Target};
pub use self::monitor::Liveness;
pub use self::tls::{Certificates, NameCheck, Security};
