//! The calls in flight to each cluster, counted for the whole process (gRFC A32).

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// The control plane, the cluster and its EDS service name. Two control planes may mean different things by one name.
type ClusterKey = [String; 3];

static COUNTERS: Mutex<BTreeMap<ClusterKey, Weak<CallCounter>>> = Mutex::new(BTreeMap::new());

#[derive(Debug)]
pub(super) struct CallCounter {
    key: ClusterKey,
    in_flight: AtomicU32,
}

impl CallCounter {
    pub(super) fn shared(key: [&str; 3]) -> Arc<Self> {
        let key = key.map(String::from);
        let mut counters = COUNTERS.lock();
        counters.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let counter = Arc::new(Self { key: key.clone(), in_flight: AtomicU32::new(0) });
            counters.insert(key, Arc::downgrade(&counter));
            counter
        })
    }

    pub(super) fn try_start(&self, limit: u32) -> bool {
        self.in_flight.fetch_update(Relaxed, Relaxed, |count| (count < limit).then(|| count + 1)).is_ok()
    }

    pub(super) fn finish(&self) {
        self.in_flight.fetch_sub(1, Relaxed);
    }
}

impl Drop for CallCounter {
    fn drop(&mut self) {
        let mut counters = COUNTERS.lock();
        // A new counter may have taken the key already.
        if counters.get(&self.key).is_some_and(|counter| counter.strong_count() == 0) {
            counters.remove(&self.key);
        }
    }
}
