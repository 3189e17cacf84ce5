//! A unified diff of two servers' resources, with secrets redacted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use similar::{ChangeTag, TextDiff};
use steerway_client::Resource;
use steerway_translate::redact;
use steerway_util::style::{BAD, CAUTION, GOOD, HINT, STRONG, paint};
use steerway_util::text::printable;

use super::output::print_in_colour;

/// After this, the diff of one resource is still correct but may not be minimal.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct ServerResources<'a> {
    pub(super) address: &'a str,
    pub(super) resources: &'a BTreeMap<String, Resource>,
}

/// Returns whether anything differs.
pub(super) fn print(servers: [ServerResources<'_>; 2]) -> Result<bool> {
    let names: BTreeSet<_> = servers.iter().flat_map(|server| server.resources.keys()).collect();
    let mut differing = 0;
    for name in &names {
        let pair = servers.each_ref().map(|server| server.resources.get(*name));
        if pair[0] == pair[1] {
            continue;
        }
        differing += 1;
        let mut lines = Vec::new();
        for ((mark, server), resource) in ["---", "+++"].into_iter().zip(&servers).zip(pair) {
            let absent = if resource.is_none() { " (not there)" } else { "" };
            lines.push(paint(STRONG, printable(&format!("{mark} {} {name}{absent}", server.address))));
        }
        lines.extend(diff_lines(pair[0], pair[1])?);
        print_in_colour(lines.join("\n") + "\n")?;
    }
    print_in_colour(match differing {
        0 => paint(GOOD, format!("the same on both: {} compared", names.len())),
        _ => paint(BAD, format!("different: {differing} of {} compared", names.len())),
    })?;
    Ok(differing > 0)
}

fn diff_lines(old: Option<&Resource>, new: Option<&Resource>) -> Result<Vec<String>> {
    let (old_text, old_redacted) = to_yaml(old)?;
    let (new_text, new_redacted) = to_yaml(new)?;
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&old_text, &new_text);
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
    if old.is_some() && new.is_some() && old_redacted != new_redacted {
        lines.push(paint(CAUTION, "! a redacted value differs"));
    } else if lines.is_empty() {
        lines.push(paint(
            CAUTION,
            "! they differ in bytes that cannot be shown, such as those of an unknown type",
        ));
    }
    Ok(lines)
}

/// Returns the redacted YAML, and the values that were redacted. Both are sorted, since maps come in any order.
fn to_yaml(resource: Option<&Resource>) -> Result<(String, Vec<Vec<u8>>)> {
    let Some(resource) = resource else { return Ok(Default::default()) };
    let (mut shown, mut redacted) = redact::split(resource)?;
    shown.sort_all_objects();
    redacted.sort_unstable();
    Ok((serde_saphyr::to_string(&shown)?, redacted))
}
