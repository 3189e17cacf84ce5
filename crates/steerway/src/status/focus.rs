//! What `explain` asks about: a name, and perhaps one client's address.

use std::net::{IpAddr, SocketAddr};

use super::clients::ConnectedClient;
use super::error::QueryError;

#[derive(Clone, Copy)]
pub(super) struct Focus<'a> {
    name: &'a str,
    /// The name, if it could be a client's address.
    name_as_address: Option<AddressFilter>,
    address: Option<AddressFilter>,
}

impl<'a> Focus<'a> {
    pub(super) fn new(name: &'a str, address: Option<AddressFilter>) -> Self {
        let name_as_address = name.parse::<SocketAddr>().ok().map(AddressFilter::of_socket);
        Self { name, name_as_address, address }
    }

    pub(super) fn name(self) -> &'a str {
        self.name
    }

    /// Whether this is the service, proxy or resource that is asked about. With an address, only a client is.
    pub(super) fn is_subject(self, subject: &str) -> bool {
        self.address.is_none() && self.name == subject
    }

    pub(super) fn allows_address(self, address: Option<SocketAddr>) -> bool {
        self.address.is_none_or(|filter| filter.matches(address))
    }

    pub(super) fn is_node(self, id: &str, address: Option<SocketAddr>) -> bool {
        let is_named = id == self.name || self.name_as_address.is_some_and(|filter| filter.matches(address));
        is_named && self.allows_address(address)
    }

    pub(super) fn is_node_or_proxy(self, id: &str, proxy: Option<&str>, address: Option<SocketAddr>) -> bool {
        self.is_node(id, address) || proxy == Some(self.name) && self.allows_address(address)
    }

    pub(super) fn includes(self, client: &ConnectedClient) -> bool {
        self.is_node_or_proxy(client.node(), client.first.proxy(), client.address())
    }
}

#[derive(Clone, Copy)]
pub(super) struct AddressFilter {
    ip: IpAddr,
    port: Option<u16>,
}

impl AddressFilter {
    pub(super) fn parse(text: &str) -> Result<Self, QueryError> {
        let any_port = |ip| Self { ip, port: None };
        text.parse().map(Self::of_socket).or_else(|_| text.parse().map(any_port)).map_err(|_| {
            QueryError::Invalid(
                "the address is not valid: give IP:PORT as `status` shows it, or an IP address".into(),
            )
        })
    }

    fn of_socket(address: SocketAddr) -> Self {
        Self { ip: address.ip(), port: Some(address.port()) }
    }

    fn matches(self, address: Option<SocketAddr>) -> bool {
        address.is_some_and(|address| {
            address.ip().to_canonical() == self.ip.to_canonical()
                && self.port.is_none_or(|port| port == address.port())
        })
    }
}
