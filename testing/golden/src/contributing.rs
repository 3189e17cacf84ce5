//! Keeps the example in `CONTRIBUTING.md` equal to the policy that it is taken from.

use std::fs;

use super::paths::root;

#[test]
fn the_excerpts_are_in_the_source() {
    let read = |path: &str| fs::read_to_string(root().join("../..").join(path)).unwrap();
    let source = read("crates/steerway-policy/src/policies/cors.rs")
        + &read("crates/steerway-policy/src/policies/mod.rs");
    let guide = read("CONTRIBUTING.md");
    let blocks = guide.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let excerpts: Vec<_> = blocks.flat_map(|block| block.split("// ...")).map(str::trim).collect();
    assert!(!excerpts.is_empty(), "the guide has no Rust");
    for excerpt in excerpts {
        assert!(source.contains(excerpt), "this is in CONTRIBUTING.md and not in the source:\n{excerpt}");
    }
}
