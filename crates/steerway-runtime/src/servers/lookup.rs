//! From the entries of a list of servers to their addresses.

use std::net::SocketAddr;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process_group};
use steerway_net::{Candidate, DialTarget, PeerAddress, Resolution};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::OnceCell;

use super::Entry;
use crate::dns::Resolver;
use steerway_util::address::Location;
use steerway_util::text::printable;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);
const COMMAND_OUTPUT_BYTES: u64 = 64 << 10;

pub struct Lookup {
    /// Without any, those of the system.
    dns_servers: Vec<SocketAddr>,
    resolver: OnceCell<Resolver>,
}

impl Lookup {
    pub fn new(dns_servers: Vec<SocketAddr>) -> Self {
        Self { dns_servers, resolver: OnceCell::new() }
    }

    /// It gives at least one address or one cause.
    pub async fn resolve(&self, entry: &Entry) -> Resolution {
        let (what, outcome) = match entry {
            Entry::At(target) => return self.addresses(target, 0).await,
            Entry::Srv(name) => (format!("srv:{name}"), self.service(name).await),
            Entry::Command(command) => ("the command that lists servers".into(), self.listed(command).await),
        };
        outcome.unwrap_or_else(|error| Resolution {
            candidates: Vec::new(),
            causes: vec![format!("{what}: {error:#}")],
        })
    }

    async fn resolver(&self) -> Result<&Resolver> {
        self.resolver.get_or_try_init(async || Resolver::new(&self.dns_servers)).await
    }

    async fn addresses(&self, target: &DialTarget, priority: u16) -> Resolution {
        let mut resolution = match target {
            DialTarget::Dns { host, port } if !self.dns_servers.is_empty() => {
                let (ips, causes) = match async { self.resolver().await?.look_up(host).await }.await {
                    Ok((ips, _)) if ips.is_empty() => {
                        (ips, vec![format!("{target}: DNS has no address for it")])
                    }
                    Ok((ips, _)) => (ips, Vec::new()),
                    Err(error) => (Vec::new(), vec![format!("{target}: {error:#}")]),
                };
                let candidate = |ip| Candidate {
                    target: target.clone(),
                    address: PeerAddress::Tcp(SocketAddr::new(ip, *port)),
                    priority,
                };
                Resolution { candidates: ips.into_iter().map(candidate).collect(), causes }
            }
            _ => Resolution::of(std::slice::from_ref(target)).await,
        };
        resolution.candidates.iter_mut().for_each(|candidate| candidate.priority = priority);
        resolution
    }

    async fn service(&self, name: &str) -> Result<Resolution> {
        let records = self.resolver().await?.services(name).await?;
        ensure!(!records.is_empty(), "DNS has no SRV record of that name");
        let lookups = records.iter().map(async |(host, port, priority)| {
            self.addresses(&DialTarget::new(host, *port), *priority).await
        });
        Ok(joined(join_all(lookups).await))
    }

    async fn listed(&self, command: &str) -> Result<Resolution> {
        let output = tokio::time::timeout(COMMAND_TIMEOUT, run(command))
            .await
            .map_err(|_| anyhow!("it did not end within {COMMAND_TIMEOUT:?}"))??;
        let words = output.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let target = |word: &str| match Location::to_dial(word) {
            Ok(location) => Ok(location.target()),
            Err(mend) => bail!("it printed `{}`: {mend}", printable(word)),
        };
        let targets = words.map(target).collect::<Result<Vec<_>>>()?;
        ensure!(!targets.is_empty(), "it printed no server");
        Ok(joined(join_all(targets.iter().map(|target| self.addresses(target, 0))).await))
    }
}

/// An address that stands twice is one server.
pub fn joined(parts: impl IntoIterator<Item = Resolution>) -> Resolution {
    let (mut all, mut seen) = (Resolution::default(), std::collections::HashSet::new());
    for part in parts {
        all.candidates
            .extend(part.candidates.into_iter().filter(|candidate| seen.insert(candidate.address.clone())));
        all.causes.extend(part.causes);
    }
    all
}

/// Kills a command that is given up, with all that it has started.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.map(|leader| kill_process_group(leader, Signal::KILL)) {
            tracing::debug!(%error, "cannot end the command that lists servers");
        }
    }
}

async fn run(command: &str) -> Result<String> {
    async fn read(pipe: Option<impl AsyncRead + Unpin>) -> Result<String> {
        let mut bytes = Vec::new();
        pipe.context("it has no pipe")?.take(COMMAND_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await?;
        ensure!(bytes.len() as u64 <= COMMAND_OUTPUT_BYTES, "it printed over {COMMAND_OUTPUT_BYTES} bytes");
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    let mut child = tokio::process::Command::new("sh")
        .args(["-c", command])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .context("cannot start sh")?;
    let mut group = Group(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
    let (output, complaint) = tokio::try_join!(read(child.stdout.take()), read(child.stderr.take()))?;
    let status = child.wait().await?;
    // Its id may be given to another from now on.
    group.0 = None;
    match status {
        status if status.success() => Ok(output),
        status => {
            bail!("it ended with {status}: {}", printable(complaint.lines().last().unwrap_or_default()))
        }
    }
}
