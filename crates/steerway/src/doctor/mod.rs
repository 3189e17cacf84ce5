//! Checks every server step by step, as a client would, and says what is wrong and how to fix it.

mod check;
mod client_config;
mod report;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use steerway_net::{Candidate, ClientTls, PeerAddress};
use steerway_runtime::servers::{ServerEntry, ServerResolver};

use self::check::{WRONG_NAME, check_server};
pub(crate) use self::client_config::{ClientConfig, XdsServer};
use self::report::{CheckFailure, DoctorReport, ServerCheck, compares_config_hashes};

/// How many times replicas are checked again if they differ while they are applying a change.
const RETRIES: usize = 2;
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// `on_progress` is called with what the checks are waiting for.
pub(crate) async fn check_servers(
    config: &ClientConfig,
    lookup: &ServerResolver,
    on_progress: impl Fn(&str),
) -> DoctorReport {
    let mut failures = Vec::new();
    let mut servers = Vec::<(Candidate, Option<&ClientTls>)>::new();
    let mut seen = HashSet::new();
    let resolved = join_all(config.servers.iter().map(|server| lookup.resolve(&server.entry))).await;
    for (resolution, XdsServer { entry, tls }) in resolved.into_iter().zip(&config.servers) {
        failures.extend(resolution.causes.into_iter().map(|cause| lookup_failure(entry, cause)));
        let new = resolution.candidates.into_iter().filter(|server| seen.insert(server.address.clone()));
        servers.extend(new.map(|server| (server, tls.as_ref())));
    }
    let check_all = async || {
        let pending = RefCell::new(BTreeSet::from_iter(servers.iter().map(|(server, _)| server.to_string())));
        let show_pending =
            || on_progress(&format!("trying {}", Vec::from_iter(pending.borrow().clone()).join(", ")));
        show_pending();
        let checks = servers.iter().map(async |(server, tls)| {
            let check = check_server(server, *tls, config).await;
            pending.borrow_mut().remove(&server.to_string());
            show_pending();
            check
        });
        join_all(checks).await
    };
    let mut checks = check_all().await;
    for _ in 0..RETRIES {
        if divergence(&checks).is_some() && is_changing(&checks) {
            on_progress("the servers differ just after a change, so they are checked again");
            tokio::time::sleep(RETRY_DELAY).await;
            checks = check_all().await;
        }
    }
    ignore_unused_families(&mut checks);
    suggest_server_name(&mut checks);
    if let Some(failure) = divergence(&checks) {
        failures.push(failure);
    }
    DoctorReport { checks, failures }
}

fn lookup_failure(entry: &ServerEntry, cause: String) -> CheckFailure {
    match entry {
        ServerEntry::Command(_) => CheckFailure::new(
            "command",
            cause,
            "run it in a shell: it must print host:port for each server, and exit with status 0",
        ),
        _ => CheckFailure::new(
            "dns",
            cause,
            "check the name's spelling, and the DNS servers: those of --dns-server, or else the system's",
        ),
    }
}

/// A name such as `localhost` has an address of each family, and a server often listens on one alone.
fn ignore_unused_families(checks: &mut [ServerCheck]) {
    let family = |check: &ServerCheck| {
        (
            check.server.target.clone(),
            matches!(check.server.address, PeerAddress::Tcp(address) if address.is_ipv6()),
        )
    };
    let reached: HashSet<_> = checks.iter().filter(|check| !check.passed.is_empty()).map(family).collect();
    for check in checks {
        let (target, is_ipv6) = family(check);
        check.is_ignored =
            !reached.contains(&(target.clone(), is_ipv6)) && reached.contains(&(target, !is_ipv6));
    }
}

/// Sets the fix of each name mismatch. Which --tls-server-name works depends on all the certificates together.
fn suggest_server_name(checks: &mut [ServerCheck]) {
    let certificates = || checks.iter().filter_map(|check| Some((check, check.certificate.as_ref()?)));
    let names = certificates().map(|(_, certificate)| certificate.dns_names().collect::<BTreeSet<_>>());
    let shared = names.reduce(|shared, names| &shared & &names).unwrap_or_default();
    // A wildcard is not a valid server name, but any name that it matches is.
    let shared =
        shared.iter().min_by_key(|name| name.starts_with('*')).map(|name| name.replace('*', "server"));
    let all_name_own_host =
        certificates().all(|(check, certificate)| certificate.names.contains(&check.server.target.host()));
    let fix = match (shared, all_name_own_host) {
        (Some(name), false) => format!("every certificate seen is valid for {name}: use --tls-server-name {name}"),
        (Some(name), true) => format!(
            "every certificate seen is valid for {name}: use --tls-server-name {name}. Or leave that flag out, since each also names its own address"
        ),
        (None, true) => "leave out --tls-server-name: every certificate seen names its own address".into(),
        (None, false) => {
            "no DNS name is in every certificate seen: issue them again with a shared one, or each with its server's address"
                .into()
        }
    };
    let mismatches = checks
        .iter_mut()
        .filter_map(|check| check.failure.as_mut())
        .filter(|failure| failure.kind == WRONG_NAME);
    for failure in mismatches {
        failure.fix.clone_from(&fix);
    }
}

fn is_changing(checks: &[ServerCheck]) -> bool {
    checks.iter().any(|check| check.report.as_ref().is_some_and(|report| report.changing))
}

fn divergence(checks: &[ServerCheck]) -> Option<CheckFailure> {
    let all_are_steerway = compares_config_hashes(checks);
    let mut groups: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for check in checks {
        if let Some(hash) = if all_are_steerway { check.config_hash() } else { check.clusters_hash } {
            groups.entry(hash).or_default().push(check.server.address.to_string());
        }
    }
    let listed: Vec<_> = groups.values().map(|servers| servers.join(", ")).collect();
    let difference =
        if all_are_steerway { "report different config hashes" } else { "serve different clusters" };
    let changing =
        if is_changing(checks) { "; a change has just reached some, so this may pass" } else { "" };
    let cause = format!("the servers {difference}: {}{changing}", listed.join(" versus "));
    (groups.len() > 1)
        .then(|| CheckFailure::new("diverged", cause, "give all replicas the same sources and release; `steerway get TYPE --server A --diff B` shows what differs"))
}
