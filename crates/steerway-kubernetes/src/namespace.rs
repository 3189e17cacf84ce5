//! Namespaces, for their labels.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::object::{Kind, Meta, Resource};

#[derive(Clone, PartialEq)]
pub(super) struct Namespace {
    pub(super) labels: BTreeMap<String, String>,
}

impl Kind for Namespace {
    type Wire = IgnoredAny;

    const RESOURCE: Resource = Resource::new("v1", "Namespace", "namespaces");

    fn keep(meta: &Meta, _: IgnoredAny) -> Self {
        Self { labels: meta.labels.clone() }
    }
}
