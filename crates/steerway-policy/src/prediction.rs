//! What a policy would do with one request, for `steerway route`.

use std::net::IpAddr;

use http::{HeaderMap, Method};

use crate::filters::FilterStage;

/// A request as the HTTP filters see it.
#[derive(Debug, Clone, Copy)]
pub struct SampleRequest<'a> {
    pub method: &'a Method,
    pub headers: &'a HeaderMap,
    /// `None` if the user has not said where the request comes from.
    pub client: Option<IpAddr>,
}

#[derive(Debug)]
pub struct Prediction {
    pub stage: FilterStage,
    pub outcome: Predicted,
    /// A clause such as "the request has no token".
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Predicted {
    Passes,
    /// The filter responds with this status, so the route's action is not reached.
    Answers(u16),
    /// It takes more than the configuration to tell, such as a password check.
    Depends,
}

impl Prediction {
    pub(crate) fn at(stage: FilterStage, outcome: Predicted, why: impl Into<String>) -> Option<Self> {
        Some(Self { stage, outcome, why: why.into() })
    }
}
