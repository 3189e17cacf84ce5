//! Lets the parts of one task wake each other without a trip through the scheduler.
//!
//! With thousands of connections that trip ends on a cold cache, which is most of what a response costs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::task::{Context, Wake, Waker};

const WOKEN: u8 = 1;
/// The task is running, and will check `WOKEN` before it yields.
const HELD: u8 = 2;

struct Latch {
    state: AtomicU8,
    task: Waker,
}

impl Wake for Latch {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.fetch_or(WOKEN, Ordering::AcqRel) == 0 {
            self.task.wake_by_ref();
        }
    }
}

pub(super) struct InlineWaker {
    latch: Arc<Latch>,
    waker: Waker,
}

impl InlineWaker {
    /// A waker for the calling task alone, whose own waker never changes. It starts as woken.
    pub(super) async fn new() -> Self {
        let task = std::future::poll_fn(|cx| cx.waker().clone().into()).await;
        let latch = Arc::new(Latch { state: AtomicU8::new(WOKEN), task });
        Self { waker: latch.clone().into(), latch }
    }

    pub(super) fn wake(&self) {
        self.latch.wake_by_ref();
    }

    pub(super) fn is_woken(&self) -> bool {
        self.latch.state.load(Ordering::Acquire) & WOKEN != 0
    }

    pub(super) fn hold(&self) {
        self.latch.state.fetch_or(HELD, Ordering::AcqRel);
    }

    /// The context to poll this part with, if it has been woken.
    pub(super) fn take(&self) -> Option<Context<'_>> {
        (self.latch.state.swap(HELD, Ordering::AcqRel) & WOKEN != 0).then(|| Context::from_waker(&self.waker))
    }

    pub(super) fn release(&self) {
        if self.latch.state.fetch_and(!HELD, Ordering::AcqRel) & WOKEN != 0 {
            self.latch.task.wake_by_ref();
        }
    }
}
