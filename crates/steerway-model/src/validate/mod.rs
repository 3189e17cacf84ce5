//! Checks that every source needs, so that one bad value cannot make Envoy reject a whole resource.

mod invalid;
pub mod pem;
pub mod re2;

pub use self::invalid::InvalidValue;
