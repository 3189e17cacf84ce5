//! What `steerway serve` and `steerway agent` need as processes: sockets, signals, probes, the log, DNS and
//! lists of servers. This is not public API.

pub mod admin_port;
pub mod dns;
pub mod grpc;
pub mod http1;
pub mod log;
pub mod machine;
pub mod metrics;
pub mod servers;
pub mod tether;
pub mod users;
