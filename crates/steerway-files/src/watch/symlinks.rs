//! Everything on disk that a path depends on.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// What Linux itself follows before it calls a path a loop.
const MAX_LINKS: usize = 40;

/// Adds each symlink that `path` passes through, and returns the final target, whether or not that exists.
///
/// Swapping any of those links changes the content without an event on the file itself.
pub(super) fn resolve(path: &Path, links: &mut HashSet<PathBuf>) -> PathBuf {
    let mut rest = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut resolved = PathBuf::new();
    for _ in 0..MAX_LINKS {
        let mut components = rest.components();
        let target = components.by_ref().find_map(|component| {
            if component == Component::ParentDir {
                resolved.pop();
                return None;
            }
            resolved.push(component);
            fs::read_link(&resolved).ok()
        });
        let Some(target) = target else { break };
        links.insert(resolved.clone());
        resolved.pop();
        rest = target.join(components.as_path());
    }
    resolved
}
