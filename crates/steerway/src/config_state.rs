//! The IR as the control loop last published it. The status API and the event log read it.

use std::sync::Arc;

use parking_lot::RwLock;
use steerway_translate::TranslationErrors;
use steerway_translate::resolve::Resolver;

pub(crate) type SharedConfig = Arc<RwLock<ConfigState>>;

pub(crate) struct ConfigState {
    pub(crate) resolver: Resolver,
    pub(crate) translation_errors: TranslationErrors,
}
