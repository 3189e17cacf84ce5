//! Tries every server step by step, as a client would, and says what is wrong and how to mend it.

mod diagnosis;
mod patient;
mod visit;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use steerway_net::{Candidate, ClientTls, PeerAddress};

pub(crate) use self::diagnosis::Diagnosis;
use self::diagnosis::{Chart, Finding};
pub(crate) use self::patient::Patient;
use steerway_runtime::servers::{Entry, Lookup};

/// Replicas that differ while they are changing are asked again, this often and this far apart.
const RETRIES: (usize, Duration) = (2, Duration::from_secs(1));

/// `tell` hears what it waits for.
pub(crate) async fn examine(patient: &Patient, lookup: &Lookup, tell: impl Fn(&str)) -> Diagnosis {
    let (mut findings, mut servers, mut seen) =
        (Vec::new(), Vec::<(Candidate, &Option<ClientTls>)>::new(), HashSet::new());
    let resolved = join_all(patient.servers.iter().map(|(entry, _)| lookup.resolve(entry))).await;
    for (resolution, (entry, security)) in resolved.into_iter().zip(&patient.servers) {
        let unresolved = |cause| match entry {
            Entry::Command(_) => Finding::new(
                "command",
                cause,
                "run it by hand: it must print host:port for each server, and end with status 0",
            ),
            _ => {
                Finding::new("dns", cause, "check the name's spelling, and that this machine's DNS knows it")
            }
        };
        findings.extend(resolution.causes.into_iter().map(unresolved));
        let new = resolution.candidates.into_iter().filter(|server| seen.insert(server.address.clone()));
        servers.extend(new.map(|server| (server, security)));
    }
    let visit_all = async || {
        let awaited = RefCell::new(BTreeSet::from_iter(servers.iter().map(|(server, _)| server.to_string())));
        let tell = || tell(&format!("trying {}", Vec::from_iter(awaited.borrow().clone()).join(", ")));
        tell();
        let visits = servers.iter().map(async |(server, security)| {
            let chart = visit::visit(server, security.as_ref(), patient).await;
            awaited.borrow_mut().remove(&server.to_string());
            tell();
            chart
        });
        join_all(visits).await
    };
    let mut charts = visit_all().await;
    for _ in 0..RETRIES.0 {
        if divergence(&charts).is_some()
            && charts.iter().any(|chart| chart.report.as_ref().is_some_and(|report| report.changing))
        {
            tell("the servers are taking a change");
            tokio::time::sleep(RETRIES.1).await;
            charts = visit_all().await;
        }
    }
    excuse_unused_families(&mut charts);
    mend_names(&mut charts);
    findings.extend(divergence(&charts));
    Diagnosis { charts, findings }
}

/// A name such as `localhost` has an address of each family, and a server often listens on one alone.
fn excuse_unused_families(charts: &mut [Chart]) {
    let family = |chart: &Chart| {
        (
            chart.server.target.clone(),
            matches!(chart.server.address, PeerAddress::Tcp(address) if address.is_ipv6()),
        )
    };
    let reached: HashSet<_> = charts.iter().filter(|chart| !chart.passed.is_empty()).map(family).collect();
    for chart in charts {
        let (target, is_ipv6) = family(chart);
        chart.is_excused =
            !reached.contains(&(target.clone(), is_ipv6)) && reached.contains(&(target, !is_ipv6));
    }
}

/// Only all the certificates together tell which flag would do.
fn mend_names(charts: &mut [Chart]) {
    let certificates = || charts.iter().filter_map(|chart| Some((chart, chart.certificate.as_ref()?)));
    let names = certificates().map(|(_, certificate)| certificate.dns_names().collect::<BTreeSet<_>>());
    let shared = names.reduce(|shared, own| &shared & &own).unwrap_or_default();
    // A wildcard is no name to ask for, but any name below it is.
    let shared =
        shared.iter().min_by_key(|name| name.starts_with('*')).map(|name| name.replace('*', "server"));
    let name_themselves =
        certificates().all(|(chart, certificate)| certificate.names.contains(&chart.server.target.host()));
    let mend = match (shared, name_themselves) {
        (Some(name), false) => format!("all the certificates name {name}: use --tls-server-name {name}"),
        (Some(name), true) => format!(
            "all the certificates name {name}: use --tls-server-name {name}. Or leave that flag out, since each also names its own address"
        ),
        (None, true) => "leave out --tls-server-name: each certificate names its own address".into(),
        (None, false) => {
            "the certificates share no DNS name: issue them again with one, or each with its server's address"
                .into()
        }
    };
    let mismatches = charts
        .iter_mut()
        .filter_map(|chart| chart.finding.as_mut())
        .filter(|finding| finding.kind == visit::WRONG_NAME);
    mismatches.for_each(|finding| finding.mend.clone_from(&mend));
}

/// Our replicas are compared by all that they serve, and others' servers by their clusters.
fn divergence(charts: &[Chart]) -> Option<Finding> {
    let all_are_ours = charts.iter().all(|chart| chart.report.is_some() || chart.clusters.is_none());
    let mut groups: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for chart in charts {
        if let Some(state) = if all_are_ours { chart.state() } else { chart.clusters } {
            groups.entry(state).or_default().push(chart.server.address.to_string());
        }
    }
    let sides: Vec<_> = groups.values().map(|servers| servers.join(", ")).collect();
    let cause = format!("the servers hold different states: {}", sides.join(" against "));
    (groups.len() > 1)
        .then(|| Finding::new("diverged", cause, "give all replicas the same sources and release; `steerway get TYPE --server A --diff B` shows what differs"))
}
