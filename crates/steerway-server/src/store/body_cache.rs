//! Large responses, encoded once for all the streams of a subscription group.

use std::sync::{Arc, Weak};

use bytes::Bytes;
use parking_lot::Mutex;
use steerway_xds::Version;

/// The part of a response that is the same for every stream that goes between the same two versions.
#[derive(Debug)]
pub(crate) struct SharedBody {
    pub(crate) bytes: Bytes,
    pub(crate) resources: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BodyKey {
    pub(crate) delta: bool,
    /// `None` where the response is the whole state, whatever came before.
    pub(crate) from: Option<Version>,
    pub(crate) to: Version,
}

/// Holds weak references: each body lives until all streams that were sent it have answered, or got a later one.
#[derive(Debug, Default)]
pub(crate) struct BodyCache(Mutex<Vec<(BodyKey, Weak<SharedBody>)>>);

impl BodyCache {
    const CAPACITY: usize = 16;

    pub(crate) fn find(&self, step: BodyKey) -> Option<Arc<SharedBody>> {
        self.0.lock().iter().rev().find(|(known, _)| *known == step)?.1.upgrade()
    }

    pub(crate) fn offer(&self, step: BodyKey, body: &Arc<SharedBody>) {
        let mut bodies = self.0.lock();
        bodies.retain(|(_, body)| body.strong_count() > 0);
        if bodies.len() == Self::CAPACITY {
            bodies.remove(0);
        }
        bodies.push((step, Arc::downgrade(body)));
    }
}
