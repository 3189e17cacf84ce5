//! A Pod that keeps asking the replicas for another's certificate.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use prost::Message;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256, SanType};
use steerway_xds::internal::{CERTIFICATE_PATH, CertificateRequest, CertificateResponse, MEMBER_HEADER};
use tokio::time::{sleep, timeout};

use super::{HeldIdentity, SimMember, SimPod};
use crate::envoy::{GrpcStream, XdsUplink};
use crate::invariants::InvariantChecker;
use crate::sources::{SimKubernetes, Token};

const PAUSE: Duration = Duration::from_secs(3);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(6);

pub(crate) struct Forger {
    pod: SimPod,
    pub(crate) uplink: XdsUplink,
}

impl Forger {
    pub(crate) fn new(uplink: XdsUplink, kubernetes: &SimKubernetes) -> Self {
        let pod = SimPod::new("forger", Path::new(""));
        pod.create(kubernetes, &uplink.host);
        Self { pod, uplink }
    }

    /// Returns only when an invariant is violated.
    pub(crate) async fn run(&self, victims: &[SimMember], checker: &InvariantChecker) -> Result<()> {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        loop {
            sleep(PAUSE).await;
            let victim = victims[fastrand::usize(..victims.len())].pod();
            let (trick, token) = match (fastrand::u8(..4), victim.predecessor()) {
                (0, _) => {
                    ("a token for another audience", Token { audience: "api".into(), ..victim.token() })
                }
                (1, _) => ("a token that is bound to no Pod", Token { pod: None, ..victim.token() }),
                (2, Some(deleted)) => ("the token of a deleted Pod", deleted.token()),
                _ => ("a CSR that names another", self.pod.token()),
            };
            let mut request = CertificateParams::default();
            request.subject_alt_names = vec![SanType::URI(victim.identity().try_into()?)];
            let csr = request.serialize_request(&key)?.der().to_vec();
            let Ok(Ok(signed)) = timeout(ANSWER_TIMEOUT, self.ask(&token, csr)).await else { continue };
            let held = HeldIdentity::parse(signed.chain + &key.serialize_pem(), signed.roots)?;
            ensure!(
                held.names == [self.pod.identity()],
                "with {trick}, a Pod got the identity {:?}",
                held.names
            );
            checker.count(|stats| &mut stats.forged_requests);
        }
    }

    async fn ask(&self, token: &Token, csr: Vec<u8>) -> Result<CertificateResponse> {
        let server = self.uplink.servers[fastrand::usize(..self.uplink.servers.len())];
        let bearer = format!("Bearer {}", serde_json::to_string(token)?);
        let headers = [("authorization", &*bearer), (MEMBER_HEADER, "1")];
        let mut stream = GrpcStream::open(&self.uplink, server, CERTIFICATE_PATH, &headers).await?;
        Ok(CertificateResponse::decode(stream.exchange([CertificateRequest { csr }.encode_to_vec()]).await?)?)
    }
}
