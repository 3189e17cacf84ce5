//! The relay beside Envoy or a gRPC process. Its local streams outlive any failure of the servers.
//! This is not public API.

mod access_logs;
mod agent;
mod authority;
pub mod bootstrap;
mod cache;
mod capture;
mod context;
mod envoy_admin;
mod envoy_health;
mod envoy_metrics;
mod envoy_process;
mod keys;
mod listener;
mod load_reports;
mod member;
mod passwords;
mod relay;
mod status;
mod stream;
mod wire;

pub use self::agent::Agent;
pub use self::cache::DiskCache;
pub use self::capture::Capture;
pub use self::envoy_process::EnvoySettings;
pub use self::listener::LocalListener;
pub use self::member::{CertificateTexts, GrpcFolder, MemberSettings, Probes, Token};
