//! The forms of names and other texts that several kinds share.

use std::net::IpAddr;

use super::shape::Shape::{self, Integer, MapOf, Text};

pub(super) const TEXT: Shape = Text(|_| true, "text");
pub(super) const NON_EMPTY: Shape = Text(|text| !text.is_empty(), "text that is not empty");
pub(super) const TEXT_MAP: Shape = MapOf(&TEXT, &TEXT);
pub(super) const PORT: Shape = Integer(1, 65535);
pub(super) const DNS_LABEL: Shape = Text(is_dns_label, LABEL_FORM);
pub(super) const DNS_NAME: Shape = Text(is_dns_name, NAME_FORM);
pub(super) const LABEL_FORM: &str =
    "at most 63 lower-case letters, digits and `-`, with no `-` at either end";
pub(super) const NAME_FORM: &str =
    "a name of lower-case letters, digits, `-` and `.`, with no `-` or `.` at either end";
pub(super) const HOST_FORM: &str = "a host name in lower case and without a port, which may start with `*.`";

pub(super) fn is_label_of_any_length(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !text.is_empty() && text.bytes().all(is_allowed) && !text.starts_with('-') && !text.ends_with('-')
}

pub(super) fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_label_of_any_length(text)
}

pub(super) fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label_of_any_length)
}

pub(super) fn is_host(text: &str) -> bool {
    is_dns_name(text.strip_prefix("*.").unwrap_or(text))
}

pub(super) fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

pub(super) fn is_label_value(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    text.len() <= 63 && text.bytes().all(is_allowed) && text.trim_matches(['-', '_', '.']) == text
}

/// The key of a label or an annotation.
pub(super) fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_name) && !name.is_empty() && is_label_value(name)
}
