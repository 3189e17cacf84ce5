//! Matches many requests against the same routes.

use std::collections::HashMap;

use regex::bytes::Regex;
use steerway_model::PathMatch;
use steerway_model::regexes;

/// It keeps each regex that it has compiled.
#[derive(Debug, Default)]
pub struct PathMatcher(HashMap<String, Option<Regex>>);

impl PathMatcher {
    /// `path` is normalised, and has no query.
    pub fn matches(&mut self, wanted: &PathMatch, path: &str) -> bool {
        match wanted {
            PathMatch::Regex(pattern) => {
                if !self.0.contains_key(pattern) {
                    self.0.insert(pattern.clone(), regexes::compile_whole(pattern));
                }
                self.0.get(pattern).into_iter().flatten().any(|regex| regex.is_match(path.as_bytes()))
            }
            literal => literal.matches(path),
        }
    }
}
