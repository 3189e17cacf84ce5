//! The addresses that the application has dialled. Envoy asks for each as a cluster (ODCDS), and gets it over ADS.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use envoy_types::pb::envoy::service::discovery::v3::DeltaDiscoveryRequest;
use futures_util::TryStreamExt;
use prost::Message;
use steerway_xds::internal::MemberReport;
use tokio::io::AsyncBufReadExt;
use tokio::time::{sleep, timeout};

use super::Member;
use crate::envoy_admin::EnvoyAdmin;

pub(super) const PATH: &str = "/envoy.service.cluster.v3.ClusterDiscoveryService/DeltaClusters";

/// Up to this many are kept for ever, since none can be loaded again while every server is down.
const ALWAYS_KEPT: usize = 256;
const EXPIRY_INTERVAL: Duration = Duration::from_secs(600);
const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) fn handle_request(member: &Member, request: Bytes) -> Result<(), prost::DecodeError> {
    let names = DeltaDiscoveryRequest::decode(request)?.resource_names_subscribe;
    member.report.send_if_modified(|report| add(&mut report.destinations, names));
    Ok(())
}

/// Returns whether any is new. At the limit the oldest goes, and is asked for again if it is still in use.
fn add(destinations: &mut Vec<String>, names: Vec<String>) -> bool {
    let before = destinations.len();
    for name in names.into_iter().filter(|name| name.parse::<SocketAddr>().is_ok()) {
        if !destinations.contains(&name) {
            destinations.push(name);
        }
    }
    let has_new = destinations.len() > before;
    destinations.drain(..destinations.len().saturating_sub(MemberReport::MAX_DESTINATIONS));
    has_new
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Connections {
    active: u64,
    total: u64,
}

/// Drops the destinations that have had no connection for an interval, as a caller of Pods collects them.
pub(super) async fn expire(member: &Member, envoy: Option<&EnvoyAdmin>) -> Infallible {
    let mut earlier = HashMap::new();
    loop {
        sleep(EXPIRY_INTERVAL).await;
        let Some(envoy) = envoy.filter(|_| member.report.borrow().destinations.len() > ALWAYS_KEPT) else {
            continue;
        };
        match timeout(READ_TIMEOUT, read_connections(envoy)).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(now) => {
                member
                    .report
                    .send_modify(|report| report.destinations.retain(|name| is_in_use(name, &earlier, &now)));
                earlier = now;
            }
            Err(error) => {
                tracing::warn!(cause = format!("{error:#}"), "cannot tell which destinations are unused")
            }
        }
    }
}

fn is_in_use(name: &str, earlier: &HashMap<String, Connections>, now: &HashMap<String, Connections>) -> bool {
    now.get(name).is_none_or(|own| own.active > 0 || earlier.get(name) != Some(own))
}

async fn read_connections(envoy: &EnvoyAdmin) -> Result<HashMap<String, Connections>> {
    let body = envoy.clusters().await?.into_data_stream().map_err(std::io::Error::other);
    let mut lines = tokio_util::io::StreamReader::new(body).lines();
    let mut by_cluster = HashMap::new();
    while let Some(line) = lines.next_line().await? {
        count(&line, &mut by_cluster);
    }
    Ok(by_cluster)
}

/// A line is `CLUSTER::HOST::STAT::VALUE`, and an IPv6 address has `::` too.
fn count(line: &str, by_cluster: &mut HashMap<String, Connections>) -> Option<()> {
    let after_address = if line.starts_with('[') { line.find(']')? } else { 0 };
    let (cluster, rest) = line.split_at(after_address + line[after_address..].find("::")?);
    let connections = by_cluster.entry(cluster.into()).or_default();
    let (rest, value) = rest.rsplit_once("::")?;
    match rest.rsplit_once("::")?.1 {
        "cx_active" => connections.active += value.parse::<u64>().ok()?,
        "cx_total" => connections.total += value.parse::<u64>().ok()?,
        _ => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_the_limit_the_oldest_destination_goes() {
        let name = |port: usize| format!("10.0.0.1:{port}");
        let mut all = Vec::new();
        assert!(add(&mut all, (1..=MemberReport::MAX_DESTINATIONS).map(name).collect()));
        assert!(!add(&mut all, vec![name(1), "no address".into()]));
        assert!(add(&mut all, vec![name(9999)]));
        assert_eq!(
            (all.len(), all.first(), all.last()),
            (MemberReport::MAX_DESTINATIONS, Some(&name(2)), Some(&name(9999)))
        );
    }

    #[test]
    fn a_destination_is_unused_once_it_has_had_no_connection_between_two_looks() {
        let read = |of_busy: u64| {
            let mut all = HashMap::new();
            let text = format!(
                "[fd00::1]:80::[fd00::1]:80::cx_total::3\n[fd00::1]:80::[fd00::1]:80::cx_active::0\n\
                 10.0.0.2:80::10.0.0.2:80::cx_active::1\n10.0.0.3:80::envoy://web/::cx_total::{of_busy}"
            );
            text.lines().for_each(|line| count(line, &mut all).unwrap());
            all
        };
        let used = ["[fd00::1]:80", "10.0.0.2:80", "10.0.0.3:80", "10.0.0.4:80"]
            .map(|name| is_in_use(name, &read(1), &read(2)));
        assert_eq!(used, [false, true, true, true]);
    }
}
