//! Runs `steerway` as a child process, on ports that are reserved for it.

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use steerway_runtime::child;
use steerway_util::text::printable;
use tokio::net::TcpSocket;

pub(super) struct ChildProcess {
    name: String,
    process: tokio::process::Child,
    log: PathBuf,
    _ports: ReservedPorts,
}

/// Ports that are bound but not listened on. Linux does not hand them out as ephemeral ports, but
/// still lets a child bind them.
#[derive(Default)]
pub(super) struct ReservedPorts(Vec<TcpSocket>);

impl ReservedPorts {
    pub(super) fn reserve(&mut self, ip: Ipv4Addr) -> Result<SocketAddr> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((ip, 0).into()).with_context(|| format!("cannot bind a port on {ip}"))?;
        let address = socket.local_addr()?;
        if cfg!(target_os = "linux") {
            self.0.push(socket);
        }
        Ok(address)
    }
}

impl ChildProcess {
    /// The process runs in `folder`, and logs to `NAME.log` there.
    pub(super) fn start(name: &str, folder: &Path, args: &str, ports: ReservedPorts) -> Result<Self> {
        let log = folder.join(format!("{name}.log"));
        let mut command = child::command(std::env::current_exe().context("cannot find our own program")?)?;
        // The user's own settings could point it at real servers.
        for (variable, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"STEERWAY_"))
        {
            command.env_remove(variable);
        }
        // In its own process group, the child does not get the terminal's Ctrl-C, which would look like an incident.
        command
            .args(args.split_whitespace())
            .current_dir(folder)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command.stderr(File::create(&log).with_context(|| format!("cannot write {log:?}"))?);
        let process = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name: name.into(), process, log, _ports: ports })
    }

    /// Fails if the process has exited.
    pub(super) fn ensure_running(&mut self) -> Result<()> {
        let Some(status) = self.process.try_wait()? else { return Ok(()) };
        let log = std::fs::read_to_string(&self.log).unwrap_or_else(|error| error.to_string());
        let last = printable(log.lines().last().unwrap_or_default());
        bail!("{} has exited ({status}). Its last log line: {last}", self.name)
    }
}
