mod manifests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use steerway_files::{FileSet, LoadOutcome};
use steerway_kubernetes::manifests::ManifestError;
use steerway_model::Update;
use steerway_model::config::{Diagnostics, Rendering};
use steerway_translate::resolve::Resolver;
use steerway_util::style::{BAD, GOOD, paint};
use steerway_util::text::count;

use self::manifests::{conflicts, missing_services, summarise};
use super::offline::OfflineArgs;
use super::output::print_in_colour;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", required_unless_present = "manifests")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    offline: OfflineArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let sources = args.offline.sources(&args.paths)?;
    let has_files = !args.paths.is_empty();
    let has_manifests = !args.offline.manifests.paths().is_empty();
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
        match args.offline.manifests.load(args.offline.manifests.paths(), &args.offline.mesh) {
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
