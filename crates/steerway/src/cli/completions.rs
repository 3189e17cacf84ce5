use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use super::output::print;

#[derive(clap::Args)]
pub(super) struct Args {
    shell: Shell,
}

pub(super) fn run(args: Args, root: &clap::Command) -> Result<ExitCode> {
    // The generator would also offer the commands that are hidden.
    let visible = root.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("steerway").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
    // Buffered, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "steerway", &mut script);
    print(String::from_utf8(script)?.trim_end())?;
    Ok(ExitCode::SUCCESS)
}
