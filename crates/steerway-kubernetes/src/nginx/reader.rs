//! Reads values by the names of a table, and keeps what has become of each.

use std::collections::BTreeMap;

use super::table::{self, Entry, Guards, Support};

/// Only a list of addresses and a snippet may be longer.
const MAX_VALUE_BYTES: usize = 4096;
/// These turn a guard off, or one that is not supported.
const OFF: [&str; 4] = ["false", "off", "none", "disabled"];

/// Each text says how or why, and what to write instead. None quotes the value, which may be a credential.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Outcome {
    Works,
    Differs(String),
    WithoutEffect(String),
    Unsupported(String),
    /// It is ignored.
    Invalid(String),
    /// It cannot be honoured and may be a guard, so routes answer 500.
    Refused(String),
}

/// The outcome of each known key that an object has, by its name without the prefix.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Outcomes {
    pub(crate) by_name: BTreeMap<&'static str, Outcome>,
    /// What the refused ones close.
    pub(crate) closed: Guards,
}

/// A warning about one annotation or key.
pub(crate) struct Finding {
    pub(crate) key: String,
    pub(crate) reason: &'static str,
    pub(crate) message: String,
}

impl Outcomes {
    /// `what` is `annotation` or `key`. The refusals come first.
    pub(crate) fn findings(&self, what: &str, prefix: &str) -> Vec<Finding> {
        let finding = |(name, outcome): (&&str, &Outcome)| {
            let key = format!("{prefix}{name}");
            let (reason, effect, text) = match outcome {
                Outcome::Works => return None,
                Outcome::Differs(how) => ("AnnotationDiffers", "differs from ingress-nginx", how),
                Outcome::WithoutEffect(why) => ("AnnotationWithoutEffect", "has no effect", why),
                Outcome::Unsupported(why) => ("UnsupportedAnnotation", "is ignored", why),
                Outcome::Invalid(fix) => ("InvalidAnnotation", "is ignored", fix),
                Outcome::Refused(why) => {
                    ("UnsupportedAccessRule", "cannot be honoured, so its routes answer 500", why)
                }
            };
            Some(Finding { message: format!("the {what} {key} {effect}: {text}"), key, reason })
        };
        let mut findings: Vec<_> = self.by_name.iter().filter_map(finding).collect();
        findings.sort_by_key(|finding| finding.reason != "UnsupportedAccessRule");
        findings
    }
}

pub(super) struct Reader<'a> {
    table: &'static [Entry],
    values: BTreeMap<&'static str, &'a str>,
    outcomes: Outcomes,
}

impl<'a> Reader<'a> {
    /// Names that the table lacks are left out.
    pub(super) fn new(table: &'static [Entry], written: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut reader = Self { table, values: BTreeMap::new(), outcomes: Outcomes::default() };
        for (name, value) in written {
            let Some(entry) = table::find(table, name) else { continue };
            let value = value.trim();
            reader.values.insert(entry.name, value);
            let advice = || format!("{} {}", entry.description, entry.instead);
            let outcome = match entry.support {
                _ if value.is_empty() => Outcome::Works,
                Support::Same => Outcome::Works,
                Support::Differs => Outcome::Differs(entry.description.into()),
                Support::WithoutEffect => Outcome::WithoutEffect(entry.description.into()),
                Support::FailsClosed if is_off(value) => Outcome::Works,
                Support::FailsClosed => Outcome::Refused(advice()),
                Support::Ignored => Outcome::Unsupported(advice()),
            };
            reader.outcomes.by_name.insert(entry.name, outcome);
        }
        reader
    }

    /// As it is written, also if it is empty.
    pub(super) fn written(&self, name: &str) -> Option<&'a str> {
        debug_assert!(table::find(self.table, name).is_some(), "{name} is not in the table");
        self.values.get(name).copied()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.written(name).is_some_and(|value| !value.is_empty())
    }

    /// The error of `parse` says how to fix the value.
    pub(super) fn get<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        self.get_long(name, |value| {
            if value.len() > MAX_VALUE_BYTES {
                return Err(format!("write at most {MAX_VALUE_BYTES} bytes"));
            }
            parse(value)
        })
    }

    /// For a value whose `parse` has limits of its own.
    pub(super) fn get_long<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        let value = self.written(name).filter(|value| !value.is_empty())?;
        parse(value).map_err(|fix| self.reject(name, fix)).ok()
    }

    /// For a guard that a word such as `off` turns off.
    pub(super) fn unless_off<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        if is_off(self.written(name)?) { None } else { self.get(name, parse) }
    }

    /// For a name that differs only for some values.
    pub(super) fn get_same_if<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
        is_same: impl FnOnce(&T) -> bool,
    ) -> Option<T> {
        // A snippet has a limit of its own.
        let value =
            if name.ends_with("snippet") { self.get_long(name, parse) } else { self.get(name, parse) }?;
        if is_same(&value) {
            self.set(name, Outcome::Works);
        }
        Some(value)
    }

    /// Refuses a guard, and ignores any other name.
    pub(super) fn reject(&mut self, name: &str, fix: impl Into<String>) {
        let is_guard = table::find(self.table, name).is_some_and(|entry| entry.guards != Guards::Nothing);
        self.set(name, if is_guard { Outcome::Refused(fix.into()) } else { Outcome::Invalid(fix.into()) });
    }

    /// Only for a name that is written.
    pub(super) fn set(&mut self, name: &str, outcome: Outcome) {
        if let Some(earlier) = self.outcomes.by_name.get_mut(name) {
            *earlier = outcome;
        }
    }

    pub(super) fn has_refusal(&self) -> bool {
        self.outcomes.by_name.values().any(|outcome| matches!(outcome, Outcome::Refused(_)))
    }

    pub(super) fn names(&self) -> Vec<&'static str> {
        self.values.keys().copied().collect()
    }

    pub(super) fn finish(mut self) -> Outcomes {
        let refused =
            self.outcomes.by_name.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Refused(_)));
        let closed = refused.filter_map(|(name, _)| table::find(self.table, name)).map(|entry| entry.guards);
        self.outcomes.closed = closed.max().unwrap_or_default();
        self.outcomes
    }
}

fn is_off(value: &str) -> bool {
    OFF.iter().any(|word| word.eq_ignore_ascii_case(value))
}
