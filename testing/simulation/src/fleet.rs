//! The simulated processes: the second incident's layout, with every kind of client.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use parking_lot::Mutex;
use steerway_client::{Bootstrap, Tls};
use testkit::script::Variant;
use tokio_util::task::AbortOnDropHandle;

use crate::caller::SimCaller;
use crate::desired_config::DesiredConfig;
use crate::envoy::{EnvoyProfile, SimEnvoy, XdsUplink};
use crate::invariants::InvariantChecker;
use crate::keys::{KeyFactory, KeyFiles};
use crate::network::{SimHost, SimNetwork};
use crate::program::SimProgram;

pub(crate) const EDGE: &str = "edge";
pub(crate) const INNER: &str = "inner";
/// An identity that may lose its right to `EDGE`.
pub(crate) const REVOCABLE: &str = "leaver";
const XDS_PORT: u16 = 18_000;
const AGENT: &str = "127.0.0.1:18010";
/// Two replicas hold the seven streams, and one does not.
const MAX_STREAMS: &str = "--max-streams=4";

pub(crate) struct SimFleet {
    pub(crate) replicas: Vec<SimReplica>,
    pub(crate) proxies: Vec<SimProxy>,
    pub(crate) callers: Vec<Arc<SimCaller>>,
}

pub(crate) struct SimReplica {
    pub(crate) host: SimHost,
    pub(crate) folder: PathBuf,
    pub(crate) state_folder: PathBuf,
    pub(crate) program: Mutex<SimProgram>,
}

pub(crate) struct SimProxy {
    pub(crate) envoy: Arc<SimEnvoy>,
    pub(crate) running: Mutex<Option<AbortOnDropHandle<()>>>,
    pub(crate) agent: Option<Mutex<SimProgram>>,
}

struct FleetBuilder<'a> {
    folder: &'a Path,
    keys: &'a KeyFactory,
    network: &'a SimNetwork,
    checker: &'a InvariantChecker,
    random: &'a mut Rng,
    servers: Vec<SocketAddr>,
    clients: u8,
}

impl SimFleet {
    /// Builds the fleet. Only the callers are running.
    pub(crate) fn new(
        folder: &Path,
        keys: &KeyFactory,
        network: &SimNetwork,
        checker: &InvariantChecker,
        random: &mut Rng,
    ) -> Result<Self> {
        let servers: Vec<_> = (1..=3).map(|number| ([10, 0, 0, number], XDS_PORT).into()).collect();
        let is_capped = random.bool();
        let mut build =
            FleetBuilder { folder, keys, network, checker, random, servers: servers.clone(), clients: 0 };
        let replicas =
            servers.iter().map(|&server| build.replica(server, is_capped)).collect::<Result<_>>()?;
        let proxies = vec![
            build.plain("edge-plain", EDGE, EDGE, None)?,
            build.plain("inner-prying", INNER, INNER, Some(EDGE))?,
            build.plain("edge-leaver", EDGE, REVOCABLE, None)?,
            build.plain("impostor", EDGE, INNER, None)?,
            build.with_agent("edge-relayed", EDGE)?,
            build.with_agent("inner-relayed", INNER)?,
        ];
        let beside_an_agent = proxies[5].envoy.uplink.host.clone();
        let relayed = SimCaller::new(
            "caller-relayed",
            beside_an_agent,
            Bootstrap::builder(AGENT),
            build.random.bool(),
        )?;
        Ok(Self { replicas, proxies, callers: vec![build.caller()?.into(), relayed.into()] })
    }

    pub(crate) fn client_hosts(&self) -> Vec<&SimHost> {
        self.proxies.iter().map(|proxy| &proxy.envoy.uplink.host).chain([&self.callers[0].host]).collect()
    }

    pub(crate) fn check_converged(&self, config: &DesiredConfig) -> Result<()> {
        self.proxies.iter().try_for_each(|proxy| proxy.envoy.check_converged(config))?;
        self.callers.iter().try_for_each(|caller| caller.check_converged(config))
    }
}

impl FleetBuilder<'_> {
    fn next_host(&mut self) -> SimHost {
        self.clients += 1;
        SimHost::new(self.network, [10, 1, 0, self.clients].into())
    }

    fn server_list(&self) -> String {
        self.servers.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    }

    /// Each certificate names only its own replica.
    fn replica(&self, address: SocketAddr, is_capped: bool) -> Result<SimReplica> {
        let host = SimHost::new(self.network, address.ip());
        let folder = self.folder.join(address.ip().to_string());
        std::fs::create_dir(&folder)?;
        let KeyFiles { ca, cert, key } = self.keys.identity(&address.ip().to_string())?;
        let state_folder = self.folder.join(format!("{}-state", address.ip()));
        let line = [
            "serve".into(),
            format!("--state-dir={}", state_folder.display()),
            folder.display().to_string(),
            format!("--listen={address}"),
            format!("--peers={}", self.server_list()),
            format!("--tls-client-ca={ca}"),
            format!("--tls-cert={cert}"),
            format!("--tls-key={key}"),
        ];
        let line = line.into_iter().chain(is_capped.then(|| MAX_STREAMS.into()));
        Ok(SimReplica {
            program: SimProgram::new(host.clone(), self.checker.clone(), line).into(),
            host,
            folder,
            state_folder,
        })
    }

    fn envoy(
        &mut self,
        profile: EnvoyProfile,
        host: SimHost,
        servers: Vec<SocketAddr>,
        tls: Option<Arc<rustls::ClientConfig>>,
    ) -> SimProxy {
        let uplink =
            XdsUplink { host, servers, tls, window: if self.random.bool() { 4096 } else { 1 << 20 } };
        SimProxy {
            envoy: SimEnvoy::new(profile, uplink, self.checker.clone()).into(),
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
        probes_proxy: Option<&'static str>,
    ) -> Result<SimProxy> {
        let profile = EnvoyProfile { name, proxy, identity, probes_proxy, variant: self.variant() };
        let host = self.next_host();
        let mut servers = self.servers.clone();
        servers.rotate_left(self.random.usize(..self.servers.len()));
        Ok(self.envoy(profile, host, servers, Some(self.keys.client_config(identity)?)))
    }

    fn with_agent(&mut self, name: &'static str, proxy: &'static str) -> Result<SimProxy> {
        let profile =
            EnvoyProfile { name, proxy, identity: proxy, probes_proxy: None, variant: self.variant() };
        let host = self.next_host();
        let KeyFiles { ca, cert, key } = self.keys.identity(proxy)?;
        let line = [
            "agent".into(),
            format!("--servers={}", self.server_list()),
            format!("--tls-ca={ca}"),
            format!("--tls-cert={cert}"),
            format!("--tls-key={key}"),
        ];
        let cache = self.random.bool().then(|| format!("--cache-dir={}", self.folder.join(name).display()));
        let agent = SimProgram::new(host.clone(), self.checker.clone(), line.into_iter().chain(cache));
        Ok(SimProxy { agent: Some(agent.into()), ..self.envoy(profile, host, vec![AGENT.parse()?], None) })
    }

    fn caller(&mut self) -> Result<SimCaller> {
        let KeyFiles { ca, cert, key } = self.keys.identity("caller")?;
        let first =
            Bootstrap::builder(self.servers[0].to_string()).tls(Tls::new().ca(ca).identity(cert, key));
        let bootstrap =
            self.servers[1..].iter().fold(first, |bootstrap, server| bootstrap.replica(server.to_string()));
        SimCaller::new("caller", self.next_host(), bootstrap, self.random.bool())
    }
}
