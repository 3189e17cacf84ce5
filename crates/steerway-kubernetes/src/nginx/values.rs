//! The forms of single values. Each error says how to fix the value.

use std::ops::RangeInclusive;
use std::time::Duration;

use steerway_model::config::TextFormat;
use steerway_model::config::formats::{CookieName, HeaderName};
use steerway_model::validate::re2;
use steerway_model::{Host, MAX_DURATION, Name, TlsVersion};
use steerway_policy::Cipher;
use steerway_policy::addresses::{MAX_NETWORKS, Network, Networks};

use crate::object::ObjectKey;
use crate::object_name::ObjectName;

/// The most items of a list, and the most headers from one source.
pub(crate) const MAX_ITEMS: usize = 100;

pub(super) fn boolean(text: &str) -> Result<bool, String> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("write \"true\" or \"false\"".into()),
    }
}

pub(super) fn one_of<T: Copy>(words: &[(&str, T)]) -> impl FnOnce(&str) -> Result<T, String> {
    move |text| {
        let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
        let all = || words.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
        found.map(|(_, value)| *value).ok_or_else(|| format!("write one of {}", all()))
    }
}

pub(super) fn on_or_off(text: &str) -> Result<bool, String> {
    one_of(&[("on", true), ("off", false)])(text)
}

pub(super) fn number(range: RangeInclusive<u32>) -> impl FnOnce(&str) -> Result<u32, String> {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("write a whole number from {} to {}", range.start(), range.end()))
    }
}

pub(super) fn status(range: RangeInclusive<u32>) -> impl FnOnce(&str) -> Result<u16, String> {
    move |text| number(range)(text).map(|status| status as u16)
}

/// It may be zero.
pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().or(Err("write a whole number of seconds, without a unit"))?;
    Ok(Duration::from_secs(seconds).min(MAX_DURATION))
}

pub(super) fn timeout(text: &str) -> Result<Duration, String> {
    Some(seconds(text)?).filter(|limit| !limit.is_zero()).ok_or_else(|| "write at least 1".into())
}

pub(super) fn size(text: &str) -> Result<u64, String> {
    let units = [(['k', 'K'], 10), (['m', 'M'], 20), (['g', 'G'], 30)];
    let with_unit = units.iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, *shift)));
    let (digits, shift) = with_unit.unwrap_or((text, 0));
    let bytes = digits.parse::<u64>().ok().and_then(|count| count.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes < 1 << 50).ok_or_else(|| "write a size such as 512k, 8m or 1g".into())
}

/// The items between commas.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

pub(super) fn list<T>(
    parse: impl Fn(&str) -> Result<T, String>,
) -> impl FnOnce(&str) -> Result<Vec<T>, String> {
    move |text| {
        if items(text).count() > MAX_ITEMS {
            return Err(format!("list at most {MAX_ITEMS}"));
        }
        items(text).map(parse).collect()
    }
}

pub(super) fn networks(text: &str) -> Result<Networks, String> {
    let networks =
        items(text).map(Network::parse).collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    if !(1..=MAX_NETWORKS).contains(&networks.len()) {
        return Err(format!("list from 1 to {MAX_NETWORKS} addresses or CIDRs, with commas between them"));
    }
    Ok(Networks::new(networks))
}

/// In lower case.
pub(super) fn header_name(text: &str) -> Result<String, String> {
    HeaderName::parse(text).map_err(|error| error.fix)
}

/// Not one that frames the message, or that Envoy or Steerway's scripts act on.
pub(crate) fn changeable_header(text: &str) -> Result<String, String> {
    const FRAMING: [&str; 8] = [
        "connection",
        "content-length",
        "expect",
        "host",
        "keep-alive",
        "te",
        "transfer-encoding",
        "upgrade",
    ];
    let name = header_name(text)?;
    if FRAMING.contains(&&*name) || name.starts_with("x-envoy-") || name.starts_with("x-steerway-") {
        let fix = if name == "host" { "use upstream-vhost" } else { "leave it out" };
        return Err(format!("the header {name} cannot be changed; {fix}"));
    }
    Ok(name)
}

pub(crate) fn header_value(text: &str) -> Result<String, String> {
    if text.len() > 4096 || text.contains(char::is_control) {
        return Err("write one line of at most 4096 bytes, without control characters".into());
    }
    Ok(text.into())
}

