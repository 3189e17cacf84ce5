//! Says what would become of each Ingress and HTTPProxy if Steerway served its class. `docs/migrate.md` describes it.
//!
//! The controller of `serve` runs once for each class, over a copy of the objects. The verdicts come from the status,
//! the Events and the routes that it yields. There is no writer, so nothing reaches the cluster.

mod candidates;
mod classes;
mod cluster;
mod comparison;
mod controllers;
mod findings;
mod report;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use self::classes::ClassGroup;
pub use self::classes::MigrationSettings;
use self::cluster::ClusterReader;
pub use self::controllers::OldController;
pub use self::report::{
    AnnotationCounts, ClassReport, Counts, Effect, Finding, MigrationReport, ObjectReport, ObjectVerdict,
};
use crate::manifests::{AppliedManifests, ManifestError, ManifestFiles, ManifestId, Outcome};
use crate::object_store::ObjectStore;
use crate::offline::{self, ControllerOutputs};

/// Reads the cluster of `KUBECONFIG`, or the one that this runs in.
pub async fn of_cluster(mut settings: MigrationSettings) -> Result<MigrationReport> {
    let mut cluster = ClusterReader::connect(&settings).await?;
    if let Some(config_map) = &mut settings.ingress.nginx_config_map {
        config_map.namespace.get_or_insert_with(|| cluster.own_namespace().into());
    }
    let mut report = MigrationReport::default();
    if settings.ingress.http_proxies && !cluster.has_http_proxies() {
        report
            .notes
            .push("the cluster has no CRD for HTTPProxy, so there are only Ingresses to judge".into());
    }
    for group in groups(cluster.store(), &settings)? {
        let outputs = cluster.run(&group.settings).await?;
        add_group(&group, &outputs, &mut report)?;
    }
    Ok(report.finish())
}

/// Each path is as for `manifests::load`.
pub fn of_manifests(paths: &[PathBuf], settings: &MigrationSettings) -> Result<MigrationReport> {
    let files = ManifestFiles::read(paths)?;
    let manifests = files.apply(&settings.as_given())?;
    if manifests.is_empty() {
        return Err(ManifestError::no_object(paths).into());
    }
    let mut report = MigrationReport::default();
    for group in groups(&manifests.store, settings)? {
        let outputs = offline::run(Arc::clone(&manifests.store), group.settings.clone(), None)?;
        add_group(&group, &outputs, &mut report)?;
    }
    add_manifest_verdicts(&manifests, settings, &mut report);
    Ok(report.finish())
}

fn groups(store: &ObjectStore, settings: &MigrationSettings) -> Result<Vec<ClassGroup>> {
    classes::group(candidates::all(store, settings), &candidates::classes(store), settings)
}

fn add_group(group: &ClassGroup, outputs: &ControllerOutputs, report: &mut MigrationReport) -> Result<()> {
    let mut found = findings::of_run(group, outputs)?;
    comparison::complete(group, &mut found.by_object);
    let needed: BTreeSet<_> = found.by_object.values().flatten().filter_map(|finding| finding.flag).collect();
    for (class, candidate) in &group.members {
        let findings = found.by_object.remove(&candidate.id).unwrap_or_default();
        let object = ObjectReport::new(&candidate.id, Some(class.clone()), findings);
        report.objects.push(ObjectReport { annotations: candidate.annotations.clone(), ..object });
    }
    report.classes.push(ClassReport {
        names: group.names(),
        controller: group.controller,
        serve_flags: group.serve_flags(&needed),
        differences: group.controller.default_differences(group.ingress.defaults),
        configuration: group.configuration_notes().into_iter().chain(found.of_others).collect(),
    });
    Ok(())
}

/// Adds the positions, and what the API server would say of the objects.
fn add_manifest_verdicts(
    manifests: &AppliedManifests,
    settings: &MigrationSettings,
    report: &mut MigrationReport,
) {
    let mut objects = report.take_objects();
    for (id, object) in &mut objects {
        let own = manifests.position(id);
        // Finding a field takes a pass over its object.
        for finding in object.findings.iter_mut().take(findings::MAX_LOCATED) {
            finding.at =
                manifests.field_position(id, &finding.message).or(own.clone()).map(|at| at.to_string());
            if finding.is_about_a_missing_object() {
                finding.fix = Some("if it is in the cluster, add it with another --manifests".into());
            }
        }
    }
    for verdict in &manifests.verdicts {
        let id: &ManifestId = &verdict.object;
        let is_refused = verdict.outcome == Outcome::Refused;
        let message = if is_refused {
            format!("the API server would refuse it: {}", verdict.message)
        } else {
            verdict.message.clone()
        };
        if is_refused && settings.covers(id) {
            objects.entry(id.clone()).or_insert_with(|| ObjectReport::new(id, None, Vec::new()));
        }
        match objects.get_mut(id) {
            Some(object) => object.findings.push(Finding {
                fix: Some(verdict.fix.clone()).filter(|fix| !fix.is_empty()),
                already_broken: is_refused,
                at: Some(verdict.at.to_string()),
                ..Finding::new(
                    if is_refused { Effect::Refused } else { Effect::Note },
                    &verdict.reason,
                    message,
                )
            }),
            None if is_refused => report.notes.push(format!("{}: {id}: {message}", verdict.at)),
            None => {}
        }
    }
    report
        .notes
        .extend(manifests.warnings.iter().map(|warning| format!("{}: {}", warning.at, warning.problem)));
    let with_position =
        |(id, object)| ObjectReport { at: manifests.position(&id).map(|at| at.to_string()), ..object };
    report.objects = objects.into_iter().map(with_position).collect();
}
