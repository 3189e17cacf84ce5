//! `NAME.service.consul` and `TAG.NAME.service.consul`, in any letter case.

use steerway_model::Name;

const DOMAIN: &str = ".service.consul";
const MAX_NAME_BYTES: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    /// It may have dots, as in Consul's DNS.
    pub(super) tag: Option<&'a str>,
    service: &'a str,
}

impl<'a> Parts<'a> {
    pub(super) fn of(name: &'a str) -> Option<Self> {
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

    /// In lower case, and safe in a URL.
    pub(super) fn service(self) -> Name {
        self.service.to_ascii_lowercase().into()
    }
}

pub(crate) fn is_service_name(name: &str) -> bool {
    Parts::of(name).is_some()
}

/// In lower case. `None` for a name that is not Consul's.
pub(crate) fn untagged_name(name: &str) -> Option<Name> {
    Parts::of(name).map(|parts| format!("{}{DOMAIN}", parts.service()).into())
}
