use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, bail};
use steerway_inspect::plan::{self, ChangeType, ClientGroup, Outline, Place, Plan, RiskKind, Surroundings};
use steerway_kubernetes::manifests::Verdict;
use steerway_model::config::{Diagnostic, MAX_SHOWN};
use steerway_model::source::EnabledSources;
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, printable};

use super::admin_client::AdminArgs;
use super::offline::{Configuration, OfflineArgs};
use super::output::print_json;
use super::runtime::block_on;
use super::sources::SourceFlags;
use super::table::{PLAIN, TableWriter};
use super::usage::UsageError;
use crate::status::ProblemKind;
use crate::status::api::{Status, StatusQuery};

/// How many of a server's present warnings are kept out of a plan.
const MAX_KNOWN_WARNINGS: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway plan new-config/                       Against what the server at --admin serves
  steerway plan new-config/ --from config/
  steerway plan --manifests new/ --from-manifests old/ --fail-on-risk")]
pub(super) struct Args {
    /// All the files or folders that `serve` would read after the change
    #[arg(value_name = "PATH", required_unless_present = "manifests")]
    paths: Vec<PathBuf>,
    /// Compare with these files or folders, and ask no server
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "paths")]
    from: Vec<PathBuf>,
    /// Compare --manifests with these, and ask no server; may be repeated
    #[arg(long, value_name = "PATH", requires = "manifests")]
    from_manifests: Vec<PathBuf>,
    /// Exit with status 1 if the plan has a risk
    #[arg(long)]
    fail_on_risk: bool,
    #[command(flatten)]
    admin: AdminArgs,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    offline: OfflineArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let is_offline = !args.from.is_empty() || !args.from_manifests.is_empty();
    let plan = if is_offline { plan_offline(&args) } else { plan_against_server(&args) }?;
    if args.json { print_json(&plan) } else { render(&plan).print() }?;
    Ok(if args.fail_on_risk && !plan.risks.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// What has no `--from` of its own is the same on both sides.
fn plan_offline(args: &Args) -> Result<Plan> {
    let manifests = args.offline.manifests.paths();
    let old_files = if args.from.is_empty() { &args.paths } else { &args.from };
    let old_manifests = if args.from_manifests.is_empty() { manifests } else { &args.from_manifests };
    if [manifests, old_manifests].iter().all(|paths| paths.iter().any(|path| path.as_os_str() == "-")) {
        return Err(UsageError(
            "only one side can come from standard input: save the other in a file".into(),
        )
        .into());
    }
    let sources = args.offline.sources(&args.paths)?;
    let load = |files, manifests| outline(args.offline.load(files, manifests, sources.clone())?, &sources);
    let (old, new) = std::thread::scope(|scope| {
        let old = scope.spawn(|| load(old_files, old_manifests));
        let new = load(&args.paths, manifests);
        (old.join().unwrap_or_else(|_| Err(anyhow!("reading it failed; please report this"))), new)
    });
    let (new, new_outline) = new?;
    let (old, old_outline) =
        old.map_err(|error| error.context("the configuration to compare with cannot be used"))?;
    let was_refused: HashSet<_> = old.refused().map(|verdict| &verdict.object).collect();
    if let Some(Verdict { object, at, message, .. }) =
        new.refused().find(|verdict| !was_refused.contains(&verdict.object))
    {
        let refusal = printable(&format!("{at}: the API server would refuse {object}: {message}"));
        bail!("{refusal}\n`steerway check --manifests` lists all errors");
    }
    let mut plan = plan::compare(&old_outline, &new_outline, &Surroundings::offline(sources)).into_plan(None);
    add_findings(
        &mut plan,
        &new.diagnostics,
        old.diagnostics.iter().map(|diagnostic| &diagnostic.problem).collect(),
    );
    Ok(plan)
}

fn plan_against_server(args: &Args) -> Result<Plan> {
    if !args.offline.manifests.paths().is_empty() {
        let fix = "a server cannot tell which of its objects --manifests replace: give the present ones with --from-manifests";
        return Err(UsageError(fix.into()).into());
    }
    block_on(async {
        let query = StatusQuery {
            limit: Some(0),
            problem_kind: Some(ProblemKind::ObjectError.name().into()),
            problem_limit: Some(MAX_KNOWN_WARNINGS),
            ..Default::default()
        };
        let status: Status = args.admin.get("status", &query, Duration::ZERO).await?;
        let reads = |name| {
            status.replicas.iter().take(1).flat_map(|asked| &asked.sources).any(|source| source.name == name)
        };
        let sources = EnabledSources::from(SourceFlags {
            files: true,
            kubernetes: reads(steerway_kubernetes::KIND.name),
            consul: reads(steerway_consul::KIND.name),
            mesh: reads(steerway_consul::connect::CONNECT_KIND.name),
        });
        let (new, outline) = outline(args.offline.load(&args.paths, &[], sources.clone())?, &sources)?;
        let mut plan = args.admin.post("plan", &outline).await?;
        add_findings(
            &mut plan,
            &new.diagnostics,
            status.problems.iter().map(|problem| &problem.cause).collect(),
        );
        Ok(plan)
    })
}

fn outline(config: Configuration, sources: &EnabledSources) -> Result<(Configuration, Outline)> {
    let outline =
        Outline::of(&config.resolver, sources, &|origin| config.locate(origin)).map_err(Error::msg)?;
    Ok((config, outline))
}

/// Adds what `check` says of the new side, unless its problem is `known` of the old one.
fn add_findings(plan: &mut Plan, diagnostics: &[Diagnostic], known: HashSet<&String>) {
    let mut new: Vec<_> =
        diagnostics.iter().filter(|diagnostic| !known.contains(&diagnostic.problem)).collect();
    new.sort_by_key(|diagnostic| !diagnostic.is_error);
    for Diagnostic { is_error, at, problem, fix } in new.iter().take(MAX_SHOWN) {
        let text = if fix.is_empty() { problem.clone() } else { format!("{problem}; {fix}") };
        if *is_error {
            plan.add_risk(RiskKind::NotServed, &at.to_string(), text);
        } else if problem.ends_with(steerway_files::SHADOWED_SERVER_NAME) {
            plan.add_risk(RiskKind::NeverMatches, &at.to_string(), text);
        } else {
            plan.notes.push(format!("{at}: {text}"));
        }
    }
    if new.len() > MAX_SHOWN {
        plan.notes.push(format!("`steerway check` has {}", count(new.len() - MAX_SHOWN, "more finding")));
    }
}

/// Risks come last, so that a long list of changes does not scroll them away.
fn render(plan: &Plan) -> TableWriter {
    let mut out = TableWriter::default();
    let number = |wanted| plan.changes.iter().filter(|change| change.change == wanted).count();
    let [added, changed, removed] = [ChangeType::Added, ChangeType::Changed, ChangeType::Removed].map(number);
    if plan.changes.is_empty() {
        out.heading("No changes");
    } else {
        out.heading(&format!("Changes: {added} added, {changed} changed, {removed} removed"));
    }
    for change in &plan.changes {
        let (style, verb) = match change.change {
            ChangeType::Added => (GOOD, "+ added"),
            ChangeType::Changed => (CAUTION, "~ changed"),
            ChangeType::Removed => (BAD, "- removed"),
        };
        let title =
            format!("{verb} {} {}{} ({})", change.kind, change.name, of(&change.place), change.defined);
        out.lines(2, style, &printable(&title));
        change.details.iter().for_each(|detail| out.lines(6, PLAIN, &printable(detail)));
    }
    if !plan.changes.is_empty() {
        write_recipients(&mut out, plan);
    }
    if !plan.staged.is_empty() {
        out.heading("Staged");
        for (proxy, rollout) in &plan.staged {
            out.line(&format!("the change of the proxy {proxy} will be staged: {rollout}"));
        }
        out.line("endpoints, certificates, withdrawn grants and tightened guards reach every Envoy at once");
    }
    if !plan.notes.is_empty() {
        out.heading("Notes");
        plan.notes.iter().for_each(|note| out.line(note));
    }
    if !plan.risks.is_empty() {
        out.heading(&format!("Risks: {}", plan.risks.len()));
    } else if !plan.changes.is_empty() {
        out.heading("No risks found");
    }
    for risk in &plan.risks {
        out.lines(
            2,
            BAD,
            &printable(&format!("{}: {}{}", risk.kind.replace('_', " "), risk.subject, of(&risk.place))),
        );
        out.lines(6, PLAIN, &printable(&risk.cause));
    }
    out
}

fn of(place: &Place) -> String {
    if *place == Place::default() { String::new() } else { format!(" of {place}") }
}

fn write_recipients(out: &mut TableWriter, plan: &Plan) {
    let Some(groups) = &plan.clients else {
        out.heading("Who gets it");
        plan.proxies.iter().for_each(|proxy| out.line(&format!("the Envoys of the proxy {proxy}")));
        return out.line("only a server knows which clients are connected");
    };
    match groups.iter().map(|group| group.count).sum() {
        0 => out.heading("No connected client gets it"),
        total => out.heading(&format!("Who gets it: {}", count(total, "connected client"))),
    }
    for ClientGroup { proxy, count: number, first } in groups {
        let who = match proxy {
            Some(proxy) => format!("{} of the proxy {proxy}", count(*number, "Envoy")),
            None => count(*number, "gRPC client"),
        };
        let more = number.saturating_sub(first.len());
        let more = if more > 0 { format!(" and {}", count(more, "other")) } else { String::new() };
        out.line(&format!("{who}: {}{more}", first.join(", ")));
    }
}
