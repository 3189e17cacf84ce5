//! Backends, their connections, and the choice among them.

mod backend;
mod outliers;
mod picker;
mod pool;
mod ring;
mod weighted;

pub(crate) use self::backend::{Member, State};
pub(crate) use self::picker::{Choice, Lease, Pick};
pub(crate) use self::pool::{Members, Pool};
pub(crate) use self::weighted::Weighted;
