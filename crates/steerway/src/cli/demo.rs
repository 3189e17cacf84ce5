use std::process::ExitCode;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use crate::demo::Demo;

/// What a shell reports of a command that Ctrl-C has cut short.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Keep everything running afterwards, to look at the page, until Ctrl-C
    #[arg(long, env = "STEERWAY_STAY", value_parser = clap::builder::BoolishValueParser::new())]
    stay: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    // The demo ends by being dropped, which ends its processes and removes its folder.
    let [terminate, interrupt, hangup] =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
    let (mut terminate, mut interrupt, mut hangup) = (terminate?, interrupt?, hangup?);
    let mut status = ExitCode::from(INTERRUPTED);
    let show = async {
        let mut demo = Demo::start().await?;
        status = if demo.play().await? { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        if args.stay { demo.stay().await } else { Ok(()) }
    };
    tokio::select! {
        shown = show => shown?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        _ = hangup.recv() => {}
    }
    Ok(status)
}
