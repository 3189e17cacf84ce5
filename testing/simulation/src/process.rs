//! Seeded entropy and a heap counter, which can only be had by replacing parts of the C library.
#![allow(unsafe_code, reason = "the standard library has no other way to seed its hash maps")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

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
