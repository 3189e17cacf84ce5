//! `NAME.connect.consul` and `NAME.connect.DATACENTER.consul`, as in Consul's DNS, and the names of their targets.

use steerway_model::Name;

const MAX_NAME_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct ConnectName<'a> {
    /// The name without a target.
    pub(super) whole: &'a str,
    pub(super) service: &'a str,
    pub(super) datacenter: Option<&'a str>,
}

impl<'a> ConnectName<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let whole = name.split_once('/').map_or(name, |(whole, _)| whole);
        let (service, rest) = whole.strip_suffix(".consul")?.split_once(".connect")?;
        let datacenter = if rest.is_empty() { None } else { Some(rest.strip_prefix('.')?) };
        let is_valid = is_label(service) && datacenter.is_none_or(is_label);
        (is_valid && name.len() <= MAX_NAME_BYTES && !name.contains(' ')).then_some(Self {
            whole,
            service,
            datacenter,
        })
    }
}

/// Such a text is safe in a URL and in a regex.
pub(super) fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// `None` if Consul's DNS could not have it. An empty datacenter is the local one.
pub fn service_name(service: &str, datacenter: &str) -> Option<Name> {
    let name = match datacenter {
        "" => format!("{service}.connect.consul"),
        _ => format!("{service}.connect.{datacenter}.consul"),
    };
    ConnectName::parse(&name)
        .is_some_and(|parsed| parsed.service == service && parsed.whole == name)
        .then(|| name.into())
}

pub(super) fn identity(trust_domain: &str, namespace: &str, datacenter: &str, service: &str) -> String {
    format!("spiffe://{trust_domain}/ns/{namespace}/dc/{datacenter}/svc/{service}")
}
