//! The shapes that Gateway API's kinds share, which are mostly references.

use serde_json::Value;

use super::names::*;
use super::shape::Shape::{self, *};
use super::shape::{Field, defaulted, items, optional, required};

pub(super) const GATEWAY_GROUP: &str = "gateway.networking.k8s.io";

pub(super) const HOST: Shape = Text(is_host, HOST_FORM);
pub(super) const GROUP: Shape =
    Text(|group| group.is_empty() || is_dns_name(group), "an API group, without a version");
pub(super) const KIND: Shape = Text(
    |kind| {
        kind.starts_with(|first: char| first.is_ascii_alphabetic())
            && is_dns_label(&kind.to_ascii_lowercase())
    },
    "the name of a kind",
);
pub(super) const NAME: Field =
    required("name", Text(|name| (1..=253).contains(&name.chars().count()), "1 to 253 characters"));
pub(super) const NAMESPACE: Field = optional("namespace", DNS_LABEL);
pub(super) const SECTION: Field = optional("sectionName", DNS_NAME);
pub(super) const PARENT_GROUP: Field = defaulted("group", GROUP, GATEWAY_GROUP);
pub(super) const PARENT_KIND: Field = defaulted("kind", KIND, "Gateway");
pub(super) const CORE_GROUP: Field = defaulted("group", GROUP, "");

pub(super) const LOCAL_REFERENCE: Shape = Object(&[required("group", GROUP), required("kind", KIND), NAME]);
pub(super) const REFERENCE: Shape =
    Object(&[required("group", GROUP), required("kind", KIND), NAME, NAMESPACE]);

/// Whether no two items agree in all these fields. An item that has none of them does not count.
/// The limits on the lengths of lists keep this cheap.
pub(super) fn are_distinct(list: &Value, fields: &[&str]) -> bool {
    let all = items(list);
    all.iter().enumerate().all(|(index, item)| {
        fields.iter().all(|field| item[field].is_null())
            || all[..index].iter().all(|earlier| fields.iter().any(|field| earlier[field] != item[field]))
    })
}
