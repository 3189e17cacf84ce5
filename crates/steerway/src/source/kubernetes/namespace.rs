//! Namespaces, for their labels.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use kube::{Api, Client};

use super::object::Kind;

#[derive(Clone, PartialEq)]
pub(super) struct Namespace {
    pub(super) labels: BTreeMap<String, String>,
}

impl Kind for Namespace {
    type Wire = core::Namespace;

    fn api(client: Client, _: Option<&str>) -> Api<Self::Wire> {
        Api::all(client)
    }

    fn keep(namespace: Self::Wire) -> Self {
        Self { labels: namespace.metadata.labels.unwrap_or_default() }
    }
}
