//! The simulated processes: the second incident's layout, with every kind of client.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use parking_lot::Mutex;
use steerway_client::{Bootstrap, Tls};
use testkit::script::Variant;
use tokio_util::task::AbortOnDropHandle;

use crate::caller::SimCaller;
use crate::desired_config::{DesiredConfig, Scenario};
use crate::envoy::{EnvoyProfile, SimEnvoy, XdsUplink};
use crate::invariants::InvariantChecker;
use crate::keys::{KeyFactory, KeyFiles};
use crate::mesh::{Forger, MEMBER_ZONE, SimMember};
use crate::network::{SimHost, SimNetwork};
use crate::program::SimProgram;
use crate::sources::SimSources;

pub(crate) const EDGE: &str = "edge";
pub(crate) const INNER: &str = "inner";
/// An identity that may lose its right to `EDGE`.
pub(crate) const REVOCABLE: &str = "leaver";
const XDS_PORT: u16 = 18_000;
const AGENT: &str = "127.0.0.1:18010";
const MESH_PORT: u16 = 18_003;
pub(crate) const CERTIFICATE_LIFETIME: Duration = Duration::from_secs(20);
/// The zone of the clients that name their own, and that which an agent gives to its clients.
const NAMED_ZONE: &str = "a";
const AGENT_ZONE: &str = "b";

pub(crate) struct SimFleet {
    pub(crate) replicas: Vec<SimReplica>,
    pub(crate) proxies: Vec<SimProxy>,
    pub(crate) callers: Vec<Arc<SimCaller>>,
    pub(crate) members: Vec<SimMember>,
    pub(crate) forger: Option<Forger>,
}

pub(crate) struct SimReplica {
    pub(crate) host: SimHost,
    pub(crate) folder: PathBuf,
    pub(crate) state_folder: PathBuf,
    pub(crate) authority_folder: PathBuf,
    pub(crate) program: Mutex<SimProgram>,
}

pub(crate) struct SimProxy {
    pub(crate) envoy: Arc<SimEnvoy>,
    pub(crate) running: Mutex<Option<AbortOnDropHandle<()>>>,
    pub(crate) agent: Option<Mutex<SimProgram>>,
}

pub(crate) struct FleetBuilder<'a> {
    pub(crate) scenario: Scenario,
    pub(crate) folder: &'a Path,
    pub(crate) keys: &'a KeyFactory,
    pub(crate) network: &'a SimNetwork,
    pub(crate) sources: &'a SimSources,
    pub(crate) checker: &'a InvariantChecker,
    pub(crate) random: &'a mut Rng,
    /// How many hosts of clients there are so far.
    pub(crate) clients: u8,
}

fn servers(port: u16) -> Vec<SocketAddr> {
    (1..=3).map(|number| ([10, 0, 0, number], port).into()).collect()
}

fn server_list(port: u16) -> String {
    servers(port).iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

impl SimFleet {
    /// Builds the fleet. Only the callers are running.
    pub(crate) fn new(mut build: FleetBuilder<'_>) -> Result<Self> {
        let is_capped = build.random.bool();
        let replicas = servers(XDS_PORT)
            .into_iter()
            .map(|server| build.replica(server, is_capped))
            .collect::<Result<_>>()?;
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
            AGENT_ZONE,
            Bootstrap::builder(AGENT),
            build.random.bool(),
        )?;
        let callers = vec![build.caller()?.into(), relayed.into()];
        let mut fleet = Self { replicas, proxies, callers, members: Vec::new(), forger: None };
        if build.scenario.has_mesh {
            fleet.members = vec![build.member("web")?, build.member("cart")?];
            let (host, bootstrap) = (fleet.members[0].host.clone(), Bootstrap::builder(AGENT));
            fleet.callers.push(
                SimCaller::new("caller-member", host, MEMBER_ZONE, bootstrap, build.random.bool())?.into(),
            );
            fleet.forger = Some(build.forger()?);
        }
        Ok(fleet)
    }

    pub(crate) fn client_hosts(&self) -> Vec<&SimHost> {
        let envoys = self.proxies.iter().map(|proxy| &proxy.envoy.uplink.host);
        envoys.chain([&self.callers[0].host]).chain(self.members.iter().map(|member| &member.host)).collect()
    }

    pub(crate) fn check_converged(&self, config: &DesiredConfig) -> Result<()> {
        self.proxies.iter().try_for_each(|proxy| proxy.envoy.check_converged(config))?;
        for pod in self.members.iter().map(SimMember::pod) {
            ensure!(
                pod.held_identity()?.is_some_and(|held| !held.has_ended),
                "{} has no certificate",
                pod.identity()
            );
        }
        self.callers.iter().try_for_each(|caller| caller.check_converged(config))
    }
}

