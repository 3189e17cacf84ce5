//! What `check --manifests` adds to the verdicts: the errors that only resolve finds, and the summary.

use std::collections::BTreeMap;
use std::path::Path;

use steerway_kubernetes::manifests::{ManifestId, Outcome};
use steerway_model::config::{Diagnostic, FileSpan, Span};
use steerway_model::{Listener, Origin};
use steerway_translate::resolve::Resolver;
use steerway_util::text::{count, printable};

use crate::cli::manifests::LoadedManifests;
use crate::control::closed_routes;

/// The summary names this many of the kinds that Steerway does not read.
const MAX_KINDS_SHOWN: usize = 10;

/// What would not be served once the listeners and policies of all sources have been merged.
pub(super) fn conflicts(resolver: &Resolver, manifests: &LoadedManifests) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (proxy, conflict) in resolver.conflicts() {
        let error = conflict.to_error(proxy);
        let winners = resolver
            .proxy_patches(proxy)
            .iter()
            .filter(|sourced| sourced.source.name == conflict.source().name);
        let mut listeners = winners.flat_map(|sourced| &sourced.patch.listeners);
        let winner = listeners.find(|listener| listener.address == conflict.address());
        let at = position(winner.map_or(&Origin::Generated, |listener| &listener.origin), manifests);
        found.push(Diagnostic::error(
            at,
            format!("{}: {}", error.object, error.cause),
            error.fix.unwrap_or_default(),
        ));
    }
    for error in resolver.proxies().iter().flat_map(|(name, proxy)| closed_routes::errors(name, proxy)) {
        let at = position(&Origin::object(&error.object), manifests);
        found.push(Diagnostic::error(
            at,
            format!("{}: {}", error.object, error.cause),
            error.fix.unwrap_or_default(),
        ));
    }
    found
}

/// `serve` leaves such a service empty until the Service exists.
pub(super) fn missing_services(resolver: &Resolver, manifests: &LoadedManifests) -> Vec<Diagnostic> {
    let mut missing = BTreeMap::new();
    for name in resolver.services().keys() {
        if resolver.missing_from(name).is_some_and(|source| source.name == steerway_kubernetes::KIND.name) {
            missing
                .extend(resolver.service_patches(name).first().map(|sourced| (name, &sourced.patch.origin)));
        }
    }
    // A service that the files only refer to has no line of its own.
    let listeners = resolver.proxies().values().flat_map(|proxy| &proxy.listeners);
    for route in listeners.flat_map(Listener::route_tables).flat_map(|table| &table.routes) {
        for backend in route.backends() {
            if let Some(origin @ Origin::Generated) = missing.get_mut(&backend.service) {
                *origin = &route.origin;
            }
        }
    }
    let warning = |(name, origin)| {
        let problem = format!("the files name {name}, but the manifests have no such Service and port");
        let fix = "correct the name, or add the Service with another --manifests";
        Diagnostic::warning(position(origin, manifests), problem, fix)
    };
    missing.into_iter().map(warning).collect()
}

fn position(origin: &Origin, manifests: &LoadedManifests) -> FileSpan {
    if let Origin::File { path, line } = origin {
        return FileSpan { span: Span { line: *line, ..Span::default() }, ..FileSpan::whole_file(path) };
    }
    let found = manifests.locate(&origin.to_string()).cloned();
    found.unwrap_or_else(|| FileSpan::whole_file(Path::new("--manifests")))
}

/// Counts each object by its worst outcome.
pub(super) fn summarise(manifests: &LoadedManifests, conflicts: &[Diagnostic]) -> String {
    let mut worst = BTreeMap::new();
    for verdict in &manifests.verdicts {
        let outcome = worst.entry(&verdict.object).or_insert(verdict.outcome);
        *outcome = verdict.outcome.min(*outcome);
    }
    for conflict in conflicts {
        let object = conflict.problem.split(": ").next().and_then(ManifestId::from_origin);
        if let Some(outcome) = object.and_then(|object| worst.get_mut(&object)) {
            *outcome = Outcome::NotServed.min(*outcome);
        }
    }
    let labels = [
        (Outcome::Accepted, "accepted"),
        (Outcome::NotServed, "not wholly served"),
        (Outcome::Refused, "refused"),
        (Outcome::NotOurs, "not Steerway's"),
    ];
    let mut summary = format!("manifests: {} read", count(manifests.objects.len(), "object"));
    for (wanted, label) in labels {
        let number = worst.values().filter(|outcome| **outcome == wanted).count();
        if number > 0 {
            summary += &format!(", {number} {label}");
        }
    }
    let kinds = &manifests.other_kinds;
    let mut ignored: Vec<_> = kinds
        .iter()
        .take(MAX_KINDS_SHOWN)
        .map(|(kind, number)| format!("{number} {}", printable(kind)))
        .collect();
    if kinds.len() > MAX_KINDS_SHOWN {
        ignored.push(format!("{} of other kinds", kinds.values().skip(MAX_KINDS_SHOWN).sum::<usize>()));
    }
    if manifests.other_documents > 0 {
        ignored.push(format!("{} without a Kubernetes object", count(manifests.other_documents, "document")));
    }
    if !ignored.is_empty() {
        summary += &format!("\nignored: {}", ignored.join(", "));
    }
    summary + "\n"
}
