//! The one step from the patches of all sources to the IR.

mod conflict;
mod history;
mod inheritance;
mod listener;
mod patches;
mod proxy;
mod removals;
mod resolver;
mod service;
#[cfg(test)]
mod tests;

pub use self::conflict::Conflict;
pub use self::history::{History, ItemKind, PastChange};
pub use self::patches::Sourced;
pub use self::removals::{Definition, PastRemoval};
pub use self::resolver::Resolver;
