use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::print;
use crate::source::Others;
use crate::source::files::{self, Reading};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Let routes name the services of Kubernetes, as `serve --kubernetes` does; no cluster is asked
    #[arg(long)]
    kubernetes: bool,
    /// Let routes name the services of Consul, as `serve --consul` does; it is not asked
    #[arg(long)]
    consul: bool,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let Reading { edit, report } =
        files::read(args.paths, Others { kubernetes: args.kubernetes, consul: args.consul });
    let warnings = counted(report.warnings(), "warning", "warnings");
    let Some(config) = edit else {
        print(format_args!(
            "{report}not valid: {}, {warnings}",
            counted(report.errors(), "error", "errors")
        ))?;
        return Ok(ExitCode::FAILURE);
    };
    let services = counted(config.services.len(), "service", "services");
    let proxies = counted(config.proxies.len(), "proxy", "proxies");
    let warnings = if report.warnings() > 0 { format!(", {warnings}") } else { String::new() };
    print(format_args!("{report}valid: {services}, {proxies}{warnings}"))?;
    Ok(ExitCode::SUCCESS)
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
