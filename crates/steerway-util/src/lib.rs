//! Small parts that several of Steerway's crates share. This is not public API.

pub mod address;
pub mod certificate;
mod digest;
pub mod envoy_version;
pub mod htpasswd;
pub mod keys;
pub mod mesh;
mod name_limiter;
pub mod names;
pub mod style;
pub mod text;
pub mod token;

pub use self::digest::digest;
pub use self::name_limiter::NameLimiter;
pub use self::names::Name;
