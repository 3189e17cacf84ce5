//! The reason and message of a condition. Most say why an object, or a part of one, is not served.

use steerway_util::text::printable;

const MESSAGE_BYTES: usize = 2000;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ConditionReason {
    /// A reason that Gateway API defines.
    pub(super) reason: &'static str,
    pub(super) message: String,
}

impl ConditionReason {
    pub(super) fn new(reason: &'static str, message: impl AsRef<str>) -> Self {
        let mut message = printable(message.as_ref());
        message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        Self { reason, message }
    }

    pub(super) fn unsupported(message: impl AsRef<str>) -> Self {
        Self::new("UnsupportedValue", message)
    }
}
