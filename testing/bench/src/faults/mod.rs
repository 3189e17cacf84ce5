//! Faults made of real dropped packets: for Envoy, and then for our channel, tonic-xds and grpcio side by side.
//!
//! Each trial of a channel is this program again, in a network namespace of its own. All run at once.

mod envoy;
mod load;
mod trial;

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

pub(crate) use self::load::{CallLoad, tonic_xds};
pub(crate) use self::trial::Trial;
use crate::Run;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ClientKind {
    Steerway,
    TonicXds,
    Grpcio,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ChannelFault {
    Rollout,
    Refusal,
    BlackHole,
    BlackHoleBothWays,
    BlackHoleWithLeastRequest,
    HalfOpenAndReplaced,
    HalfOpenAlone,
    ServerDown,
    SlowAnswer,
    IdleStream,
    PacketLoss,
}

pub(crate) fn word(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

#[derive(clap::Args)]
#[command(next_help_heading = "Faults")]
pub(crate) struct FaultOptions {
    /// Leave out the channels
    #[arg(long)]
    envoy_only: bool,
    /// Run only these faults of the channels, and leave out Envoy
    #[arg(long, value_name = "FAULT", value_delimiter = ',', conflicts_with = "envoy_only")]
    channel_faults: Vec<ChannelFault>,
}

pub(crate) async fn measure(run: &Run, options: &FaultOptions) -> Result<()> {
    if !options.channel_faults.is_empty() {
        return channels(&options.channel_faults);
    }
    envoy::measure(run).await?;
    if options.envoy_only {
        return Ok(());
    }
    eprintln!("The channels take ten minutes, for the sake of the idle stream.");
    channels(ChannelFault::value_variants())
}

fn channels(faults: &[ChannelFault]) -> Result<()> {
    let mut trials = Vec::new();
    for &fault in faults {
        for &contestant in ClientKind::value_variants() {
            // grpcio rejects a cluster with least request.
            if (fault, contestant) == (ChannelFault::BlackHoleWithLeastRequest, ClientKind::Grpcio) {
                continue;
            }
            let mut command = Command::new("unshare");
            command.args(["--map-root-user", "--net"]).arg(std::env::current_exe()?).args([
                "trial",
                &word(fault),
                &word(contestant),
            ]);
            let child =
                command.stdout(Stdio::piped()).spawn().context("the suite `faults` needs `unshare`")?;
            trials.push((fault, contestant, child));
        }
    }
    let mut all_ran = true;
    for (fault, contestant, child) in trials {
        let output = child.wait_with_output()?;
        all_ran &= output.status.success();
        println!(
            "{:<30} {:<10} {}",
            word(fault),
            word(contestant),
            String::from_utf8_lossy(&output.stdout).trim()
        );
    }
    ensure!(all_ran, "some trials did not run; they need `ip`, `nft` and unprivileged user namespaces");
    Ok(())
}
