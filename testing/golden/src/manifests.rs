//! Reads each case's objects as manifests, and compares the result with that of the watches.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};
use serde_json::Value;
use steerway_kubernetes::manifests::{self, ManifestId, Outcome};
use steerway_model::Update;
use steerway_model::source::SourceRegistry;

use super::case::{self, Case};
use super::certificates;
use super::kubernetes::{Kubernetes, settings};
use super::object::id_of;

#[test]
fn manifests_give_the_same_update_as_the_watches() {
    let mut failures = Vec::new();
    let mut proxies = 0;
    for name in case::names().unwrap() {
        let case = Case::read(&name).unwrap();
        let Some(objects @ [_, ..]) = case.steps[0].objects.as_deref() else { continue };
        // Manifests have no Pods.
        if !case.options.members.is_empty() {
            continue;
        }
        match compare(&case, objects) {
            Ok(compared) => proxies += compared,
            Err(error) => failures.push(format!("{name}: {error:#}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(proxies > 50, "only {proxies} proxies were compared");
}

/// Returns the number of proxies.
fn compare(case: &Case, objects: &[Value]) -> Result<usize> {
    let flags = &case.options.kubernetes;
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>())?;
    let roots = certificates::read("system-ca.crt")?;
    let offline = manifests::load(&[file.path().into()], settings(flags)?, Some(roots.into()))?;
    // The API server in memory would store the objects that a real one refuses.
    let refused = offline.verdicts.iter().filter(|verdict| verdict.outcome == Outcome::Refused);
    let refused: Vec<_> = refused.map(|verdict| Some(verdict.object.clone())).collect();
    let mut stored = objects.to_vec();
    stored.retain(|object| !refused.contains(&ManifestId::from_origin(&id_of(object))));

    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?;
    let updates = runtime.block_on(async {
        Kubernetes::new(flags, SourceRegistry::default().reporter("kubernetes")).await?.apply(&stored).await
    })?;
    // Later updates follow from the objects that the source itself creates.
    let watched: Update = updates.into_iter().next().unwrap_or_default();
    ensure!(
        BTreeMap::from_iter(watched.services) == BTreeMap::from_iter(offline.update.services),
        "the services differ"
    );
    let proxies = watched.proxies.len();
    ensure!(
        BTreeMap::from_iter(watched.proxies) == BTreeMap::from_iter(offline.update.proxies),
        "the proxies differ"
    );
    Ok(proxies)
}
