//! Header policies and cookie rewrites.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use steerway_policy::cookie_rewrite::{CookieAttributes, CookieRewrite};
use steerway_policy::headers::{HeaderChange, HeaderEdit, MAX_EDITS};
use steerway_policy::proto::literal;

use super::wire;

/// The variables of Envoy that Contour lets a value have. Any other, such as one of the environment, stays text.
const VARIABLES: [&str; 24] = [
    "DOWNSTREAM_LOCAL_ADDRESS",
    "DOWNSTREAM_LOCAL_ADDRESS_WITHOUT_PORT",
    "DOWNSTREAM_LOCAL_PORT",
    "DOWNSTREAM_LOCAL_SUBJECT",
    "DOWNSTREAM_LOCAL_URI_SAN",
    "DOWNSTREAM_PEER_CERT",
    "DOWNSTREAM_PEER_CERT_V_END",
    "DOWNSTREAM_PEER_CERT_V_START",
    "DOWNSTREAM_PEER_FINGERPRINT_1",
    "DOWNSTREAM_PEER_FINGERPRINT_256",
    "DOWNSTREAM_PEER_ISSUER",
    "DOWNSTREAM_PEER_SERIAL",
    "DOWNSTREAM_PEER_SUBJECT",
    "DOWNSTREAM_PEER_URI_SAN",
    "DOWNSTREAM_REMOTE_ADDRESS",
    "DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT",
    "DOWNSTREAM_TLS_CIPHER",
    "DOWNSTREAM_TLS_SESSION_ID",
    "DOWNSTREAM_TLS_VERSION",
    "HOSTNAME",
    "PROTOCOL",
    "RESPONSE_CODE_DETAILS",
    "RESPONSE_FLAGS",
    "UPSTREAM_REMOTE_ADDRESS",
];

static REQUEST_HEADER: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"^REQ\(:?[A-Za-z0-9_-]+(\?:?[A-Za-z0-9_-]+)?\)(:[0-9]{1,6})?$"));

/// Such as `CONTOUR_NAMESPACE`, each with its value.
pub(super) type Constants<'a> = [(&'static str, &'a str)];

/// What a policy sets the header `Host` to.
pub(super) enum NewHost {
    Text(String),
    OfHeader(String),
}

#[derive(Default)]
pub(super) struct Edits {
    pub(super) edits: Vec<HeaderEdit>,
    pub(super) host: Option<NewHost>,
}

impl Edits {
    /// For a response, or for where the host cannot be changed.
    pub(super) fn without_host(self) -> Result<Vec<HeaderEdit>, String> {
        if self.host.is_some() { Err("the header Host cannot be set here".into()) } else { Ok(self.edits) }
    }

    pub(super) fn host_text(&self) -> Option<&String> {
        if let Some(NewHost::Text(host)) = &self.host { Some(host) } else { None }
    }
}

/// The policy, with what it does not set of `defaults`.
pub(super) fn with_defaults(
    own: &wire::HeadersPolicy,
    defaults: &wire::HeadersPolicy,
) -> wire::HeadersPolicy {
    let mut all = own.clone();
    let is_new =
        |header: &&wire::HeaderValue| !own.set.iter().any(|own| own.name.eq_ignore_ascii_case(&header.name));
    all.set.extend(defaults.set.iter().filter(is_new).cloned());
    let is_new = |name: &&String| !own.remove.iter().any(|own| own.eq_ignore_ascii_case(name));
    all.remove.extend(defaults.remove.iter().filter(is_new).cloned());
    all
}

