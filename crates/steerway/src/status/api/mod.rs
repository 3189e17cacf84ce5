//! The admin API's requests and responses. `docs/openapi.json` is generated from these types and their comments.
//!
//! Programs read these, and so do replicas of other releases: a field is never changed, and a new one needs
//! `#[serde(default)]`. The enums never grow, since an older reader would fail on the new value.

mod explanation;
mod load;
mod mesh;
mod problem;
mod rollout;
mod routes;
mod status;

use std::time::Instant;

pub(crate) use self::explanation::*;
pub(crate) use self::load::*;
pub(crate) use self::mesh::*;
pub(crate) use self::problem::*;
pub(crate) use self::rollout::{RolloutCommand, RolloutOutcome};
pub(crate) use self::routes::*;
pub(crate) use self::status::*;

/// The most that `offset` and `limit` may add up to.
pub(crate) const MAX_LISTED: usize = 100_000;
pub(super) const DEFAULT_PROBLEMS_PER_KIND: usize = 20;
/// How many clients an [`Explanation`] describes by default.
pub(super) const DEFAULT_NODES: usize = 10;
/// The most clients that are named in a [`Problem`] or in [`VersionHolders`].
pub(super) const MAX_SAMPLE_NODES: usize = 5;
/// The most closed streams in an [`Explanation`].
pub(super) const MAX_DEPARTURES: usize = 10;

/// The API gives times in seconds, to the millisecond.
pub(super) fn seconds_since(then: Instant) -> f64 {
    then.elapsed().as_millis() as f64 / 1e3
}

#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub(crate) struct Failure {
    /// The cause of the error, and its fix.
    pub(crate) error: String,
}
