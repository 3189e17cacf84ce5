//! The order in which the routes of a host are tried.

use std::cmp::Reverse;

use steerway_model::{Comparison, Condition, Match, PathMatch, Subject, Test};

/// Lower values are tried first: exact paths, regexes and prefixes, each the longest first, and then the route with
/// the most conditions. Contour orders routes by how they are written, so two with one match may differ here.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Precedence {
    kind: u8,
    path: Reverse<(usize, String)>,
    has_method: Reverse<bool>,
    headers: Reverse<usize>,
    parameters: Reverse<usize>,
    conditions: Vec<WrittenCondition>,
}

/// Its fields are in the order in which Contour compares them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WrittenCondition {
    is_parameter: bool,
    /// In its own letter case.
    name: String,
    is_presence: bool,
    text: Option<(Comparison, String)>,
    pub(super) condition: Condition,
}

impl WrittenCondition {
    pub(super) fn new(name: &str, condition: Condition) -> Self {
        Self {
            is_parameter: matches!(condition.subject, Subject::Parameter(_)),
            name: name.into(),
            is_presence: matches!(condition.test, Test::Present | Test::Absent),
            text: condition.test.text_match().map(|text| (text.comparison, text.text.clone())),
            condition,
        }
    }
}

impl Precedence {
    pub(super) fn new(path: &PathMatch, mut conditions: Vec<WrittenCondition>) -> Self {
        conditions.sort();
        let parameters = conditions.iter().filter(|condition| condition.is_parameter).count();
        Self {
            kind: match path {
                PathMatch::Exact(_) => 0,
                PathMatch::Regex(_) => 1,
                PathMatch::Prefix(_) | PathMatch::Segments(_) => 2,
            },
            path: Reverse((path.text().len(), path.text().into())),
            has_method: Reverse(conditions.iter().any(|own| !own.is_parameter && own.name == ":method")),
            headers: Reverse(conditions.len() - parameters),
            parameters: Reverse(parameters),
            conditions,
        }
    }

    /// For a route that no HTTPProxy has written.
    pub(crate) fn of(matches: &Match) -> Self {
        let written = |condition: &Condition| {
            let (Subject::Header(name) | Subject::Parameter(name)) = &condition.subject;
            WrittenCondition::new(name, condition.clone())
        };
        Self::new(&matches.path, matches.conditions.iter().map(written).collect())
    }
}
