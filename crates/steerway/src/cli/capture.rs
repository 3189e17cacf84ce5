use std::process::ExitCode;

use anyhow::Result;
use steerway_agent::Capture;
use steerway_policy::addresses::IpNet;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Ports whose connections reach the application directly, with no mutual TLS and no rules
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    exclude_inbound_ports: Vec<u16>,
    /// Ports to which the application connects directly
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    exclude_outbound_ports: Vec<u16>,
    /// Networks to which the application connects directly
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = super::kubernetes::network)]
    exclude_outbound_cidrs: Vec<IpNet>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let capture = Capture {
        excluded_inbound_ports: args.exclude_inbound_ports,
        excluded_outbound_ports: args.exclude_outbound_ports,
        excluded_outbound_cidrs: args.exclude_outbound_cidrs,
    };
    capture.install().map(|()| ExitCode::SUCCESS)
}
