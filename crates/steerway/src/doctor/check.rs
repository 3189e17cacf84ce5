//! The checks of one server: socket, TLS, HTTP/2, xDS and load.

use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::service::discovery::v3::{DiscoveryRequest, DiscoveryResponse};
use humantime::format_rfc3339_seconds;
use prost::Message;
use steerway_client::internal::{
    CallEnd, CallEvent, GrpcCall, ServerConnection, command_headers, fetch_report,
};
use steerway_net::{
    Candidate, ClientTls, ConnectError, ConnectErrorKind, ConnectStage, Dialer, Http2Connection, PeerAddress,
    PeerCertificate,
};
use steerway_runtime::servers::fix;
use steerway_util::certificate::CertificateInfo;
use steerway_xds::internal::{ReplicaReport, ServerCondition, version_bits};
use steerway_xds::{Resource, ResourceType};
use tonic::Code;

use super::client_config::ClientConfig;
use super::report::{CheckFailure, CheckStep, ServerCheck};

pub(super) const WRONG_NAME: &str = "wrong_name";
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn check_server(
    server: &Candidate,
    tls: Option<&ClientTls>,
    config: &ClientConfig,
) -> ServerCheck {
    let mut check = ServerCheck {
        server: server.clone(),
        passed: Vec::new(),
        last_step: socket_step(server),
        failure: None,
        is_ignored: false,
        certificate: None,
        report: None,
        clusters_hash: None,
    };
    let outcome = async {
        let connection = connect(&mut check, tls).await?;
        check_xds(&mut check, ServerConnection { server, connection: &connection }, config).await
    };
    check.failure = outcome.await.err();
    check
}

fn socket_step(server: &Candidate) -> CheckStep {
    if matches!(server.address, PeerAddress::Unix(_)) { CheckStep::UnixSocket } else { CheckStep::Tcp }
}

/// Also returns the certificate that the server presented, valid or not.
async fn dial(
    server: &Candidate,
    tls: Option<ClientTls>,
) -> (Result<Http2Connection, ConnectError>, Option<CertificateInfo>) {
    let presented = PeerCertificate::default();
    let outcome =
        Dialer::for_servers(tls.map(|tls| ClientTls { peer_certificate: Some(presented.clone()), ..tls }))
            .connect(server)
            .await;
    let certificate = presented.lock().as_deref().and_then(CertificateInfo::parse);
    (outcome, certificate)
}

async fn connect(check: &mut ServerCheck, tls: Option<&ClientTls>) -> Result<Http2Connection, CheckFailure> {
    let (outcome, certificate) = dial(&check.server, tls.cloned()).await;
    let outcome = match outcome {
        Err(failure) if certificate.is_none() => {
            Err(detect_tls_mismatch(&check.server, tls.is_some(), failure).await)
        }
        other => other,
    };
    for (stage, step) in [
        (ConnectStage::Socket, socket_step(&check.server)),
        (ConnectStage::Tls, CheckStep::Tls),
        (ConnectStage::Http2, CheckStep::Http2),
    ] {
        check.last_step = step;
        if outcome.as_ref().is_err_and(|failure| failure.stage == stage) {
            break;
        }
        if stage != ConnectStage::Tls {
            check.passed.push((step, String::new()));
        } else if let Some(certificate) = &certificate {
            let names = certificate.names.join(", ");
            let expiry = format_rfc3339_seconds(certificate.not_after);
            check.passed.push((step, format!("for {names}, until {expiry}")));
        }
    }
    check.certificate = certificate;
    let expected = tls.and_then(|tls| tls.server_name.clone()).unwrap_or_else(|| check.server.target.host());
    outcome.map_err(|failure| connect_failure(&failure, check.certificate.as_ref(), &expected))
}

/// Some servers just close the connection when only one side uses TLS. A second handshake with the opposite
/// setting detects that; nothing is sent after it.
async fn detect_tls_mismatch(server: &Candidate, used_tls: bool, failure: ConnectError) -> ConnectError {
    if failure.stage == ConnectStage::Socket || failure.kind != ConnectErrorKind::Other {
        return failure;
    }
    let (kind, cause) = match dial(server, (!used_tls).then(|| ClientTls::new(Arc::default(), None))).await {
        (Ok(_), _) if used_tls => (ConnectErrorKind::NotTls, "it does not speak TLS"),
        (_, Some(_)) => (ConnectErrorKind::WantsTls, "it speaks TLS"),
        _ => return failure,
    };
    ConnectError { stage: failure.stage, kind, cause: cause.into() }
}

