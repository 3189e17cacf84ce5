use std::process::ExitCode;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use crate::demo::Demo;

/// The exit status that a shell reports after Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Keep the replicas and agents running afterwards, to look at the page, until Ctrl-C
    #[arg(long, env = "STEERWAY_STAY", value_parser = clap::builder::BoolishValueParser::new())]
    stay: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    // The demo ends by being dropped, which ends its processes and removes its folder.
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut status = ExitCode::from(INTERRUPTED);
    let play = async {
        let mut demo = Demo::start().await?;
        status = if demo.play().await? { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        if args.stay { demo.stay().await } else { Ok(()) }
    };
    tokio::select! {
        result = play => result?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        _ = hangup.recv() => {}
    }
    Ok(status)
}
