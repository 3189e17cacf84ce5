use std::fmt;

/// What is wrong with a value, and how to fix it.
#[derive(Debug, Clone, PartialEq)]
pub struct InvalidValue {
    pub problem: String,
    pub fix: String,
}

impl InvalidValue {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}

impl fmt::Display for InvalidValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.problem, self.fix)
    }
}
