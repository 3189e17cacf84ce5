use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_rollout::Command;

/// Only the user of `serve`, root and a holder of the admin token may send this.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RolloutCommand {
    pub(crate) action: Command,
    pub(crate) proxy: String,
    /// Only the change of this namespace, or with an empty text that of the files and the listeners. The default is all changes.
    #[serde(default)]
    pub(crate) tenant: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RolloutOutcome {
    /// The tenants whose changes it has applied to.
    pub(crate) tenants: Vec<String>,
}
