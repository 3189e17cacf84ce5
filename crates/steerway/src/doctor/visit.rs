//! One server, from its socket to its load.

use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::service::discovery::v3::{DiscoveryRequest, DiscoveryResponse};
use humantime::format_rfc3339_seconds;
use prost::Message;
use steerway_client::internal::{CallEnd, CallEvent, GrpcCall, ServerConnection, fetch_report};
use steerway_net::{
    Candidate, ClientTls, ConnectError, ConnectErrorKind, ConnectStage, Dialer, Http2Connection, PeerAddress,
    PeerCertificate,
};
use steerway_xds::internal::{ReplicaReport, ServerCondition, version_bits};
use steerway_xds::{Resource, ResourceType};
use tonic::Code;

use super::Patient;
use super::diagnosis::{Chart, Finding};
use steerway_runtime::servers::mend;
use steerway_util::certificate::Certificate;

pub(super) const WRONG_NAME: &str = "wrong_name";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn visit(server: &Candidate, security: Option<&ClientTls>, patient: &Patient) -> Chart {
    let mut chart = Chart {
        server: server.clone(),
        passed: Vec::new(),
        failed_step: "",
        finding: None,
        is_excused: false,
        certificate: None,
        report: None,
        clusters: None,
    };
    let outcome = async {
        let connection = connect(&mut chart, security).await?;
        converse(&mut chart, ServerConnection { server, connection: &connection }, patient).await
    };
    chart.finding = outcome.await.err();
    chart
}

/// Also returns the certificate that the server showed, good or not.
async fn dial(
    server: &Candidate,
    security: Option<ClientTls>,
) -> (Result<Http2Connection, ConnectError>, Option<Certificate>) {
    let shown = PeerCertificate::default();
    let outcome = Dialer::for_servers(
        security.map(|security| ClientTls { peer_certificate: Some(shown.clone()), ..security }),
    )
    .connect(server)
    .await;
    let certificate = shown.lock().as_deref().and_then(Certificate::parse);
    (outcome, certificate)
}

async fn connect(chart: &mut Chart, security: Option<&ClientTls>) -> Result<Http2Connection, Finding> {
    let (outcome, certificate) = dial(&chart.server, security.cloned()).await;
    let outcome = match outcome {
        Err(failure) if certificate.is_none() => {
            Err(try_the_other_way(&chart.server, security.is_some(), failure).await)
        }
        other => other,
    };
    let socket = if matches!(chart.server.address, PeerAddress::Unix(_)) { "socket" } else { "TCP" };
    let about = |certificate: &Certificate| {
        format!(
            "for {}, until {}",
            certificate.names.join(", "),
            format_rfc3339_seconds(certificate.not_after)
        )
    };
    for (step, name) in
        [(ConnectStage::Socket, socket), (ConnectStage::Tls, "TLS"), (ConnectStage::Http2, "HTTP/2")]
    {
        match (&outcome, step) {
            (Err(failure), _) if failure.stage == step => {
                chart.failed_step = name;
                break;
            }
            (_, ConnectStage::Tls) => {
                chart.passed.extend(certificate.as_ref().map(|certificate| (name, about(certificate))))
            }
            _ => chart.passed.push((name, String::new())),
        }
    }
    chart.certificate = certificate;
    let expected = security
        .and_then(|security| security.server_name.clone())
        .unwrap_or_else(|| chart.server.target.host());
    outcome.map_err(|failure| explain(&failure, chart.certificate.as_ref(), &expected))
}

/// Some servers just hang up on the wrong protocol. A handshake in the other one tells; nothing is sent after it.
async fn try_the_other_way(server: &Candidate, was_secure: bool, failure: ConnectError) -> ConnectError {
    if failure.stage == ConnectStage::Socket || failure.kind != ConnectErrorKind::Other {
        return failure;
    }
    let (kind, cause) = match dial(server, (!was_secure).then(|| ClientTls::new(Arc::default(), None))).await
    {
        (Ok(_), _) if was_secure => (ConnectErrorKind::NotTls, "it does not speak TLS"),
        (_, Some(_)) => (ConnectErrorKind::WantsTls, "it speaks TLS"),
        _ => return failure,
    };
    ConnectError { stage: failure.stage, kind, cause: cause.into() }
}