pub(super) fn cookie_name(text: &str) -> Result<String, String> {
    CookieName::parse(text).map_err(|error| error.fix)
}

pub(crate) fn cookie_attribute(text: &str) -> Result<String, String> {
    if !text.bytes().all(|byte| byte.is_ascii_graphic() && !b";,\"\\".contains(&byte)) {
        return Err("leave out spaces, quotes, `;`, `,` and `\\`".into());
    }
    Ok(text.into())
}

/// A DNS name in lower case, or an IPv4 address.
pub(crate) fn host(text: &str) -> Result<String, String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    if !is_plain || text.parse::<Host>().is_err() {
        return Err("write a host such as shop.example.com".into());
    }
    Ok(text.to_ascii_lowercase())
}

/// A host, and perhaps a port.
pub(crate) fn authority(text: &str) -> Result<(String, Option<u16>), String> {
    let Some((name, port)) = text.split_once(':') else { return Ok((host(text)?, None)) };
    let port = port.parse().ok().filter(|&port| port > 0).ok_or("write a port from 1 to 65535")?;
    Ok((host(name)?, Some(port)))
}

/// An RE2 regex that matches each whole text which contains a match of this one.
pub(super) fn containing_regex(text: &str) -> Result<String, String> {
    // Alone first, so that no parenthesis in it closes ours.
    re2::from_go_or_pcre(text)
        .and_then(|regex| re2::from_go_or_pcre(&format!("(?s:.*)(?:{regex})(?s:.*)")))
        .map_err(|cause| format!("it is not a valid regex: {cause}"))
}

/// `NAME`, or `NAMESPACE/NAME`.
pub(super) fn reference(text: &str, default_namespace: &str) -> Result<ObjectKey, String> {
    let (namespace, name) = text.split_once('/').unwrap_or((default_namespace, text));
    if [namespace, name]
        .iter()
        .any(|part| !ObjectName::check_name(part).is_ok_and(|checked| checked == *part))
    {
        return Err("write NAME or NAMESPACE/NAME".into());
    }
    Ok(ObjectKey::new(namespace, name))
}

/// The name of an object in the Ingress's own namespace.
pub(super) fn own_object(namespace: &str) -> impl FnOnce(&str) -> Result<Name, String> {
    move |text| {
        let key = reference(text, namespace)?;
        if &*key.namespace != namespace {
            return Err(format!("an object of another namespace is never used; copy {key} to {namespace}"));
        }
        Ok(key.name)
    }
}

/// What Envoy can use of a list, and whether that is all of it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Usable<T> {
    pub(crate) value: T,
    pub(super) is_whole: bool,
}

/// An OpenSSL list. No suites stands for Envoy's defaults.
pub(super) fn ciphers(text: &str) -> Result<Usable<Vec<&'static str>>, String> {
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+!:@=., ".contains(&byte)) {
        return Err("write cipher suites by OpenSSL's names, with `:` between them".into());
    }
    // The suites of TLS 1.3 are fixed in nginx too.
    let words = || text.split([':', ',', ' ']).filter(|word| !word.is_empty() && !word.starts_with("TLS_"));
    let is_group = |word: &str| !word.starts_with(['!', '-']) && (!word.contains('-') || word.contains('+'));
    let is_excluded = |suite: &str| words().any(|word| word.strip_prefix(['!', '-']) == Some(suite));
    let mut suites = Vec::new();
    for suite in words().filter_map(|word| Cipher::parse(word).ok()) {
        if !suites.contains(&suite) && !is_excluded(suite) {
            suites.push(suite);
        }
    }
    if words().any(is_group) {
        suites.clear();
    }
    Ok(Usable { is_whole: suites.len() == words().count(), value: suites })
}

/// The only version to speak, if not both.
pub(super) fn protocols(text: &str) -> Result<Usable<Option<TlsVersion>>, String> {
    let words: Vec<_> = text.split_whitespace().collect();
    let usable = match (words.contains(&"TLSv1.2"), words.contains(&"TLSv1.3")) {
        (true, true) => None,
        (true, false) => Some(TlsVersion::V1_2),
        (false, true) => Some(TlsVersion::V1_3),
        (false, false) => return Err("list TLSv1.2, TLSv1.3 or both".into()),
    };
    Ok(Usable { value: usable, is_whole: words.iter().all(|word| ["TLSv1.2", "TLSv1.3"].contains(word)) })
}
