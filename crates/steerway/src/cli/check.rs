use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use steerway_files::{FileSet, LoadOutcome};
use steerway_kubernetes::manifests::{ManifestError, ManifestId, Outcome};
use steerway_model::config::{Diagnostic, Diagnostics, FileSpan, Rendering, Span};
use steerway_model::source::EnabledSources;
use steerway_model::{Origin, Update};
use steerway_translate::resolve::Resolver;
use steerway_util::style::{BAD, GOOD, paint};
use steerway_util::text::{count, printable};

use super::manifests::{LoadedManifests, ManifestArgs};
use super::output::print_in_colour;
use super::sources::SourceFlags;
use super::usage::UsageError;
use crate::control::closed_routes;

/// The summary names this many of the kinds that Steerway does not read.
const MAX_KINDS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", required_unless_present = "manifests")]
    paths: Vec<PathBuf>,
    /// Let routes name the services of Kubernetes, as `serve --kubernetes` does; no cluster is contacted
    #[arg(long)]
    kubernetes: bool,
    /// Let routes name the services of Consul, as `serve --consul` does; Consul is not contacted
    #[arg(long)]
    consul: bool,
    #[command(flatten)]
    manifests: ManifestArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    if args.consul && args.paths.iter().any(|path| path.to_string_lossy().contains("://")) {
        return Err(UsageError("here --consul takes no URL, since Consul is not contacted".into()).into());
    }
    let has_files = !args.paths.is_empty();
    let has_manifests = !args.manifests.paths().is_empty();
    let kubernetes = args.kubernetes || has_manifests;
    let sources = EnabledSources::from(SourceFlags { files: has_files, kubernetes, consul: args.consul });
    let mut found = Vec::new();
    let mut files = Update::default();
    if has_files {
        let LoadOutcome { update, diagnostics } = FileSet::new(args.paths, sources.clone()).load();
        found.extend(diagnostics.iter().cloned());
        files = update.unwrap_or_default();
    }
    let mut services = files.services.len();
    let mut proxies = files.proxies.len();
    let mut summary = String::new();
    if has_manifests {
        match args.manifests.load(args.manifests.paths()) {
            Ok(mut manifests) => {
                let mut resolver = Resolver::new(sources);
                resolver.apply(&steerway_files::KIND, files);
                resolver.apply(&steerway_kubernetes::KIND, std::mem::take(&mut manifests.update));
                resolver.resolve();
                found.extend(manifests.diagnostics());
                let mut of_resolve = conflicts(&resolver, &manifests);
                summary = summarise(&manifests, &of_resolve);
                found.append(&mut of_resolve);
                found.extend(missing_services(&resolver, &manifests));
                services = resolver.services().len();
                proxies = resolver.proxies().len();
            }
            Err(error) => found.extend(error.downcast::<ManifestError>()?.0.iter().cloned()),
        }
    }
    let diagnostics = Diagnostics::new(found);
    let report = diagnostics.render(Rendering::Terminal) + &summary;
    let warnings = count(diagnostics.warnings(), "warning");
    if diagnostics.errors() > 0 {
        let errors = count(diagnostics.errors(), "error");
        print_in_colour(report + &paint(BAD, format!("not valid: {errors}, {warnings}")))?;
        return Ok(ExitCode::FAILURE);
    }
    let services = count(services, "service");
    let proxies = count(proxies, "proxy");
    let warnings = if diagnostics.warnings() > 0 { format!(", {warnings}") } else { String::new() };
    print_in_colour(report + &paint(GOOD, format!("valid: {services}, {proxies}{warnings}")))?;
    Ok(ExitCode::SUCCESS)
}

/// What would not be served once the listeners and policies of all sources have been merged.
fn conflicts(resolver: &Resolver, manifests: &LoadedManifests) -> Vec<Diagnostic> {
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
fn missing_services(resolver: &Resolver, manifests: &LoadedManifests) -> Vec<Diagnostic> {
    let is_missing = |name: &str| {
        resolver.missing_from(name).is_some_and(|source| source.name == steerway_kubernetes::KIND.name)
    };
    let missing = resolver.services().keys().filter(|name| is_missing(name));
    missing
        .map(|name| {
            let origin = resolver
                .service_patches(name)
                .first()
                .map_or(&Origin::Generated, |sourced| &sourced.patch.origin);
            let problem = format!("the files name {name}, but the manifests have no such Service and port");
            Diagnostic::warning(
                position(origin, manifests),
                problem,
                "correct the name, or add the Service with another --manifests",
            )
        })
        .collect()
}

fn position(origin: &Origin, manifests: &LoadedManifests) -> FileSpan {
    if let Origin::File { path, line } = origin {
        return FileSpan { span: Span { line: *line, ..Span::default() }, ..FileSpan::whole_file(path) };
    }
    let found = manifests.locate(&origin.to_string()).cloned();
    found.unwrap_or_else(|| FileSpan::whole_file(Path::new("--manifests")))
}

/// Counts each object by its worst outcome.
fn summarise(manifests: &LoadedManifests, conflicts: &[Diagnostic]) -> String {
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
