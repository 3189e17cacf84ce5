use std::task::Waker;
use std::time::Instant;

use futures_util::task::AtomicWaker;
use parking_lot::Mutex;

/// The only part of a stream that a publisher touches, so no stream can delay a publish.
#[derive(Debug)]
pub(crate) struct ChangeSignal {
    stream_id: u64,
    behind_since: Mutex<Option<Instant>>,
    waker: AtomicWaker,
}

impl ChangeSignal {
    pub(crate) fn new(stream_id: u64) -> Self {
        Self { stream_id, behind_since: Mutex::new(None), waker: AtomicWaker::new() }
    }

    pub(crate) fn stream_id(&self) -> u64 {
        self.stream_id
    }

    /// Returns whether the stream was synced until now.
    pub(crate) fn mark_behind(&self, now: Instant) -> bool {
        let mut since = self.behind_since.lock();
        let was_synced = since.is_none();
        since.get_or_insert(now);
        was_synced
    }

    pub(crate) fn behind_since(&self) -> Option<Instant> {
        *self.behind_since.lock()
    }

    pub(crate) fn take_behind(&self) -> Option<Instant> {
        self.behind_since.lock().take()
    }

    pub(crate) fn register(&self, waker: &Waker) {
        self.waker.register(waker);
    }

    pub(crate) fn wake(&self) {
        self.waker.wake();
    }
}
