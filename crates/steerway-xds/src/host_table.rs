//! Route tables whose virtual hosts travel by VHDS.
//!
//! Such a table is two resources of one name: a `RouteConfiguration` with only its settings, and a *host table*.
//! The hosts are stored and ordered together, since a request must never see one host new and another old.

use crate::resource_type::HOST_TABLE;
use crate::wire::{Malformed, WireFields, put_bytes, text, without};
use crate::{Resource, Version};

/// Ends the name of such a table. An Envoy that has a table whole cannot move to VHDS under the same name.
/// Envoy makes a label of a table's name only if that has no space or bracket.
pub const VHDS_SUFFIX: &str = "/vhds";

/// Field numbers: of `RouteConfiguration`, and of `VirtualHost`.
const VIRTUAL_HOSTS: u32 = 2;
const NAME: u32 = 1;
const DOMAINS: u32 = 2;

pub fn uses_vhds(table: &str) -> bool {
    table.ends_with(VHDS_SUFFIX)
}

/// The virtual hosts of a whole route table.
pub fn host_table(name: &str, table: &Resource) -> Resource {
    table.alias(HOST_TABLE, name)
}

/// The encoded `RouteConfiguration` with only its settings.
pub fn without_hosts(table: &Resource) -> Result<Vec<u8>, Malformed> {
    without(table.as_bytes(), VIRTUAL_HOSTS)
}

/// Adds a host for `domains` to an encoded `RouteConfiguration`. It has the routes of `like`, or else none.
pub fn append_host(
    table: &mut Vec<u8>,
    like: Option<EncodedHost<'_>>,
    domains: &[&str],
) -> Result<(), Malformed> {
    let mut host = Vec::new();
    match like {
        Some(like) => host = without(like.0, DOMAINS)?,
        None => put_bytes(&mut host, NAME, domains.first().unwrap_or(&"*").as_bytes()),
    }
    domains.iter().for_each(|domain| put_bytes(&mut host, DOMAINS, domain.as_bytes()));
    EncodedHost(&host).append_to(table);
    Ok(())
}

/// One virtual host of a table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EncodedHost<'a>(&'a [u8]);

impl<'a> EncodedHost<'a> {
    /// A `Resource` has been scanned, so none of its fields is malformed.
    pub fn all(table: &'a Resource) -> impl Iterator<Item = Self> {
        let fields = WireFields(table.as_bytes()).map_while(Result::ok);
        fields.filter(|(number, _)| *number == VIRTUAL_HOSTS).map(|(_, host)| Self(host))
    }

    pub fn domains(self) -> impl Iterator<Item = &'a str> {
        let fields = WireFields(self.0).map_while(Result::ok);
        fields.filter(|(number, _)| *number == DOMAINS).filter_map(|(_, domain)| text(domain).ok())
    }

    /// Its first domain, which no other host of the table has.
    pub fn key(self) -> &'a str {
        self.domains().next().unwrap_or("*")
    }

    /// Adds it to an encoded `RouteConfiguration`.
    pub fn append_to(self, table: &mut Vec<u8>) {
        put_bytes(table, VIRTUAL_HOSTS, self.0);
    }

    pub fn version(self) -> Version {
        Version::of("", self.0)
    }

    /// The `VirtualHost` under its name in VHDS. Of two values of one field, the last counts.
    pub fn renamed(self, name: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.0.len() + name.len() + 4);
        bytes.extend_from_slice(self.0);
        put_bytes(&mut bytes, NAME, name.as_bytes());
        bytes
    }
}

/// Envoy gives a virtual host to the table whose name comes before the last slash.
pub fn host_name(table: &str, key: &str) -> String {
    format!("{table}/{key}")
}

/// The reverse of `host_name`.
pub fn split_host_name(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('/').filter(|(table, _)| uses_vhds(table))
}
