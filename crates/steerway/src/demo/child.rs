//! Our own program as a child process, and free ports for it.

use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use tokio::net::TcpSocket;

use steerway_runtime::tether;
use steerway_util::text::printable;

pub(super) struct Child {
    name: String,
    process: tokio::process::Child,
    log: PathBuf,
    _ports: Ports,
}

/// Ports that are bound but not listened on. Linux then gives them to nobody who asks for a free one, and
/// yet lets a child bind them.
#[derive(Default)]
pub(super) struct Ports(Vec<TcpSocket>);

impl Ports {
    pub(super) fn reserve(&mut self, ip: Ipv4Addr) -> Result<SocketAddr> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((ip, 0).into()).with_context(|| format!("cannot bind a port on {ip}"))?;
        let address = socket.local_addr()?;
        self.0.extend(cfg!(target_os = "linux").then_some(socket));
        Ok(address)
    }
}

impl Child {
    /// It runs in `folder`, and logs to `NAME.log` there.
    pub(super) fn start(name: &str, folder: &Path, line: &str, ports: Ports) -> Result<Self> {
        let log = folder.join(format!("{name}.log"));
        let mut command = tether::command(std::env::current_exe().context("cannot find our own program")?)?;
        // The user's own settings could point it at real servers.
        for (variable, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"STEERWAY_"))
        {
            command.env_remove(variable);
        }
        // In a group of its own it misses the terminal's Ctrl-C, which would look like an incident.
        command
            .args(line.split_whitespace())
            .current_dir(folder)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command.stderr(File::create(&log).with_context(|| format!("cannot write {log:?}"))?);
        let process = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name: name.into(), process, log, _ports: ports })
    }

    /// Fails if it has ended.
    pub(super) fn check(&mut self) -> Result<()> {
        let Some(status) = self.process.try_wait()? else { return Ok(()) };
        let log = std::fs::read_to_string(&self.log).unwrap_or_else(|error| error.to_string());
        let last = printable(log.lines().last().unwrap_or_default());
        bail!("{} has ended ({status}). Its last words: {last}", self.name)
    }
}
