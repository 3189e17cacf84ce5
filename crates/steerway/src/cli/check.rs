use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use steerway_files::{FileSet, LoadOutcome};
use steerway_model::config::Rendering;
use steerway_util::style::{BAD, GOOD, paint};
use steerway_util::text::count;

use super::output::print_in_colour;
use super::sources::SourceFlags;
use super::usage::UsageError;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Let routes name the services of Kubernetes, as `serve --kubernetes` does; no cluster is contacted
    #[arg(long)]
    kubernetes: bool,
    /// Let routes name the services of Consul, as `serve --consul` does; Consul is not contacted
    #[arg(long)]
    consul: bool,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    if args.consul && args.paths.iter().any(|path| path.to_string_lossy().contains("://")) {
        return Err(UsageError("here --consul takes no URL, since Consul is not contacted".into()).into());
    }
    let sources = SourceFlags { files: true, kubernetes: args.kubernetes, consul: args.consul };
    let LoadOutcome { update, diagnostics } = FileSet::new(args.paths, sources.into()).load();
    let report = diagnostics.render(Rendering::Terminal);
    let warnings = count(diagnostics.warnings(), "warning");
    let Some(update) = update else {
        let errors = count(diagnostics.errors(), "error");
        print_in_colour(report + &paint(BAD, format!("not valid: {errors}, {warnings}")))?;
        return Ok(ExitCode::FAILURE);
    };
    let services = count(update.services.len(), "service");
    let proxies = count(update.proxies.len(), "proxy");
    let warnings = if diagnostics.warnings() > 0 { format!(", {warnings}") } else { String::new() };
    print_in_colour(report + &paint(GOOD, format!("valid: {services}, {proxies}{warnings}")))?;
    Ok(ExitCode::SUCCESS)
}
