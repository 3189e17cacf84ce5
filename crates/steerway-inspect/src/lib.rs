//! Answers questions from the IR: which routes there are, where a request goes, and what a change does.
//! This is not public API.

pub mod describe;
mod normalize;
mod path_matcher;
pub mod plan;
pub mod route;
mod rule;

pub use self::path_matcher::PathMatcher;
pub use self::rule::{Rule, RuleKind};
