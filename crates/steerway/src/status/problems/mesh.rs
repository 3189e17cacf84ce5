//! Members without a usable certificate, and those that are called in plain text.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use steerway_xds::internal::{HeldCertificate, MemberReport};

use super::findings::{Findings, Scope, Tally};
use super::kind::ProblemKind;
use crate::status::api::Problem;
use crate::status::clients::ConnectedClient;
use crate::status::mesh::describe_certificate;

/// An agent asks for its certificate while its stream starts.
const SIGNING_TIME: Duration = Duration::from_secs(10);
const AUTHORITY: &str = "--mesh-ca";

pub(super) fn find(scope: Scope<'_>, findings: &mut Findings) {
    if let Some(cause) = scope
        .context
        .authority
        .as_ref()
        .filter(|_| scope.has_subject(AUTHORITY))
        .and_then(|own| own.problem())
    {
        findings.problems.push(ProblemKind::Certificate.problem(
            AUTHORITY,
            cause,
            "docs/mesh.md has the steps of a rotation",
        ));
    }
    let reports: Vec<_> = scope.clients.iter().map(|client| client.first.handle.member_report()).collect();
    let mut roots_in_use = BTreeMap::<_, BTreeSet<_>>::new();
    for held in
        reports.iter().flatten().flat_map(|report| &report.certificate).filter(|held| !held.root.is_empty())
    {
        roots_in_use.entry(trust_domain(held)).or_default().insert(&held.root);
    }
    let mut tallies = BTreeMap::new();
    for (index, (client, report)) in scope.clients.iter().zip(&reports).enumerate() {
        let Some(report) = report else { continue };
        let subject = client.first.identity.as_deref().or(client.first.proxy()).unwrap_or(client.node());
        if !scope.has_subject_or_client(subject, client) {
            continue;
        }
        let of_roots = || untrusted_root(subject, report.certificate.as_ref()?, &roots_in_use);
        let of_certificate = certificate(subject, client, report)
            .or_else(of_roots)
            .map(|problem| (ProblemKind::Certificate, problem));
        let of_callers = plain_text(subject, report).map(|problem| (ProblemKind::PlainText, problem));
        for (kind, problem) in of_certificate.into_iter().chain(of_callers) {
            tallies
                .entry(problem.id.clone())
                .or_insert_with(|| Tally::new(scope, kind, problem))
                .add(scope, index, findings);
        }
    }
    findings.problems.extend(tallies.into_values().map(|tally| tally.problem));
}

fn certificate(subject: &str, client: &ConnectedClient, report: &MemberReport) -> Option<Problem> {
    let cause = match &report.certificate {
        None if client.connected_at().elapsed() >= SIGNING_TIME => "has no certificate",
        Some(held) if describe_certificate("", held).seconds_left < 0.0 => "has a certificate that has ended",
        Some(held) if held.root.is_empty() => "has a certificate whose root is no longer trusted",
        _ => return None,
    };
    let cause = format!("its agent {cause}, so other members refuse it");
    Some(ProblemKind::Certificate.problem(
        subject,
        cause,
        "the agent's log and its /ready say why it gets no new one",
    ))
}

fn trust_domain(held: &HeldCertificate) -> &str {
    held.identity.split('/').nth(2).unwrap_or_default()
}

fn untrusted_root(
    subject: &str,
    held: &HeldCertificate,
    in_use: &BTreeMap<&str, BTreeSet<&String>>,
) -> Option<Problem> {
    let root = in_use.get(trust_domain(held))?.iter().find(|root| !held.trusted_roots.contains(root))?;
    let cause = format!(
        "it does not trust the root {root:.64}, to which other members' certificates lead, so calls between them fail"
    );
    let fix = "put every root into the ca.crt of --mesh-ca, and give all agents of Consul the same --certificate-from";
    Some(ProblemKind::Certificate.problem(subject, cause, fix))
}

fn plain_text<'a>(subject: &'a str, report: &'a MemberReport) -> impl Iterator<Item = Problem> {
    report.plain_text_callers.iter().filter_map(move |caller| {
        let (outcome, fix) = match caller.is_refused {
            true => (
                "and is refused",
                "add the caller to the mesh, or give the service `mutual_tls: permissive` until then",
            ),
            false => (
                "which `mutual_tls: permissive` allows",
                "add the caller to the mesh before mutual TLS becomes strict",
            ),
        };
        let cause = format!(
            "{} calls its port {} in plain text, {outcome}",
            caller.ip.parse::<IpAddr>().ok()?,
            caller.port
        );
        Some(ProblemKind::PlainText.problem(subject, cause, fix))
    })
}
