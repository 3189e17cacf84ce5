//! What the Envoys with and without a change have served, and whether the first do clearly worse.

mod attribution;
mod counts;
mod judge;
mod recorder;
#[cfg(test)]
mod tests;

pub use self::attribution::Answer;
pub(crate) use self::attribution::Attribution;
pub use self::counts::Outcome;
pub(crate) use self::counts::{ALL_SUBJECTS, Evidence};
pub(crate) use self::judge::{Finding, Judge, Sizes, Verdict};
pub use self::recorder::Recorder;
