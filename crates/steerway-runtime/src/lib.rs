//! What `steerway serve` and `steerway agent` need as processes: sockets, signals, probes, the log, DNS and
//! lists of servers. This is not public API.

pub mod admin_port;
pub mod child;
pub mod dns;
pub mod files;
pub mod grpc;
pub mod http1;
pub mod log;
pub mod metrics;
pub mod platform;
pub mod servers;
mod sock_diag;
pub mod users;