pub(super) fn edits(policy: &wire::HeadersPolicy, constants: &Constants<'_>) -> Result<Edits, String> {
    let wire::HeadersPolicy { set, remove } = policy;
    if set.len() + remove.len() > MAX_EDITS {
        return Err(format!("a policy may change {MAX_EDITS} headers"));
    }
    let mut all = Edits::default();
    let changes = set.iter().map(|header| (&header.name, Some(&header.value)));
    let mut seen = HashSet::new();
    for (name, value) in changes.chain(remove.iter().map(|name| (name, None))) {
        if !seen.insert((name.to_ascii_lowercase(), value.is_some())) {
            return Err(format!("the header {name} is listed twice; keep one"));
        }
        let change = match value {
            Some(value) if name.eq_ignore_ascii_case("host") => {
                all.host = Some(new_host(value)?);
                continue;
            }
            Some(value) if value.contains('%') => HeaderChange::SetFormat(format(value, constants)),
            Some(value) => HeaderChange::Set(value.clone()),
            None => HeaderChange::Remove,
        };
        let edit = HeaderEdit::new(name, change);
        all.edits
            .push(edit.map_err(|fix| format!("the header `{name}` cannot be changed like this; {fix}"))?);
    }
    Ok(all)
}

fn new_host(value: &str) -> Result<NewHost, String> {
    match value.strip_prefix("%REQ(").and_then(|rest| rest.strip_suffix(")%")) {
        Some(name) => super::values::header_name(name).map(NewHost::OfHeader),
        None => match value.parse::<http::uri::Authority>() {
            Ok(_) if !value.contains(['@', '%']) => Ok(NewHost::Text(value.into())),
            _ => Err("the header Host must be set to a host, or to %REQ(NAME)%".into()),
        },
    }
}

/// A format string of Envoy, in which all but the allowed variables is text.
fn format(value: &str, constants: &Constants<'_>) -> String {
    let mut output = String::new();
    let mut rest = value;
    while let Some((text, after)) = rest.split_once('%') {
        output += text;
        let (name, later) = after.split_once('%').unwrap_or_default();
        if let Some((_, constant)) = constants.iter().find(|(own, _)| *own == name) {
            output += &literal(constant);
            rest = later;
        } else if VARIABLES.contains(&name) || REQUEST_HEADER.as_ref().is_ok_and(|shape| shape.is_match(name))
        {
            output.extend(["%", name, "%"]);
            rest = later;
        } else {
            output += "%%";
            rest = after;
        }
    }
    output + rest
}

pub(super) fn cookie_rewrite(policies: &[wire::CookieRewritePolicy]) -> Result<CookieRewrite, String> {
    let mut rules = BTreeMap::new();
    for wire::CookieRewritePolicy { name, path_rewrite, domain_rewrite, secure, same_site } in policies {
        let [path, domain] =
            [path_rewrite, domain_rewrite].map(|new| new.as_ref().map(|new| new.value.clone()));
        if [&path, &domain, same_site]
            .into_iter()
            .flatten()
            .any(|text| text.contains(|c: char| c == ';' || c.is_control()))
        {
            return Err(format!("an attribute of the cookie {name} has a `;` or a control character"));
        }
        let attributes = CookieAttributes { path, domain, secure: *secure, same_site: same_site.clone() };
        if attributes == CookieAttributes::default() {
            return Err(format!("no attribute of the cookie {name} is rewritten; name one"));
        }
        if rules.insert(name.clone(), attributes).is_some() {
            return Err(format!("the cookie {name} has two rules; keep one"));
        }
    }
    Ok(CookieRewrite(rules))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_allowed_variables_stay_variables() {
        let format = |value| format(value, &[("CONTOUR_NAMESPACE", "shop")]);
        assert_eq!(format("100% of %CONTOUR_NAMESPACE%"), "100%% of shop");
        assert_eq!(format("%REQ(:path?x-a):3% - %PROTOCOL%%"), "%REQ(:path?x-a):3% - %PROTOCOL%%%");
        assert_eq!(format("%ENVIRONMENT(TOKEN)%"), "%%ENVIRONMENT(TOKEN)%%");
        assert_eq!(
            format("%PROTOCOL%ENVIRONMENT(TOKEN)%HOSTNAME%"),
            "%PROTOCOL%ENVIRONMENT(TOKEN)%HOSTNAME%"
        );
    }
}
