//! `NAME.service.consul` and `TAG.NAME.service.consul`, in any letter case.

use steerway_model::Name;

const DOMAIN: &str = ".service.consul";
const MAX_NAME_BYTES: usize = 512;

#[derive(Clone, Copy)]
pub(crate) struct ConsulName<'a> {
    /// A tag may have dots, as in Consul's DNS.
    pub(crate) tag: Option<&'a str>,
    service: &'a str,
}

impl<'a> ConsulName<'a> {
    pub(crate) fn parse(name: &'a str) -> Option<Self> {
        let (rest, domain) = name.split_at_checked(name.len().checked_sub(DOMAIN.len())?)?;
        if !domain.eq_ignore_ascii_case(DOMAIN) || name.len() > MAX_NAME_BYTES {
            return None;
        }
        let (tag, service) =
            rest.rsplit_once('.').map_or((None, rest), |(tag, service)| (Some(tag), service));
        let is_label = !service.is_empty()
            && service.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_label && tag.is_none_or(|tag| !tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_graphic())))
            .then_some(Self { tag, service })
    }

    /// The service's name in lower case, which is safe in a URL.
    pub(crate) fn service(self) -> Name {
        self.service.to_ascii_lowercase().into()
    }
}

pub(crate) fn is_service_name(name: &str) -> bool {
    ConsulName::parse(name).is_some()
}

/// The name without its tag, in lower case. `None` for a name that is not Consul's.
pub(crate) fn untagged_name(name: &str) -> Option<Name> {
    ConsulName::parse(name).map(|parsed| format!("{}{DOMAIN}", parsed.service()).into())
}
