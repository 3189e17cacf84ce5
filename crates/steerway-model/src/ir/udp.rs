use serde::{Deserialize, Serialize};

use super::backend::Backend;

/// Relays datagrams. Those from one client address are a session, and go to one endpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UdpProxy {
    /// Without one that has a weight, every datagram is dropped.
    pub backends: Vec<Backend>,
}

/// Each has its own ports, so a TCP and a UDP listener may have the same address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SocketProtocol {
    Tcp,
    Udp,
}

impl SocketProtocol {
    /// As Envoy and Kubernetes spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
        }
    }
}
