//! Gets certificates from the servers. Each has a new key, of which only a CSR leaves the agent.

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use prost::Message;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use steerway_client::internal::{CallEnd, CallEvent, GrpcCall, ServerConnection, ServerDirectory};
use steerway_net::{Backoff, Candidate, Http2Connection, Resolution, race};
use steerway_xds::internal::{CERTIFICATE_PATH, CertificateRequest, CertificateResponse};
use tokio::time::{sleep, timeout};

use super::certificate::{Certificate, CertificateTexts};
use super::{Member, files};
use crate::context::AgentContext;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(5);
/// The wall clock may jump, and a machine may be suspended.
const MAX_SLEEP: Duration = Duration::from_secs(60);

pub(super) async fn run(member: &Member, agent: &AgentContext) -> Infallible {
    // A certificate of an earlier run serves until a server answers.
    if let Some(kept) = files::read_cached(member.settings.cache_folder.clone()).await {
        member.install(kept).await;
    }
    let mut renew_at = SystemTime::UNIX_EPOCH;
    let mut backoff = Backoff::default();
    for turn in fastrand::usize(..1024).. {
        let outcome = async {
            let (server, connection) = connect(agent, turn).await?;
            let route = ServerConnection { server: &server, connection: &connection };
            watch(member, route, &mut renew_at, &mut backoff)
                .await
                .map_err(|end| format!("{server}: {}", end.cause))
        };
        match outcome.await {
            Ok(()) => {}
            Err(cause) if SystemTime::now() >= renew_at => member.fail(cause),
            Err(cause) => tracing::debug!(cause, "the stream of the mesh's roots ended"),
        }
        sleep(backoff.next_delay().min(MAX_RETRY_DELAY)).await;
    }
    std::future::pending().await
}

/// Each turn starts with another server, so that one which refuses keeps no member from the others.
async fn connect(agent: &AgentContext, turn: usize) -> Result<(Candidate, Http2Connection), String> {
    let Resolution { mut candidates, mut causes } = agent.servers.resolve().await;
    let first = turn.checked_rem(candidates.len()).unwrap_or_default();
    candidates.rotate_left(first);
    let dial = |server: Candidate| async move {
        match agent.dialer.connect(&server).await {
            Ok(connection) => Ok((server, connection)),
            Err(failure) => Err(format!("{server}: {failure}")),
        }
    };
    race(candidates.into_iter().map(dial).collect()).await.map_err(|failed| {
        causes.extend(failed);
        causes.sort_unstable();
        format!("no server answers: {}", causes.join("; "))
    })
}

/// Renews the certificate if that is due, and follows the roots until it is due again.
async fn watch(
    member: &Member,
    route: ServerConnection<'_>,
    renew_at: &mut SystemTime,
    backoff: &mut Backoff,
) -> Result<(), CallEnd> {
    let new_key = (SystemTime::now() >= *renew_at)
        .then(|| KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256))
        .transpose()?;
    let csr = new_key.as_ref().map(|key| CertificateParams::default().serialize_request(key)).transpose()?;
    let mut call = GrpcCall::open(route, CERTIFICATE_PATH, member.settings.token.headers().await?)?;
    call.send_last(
        &CertificateRequest { csr: csr.map(|csr| csr.der().to_vec()).unwrap_or_default() }.encode_to_vec(),
    )?;
    let mut response = timeout(ANSWER_TIMEOUT, next(&mut call))
        .await
        .or(Err(format!("no answer within {ANSWER_TIMEOUT:?}")))??;
    let (chain, key) = match (&new_key, member.current()) {
        (None, Some(own)) => (own.texts.chain.clone(), own.texts.key.clone()),
        (key, _) => (std::mem::take(&mut response.chain), key.iter().map(KeyPair::serialize_pem).collect()),
    };
    let mut is_new = new_key.is_some();
    loop {
        let certificate = Certificate::parse(CertificateTexts {
            chain: chain.clone(),
            key: key.clone(),
            roots: response.roots,
        })?;
        let now = SystemTime::now();
        let is_trusted = !certificate.held.root.is_empty();
        if !is_trusted {
            // Its root has been withdrawn, so the other members will soon refuse it.
            *renew_at = now;
        } else if std::mem::take(&mut is_new) {
            let left = certificate
                .not_after()
                .duration_since(now)
                .or(Err("the new certificate has ended; check both clocks"))?;
            // Members that started together must not all renew together.
            *renew_at = now + left.mul_f64(0.4 + 0.1 * fastrand::f64());
        }
        member.install(certificate).await;
        if is_trusted {
            *backoff = Backoff::default();
        }
        response = tokio::select! {
            response = next(&mut call) => response?,
            () = until(*renew_at) => return Ok(()),
        };
    }
}

async fn next(call: &mut GrpcCall<'_>) -> Result<CertificateResponse, CallEnd> {
    loop {
        if let CallEvent::Message(message) = call.next().await? {
            return Ok(CertificateResponse::decode(message)?);
        }
    }
}

async fn until(time: SystemTime) {
    while let Ok(left) = time.duration_since(SystemTime::now()) {
        sleep(left.min(MAX_SLEEP) + Duration::from_millis(1)).await;
    }
}
