//! What Envoy would reject, found by the source that brings it, so that it spoils nothing else.

pub(super) mod keys;
pub(super) mod pattern;
