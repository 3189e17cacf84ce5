pub mod cors;
pub mod headers;
pub mod mirror;
pub mod retry;
pub mod rewrite;
pub mod timeout;

use crate::erased::{AnyPolicy, register};

/// Every policy. They are applied, and listed in the JSON Schema, in this order.
pub(crate) static REGISTRY: &[&dyn AnyPolicy] = &[
    register::<timeout::Timeout>(),
    register::<retry::Retry>(),
    register::<headers::RequestHeaders>(),
    register::<headers::ResponseHeaders>(),
    register::<rewrite::Rewrite>(),
    register::<mirror::Mirrors>(),
    register::<cors::Cors>(),
];
