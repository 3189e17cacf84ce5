//! Which requests a canary takes.

use steerway_model::{Comparison, Condition, Subject, Test, TextMatch};

use super::reader::Reader;
use super::values;

const MAX_WEIGHT: u32 = 1_000_000_000;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Canary {
    /// In the order in which they are tried, before the weights.
    pub(crate) choices: Vec<Choice>,
    pub(crate) weight: u32,
    pub(crate) main_weight: u32,
    /// Whether affinity keeps a client with the Service that the weights gave it.
    pub(crate) is_sticky: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Choice {
    pub(crate) condition: Condition,
    pub(crate) is_for_canary: bool,
}

impl Canary {
    pub(super) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        match reader.get("canary", values::boolean) {
            Some(true) => {}
            // As an ordinary Ingress it could take all requests, without the main one's guards.
            None if reader.has("canary") => return Some(Self::default()),
            _ => return None,
        }
        let mut choices = Vec::new();
        let mut choose = |header: &str, comparison, text: String, is_for_canary| {
            let test = Test::Matches(TextMatch { comparison, text, ignores_case: false });
            choices.push(Choice {
                condition: Condition { subject: Subject::Header(header.into()), test },
                is_for_canary,
            });
        };
        let value = reader
            .get("canary-by-header-value", values::header_value)
            .map(|value| (Comparison::Exact, value));
        let pattern = reader
            .get("canary-by-header-pattern", values::containing_regex)
            .map(|regex| (Comparison::Regex, regex));
        let has_own_value = reader.has("canary-by-header-value") || reader.has("canary-by-header-pattern");
        if let Some(header) =
            reader.get("canary-by-header", |name| values::header_name(&name.replace('_', "-")))
        {
            if let Some((comparison, text)) = value.or(pattern) {
                choose(&header, comparison, text, true);
            } else if !has_own_value {
                choose(&header, Comparison::Exact, "always".into(), true);
                choose(&header, Comparison::Exact, "never".into(), false);
            }
        }
        if let Some(cookie) = reader.get("canary-by-cookie", values::cookie_name) {
            for (value, is_for_canary) in [("always", true), ("never", false)] {
                let regex = format!("(.*[;,] *)?(?i:{})={value} *([;,].*)?", regex::escape(&cookie));
                choose("cookie", Comparison::Regex, regex, is_for_canary);
            }
        }
        let total =
            reader.get("canary-weight-total", values::number(0..=MAX_WEIGHT)).unwrap_or_default().max(100);
        let weight =
            reader.get("canary-weight", values::number(0..=MAX_WEIGHT)).unwrap_or_default().min(total);
        let behaviours = [("sticky", true), ("legacy", false)];
        let is_sticky = reader.get("affinity-canary-behavior", values::one_of(&behaviours)) != Some(false);
        Some(Self { choices, weight, main_weight: total - weight, is_sticky })
    }
}
