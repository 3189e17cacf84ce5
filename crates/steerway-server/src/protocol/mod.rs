//! The xDS protocol for one stream, as a state machine with no socket and no clock.
#![allow(missing_docs, reason = "reached only through `internal`")]

mod backends;
mod journal;
mod ledger;
mod linger;
mod pace;
mod rejection;
mod request;
mod response;
mod resumption;
mod session;
mod standing;
mod succession;
mod track;
mod unknown;
mod virtual_hosts;
mod warming;
mod withholding;

#[cfg(test)]
mod tests;

use std::time::Duration;

pub use self::journal::{Exchange, Said};
pub use self::rejection::Rejection;
pub use self::request::{Node, Request};
pub(crate) use self::response::Response;
pub(crate) use self::session::Session;
pub use self::standing::{Holding, Standing, Wait};
use crate::{Client, Event};

pub(crate) type Observer = dyn Fn(&Client, Event<'_>) + Send + Sync;

/// What all the sessions of a server share.
pub(crate) struct Policy {
    pub(crate) warming_wait: Duration,
    pub(crate) linger: Duration,
    pub(crate) observer: Box<Observer>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            warming_wait: Duration::from_secs(5),
            linger: Duration::from_secs(3),
            observer: Box::new(|_, _| {}),
        }
    }
}
