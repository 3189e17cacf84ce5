//! A runtime in which only one thing happens at a time, and time passes only when nothing does.

use std::io;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::runtime::{Builder, Runtime};

/// The state of the one thread for `spawn_blocking`, which may work only while the runtime's own thread waits.
#[derive(PartialEq)]
enum BlockingThread {
    Absent,
    Waiting,
    Working,
}

static BLOCKING_THREAD: Mutex<BlockingThread> = Mutex::new(BlockingThread::Absent);
static TURN: Condvar = Condvar::new();

/// The runtime has no I/O driver, so nothing in it can reach a real socket.
pub(crate) fn build() -> io::Result<Runtime> {
    Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .max_blocking_threads(1)
        .thread_keep_alive(Duration::ZERO)
        // The only hook that runs on the thread that spawns.
        .thread_name_fn(|| {
            *BLOCKING_THREAD.lock() = BlockingThread::Waiting;
            "helper".into()
        })
        .on_thread_start(|| {
            TURN.wait_while(&mut BLOCKING_THREAD.lock(), |thread| *thread != BlockingThread::Working)
        })
        .on_thread_stop(|| {
            *BLOCKING_THREAD.lock() = BlockingThread::Absent;
            TURN.notify_all();
        })
        .on_thread_park(|| {
            let mut thread = BLOCKING_THREAD.lock();
            if *thread == BlockingThread::Waiting {
                *thread = BlockingThread::Working;
                TURN.notify_all();
                TURN.wait_while(&mut thread, |thread| *thread != BlockingThread::Absent);
            }
        })
        .build()
}
