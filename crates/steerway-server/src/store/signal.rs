use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;

use futures_util::task::AtomicWaker;

/// All that a publisher touches of a stream, so no stream can delay it.
#[derive(Debug)]
pub(crate) struct Signal {
    stream_id: u64,
    behind: AtomicBool,
    waker: AtomicWaker,
}

impl Signal {
    pub(crate) fn new(stream_id: u64) -> Self {
        Self { stream_id, behind: AtomicBool::new(false), waker: AtomicWaker::new() }
    }

    pub(crate) fn stream_id(&self) -> u64 {
        self.stream_id
    }

    /// Returns whether the stream was in step until now.
    pub(crate) fn mark_behind(&self) -> bool {
        !self.behind.swap(true, Ordering::AcqRel)
    }

    pub(crate) fn take_behind(&self) -> bool {
        self.behind.swap(false, Ordering::AcqRel)
    }

    pub(crate) fn register(&self, waker: &Waker) {
        self.waker.register(waker);
    }

    pub(crate) fn wake(&self) {
        self.waker.wake();
    }
}
