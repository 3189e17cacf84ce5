//! Passwords, client certificates and limits.

use steerway_model::{ClientCertificates, Name};
use steerway_policy::addresses::Networks;

use super::reader::Reader;
use super::redirects;
use super::text::Text;
use super::values::{self, boolean};

const MAX_RATE: u32 = 1_000_000;
const MAX_DEPTH: u32 = 100;

#[derive(Clone, PartialEq)]
pub(crate) struct Passwords {
    pub(crate) secret: Name,
    /// Whether each key of the Secret is a user. If not, the key `auth` is an htpasswd file.
    pub(crate) is_map: bool,
    pub(crate) realm: String,
}

impl Passwords {
    pub(super) fn read(reader: &mut Reader<'_>, namespace: &str) -> Option<Self> {
        let is_basic = |text: &str| {
            let is_basic = text.eq_ignore_ascii_case("basic");
            is_basic
                .then_some(())
                .ok_or_else(|| "only `basic` is supported; use that over TLS, or auth-url".to_owned())
        };
        if reader.has("auth-secret") && !reader.has("auth-type") {
            reader.reject("auth-secret", "add auth-type: basic, or remove it");
        }
        reader.unless_off("auth-type", is_basic)?;
        if !reader.has("auth-secret") {
            reader.reject("auth-type", "add auth-secret");
        }
        let is_map =
            reader.get("auth-secret-type", values::one_of(&[("auth-file", false), ("auth-map", true)]));
        let realm = reader.get("auth-realm", values::header_value).unwrap_or_default();
        Some(Self {
            secret: reader.get("auth-secret", values::own_object(namespace))?,
            is_map: is_map == Some(true),
            realm,
        })
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct ClientAuth {
    pub(crate) secret: Name,
    pub(crate) mode: ClientCertificates,
    /// How many intermediate CAs a chain may have.
    pub(crate) depth: u32,
    /// A regex for the whole subject.
    pub(crate) subject: Option<String>,
    pub(crate) error_page: Option<Text>,
    pub(crate) passes_certificate: bool,
}

impl ClientAuth {
    pub(super) fn read(reader: &mut Reader<'_>, namespace: &str) -> Option<Self> {
        let modes = [
            ("on", Some(ClientCertificates::Required)),
            ("optional", Some(ClientCertificates::Optional)),
            ("optional_no_ca", Some(ClientCertificates::Unverified)),
            ("off", None),
        ];
        let mode = reader.get("auth-tls-verify-client", values::one_of(&modes));
        let subject = reader.get("auth-tls-match-cn", values::containing_regex);
        let has_secret = reader.has("auth-tls-secret");
        if subject.is_some() && (!has_secret || mode == Some(None)) {
            reader.reject(
                "auth-tls-match-cn",
                "it needs auth-tls-secret, and a verification that is not `off`",
            );
        }
        if mode == Some(Some(ClientCertificates::Required)) && !has_secret {
            reader.reject("auth-tls-verify-client", "add auth-tls-secret, or remove it");
        }
        let mode = mode.unwrap_or(Some(ClientCertificates::Required))?;
        Some(Self {
            secret: reader.get("auth-tls-secret", values::own_object(namespace))?,
            mode,
            depth: reader.get("auth-tls-verify-depth", values::number(0..=MAX_DEPTH)).unwrap_or(1).max(1),
            subject,
            error_page: reader.get("auth-tls-error-page", redirects::url),
            passes_certificate: reader.get("auth-tls-pass-certificate-to-upstream", boolean) == Some(true),
        })
    }
}

/// Each is for one client address. Zero is no limit.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Limits {
    pub(crate) per_second: u32,
    pub(crate) per_minute: u32,
    pub(crate) burst_multiplier: u32,
    pub(crate) in_progress: u32,
    pub(crate) exempt: Option<Networks>,
}

impl Limits {
    pub(super) fn read(reader: &mut Reader<'_>) -> Self {
        let mut number = |name, highest| reader.get(name, values::number(0..=highest));
        Self {
            per_second: number("limit-rps", MAX_RATE).unwrap_or_default(),
            per_minute: number("limit-rpm", MAX_RATE).unwrap_or_default(),
            burst_multiplier: number("limit-burst-multiplier", 1000).filter(|&times| times > 0).unwrap_or(5),
            in_progress: number("limit-connections", MAX_RATE).unwrap_or_default(),
            exempt: (reader.get_long("limit-allowlist", values::networks))
                .or(reader.get_long("limit-whitelist", values::networks)),
        }
    }
}
