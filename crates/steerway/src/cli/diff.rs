//! What differs between the resources of two servers, as a unified diff with nothing secret in it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use similar::{ChangeTag, TextDiff};
use steerway_client::Resource;

use super::print_in_colour;
use steerway_translate::redact;
use steerway_util::style::{BAD, CAUTION, GOOD, HINT, STRONG, paint};
use steerway_util::text::printable;

/// After this, the diff of one resource is still right but no longer the shortest.
const EFFORT: Duration = Duration::from_secs(1);

pub(super) struct Side<'a> {
    pub(super) server: &'a str,
    pub(super) resources: &'a BTreeMap<String, Resource>,
}

/// Returns whether anything differs.
pub(super) fn show(sides: [Side<'_>; 2]) -> Result<bool> {
    let names: BTreeSet<_> = sides.iter().flat_map(|side| side.resources.keys()).collect();
    let mut differing = 0;
    for name in &names {
        let pair = sides.each_ref().map(|side| side.resources.get(*name));
        if pair[0] == pair[1] {
            continue;
        }
        differing += 1;
        let mut lines = Vec::new();
        for ((mark, side), resource) in ["---", "+++"].into_iter().zip(&sides).zip(pair) {
            let absent = if resource.is_none() { " (not there)" } else { "" };
            lines.push(paint(STRONG, printable(&format!("{mark} {} {name}{absent}", side.server))));
        }
        lines.extend(changes(pair)?);
        print_in_colour(lines.join("\n") + "\n")?;
    }
    print_in_colour(match differing {
        0 => paint(GOOD, format!("the same on both: {} compared", names.len())),
        _ => paint(BAD, format!("different: {differing} of {} compared", names.len())),
    })?;
    Ok(differing > 0)
}

fn changes([old, new]: [Option<&Resource>; 2]) -> Result<Vec<String>> {
    let ((old_text, old_hidden), (new_text, new_hidden)) = (as_text(old)?, as_text(new)?);
    let diff = TextDiff::configure().timeout(EFFORT).diff_lines(&old_text, &new_text);
    let mut lines = Vec::new();
    for hunk in diff.unified_diff().iter_hunks() {
        lines.push(paint(HINT, hunk.header()));
        lines.extend(hunk.iter_changes().map(|change| {
            let line = format!("{}{}", change.tag(), printable(change.value().trim_end_matches('\n')));
            match change.tag() {
                ChangeTag::Delete => paint(BAD, line),
                ChangeTag::Insert => paint(GOOD, line),
                ChangeTag::Equal => line,
            }
        }));
    }
    if old.is_some() && new.is_some() && old_hidden != new_hidden {
        lines.push(paint(CAUTION, "! a redacted value differs"));
    } else if lines.is_empty() {
        lines.push(paint(
            CAUTION,
            "! they differ in bytes that cannot be shown, such as those of an unknown type",
        ));
    }
    Ok(lines)
}

/// With the values that were redacted. Both are sorted, since maps come in any order.
fn as_text(resource: Option<&Resource>) -> Result<(String, Vec<Vec<u8>>)> {
    let Some(resource) = resource else { return Ok(Default::default()) };
    let (mut shown, mut hidden) = redact::split(resource)?;
    shown.sort_all_objects();
    hidden.sort_unstable();
    Ok((serde_saphyr::to_string(&shown)?, hidden))
}
