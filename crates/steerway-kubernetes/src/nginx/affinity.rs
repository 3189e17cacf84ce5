//! `affinity`, and the attributes of its cookie.

use steerway_policy::affinity::{CookieAffinity, Pinning};

use super::reader::Reader;
use super::values::{self, boolean};

/// Its path is empty where the rule's is meant, and its pinning has no seed yet.
pub(super) fn read(reader: &mut Reader<'_>) -> Option<CookieAffinity> {
    reader.get("affinity", values::one_of(&[("cookie", ())]))?;
    let is_persistent =
        reader.get("affinity-mode", values::one_of(&[("balanced", false), ("persistent", true)]));
    let moves_on_failure = reader.get("session-cookie-change-on-failure", boolean) == Some(true);
    let is_pinned = is_persistent == Some(true) || moves_on_failure;
    let same_site = ["None", "Lax", "Strict"].map(|mode| (mode, mode));
    let same_site = reader.get("session-cookie-samesite", values::one_of(&same_site));
    let is_conditional = reader.get("session-cookie-conditional-samesite-none", boolean) == Some(true);
    Some(CookieAffinity {
        name: reader
            .get("session-cookie-name", values::cookie_name)
            .unwrap_or_else(|| "INGRESSCOOKIE".into()),
        path: reader.get("session-cookie-path", values::cookie_attribute).unwrap_or_default(),
        domain: reader.get("session-cookie-domain", values::cookie_attribute),
        same_site,
        spares_old_browsers: is_conditional && same_site == Some("None"),
        is_secure: reader.get("session-cookie-secure", boolean) == Some(true),
        max_age: reader.get("session-cookie-max-age", values::timeout),
        expires_in: reader.get("session-cookie-expires", values::seconds),
        pinning: is_pinned.then(|| Pinning { seed: String::new(), moves_on_failure }),
        keeps_service: true,
    })
}
