//! `steerway rollout`, and the rollouts in the output of `status`.

use std::process::ExitCode;

use anyhow::Result;
use steerway_rollout::{AnswerCounts, Command, RolloutPhase, RolloutStatus};
use steerway_util::style::{BAD, CAUTION};
use steerway_util::text::{count, printable};

use super::admin_client::AdminArgs;
use super::output::print;
use super::table::{TableWriter, cell, styled};
use crate::status::api::{RolloutCommand, RolloutOutcome, Status, StatusQuery};

const MAX_LISTED_CHANGES: usize = 3;

#[derive(clap::Subcommand)]
pub(super) enum Args {
    /// Send a staged or halted change to all Envoys now
    Promote(Target),
    /// Halt a change, and return its Envoys to the last good configuration
    Abort(Target),
    /// Start a halted change again, from its first stage
    Retry(Target),
}

#[derive(clap::Args)]
pub(super) struct Target {
    /// The proxy: its name in the files, `ingress`, or a Gateway as NAMESPACE/NAME
    proxy: String,
    /// Only the change of this namespace, or with '' that of the files and the listeners [default: all changes]
    #[arg(long, value_name = "NAMESPACE")]
    tenant: Option<String>,
    #[command(flatten)]
    admin: AdminArgs,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let (action, effect, Target { proxy, tenant, admin }) = match args {
        Args::Promote(target) => (Command::Promote, "goes to all Envoys", target),
        Args::Abort(target) => (Command::Abort, "has halted", target),
        Args::Retry(target) => (Command::Retry, "starts again from its first stage", target),
    };
    let RolloutOutcome { tenants } =
        admin.post("rollout", &RolloutCommand { action, proxy: proxy.clone(), tenant }).await?;
    for tenant in tenants {
        let whose = if tenant.is_empty() { String::new() } else { format!(" by the namespace {tenant}") };
        print(format_args!("{}", printable(&format!("The change of {proxy}{whose} {effect}."))))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Those of the proxy that `--proxy` names, or all.
pub(super) fn matching<'a>(
    status: &'a Status,
    query: &'a StatusQuery,
) -> impl Iterator<Item = &'a RolloutStatus> + Clone {
    status.rollouts.iter().filter(|rollout| query.proxy.as_ref().is_none_or(|proxy| *proxy == rollout.proxy))
}

pub(super) fn write_rollouts<'a>(
    out: &mut TableWriter,
    rollouts: impl Iterator<Item = &'a RolloutStatus> + Clone,
) {
    if rollouts.clone().next().is_none() {
        return;
    }
    let errors = |AnswerCounts { requests, errors }| {
        cell(if requests > 0 { format!("{errors} of {requests}") } else { String::new() })
    };
    let row = |rollout: &RolloutStatus| {
        let style = if rollout.phase == RolloutPhase::Halted { BAD } else { CAUTION };
        [
            cell(&rollout.proxy),
            cell(rollout.tenant.as_deref().unwrap_or_default()),
            styled(style, &rollout.summary),
            errors(rollout.answers),
            errors(rollout.other_answers),
            cell(rollout.nodes.join(", ")),
        ]
    };
    out.heading("Rollouts");
    out.table(["PROXY", "TENANT", "STATE", "ERRORS", "ERRORS OF OTHERS", "NODES"], rollouts.clone().map(row));
    for RolloutStatus { proxy, changes, change_count, has_newer_change, .. } in rollouts {
        changes.iter().take(MAX_LISTED_CHANGES).for_each(|change| out.line(&format!("{proxy}: {change}")));
        if *change_count > MAX_LISTED_CHANGES {
            out.line(&format!("{proxy}: and {}", count(change_count - MAX_LISTED_CHANGES, "more change")));
        }
        if *has_newer_change {
            out.line(&format!("{proxy}: a newer change waits until this one has ended"));
        }
    }
}