impl FleetBuilder<'_> {
    fn next_host(&mut self) -> SimHost {
        self.clients += 1;
        SimHost::new(self.network, [10, 1, 0, self.clients].into())
    }

    fn program(&self, host: &SimHost, args: impl IntoIterator<Item = String>) -> SimProgram {
        SimProgram::new(host.clone(), self.sources.clone(), self.checker.clone(), args)
    }

    /// Each certificate names only its own replica.
    fn replica(&self, address: SocketAddr, is_capped: bool) -> Result<SimReplica> {
        let host = SimHost::new(self.network, address.ip());
        let folder = self.folder.join(address.ip().to_string());
        std::fs::create_dir(&folder)?;
        let KeyFiles { ca, cert, key } = self.keys.identity(&address.ip().to_string())?;
        let state_folder = self.folder.join(format!("{}-state", address.ip()));
        let authority_folder = self.folder.join(format!("{}-ca", address.ip()));
        std::fs::create_dir(&authority_folder)?;
        let mut line = vec![
            "serve".into(),
            format!("--state-dir={}", state_folder.display()),
            folder.display().to_string(),
            format!("--listen={address}"),
            format!("--peers={}", server_list(XDS_PORT)),
            format!("--tls-client-ca={ca}"),
            format!("--tls-cert={cert}"),
            format!("--tls-key={key}"),
        ];
        // Two replicas hold the seven streams, or eight with a member's, and one does not.
        if is_capped {
            line.push(format!("--max-streams={}", if self.scenario.has_mesh { 5 } else { 4 }));
        }
        if self.scenario.has_sources {
            line.extend(["--kubernetes", "--no-ingress", "--no-gateway"].map(Into::into));
            line.push(format!("--consul={}", self.sources.consul.address()));
        }
        if self.scenario.has_mesh {
            line.extend([
                "--mesh".into(),
                format!("--mesh-ca={}", authority_folder.display()),
                format!("--mesh-listen={}:{MESH_PORT}", address.ip()),
                format!("--mesh-certificate-lifetime={CERTIFICATE_LIFETIME:?}"),
            ]);
        }
        Ok(SimReplica {
            program: self.program(&host, line).into(),
            host,
            folder,
            state_folder,
            authority_folder,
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

    fn profile(&mut self, name: &'static str, proxy: &'static str) -> EnvoyProfile {
        EnvoyProfile {
            name,
            proxy,
            identity: proxy,
            probes_proxy: None,
            variant: if self.random.bool() { Variant::Delta } else { Variant::Sotw },
            has_vhds: self.random.bool(),
            zone: self.random.bool().then_some(NAMED_ZONE),
            names_its_zone: true,
        }
    }

    fn plain(
        &mut self,
        name: &'static str,
        proxy: &'static str,
        identity: &'static str,
        probes_proxy: Option<&'static str>,
    ) -> Result<SimProxy> {
        let profile = EnvoyProfile { identity, probes_proxy, ..self.profile(name, proxy) };
        let host = self.next_host();
        let mut servers = servers(XDS_PORT);
        servers.rotate_left(self.random.usize(..3));
        Ok(self.envoy(profile, host, servers, Some(self.keys.client_config(identity)?)))
    }

    fn with_agent(&mut self, name: &'static str, proxy: &'static str) -> Result<SimProxy> {
        let profile =
            EnvoyProfile { zone: Some(AGENT_ZONE), names_its_zone: false, ..self.profile(name, proxy) };
        let host = self.next_host();
        let KeyFiles { ca, cert, key } = self.keys.identity(proxy)?;
        let line = [
            "agent".into(),
            format!("--zone={AGENT_ZONE}"),
            format!("--servers={}", server_list(XDS_PORT)),
            format!("--tls-ca={ca}"),
            format!("--tls-cert={cert}"),
            format!("--tls-key={key}"),
        ];
        let cache = self.random.bool().then(|| format!("--cache-dir={}", self.folder.join(name).display()));
        let agent = self.program(&host, line.into_iter().chain(cache));
        Ok(SimProxy { agent: Some(agent.into()), ..self.envoy(profile, host, vec![AGENT.parse()?], None) })
    }

    fn caller(&mut self) -> Result<SimCaller> {
        let KeyFiles { ca, cert, key } = self.keys.identity("caller")?;
        let servers = servers(XDS_PORT);
        let first = Bootstrap::builder(servers[0].to_string()).tls(Tls::new().ca(ca).identity(cert, key));
        let bootstrap =
            servers[1..].iter().fold(first, |bootstrap, server| bootstrap.replica(server.to_string()));
        let bootstrap = bootstrap.node_locality("", NAMED_ZONE, "");
        SimCaller::new("caller", self.next_host(), NAMED_ZONE, bootstrap, self.random.bool())
    }

    fn member(&mut self, name: &'static str) -> Result<SimMember> {
        let host = self.next_host();
        let ca = self.keys.identity(name)?.ca;
        let args =
            vec!["agent".into(), format!("--servers={}", server_list(MESH_PORT)), format!("--tls-ca={ca}")];
        SimMember::new(name, self.folder, self.program(&host, []), args)
    }

    fn forger(&mut self) -> Result<Forger> {
        let tls = Some(self.keys.client_config("forger")?);
        let uplink = XdsUplink { host: self.next_host(), servers: servers(MESH_PORT), tls, window: 1 << 20 };
        Ok(Forger::new(uplink, &self.sources.kubernetes))
    }
}
