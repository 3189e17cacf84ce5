//! Three `steerway serve` processes that read one file.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures_util::future::join_all;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use steerway_client::internal::{ServerConnection, fetch_report};
use steerway_net::{Candidate, DialTarget, Dialer, PeerAddress};
use steerway_xds::internal::{ReplicaReport, ServerCondition};

use super::child::{Child, Ports};
use super::{PATIENCE, until};

const FILE: &str = "steerway.yaml";
pub(super) const CA: &str = "ca.crt";
/// As in the incident.
pub(super) const MAX_STREAMS: u64 = 2;

pub(super) struct Replicas {
    folder: PathBuf,
    all: Vec<Replica>,
}

pub(super) struct Replica {
    /// With TLS, and a certificate that names only its IP address.
    pub(super) xds: SocketAddr,
    /// In plain text, for gRPC clients.
    pub(super) grpc: SocketAddr,
    admin: SocketAddr,
    child: Child,
}

impl Replicas {
    pub(super) async fn start(folder: &Path, config: &str) -> Result<Self> {
        let mut replicas = Self { folder: folder.into(), all: Vec::new() };
        replicas.write(config)?;
        let authority = new_authority(folder)?;
        let mut places = Vec::new();
        for host in 1..=3 {
            let mut ports = Ports::default();
            // Some systems have only one loopback address.
            let xds = ports
                .reserve(Ipv4Addr::new(127, 0, 0, host))
                .or_else(|_| ports.reserve(Ipv4Addr::LOCALHOST))?;
            places.push((format!("replica-{host}"), xds, ports));
        }
        let peers = places.iter().map(|(_, xds, _)| xds.to_string()).collect::<Vec<_>>().join(",");
        for (name, xds, mut ports) in places {
            let (grpc, admin) = (ports.reserve(Ipv4Addr::LOCALHOST)?, ports.reserve(Ipv4Addr::LOCALHOST)?);
            let key = KeyPair::generate()?;
            let certificate = CertificateParams::new([xds.ip().to_string()])?.signed_by(&key, &authority)?;
            write(&folder.join(format!("{name}.crt")), &certificate.pem())?;
            write(&folder.join(format!("{name}.key")), &key.serialize_pem())?;
            let line = format!(
                "serve {FILE} --listen {xds} --grpc-listen {grpc} --admin {admin} --peers {peers} \
                 --max-streams {MAX_STREAMS} --tls-ca {CA} --tls-cert {name}.crt --tls-key {name}.key"
            );
            let child = Child::start(&name, folder, &line, ports)?;
            replicas.all.push(Replica { xds, grpc, admin, child });
        }
        let loaded = until(async || match replicas.check() {
            Ok(()) => replicas.common_state().await.map(Ok),
            Err(error) => Some(Err(error)),
        });
        loaded.await.with_context(|| format!("the replicas have not started in {PATIENCE:?}"))??;
        Ok(replicas)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Replica> {
        self.all.iter()
    }

    pub(super) fn admin(&self) -> SocketAddr {
        self.all[0].admin
    }

    pub(super) fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    pub(super) fn write(&self, config: &str) -> Result<()> {
        let draft = self.folder.join(".draft");
        write(&draft, config)?;
        fs::rename(draft, self.file()).context("cannot replace the demo's file")
    }

    /// Fails if one has ended.
    pub(super) fn check(&mut self) -> Result<()> {
        self.all.iter_mut().try_for_each(|replica| replica.child.check())
    }

    /// What each says of itself, if all answer.
    pub(super) async fn reports(&self) -> Option<Vec<ReplicaReport>> {
        join_all(self.iter().map(|replica| report(replica.grpc))).await.into_iter().collect()
    }

    /// The hash of what they serve, once all serve the same.
    pub(super) async fn common_state(&self) -> Option<u64> {
        let reports = self.reports().await?;
        let state = reports.first()?.state;
        reports
            .iter()
            .all(|report| report.condition() == ServerCondition::Fresh && report.state == state)
            .then_some(state)
    }
}

async fn report(replica: SocketAddr) -> Option<ReplicaReport> {
    let address = PeerAddress::Tcp(replica);
    let server = Candidate { target: DialTarget::Fixed(address.clone()), address, priority: 0 };
    let connection = Dialer::for_servers(None).connect(&server).await.ok()?;
    fetch_report(ServerConnection { server: &server, connection: &connection }).await.ok()
}

/// Its key is never written down.
fn new_authority(folder: &Path) -> Result<CertifiedIssuer<'static, KeyPair>> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Steerway demo");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    write(&folder.join(CA), &authority.pem())?;
    Ok(authority)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {path:?}"))
}
