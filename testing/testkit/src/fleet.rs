//! Three replicas with mutual TLS, whose certificates each name their own IP and one shared DNS name.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::certs::Authority;
use crate::eventually;
use crate::net::{TcpRelay, private_ip};
use crate::process::peer;
use crate::serve::Serve;

pub const SHARED_NAME: &str = "xds.steerway.test";
/// What `client.crt` names.
pub const CLIENT: &str = "spiffe://steerway.test/edge";

pub struct Fleet {
    /// For the replicas that start from now on.
    pub program: PathBuf,
    pub folder: TempDir,
    pub authority: Authority,
    pub ips: [Ipv4Addr; 3],
    /// More flags for the replicas that start from now on.
    pub flags: Vec<String>,
    /// Puts each replica to come behind a relay, by which it can [vanish](Self::vanish).
    pub relayed: bool,
    running: [Option<(Serve, Option<TcpRelay>)>; 3],
}

impl Fleet {
    /// No replica runs yet.
    pub fn new(program: impl Into<PathBuf>, config: &str) -> Self {
        Self::at([(); 3].map(|()| private_ip()), program, config)
    }

    pub fn at(ips: [Ipv4Addr; 3], program: impl Into<PathBuf>, config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let authority = Authority::named("fleet");
        fs::write(folder.path().join("ca.crt"), authority.pem()).unwrap();
        authority.issue(CLIENT).write(folder.path(), "client");
        for (index, ip) in ips.iter().enumerate() {
            authority.issue(&format!("{ip},{SHARED_NAME}")).write(folder.path(), &index.to_string());
        }
        let fleet = Self {
            program: program.into(),
            folder,
            authority,
            ips,
            flags: Vec::new(),
            relayed: false,
            running: Default::default(),
        };
        fleet.write(config);
        fleet
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().into()
    }

    pub fn write(&self, config: &str) {
        (0..3).for_each(|index| self.write_for(index, config));
    }

    pub fn write_for(&self, index: usize, config: &str) {
        fs::write(self.path(&format!("{index}.yaml")), config).unwrap();
    }

    pub fn address(&self, index: usize) -> SocketAddr {
        (self.ips[index], 18000).into()
    }

    pub fn servers(&self) -> String {
        [0, 1, 2].map(|index| self.address(index).to_string()).join(",")
    }

    /// The `--tls-*` flags for `NAME.crt`.
    pub fn tls_flags(&self, name: &str) -> Vec<String> {
        let files =
            [("ca", "ca.crt".into()), ("cert", format!("{name}.crt")), ("key", format!("{name}.key"))];
        files.map(|(flag, file): (_, String)| format!("--tls-{flag}={}", self.path(&file))).into()
    }

    pub async fn start(&mut self, index: usize) {
        self.launch(index).await;
        self.replica(index).ready().await;
    }

    /// Does not wait until it is ready.
    pub async fn launch(&mut self, index: usize) {
        let listen = SocketAddr::from((self.ips[index], if self.relayed { 18100 } else { 18000 }));
        let own = [
            self.path(&format!("{index}.yaml")),
            format!("--listen={listen}"),
            format!("--peers={}", self.servers()),
            format!("--tls-client-ca={}", self.path("ca.crt")),
        ];
        let mut command = std::process::Command::new(&self.program);
        command.arg("serve").args(own).args(self.tls_flags(&index.to_string())).args(&self.flags);
        let serve = Serve::run(command.env("XDG_STATE_HOME", self.path(&format!("{index}.state")))).await;
        let relay =
            if self.relayed { Some(TcpRelay::between(self.address(index), listen).await) } else { None };
        self.running[index] = Some((serve, relay));
    }

    pub async fn start_all(&mut self) {
        for index in 0..3 {
            self.start(index).await;
        }
    }

    pub fn replica(&self, index: usize) -> &Serve {
        &self.running[index].as_ref().expect("the replica runs").0
    }

    pub async fn kill(&mut self, index: usize) {
        self.running[index] = None;
        // Lets the relay's task release its address.
        tokio::task::yield_now().await;
    }

    pub async fn terminate(&mut self, index: usize) {
        assert!(self.running[index].as_mut().unwrap().0.process.terminate().await.success());
        self.kill(index).await;
    }

    /// Drops every packet to the replica from now on.
    pub fn vanish(&self, index: usize) {
        self.relay(index).vanish();
    }

    /// As [`vanish`](Self::vanish), but it can be undone.
    pub fn swallow_packets(&self, index: usize, swallow: bool) {
        self.relay(index).swallow_packets(swallow);
    }

    fn relay(&self, index: usize) -> &TcpRelay {
        self.running[index].as_ref().and_then(|(_, relay)| relay.as_ref()).expect("the replica is relayed")
    }

    pub async fn loads(&self) -> [u64; 3] {
        let mut loads = [0; 3];
        for (load, running) in loads.iter_mut().zip(&self.running) {
            if let Some((serve, _)) = running {
                *load = serve.streams().await;
            }
        }
        loads
    }

    /// The replica of the only client.
    pub async fn in_use(&self) -> usize {
        eventually("one stream", async || {
            let loads = self.loads().await;
            if loads.iter().sum::<u64>() != 1 {
                return None;
            }
            loads.iter().position(|&load| load == 1)
        })
        .await
    }

    pub async fn agent(&self, flags: &[&str]) -> Serve {
        let own = [self.tls_flags("client"), vec![format!("--servers={}", self.servers())]].concat();
        Serve::run(Command::new(self.program.with_file_name("steerway-agent")).args(own).args(flags)).await
    }

    /// An agent that runs an Envoy of this proxy.
    pub async fn agent_with_envoy(&self, proxy: &str, flags: &[&str]) -> Serve {
        let envoy = peer("Envoy", "STEERWAY_TEST_ENVOY");
        let own = [
            "--envoy",
            envoy.to_str().unwrap(),
            "--proxy",
            proxy,
            "--",
            "--concurrency",
            "1",
            "--log-level",
            "warn",
        ];
        self.agent(&[flags, &own].concat()).await
    }
}
