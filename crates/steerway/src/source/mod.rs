//! Where the model comes from. A source knows nothing of Envoy's types but those a user writes raw.

pub(crate) mod files;
