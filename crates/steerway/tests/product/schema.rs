//! `steerway schema`, judged by a validator that knows nothing of Steerway.

use testkit::process::{output, peer};

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/steerway.schema.json");

/// Fails with the validator's errors, which it prints to standard output.
async fn validate(files: &[PathBuf]) -> Result<String, String> {
    let mut validator = Command::new("sh");
    validator.args(["-c", r#""$@" >&2"#, "sh"]).arg(peer("schema", "STEERWAY_TEST_VALIDATOR"));
    validator.args(["--schemafile", SCHEMA]).args(files);
    output(validator, &[]).await
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn the_committed_copy_is_current() {
    let is_current = stdout(&steerway(&["schema"])) == fs::read_to_string(SCHEMA).unwrap();
    assert!(is_current, "run `STEERWAY_TEST_REWRITE=1 cargo test -p golden`");
}

#[tokio::test]
async fn the_schema_accepts_the_examples_and_the_fixtures() {
    let root = PathBuf::from(ROOT);
    let folders = entries(root.join("examples")).chain([root.join("crates/steerway/tests/fixtures")]);
    // That one has manifests.
    let files = folders.filter(|folder| folder.is_dir() && !folder.ends_with("ingress")).flat_map(entries);
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|end| end == "yaml")).collect();
    assert!(files.len() >= 4, "{files:?}");
    validate(&files).await.unwrap();
}

#[tokio::test]
async fn the_schema_rejects_what_check_rejects() {
    let invalid_configs = [
        ("servces: {}", "'servces' was unexpected"),
        ("services: {web: {balancr: round_robin}}", "'balancr' was unexpected"),
        ("services: {web: {balancer: fastest}}", "'fastest' is not one of"),
        ("services: {web: {connect_timeout: '5'}}", "'5' does not match"),
        ("services: {web: {routes: [{to: web, retry: {atempts: 2}}]}}", "'atempts' was unexpected"),
        ("services: {web: {routes: [{to: web, retry: {attempts: 101}}]}}", "101 is greater than"),
        ("proxies: {edge: {listeners: [{routes: []}]}}", "'address' is a required property"),
    ];
    let labs = invalid_configs.map(|(config, _)| Lab::with(config));
    let files: Vec<_> = labs.iter().flat_map(|lab| entries(lab.folder.path().into())).collect();
    assert_has(&validate(&files).await.unwrap_err(), &invalid_configs.map(|(_, error)| error));
    for file in &files {
        assert_eq!(steerway(&["check", file.to_str().unwrap()]).status.code(), Some(1));
    }
}
