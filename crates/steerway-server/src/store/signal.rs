use std::task::Waker;
use std::time::Instant;

use futures_util::task::AtomicWaker;
use parking_lot::Mutex;

/// All that a publisher touches of a stream, so no stream can delay it.
#[derive(Debug)]
pub(crate) struct Signal {
    stream_id: u64,
    behind_since: Mutex<Option<Instant>>,
    waker: AtomicWaker,
}

impl Signal {
    pub(crate) fn new(stream_id: u64) -> Self {
        Self { stream_id, behind_since: Mutex::new(None), waker: AtomicWaker::new() }
    }

    pub(crate) fn stream_id(&self) -> u64 {
        self.stream_id
    }

    /// Returns whether the stream was in step until now.
    pub(crate) fn mark_behind(&self, now: Instant) -> bool {
        let mut since = self.behind_since.lock();
        let was_in_step = since.is_none();
        since.get_or_insert(now);
        was_in_step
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
