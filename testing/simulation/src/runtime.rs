//! A runtime in which only one thing happens at a time, and time passes only when nothing does.

use std::io;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::runtime::{Builder, Runtime};

/// Of the one thread for `spawn_blocking`, which may work only while the runtime's own thread waits.
#[derive(PartialEq)]
enum Helper {
    Absent,
    Waiting,
    Working,
}

static HELPER: Mutex<Helper> = Mutex::new(Helper::Absent);
static TURN: Condvar = Condvar::new();

/// It has no driver for sockets, so nothing in it can reach a real one.
pub(crate) fn build() -> io::Result<Runtime> {
    Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .max_blocking_threads(1)
        .thread_keep_alive(Duration::ZERO)
        // The only hook that runs on the thread that spawns.
        .thread_name_fn(|| {
            *HELPER.lock() = Helper::Waiting;
            "helper".into()
        })
        .on_thread_start(|| TURN.wait_while(&mut HELPER.lock(), |helper| *helper != Helper::Working))
        .on_thread_stop(|| {
            *HELPER.lock() = Helper::Absent;
            TURN.notify_all();
        })
        .on_thread_park(|| {
            let mut helper = HELPER.lock();
            if *helper == Helper::Waiting {
                *helper = Helper::Working;
                TURN.notify_all();
                TURN.wait_while(&mut helper, |helper| *helper != Helper::Absent);
            }
        })
        .build()
}
