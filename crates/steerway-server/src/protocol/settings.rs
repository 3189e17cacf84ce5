use std::time::Duration;

use crate::{Client, Event};

pub(crate) type EventObserver = dyn Fn(&Client, Event<'_>) + Send + Sync;

/// The settings that all the sessions of a server share.
pub(crate) struct SessionSettings {
    pub(crate) warming_wait: Duration,
    pub(crate) linger: Duration,
    /// Whether VHDS is answered from host tables. Otherwise its type is opaque, like any other.
    pub(crate) has_host_tables: bool,
    pub(crate) observer: Box<EventObserver>,
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self {
            warming_wait: Duration::from_secs(5),
            linger: Duration::from_secs(3),
            has_host_tables: false,
            observer: Box::new(|_, _| {}),
        }
    }
}
