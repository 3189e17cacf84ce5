//! Who takes part: the second incident's layout, with every kind of client.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use parking_lot::Mutex;
use steerway_client::{Bootstrap, Tls};
use testkit::script::Variant;
use tokio_util::task::AbortOnDropHandle;

use crate::caller::Caller;
use crate::envoy::{Envoy, Profile, Uplink};
use crate::judge::Judge;
use crate::keys::{Files, Keys};
use crate::network::{Host, Network};
use crate::program::Program;
use crate::truth::Truth;

pub(crate) const EDGE: &str = "edge";
pub(crate) const INNER: &str = "inner";
/// An identity that may lose its right to `EDGE`.
pub(crate) const LEAVER: &str = "leaver";
const XDS_PORT: u16 = 18_000;
const AGENT: &str = "127.0.0.1:18010";
/// Two replicas hold the seven streams, and one does not.
const MAX_STREAMS: &str = "--max-streams=4";

pub(crate) struct Fleet {
    pub(crate) replicas: Vec<Replica>,
    pub(crate) proxies: Vec<Proxy>,
    pub(crate) callers: Vec<Arc<Caller>>,
}

pub(crate) struct Replica {
    pub(crate) host: Host,
    pub(crate) folder: PathBuf,
    pub(crate) program: Mutex<Program>,
}

pub(crate) struct Proxy {
    pub(crate) envoy: Arc<Envoy>,
    pub(crate) running: Mutex<Option<AbortOnDropHandle<()>>>,
    pub(crate) agent: Option<Mutex<Program>>,
}

struct Builder<'a> {
    folder: &'a Path,
    keys: &'a Keys,
    network: &'a Network,
    judge: &'a Judge,
    random: &'a mut Rng,
    servers: Vec<SocketAddr>,
    clients: u8,
}

impl Fleet {
    /// Only the callers are running.
    pub(crate) fn new(
        folder: &Path,
        keys: &Keys,
        network: &Network,
        judge: &Judge,
        random: &mut Rng,
    ) -> Result<Self> {
        let servers: Vec<_> = (1..=3).map(|number| ([10, 0, 0, number], XDS_PORT).into()).collect();
        let is_capped = random.bool();
        let mut build =
            Builder { folder, keys, network, judge, random, servers: servers.clone(), clients: 0 };
        let replicas =
            servers.iter().map(|&server| build.replica(server, is_capped)).collect::<Result<_>>()?;
        let proxies = vec![
            build.plain("edge-plain", EDGE, EDGE, None)?,
            build.plain("inner-prying", INNER, INNER, Some(EDGE))?,
            build.plain("edge-leaver", EDGE, LEAVER, None)?,
            build.plain("impostor", EDGE, INNER, None)?,
            build.with_agent("edge-relayed", EDGE)?,
            build.with_agent("inner-relayed", INNER)?,
        ];
        let beside_an_agent = proxies[5].envoy.uplink.host.clone();
        let relayed =
            Caller::new("caller-relayed", beside_an_agent, Bootstrap::builder(AGENT), build.random.bool())?;
        Ok(Self { replicas, proxies, callers: vec![build.caller()?.into(), relayed.into()] })
    }

    pub(crate) fn client_hosts(&self) -> Vec<&Host> {
        self.proxies.iter().map(|proxy| &proxy.envoy.uplink.host).chain([&self.callers[0].host]).collect()
    }

    pub(crate) fn holds(&self, truth: &Truth) -> Result<()> {
        self.proxies.iter().try_for_each(|proxy| proxy.envoy.holds(truth))?;
        self.callers.iter().try_for_each(|caller| caller.holds(truth))
    }
}

impl Builder<'_> {
    fn next_host(&mut self) -> Host {
        self.clients += 1;
        self.network.host([10, 1, 0, self.clients].into())
    }

    fn server_list(&self) -> String {
        self.servers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    }

    /// Each certificate names only its own replica.
    fn replica(&self, address: SocketAddr, is_capped: bool) -> Result<Replica> {
        let (host, folder) = (self.network.host(address.ip()), self.folder.join(address.ip().to_string()));
        std::fs::create_dir(&folder)?;
        let Files { ca, cert, key } = self.keys.identity(&address.ip().to_string())?;
        let line = [
            "serve".into(),
            folder.display().to_string(),
            format!("--listen={address}"),
            format!("--peers={}", self.server_list()),
            format!("--tls-client-ca={ca}"),
            format!("--tls-cert={cert}"),
            format!("--tls-key={key}"),
        ];
        let line = line.into_iter().chain(is_capped.then(|| MAX_STREAMS.into()));
        Ok(Replica { program: Program::new(host.clone(), self.judge.clone(), line).into(), host, folder })
    }

    fn envoy(
        &mut self,
        profile: Profile,
        host: Host,
        servers: Vec<SocketAddr>,
        tls: Option<Arc<rustls::ClientConfig>>,
    ) -> Proxy {
        let uplink = Uplink { host, servers, tls, window: if self.random.bool() { 4096 } else { 1 << 20 } };
        Proxy {
            envoy: Envoy::new(profile, uplink, self.judge.clone()).into(),
            running: None.into(),
            agent: None,
        }
    }

    fn variant(&mut self) -> Variant {
        if self.random.bool() { Variant::Delta } else { Variant::Sotw }
    }

    fn plain(
        &mut self,
        name: &'static str,
        proxy: &'static str,
        identity: &'static str,
        covets: Option<&'static str>,
    ) -> Result<Proxy> {
        let (profile, host) =
            (Profile { name, proxy, identity, covets, variant: self.variant() }, self.next_host());
        let mut servers = self.servers.clone();
        servers.rotate_left(self.random.usize(..self.servers.len()));
        Ok(self.envoy(profile, host, servers, Some(self.keys.client_config(identity)?)))
    }

    fn with_agent(&mut self, name: &'static str, proxy: &'static str) -> Result<Proxy> {
        let profile = Profile { name, proxy, identity: proxy, covets: None, variant: self.variant() };
        let (host, Files { ca, cert, key }) = (self.next_host(), self.keys.identity(proxy)?);
        let line = [
            "agent".into(),
            format!("--servers={}", self.server_list()),
            format!("--tls-ca={ca}"),
            format!("--tls-cert={cert}"),
            format!("--tls-key={key}"),
        ];
        let cache = self.random.bool().then(|| format!("--cache-dir={}", self.folder.join(name).display()));
        let agent = Program::new(host.clone(), self.judge.clone(), line.into_iter().chain(cache));
        Ok(Proxy { agent: Some(agent.into()), ..self.envoy(profile, host, vec![AGENT.parse()?], None) })
    }

    fn caller(&mut self) -> Result<Caller> {
        let Files { ca, cert, key } = self.keys.identity("caller")?;
        let first =
            Bootstrap::builder(self.servers[0].to_string()).tls(Tls::new().ca(ca).identity(cert, key));
        let bootstrap =
            self.servers[1..].iter().fold(first, |bootstrap, server| bootstrap.replica(server.to_string()));
        Caller::new("caller", self.next_host(), bootstrap, self.random.bool())
    }
}
