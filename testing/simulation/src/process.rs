//! Seeded entropy, a virtual wall clock and a heap counter, which can only be had by replacing parts of the C library.
#![allow(
    unsafe_code,
    reason = "the standard library has no other way to seed its hash maps, or to set its wall clock"
)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use tokio::time::Instant;

static ENTROPY: Mutex<fastrand::Rng> = Mutex::new(fastrand::Rng::with_seed(0));
static HEAP: AtomicUsize = AtomicUsize::new(0);

/// Decides the order of hash maps on threads that have made none yet, and with it tokio's `select!`.
pub(crate) fn seed_entropy(seed: u64) {
    ENTROPY.lock().seed(seed);
}

/// # Safety
///
/// As for the C library's: `buffer` has room for `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    let mut entropy = ENTROPY.lock();
    // SAFETY: the caller's promise.
    (0..length).for_each(|index| unsafe { buffer.add(index).write(entropy.u8(..)) });
    length.cast_signed()
}

/// When the virtual time began.
static CLOCK_START: OnceLock<Instant> = OnceLock::new();
/// The wall clock at that moment. It is before any file of a run was written, so none is taken to be unchanged.
const EPOCH_SECONDS: libc::time_t = 1_600_000_000;

/// Certificates go by the wall clock, so from now on that follows the virtual time.
pub(crate) fn start_wall_clock() {
    CLOCK_START.get_or_init(Instant::now);
}

/// # Safety
///
/// As for the C library's: `time` can be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> libc::c_int {
    let Some(start) = CLOCK_START.get().filter(|_| clock == libc::CLOCK_REALTIME) else {
        // SAFETY: the caller's promise.
        return unsafe { libc::syscall(libc::SYS_clock_gettime, clock, time) } as libc::c_int;
    };
    let elapsed = start.elapsed();
    let now = libc::timespec {
        tv_sec: EPOCH_SECONDS + elapsed.as_secs().cast_signed(),
        tv_nsec: elapsed.subsec_nanos().into(),
    };
    // SAFETY: the caller's promise.
    unsafe { time.write(now) };
    0
}

pub(crate) fn heap_kib() -> usize {
    HEAP.load(Relaxed) >> 10
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both calls go to the system's allocator as they came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}
