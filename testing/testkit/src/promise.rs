//! Lists of what has been released, one thing a line. A list only ever grows.

use std::collections::BTreeSet;
use std::path::Path;

/// Fails if `now` lacks a line of `promises/NAME.txt`, or has one more. `STEERWAY_TEST_REWRITE=1` adds those.
#[track_caller]
pub fn keep(name: &str, now: impl IntoIterator<Item = String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../promises/{name}.txt"));
    let promised: BTreeSet<String> =
        std::fs::read_to_string(&path).unwrap().lines().map(Into::into).collect();
    let now: BTreeSet<_> = now.into_iter().collect();
    let broken = &promised - &now;
    let new = &now - &promised;
    assert!(broken.is_empty(), "programs may rely on these lines of promises/{name}.txt: {broken:#?}");
    if std::env::var_os("STEERWAY_TEST_REWRITE").is_some() {
        return std::fs::write(path, now.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    }
    assert!(
        new.is_empty(),
        "if these are to be kept for ever, run this test with STEERWAY_TEST_REWRITE=1: {new:#?}"
    );
}