fn connect_failure(
    failure: &ConnectError,
    certificate: Option<&CertificateInfo>,
    expected: &str,
) -> CheckFailure {
    let message = failure.cause.trim_start_matches("TLS: ");
    let cause = match (failure.kind, certificate) {
        (ConnectErrorKind::WrongName, Some(presented)) => {
            format!(
                "expected the name {expected}, but its certificate is for [{}]",
                presented.names.join(", ")
            )
        }
        (ConnectErrorKind::UnknownCa, Some(presented)) => format!("{message}: {}", presented.issuer),
        (ConnectErrorKind::OutOfDate, Some(presented)) => {
            format!(
                "{message}: it is valid from {} to {}",
                format_rfc3339_seconds(presented.not_before),
                format_rfc3339_seconds(presented.not_after)
            )
        }
        _ => message.into(),
    };
    let kind = match failure.kind {
        ConnectErrorKind::Refused => "refused",
        ConnectErrorKind::Silent => "silent",
        ConnectErrorKind::UnknownCa => "unknown_ca",
        ConnectErrorKind::OutOfDate => "expired",
        ConnectErrorKind::WrongName => WRONG_NAME,
        ConnectErrorKind::NotTls => "not_tls",
        ConnectErrorKind::WantsTls => "wants_tls",
        ConnectErrorKind::CertificateRequired => "no_client_certificate",
        ConnectErrorKind::CertificateRefused => "client_certificate_refused",
        ConnectErrorKind::UnfitCertificate | ConnectErrorKind::Other => "other",
    };
    CheckFailure::new(kind, cause, fix::for_connect_error(failure))
}

async fn check_xds(
    check: &mut ServerCheck,
    connection: ServerConnection<'_>,
    config: &ClientConfig,
) -> Result<(), CheckFailure> {
    // The report is fetched first, so that it does not count our own stream.
    let report = fetch_report(connection).await.map_err(|end| match end.code {
        Some(Code::Unimplemented) => "not checked: only a Steerway replica reports its load".into(),
        _ => format!("not checked: {}", end.cause),
    });
    check.report = report.clone().ok();
    check.last_step = CheckStep::Xds;
    if check.report.as_ref().is_some_and(|report| report.condition() == ServerCondition::Loading) {
        return Err(CheckFailure::new(
            "loading",
            "it has not loaded its configuration yet",
            "see its log and its /ready for a source that it cannot read",
        ));
    }
    let fetch = async |resource_type: ResourceType| {
        let timed_out = |_| {
            let fix = "it may have no configuration for this node yet, or be stuck: look at its log";
            CheckFailure::new(
                "unanswered",
                format!("no answer to a wildcard request within {RESPONSE_TIMEOUT:?}"),
                fix,
            )
        };
        tokio::time::timeout(RESPONSE_TIMEOUT, fetch_wildcard(resource_type, connection, config))
            .await
            .map_err(timed_out)?
            .map_err(call_failure)
    };
    let clusters = fetch(ResourceType::CLUSTER).await?;
    if let Some(proxy) = &config.proxy
        && clusters.is_empty()
        && fetch(ResourceType::LISTENER).await?.is_empty()
    {
        let cause = format!("it has no listener and no cluster for the proxy `{proxy}`");
        return Err(CheckFailure::new(
            "empty_proxy",
            cause,
            "check the proxy's spelling, and that this replica's sources define it",
        ));
    }
    let versions = clusters.iter().map(|cluster| version_bits(cluster.version()) as u64);
    check.clusters_hash = Some(versions.fold(0, u64::wrapping_add));
    check.passed.push((CheckStep::Xds, format!("clusters: {}", clusters.len())));
    check.last_step = CheckStep::Load;
    check.passed.push((CheckStep::Load, report.map_or_else(Ok, |report| check_load(&report))?));
    Ok(())
}

fn call_failure(CallEnd { code, cause }: CallEnd) -> CheckFailure {
    let kind = match code {
        Some(Code::ResourceExhausted) => "full",
        Some(Code::PermissionDenied | Code::Unauthenticated) => "denied",
        _ => "other",
    };
    CheckFailure::new(kind, cause, fix::for_status(code))
}

fn check_load(report: &ReplicaReport) -> Result<String, CheckFailure> {
    if report.condition() == ServerCondition::Stale {
        return Err(CheckFailure::new(
            "stale",
            format!("it serves its last good state: {}", report.stale_reason),
            "see its log, or `steerway status`, for the source's error",
        ));
    }
    if report.condition() == ServerCondition::Draining {
        return Err(CheckFailure::new("other", "it is shutting down", "check again once it has restarted"));
    }
    let cap = report.max_streams.map(|cap| format!(" of {cap}")).unwrap_or_default();
    let peers =
        if report.has_unreachable_peers { "; it cannot reach some of its peers, see its log" } else { "" };
    Ok(format!("streams: {}{cap}; config hash {:016x}{peers}", report.streams, report.state))
}

async fn fetch_wildcard(
    resource_type: ResourceType,
    connection: ServerConnection<'_>,
    config: &ClientConfig,
) -> Result<Vec<Resource>, CallEnd> {
    let node = Node {
        id: config.node_id.clone().unwrap_or_else(|| "steerway-doctor".into()),
        cluster: config.proxy.clone().unwrap_or_default(),
        user_agent_name: if config.proxy.is_some() { "envoy" } else { "steerway" }.into(),
        ..Default::default()
    };
    let mut call = GrpcCall::ads(connection, false, command_headers())?;
    call.send(
        DiscoveryRequest { node: Some(node), type_url: resource_type.url().into(), ..Default::default() }
            .encode_to_vec(),
    );
    loop {
        let CallEvent::Message(message) = call.next().await? else { continue };
        let response = DiscoveryResponse::decode(message)?;
        if response.type_url == resource_type.url() {
            let resources = response
                .resources
                .into_iter()
                .map(|any| Resource::from_encoded(resource_type.clone(), "any", any.value));
            return Ok(resources.collect::<Result<_, _>>()?);
        }
    }
}
