//! `pathRewritePolicy.replacePrefix`.

use std::collections::HashMap;

use steerway_model::{PathMatch, PathRewrite};

use super::report::{OrProblem, Problem};
use super::wire;

const ERROR: &str = "PrefixReplaceError";

pub(super) struct RewrittenPath {
    pub(super) path: PathMatch,
    pub(super) rewrite: Result<Option<PathRewrite>, Problem>,
}

/// A prefix other than `/`, without its last slash.
pub(super) fn trimmed(path: &PathMatch) -> Option<&str> {
    let PathMatch::Prefix(prefix) = path else { return None };
    Some(prefix.trim_end_matches('/')).filter(|prefix| !prefix.is_empty())
}

/// Contour makes two routes of the only one for a prefix, with and without a last slash. Each can lose its match
/// to a later route while the other stays.
pub(super) fn paths(
    replacements: &[wire::ReplacePrefix],
    path: &PathMatch,
    is_only_route: bool,
) -> Vec<RewrittenPath> {
    let rewrite =
        |text: &str| PathRewrite::PrefixText(text.into()).checked().or_problem(ERROR, "InvalidReplacement");
    match (replacement(replacements, path), trimmed(path)) {
        (Ok(Some(new)), Some(old)) if is_only_route => {
            let new = new.trim_end_matches('/');
            let pairs = [
                [old.to_owned(), if new.is_empty() { "/" } else { new }.to_owned()],
                [format!("{old}/"), format!("{new}/")],
            ];
            let with_rewrite = |[old, new]: [String; 2]| RewrittenPath {
                path: PathMatch::Prefix(old),
                rewrite: rewrite(&new).map(Some),
            };
            pairs.map(with_rewrite).into()
        }
        (new, _) => {
            vec![RewrittenPath {
                path: path.clone(),
                rewrite: new.and_then(|new| new.map(rewrite).transpose()),
            }]
        }
    }
}

fn replacement<'r>(all: &'r [wire::ReplacePrefix], path: &PathMatch) -> Result<Option<&'r str>, Problem> {
    if all.is_empty() {
        return Ok(None);
    }
    let PathMatch::Prefix(own) = path else {
        return Err(Problem::new(ERROR, "MustHavePrefix", "replacePrefix needs a prefix condition"));
    };
    let mut by_prefix = HashMap::new();
    for wire::ReplacePrefix { prefix, replacement } in all {
        if by_prefix.insert(&**prefix, &**replacement).is_some() {
            let reason = if prefix.is_empty() { "AmbiguousReplacement" } else { "DuplicateReplacement" };
            return Err(Problem::new(ERROR, reason, "two entries of replacePrefix have the same prefix"));
        }
    }
    Ok(by_prefix.get(&**own).or(by_prefix.get("")).copied())
}