fn explain(failure: &ConnectError, certificate: Option<&Certificate>, expected: &str) -> Finding {
    let said = failure.cause.trim_start_matches("TLS: ");
    let cause = match (failure.kind, certificate) {
        (ConnectErrorKind::WrongName, Some(shown)) => {
            format!("expected the name {expected}, but its certificate is for [{}]", shown.names.join(", "))
        }
        (ConnectErrorKind::UnknownCa, Some(shown)) => format!("{said}: {}", shown.issuer),
        (ConnectErrorKind::OutOfDate, Some(shown)) => {
            format!(
                "{said}: it runs from {} to {}",
                format_rfc3339_seconds(shown.not_before),
                format_rfc3339_seconds(shown.not_after)
            )
        }
        _ => said.into(),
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
    Finding::new(kind, cause, mend::for_failure(failure))
}

async fn converse(chart: &mut Chart, route: ServerConnection<'_>, patient: &Patient) -> Result<(), Finding> {
    // First, so that our own stream is not counted.
    let report = fetch_report(route).await.map_err(|ending| match ending.code {
        Some(Code::Unimplemented) => "not told: it is not a Steerway replica".into(),
        _ => format!("not told: {}", ending.cause),
    });
    chart.report = report.clone().ok();
    chart.failed_step = "xDS";
    if chart.report.as_ref().is_some_and(|report| report.condition() == ServerCondition::Loading) {
        return Err(Finding::new(
            "loading",
            "it has not loaded its configuration yet",
            "its log says what it waits for",
        ));
    }
    let ask = async |resource_type: ResourceType| {
        let silent = |_| {
            let mend = "it may have nothing for this node, or be stuck: look at its log";
            Finding::new(
                "unanswered",
                format!("no answer to a wildcard request within {ANSWER_TIMEOUT:?}"),
                mend,
            )
        };
        tokio::time::timeout(ANSWER_TIMEOUT, ask_for_all(resource_type, route, patient))
            .await
            .map_err(silent)?
            .map_err(refusal)
    };
    let clusters = ask(ResourceType::CLUSTER).await?;
    if let Some(proxy) = &patient.proxy
        && clusters.is_empty()
        && ask(ResourceType::LISTENER).await?.is_empty()
    {
        let cause = format!("it has no listener and no cluster for the proxy `{proxy}`");
        return Err(Finding::new(
            "empty_proxy",
            cause,
            "check the proxy's spelling, and that this replica's sources define it",
        ));
    }
    let versions = clusters.iter().map(|cluster| version_bits(cluster.version()) as u64);
    chart.clusters = Some(versions.fold(0, u64::wrapping_add));
    chart.passed.push(("xDS", format!("clusters: {}", clusters.len())));
    chart.failed_step = "load";
    chart.passed.push(("load", report.map_or_else(Ok, |report| load(&report))?));
    Ok(())
}

fn refusal(CallEnd { code, cause }: CallEnd) -> Finding {
    let kind = match code {
        Some(Code::ResourceExhausted) => "full",
        Some(Code::PermissionDenied | Code::Unauthenticated) => "denied",
        _ => "other",
    };
    Finding::new(kind, cause, mend::for_status(code))
}

fn load(report: &ReplicaReport) -> Result<String, Finding> {
    if report.condition() == ServerCondition::Stale {
        return Err(Finding::new(
            "stale",
            format!("it serves its last good state: {}", report.stale_reason),
            "its log says what to mend",
        ));
    }
    let cap = report.max_streams.map(|cap| format!(" of {cap}")).unwrap_or_default();
    let peers =
        if report.misses_peers { "; it cannot reach all its peers, and its log says why" } else { "" };
    Ok(format!("streams: {}{cap}; state {:016x}{peers}", report.streams, report.state))
}

async fn ask_for_all(
    resource_type: ResourceType,
    route: ServerConnection<'_>,
    patient: &Patient,
) -> Result<Vec<Resource>, CallEnd> {
    let node = Node {
        id: patient.node_id.clone().unwrap_or_else(|| "steerway-doctor".into()),
        cluster: patient.proxy.clone().unwrap_or_default(),
        user_agent_name: if patient.proxy.is_some() { "envoy" } else { "steerway" }.into(),
        ..Default::default()
    };
    let mut call = GrpcCall::ads(route, false, http::HeaderMap::new())?;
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
