//! The handler of `/v1/rollout`.

use std::sync::Arc;

use super::api::{RolloutCommand, RolloutOutcome};
use super::context::StatusContext;
use super::error::QueryError;
use crate::rollout::CommandRequest;

/// `who` is the caller, which has been authorised.
pub(crate) async fn rollout_command(
    context: Arc<StatusContext>,
    RolloutCommand { action, proxy, tenant }: RolloutCommand,
    who: String,
) -> Result<RolloutOutcome, QueryError> {
    context.check_loaded()?;
    let outcome = context.rollouts.command(CommandRequest { command: action, proxy, tenant, who }).await;
    let outcome = outcome
        .ok_or_else(|| QueryError::Unavailable("the replica has too many commands; try again".into()))?;
    Ok(RolloutOutcome {
        tenants: outcome.map_err(QueryError::Invalid)?.iter().map(ToString::to_string).collect(),
    })
}
