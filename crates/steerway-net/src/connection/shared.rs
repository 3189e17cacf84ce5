//! The state that a connection's handles, its socket and its task share.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use futures_util::task::AtomicWaker;
use tokio::sync::{Semaphore, watch};

pub(super) const STREAM_WINDOW: u32 = 2 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum ConnectionHealth {
    Alive,
    /// A backend has left calls unacknowledged, and should get no more until it catches up.
    Lagging,
    /// The peer has sent nothing since a probe, or has been lagging for long.
    Unresponsive,
    /// The connection takes no new streams. Those in flight may still finish.
    Closed(Arc<str>),
}

#[derive(Debug)]
pub(super) struct ConnectionState {
    pub(super) health: watch::Sender<ConnectionHealth>,
    /// Whether `health` is `Alive`, for a pick to read without a lock.
    pub(super) alive: AtomicBool,
    pub(super) has_read: AtomicBool,
    pub(super) highest_stream_read: AtomicU32,
    pub(super) has_settings_ack: AtomicBool,
    pub(super) requested: AtomicBool,
    pub(super) streams_opened: AtomicU32,
    pub(super) hinted: AtomicBool,
    pub(super) released: AtomicBool,
    pub(super) waker: AtomicWaker,
    /// One permit for each of the peer's `MAX_CONCURRENT_STREAMS`.
    pub(super) slots: Arc<Semaphore>,
}

impl ConnectionState {
    pub(super) fn report(&self, health: ConnectionHealth) {
        self.alive.store(health == ConnectionHealth::Alive, Relaxed);
        self.health.send_replace(health);
    }
}

/// The seconds between two PINGs, kept across the connections to one peer. Zero is never.
pub(crate) type PingInterval = Arc<AtomicU64>;
