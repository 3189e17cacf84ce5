//! The TLS versions and cipher suites of a listener, as the files and the CRDs write them.

use steerway_model::config::formats::{Choice, List, OneOf};
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{TlsParameters, TlsVersion};
use steerway_util::text::guess_or_list;

/// What Envoy's BoringSSL has for TLS 1.2, by OpenSSL's names. Envoy would reject the listener for any other.
const CIPHERS: [&str; 12] = [
    "ECDHE-ECDSA-AES128-GCM-SHA256",
    "ECDHE-RSA-AES128-GCM-SHA256",
    "ECDHE-ECDSA-AES256-GCM-SHA384",
    "ECDHE-RSA-AES256-GCM-SHA384",
    "ECDHE-ECDSA-CHACHA20-POLY1305",
    "ECDHE-RSA-CHACHA20-POLY1305",
    "ECDHE-ECDSA-AES128-SHA",
    "ECDHE-RSA-AES128-SHA",
    "ECDHE-ECDSA-AES256-SHA",
    "ECDHE-RSA-AES256-SHA",
    "AES128-GCM-SHA256",
    "AES256-GCM-SHA384",
];

#[derive(Debug, Default, Config)]
#[config(id = "tls_parameters", called = "`tls`")]
pub struct TlsParametersConfig {
    /// The oldest TLS version: 1.2 or 1.3. Default: 1.2.
    #[key(format = OneOf<Versions>)]
    min_version: Option<TlsVersion>,
    /// The newest TLS version. Default: 1.3.
    #[key(format = OneOf<Versions>)]
    max_version: Option<TlsVersion>,
    /// The cipher suites for TLS 1.2, by OpenSSL's names, the preferred one first. Default: ECDHE with AES-GCM or ChaCha20.
    #[key(format = List<Cipher>)]
    ciphers: Vec<&'static str>,
}

impl TlsParametersConfig {
    /// `fields` are those of the map that has these keys.
    pub fn into_parameters(self, fields: Fields, reader: &mut Reader) -> TlsParameters {
        let Self { min_version, max_version, ciphers } = self;
        if min_version.zip(max_version).is_some_and(|(min, max)| min > max) {
            reader.forbid(fields, "max_version", "is below `min_version`", "swap them");
        }
        if min_version == Some(TlsVersion::V1_3) {
            reader.forbid(fields, "ciphers", "are for TLS 1.2: those of TLS 1.3 are fixed", "remove them");
        } else if let Some(node) = fields.get("ciphers").filter(|node| node.is_empty_list()) {
            reader.error(node.span, "an empty list allows no cipher suite", "name one, or remove `ciphers`");
        }
        TlsParameters { min_version, max_version, ciphers }
    }
}

struct Versions;

impl Choice for Versions {
    type Value = TlsVersion;

    const WHAT: &str = "a TLS version that is safe";
    const WORDS: &[(&str, TlsVersion)] = &[("1.2", TlsVersion::V1_2), ("1.3", TlsVersion::V1_3)];
}

/// A cipher suite for TLS 1.2, by OpenSSL's name.
#[derive(Debug)]
pub struct Cipher;

impl TextFormat for Cipher {
    type Value = &'static str;

    fn parse(text: &str) -> Result<&'static str, InvalidValue> {
        CIPHERS.into_iter().find(|known| known.eq_ignore_ascii_case(text)).ok_or_else(|| {
            InvalidValue::new(
                format!("{} is not one of Envoy's cipher suites for TLS 1.2", quoted(text)),
                guess_or_list(text, CIPHERS),
            )
        })
    }
}
