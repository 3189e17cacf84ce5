use std::time::Duration;

use crate::{Client, Event};

pub(crate) type EventObserver = dyn Fn(&Client, Event<'_>) + Send + Sync;

/// The settings that all the sessions of a server share.
pub(crate) struct SessionSettings {
    pub(crate) warming_wait: Duration,
    pub(crate) linger: Duration,
    pub(crate) observer: Box<EventObserver>,
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self {
            warming_wait: Duration::from_secs(5),
            linger: Duration::from_secs(3),
            observer: Box::new(|_, _| {}),
        }
    }
}
