//! The texts that several of Contour's fields have. Each error has the field, the cause and the fix.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use steerway_model::TlsVersion;
use steerway_model::validate::re2;

use crate::ingress::annotations;

/// `None` is the default, and zero no limit.
pub(super) fn timeout(field: &str, text: &str) -> Result<Option<Duration>, String> {
    annotations::timeout(text).map_err(|fix| format!("{field} is not valid: {fix}"))
}

/// `None` is the default. It is never zero.
pub(super) fn duration(field: &str, text: &str) -> Result<Option<Duration>, String> {
    match timeout(field, text) {
        Ok(Some(Duration::ZERO)) | Err(_) => {
            Err(format!("{field} is not valid: write a duration such as 30s or 1m30s"))
        }
        valid => valid,
    }
}

pub(super) fn version(text: &str) -> Result<Option<TlsVersion>, String> {
    if text.is_empty() {
        return Ok(None);
    }
    annotations::version(text).map(Some).map_err(|fix| format!("a TLS version is not valid: {fix}"))
}

/// In the form that goes to Envoy.
pub(super) fn regex(subject: &str, written: &str) -> Result<String, String> {
    let outcome = CHECKED_REGEXES.lock().get(written);
    outcome.map_err(|cause| format!("the regex of {subject} is not valid: {cause}"))
}

/// A check compiles the regex, and includes may reach one route thousands of times.
static CHECKED_REGEXES: Mutex<CheckedRegexes> =
    Mutex::new(CheckedRegexes { by_text: BTreeMap::new(), bytes: 0 });

struct CheckedRegexes {
    by_text: BTreeMap<String, Result<String, String>>,
    bytes: usize,
}

impl CheckedRegexes {
    const MAX_BYTES: usize = 4 << 20;

    fn get(&mut self, written: &str) -> Result<String, String> {
        if let Some(known) = self.by_text.get(written) {
            return known.clone();
        }
        if self.bytes > Self::MAX_BYTES {
            *self = Self { by_text: BTreeMap::new(), bytes: 0 };
        }
        self.bytes += written.len() + size_of::<(String, Result<String, String>)>();
        self.by_text.entry(written.into()).or_insert_with(|| re2::from_go_or_pcre(written)).clone()
    }
}

/// In lower case. A pseudo-header is one too.
pub(super) fn header_name(name: &str) -> Result<String, String> {
    let lower = name.to_ascii_lowercase();
    match http::HeaderName::try_from(lower.strip_prefix(':').unwrap_or(&lower)) {
        Ok(_) if lower == "host" => Ok(":authority".into()),
        Ok(_) => Ok(lower),
        Err(_) => Err(format!("`{name}` is not a header's name; write one in letters, digits and `-`")),
    }
}
