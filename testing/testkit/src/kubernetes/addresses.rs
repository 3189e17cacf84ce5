//! Where the cluster's one node and its API server are.

use std::net::{Ipv4Addr, SocketAddr};

/// The machine, as Pods see it.
pub const HOST: Ipv4Addr = Ipv4Addr::new(10, 244, 0, 1);

pub const API_SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(HOST), 6443);

pub(super) const NODE: &str = "node";
