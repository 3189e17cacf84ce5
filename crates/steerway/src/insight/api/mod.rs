//! What the admin API answers. `docs/openapi.json` is made from these types and their comments.
//!
//! Programs read these, and so do replicas of other releases: a field is never changed, and a new one needs
//! `#[serde(default)]`. The enums never grow, since an older reader would fail on the new value.

mod explanation;
mod status;

pub(crate) use self::explanation::*;
pub(crate) use self::status::*;

#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub(crate) struct Failure {
    /// The cause, and the mend.
    pub(crate) error: String,
}
