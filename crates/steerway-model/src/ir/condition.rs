//! Conditions on a request's headers and query parameters that say more than a `ValueMatch`.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Condition {
    pub subject: Subject,
    pub test: Test,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// In lower case.
    Header(String),
    /// Takes only `Test::Present` and `Test::Matches`.
    Parameter(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Test {
    Matches(TextMatch),
    /// It is there, and does not match.
    Differs(TextMatch),
    /// It does not match, where a missing one counts as empty.
    DiffersOrAbsent(TextMatch),
    Present,
    Absent,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TextMatch {
    pub comparison: Comparison,
    /// Empty only for `Comparison::Exact`.
    pub text: String,
    /// It has no effect on a regex.
    pub ignores_case: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Exact,
    Regex,
    Prefix,
    Suffix,
    Contains,
}

impl Condition {
    pub fn header_name(&self) -> Option<&str> {
        if let Subject::Header(name) = &self.subject { Some(name) } else { None }
    }
}

impl Test {
    pub fn text_match(&self) -> Option<&TextMatch> {
        match self {
            Self::Matches(text) | Self::Differs(text) | Self::DiffersOrAbsent(text) => Some(text),
            Self::Present | Self::Absent => None,
        }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Header(name) => write!(f, "header {name}"),
            Self::Parameter(name) => write!(f, "parameter {name}"),
        }
    }
}
