//! Large responses, encoded once for all the streams of a topic.

use std::sync::{Arc, Weak};

use bytes::Bytes;
use parking_lot::Mutex;
use steerway_xds::Version;

/// The part of a response that is the same for every stream that takes the same step.
#[derive(Debug)]
pub(crate) struct Body {
    pub(crate) bytes: Bytes,
    pub(crate) resources: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Step {
    pub(crate) delta: bool,
    /// `None` where the response is the whole state, whatever came before.
    pub(crate) from: Option<Version>,
    pub(crate) to: Version,
}

/// Holds no body itself: each lives until the last stream that was sent it has answered.
#[derive(Debug, Default)]
pub(crate) struct Bodies(Mutex<Vec<(Step, Weak<Body>)>>);

impl Bodies {
    const REMEMBERED: usize = 16;

    pub(crate) fn find(&self, step: Step) -> Option<Arc<Body>> {
        self.0.lock().iter().rev().find(|(known, _)| *known == step)?.1.upgrade()
    }

    pub(crate) fn offer(&self, step: Step, body: &Arc<Body>) {
        let mut bodies = self.0.lock();
        bodies.retain(|(_, body)| body.strong_count() > 0);
        if bodies.len() == Self::REMEMBERED {
            bodies.remove(0);
        }
        bodies.push((step, Arc::downgrade(body)));
    }
}
