//! Redirects a Pod's TCP connections to its sidecar, by an nftables table in its network namespace.

mod netlink;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::{Context, Result, ensure};
use ipnet::IpNet;
use steerway_util::mesh::{
    AGENT_PORT, APPLICATION_PRIORITY, INBOUND_PORT, MAX_EXCLUSIONS, OUTBOUND_PORT, SIDECAR_PRIORITY,
};

use self::netlink::{Batch, Condition, Hook, Verdict};

/// A sidecar needs DNS to find its servers, and long answers come over TCP.
const DNS_PORT: u16 = 53;

#[derive(Debug, Default)]
pub struct Capture {
    pub excluded_inbound_ports: Vec<u16>,
    pub excluded_outbound_ports: Vec<u16>,
    pub excluded_outbound_cidrs: Vec<IpNet>,
}

impl Capture {
    /// Replaces the table as a whole, so it may run again.
    pub fn install(&self) -> Result<()> {
        use Condition::{Destination, Port, Priority, ToOwnAddress};
        use Verdict::{Accept, Redirect};
        let lengths = [
            self.excluded_inbound_ports.len(),
            self.excluded_outbound_ports.len(),
            self.excluded_outbound_cidrs.len(),
        ];
        ensure!(
            lengths.iter().all(|&length| length <= MAX_EXCLUSIONS),
            "a list of exclusions may have {MAX_EXCLUSIONS} items"
        );
        let uncaptured_ports = || self.excluded_inbound_ports.iter().copied().chain([AGENT_PORT]);
        let mut batch = Batch::replacing_table("steerway");

        batch.add_chain(Hook::Prerouting);
        uncaptured_ports().for_each(|port| batch.add_rule(&[Port(port)], Accept));
        batch.add_rule(&[], Redirect(INBOUND_PORT));

        batch.add_chain(Hook::Output);
        batch.add_rule(&[Priority(APPLICATION_PRIORITY)], Accept);
        for loopback in
            [IpNet::new_assert(Ipv4Addr::LOCALHOST.into(), 8), IpAddr::from(Ipv6Addr::LOCALHOST).into()]
        {
            batch.add_rule(&[Destination(loopback)], Accept);
        }
        // A sidecar that picks its own Pod as the backend must reach itself, and not the application.
        uncaptured_ports().for_each(|port| batch.add_rule(&[ToOwnAddress, Port(port)], Accept));
        batch.add_rule(&[ToOwnAddress, Priority(SIDECAR_PRIORITY)], Redirect(INBOUND_PORT));
        batch.add_rule(&[ToOwnAddress], Accept);
        batch.add_rule(&[Priority(SIDECAR_PRIORITY)], Accept);
        self.excluded_outbound_ports
            .iter()
            .chain(&[DNS_PORT])
            .for_each(|&port| batch.add_rule(&[Port(port)], Accept));
        self.excluded_outbound_cidrs.iter().for_each(|&cidr| batch.add_rule(&[Destination(cidr)], Accept));
        batch.add_rule(&[], Redirect(OUTBOUND_PORT));

        batch.send().context(
            "cannot set up the capture of connections; it needs the capability NET_ADMIN, and Linux 5.2 or later with nftables",
        )
    }
}
