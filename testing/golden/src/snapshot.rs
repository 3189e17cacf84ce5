//! Renders the outputs of each step as the text of the snapshot files.

use serde_json::{Map, Value, json};

use super::case::Case;
use super::paths::SNAPSHOT_FILES;
use super::sections::Sections;
use super::{status, xds, yaml};

/// The state after one step.
pub(super) struct Outputs {
    pub(super) xds: xds::Views,
    pub(super) status: Sections,
    pub(super) diagnostics: String,
    pub(super) ir: String,
}

impl Outputs {
    /// Events and provisioned objects do not count, since they outlast their cause.
    pub(super) fn is_same_state(&self, other: &Self) -> bool {
        self.state().eq(other.state()) && self.diagnostics == other.diagnostics && self.ir == other.ir
    }

    pub(super) fn state_as_text(&self) -> String {
        let sections = self.state().map(|(heading, entries)| yaml::section(heading, entries));
        sections.collect::<String>() + &self.diagnostics + &self.ir
    }

    fn state(&self) -> impl Iterator<Item = (&String, &Map<String, Value>)> {
        let all =
            self.xds.main.iter().chain(&self.xds.variants).chain(self.status.get_key_value(status::STATUS));
        all.filter(|(_, entries)| !entries.is_empty())
    }
}

/// The text of each snapshot, in the order of `SNAPSHOT_FILES`.
pub(super) struct Snapshots([String; 4]);

impl Snapshots {
    pub(super) fn of(case: &Case, steps: &[Outputs]) -> Self {
        let views = |step: &Outputs| {
            let mut sections = step.xds.main.clone();
            if case.options.all_views {
                sections.extend(step.xds.variants.clone());
            }
            if !case.options.in_full {
                sections.values_mut().for_each(|section| {
                    section.retain(|title, resource| !xds::is_unused_filter(title, resource))
                });
                for (title, resource) in sections.values_mut().flatten() {
                    xds::elide_defaults(resource, title.split_once(' ').unwrap_or_default().1);
                }
            }
            sections
        };
        let ir = if case.options.show_ir { by_step(steps, |step| &step.ir) } else { String::new() };
        Self([
            with_changes(steps.iter().map(views)),
            with_changes(steps.iter().map(|step| step.status.clone())),
            by_step(steps, |step| &step.diagnostics),
            ir,
        ])
    }

    pub(super) fn by_file_name(&self) -> impl Iterator<Item = (&'static str, &str)> {
        SNAPSHOT_FILES.into_iter().zip(self.0.iter().map(String::as_str))
    }
}

/// The text of the first step, and of each later one that changes it.
fn by_step(steps: &[Outputs], text_of: fn(&Outputs) -> &str) -> String {
    let mut all = text_of(&steps[0]).to_owned();
    for (index, pair) in steps.windows(2).enumerate() {
        let text = text_of(&pair[1]);
        if text_of(&pair[0]) != text {
            all += &format!(
                "\n######## step {}\n{}",
                index + 2,
                if text.is_empty() { "(none)\n" } else { text }
            );
        }
    }
    all.trim_start().into()
}

/// The first step whole, and then a document with what each later one changes.
fn with_changes(steps: impl Iterator<Item = Sections>) -> String {
    let mut text = String::new();
    let mut before = Sections::new();
    for (index, now) in steps.enumerate() {
        let mut changes = now.clone();
        for (heading, entries) in before {
            let changed = changes.entry(heading).or_default();
            for (title, old) in entries {
                match changed.get(&title) {
                    None => drop(changed.insert(title, json!("(removed)"))),
                    Some(new) if *new == old => drop(changed.shift_remove(&title)),
                    Some(_) => {}
                }
            }
        }
        let changes = to_yaml(changes);
        if index > 0 && !changes.is_empty() {
            text += &format!("--- # step {}\n", index + 1);
        }
        text += &changes;
        before = now;
    }
    text
}

fn to_yaml(sections: Sections) -> String {
    let mut text = String::new();
    for (heading, entries) in sections.into_iter().filter(|(_, entries)| !entries.is_empty()) {
        text += &yaml::section(&heading, &entries);
    }
    text
}
