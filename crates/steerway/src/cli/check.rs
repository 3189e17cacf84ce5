use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{Usage, print_in_colour};
use crate::source::Others;
use crate::source::files::{self, Reading};
use steerway_util::style::{BAD, CAUTION, GOOD, HINT, STRONG, paint};
use steerway_util::text::count;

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
    if args.consul && args.paths.iter().any(|path| path.to_string_lossy().contains("://")) {
        return Err(Usage("here --consul takes no URL, since Consul is not asked".into()).into());
    }
    let Reading { edit, report } =
        files::read(args.paths, Others { kubernetes: args.kubernetes, consul: args.consul });
    let faults: String = report.to_string().lines().map(|line| in_colour(line) + "\n").collect();
    let warnings = count(report.warnings(), "warning");
    let Some(config) = edit else {
        let errors = count(report.errors(), "error");
        print_in_colour(faults + &paint(BAD, format!("not valid: {errors}, {warnings}")))?;
        return Ok(ExitCode::FAILURE);
    };
    let services = count(config.services.len(), "service");
    let proxies = count(config.proxies.len(), "proxy");
    let warnings = if report.warnings() > 0 { format!(", {warnings}") } else { String::new() };
    print_in_colour(faults + &paint(GOOD, format!("valid: {services}, {proxies}{warnings}")))?;
    Ok(ExitCode::SUCCESS)
}

/// One line of a report, which is plain because the log and the admin API give it too.
fn in_colour(line: &str) -> String {
    if let Some(mend) = line.strip_prefix("  mend:") {
        return format!("  {}{mend}", paint(HINT, "mend:"));
    }
    match line.split_once(" | ") {
        Some((margin, marks)) if margin.trim().is_empty() => {
            return format!("{margin} | {}", paint(BAD, marks));
        }
        Some((margin, _)) if margin.trim().parse::<u32>().is_ok() => return line.into(),
        _ => {}
    }
    let found = [(": error:", BAD), (": warning:", CAUTION)].into_iter().filter_map(|(severity, style)| {
        let (place, problem) = line.split_once(severity)?;
        Some((place.len(), format!("{}{}{problem}", paint(STRONG, place), paint(style, severity))))
    });
    found.min().map_or_else(|| line.into(), |(_, painted)| painted)
}
