//! Reading one service. An empty answer withdraws every endpoint, so it is believed only with proof.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::Note;
use crate::http::{Answer, Connection, Failure, Fault, Link};
use crate::instance::Instances;
use crate::query::Query;
use steerway_model::Name;

pub(super) const CATALOG: &str = "/v1/catalog/services?";
const WATCH_WAIT: Duration = Duration::from_secs(55);
/// For a service whose own query was of no use.
const RETRY: Duration = Duration::from_secs(5);
const FIX: &str = "give the token service:read on it, and node:read on its nodes";

pub(super) struct Reading {
    /// Zero if there was no answer.
    pub(super) index: u64,
    /// Or why this one service cannot be read.
    pub(super) instances: Result<Instances, String>,
}

fn path_of(service: &str) -> String {
    format!("/v1/health/service/{service}?passing=false")
}

pub(super) async fn once(
    connection: &mut Connection,
    service: &str,
    was_empty: bool,
) -> Result<Reading, Failure> {
    let answer = connection.get(&path_of(service), Duration::ZERO).await;
    judge(answer, connection, service, was_empty).await
}

pub(super) async fn watch(connection: Connection, service: Name, notes: mpsc::Sender<Note>) {
    let (mut query, mut was_empty) = (Query::new(connection, path_of(&service), WATCH_WAIT), false);
    loop {
        let answer = query.next().await;
        let outcome = judge(answer, &mut query.connection, &service, was_empty).await;
        let read = outcome.as_ref().ok().and_then(|reading| reading.instances.as_ref().ok());
        let is_read = read.is_some();
        was_empty = read.is_some_and(Instances::is_absent);
        if notes
            .send(outcome.map_or_else(Note::Failed, |reading| Note::Watched(service.clone(), reading)))
            .await
            .is_err()
        {
            return;
        }
        if !is_read {
            query.restart();
            sleep(RETRY).await;
        }
    }
}

/// Only a failure that is not this service's own is an error.
async fn judge(
    answer: Result<Answer, Failure>,
    connection: &mut Connection,
    service: &str,
    was_empty: bool,
) -> Result<Reading, Failure> {
    let index = answer.as_ref().map_or(0, |answer| answer.index);
    let outcome = async {
        let first = instances(&answer?)?;
        if was_empty || !first.is_absent() {
            return Ok(first);
        }
        let catalog = connection.get(CATALOG, Duration::ZERO).await?;
        let is_listed = listed(&catalog, connection.link())?.contains(service);
        // An answer that was streamed does not say whether ACLs hide anything. This one is not.
        match instances(&connection.get(&path_of(service), Duration::ZERO).await?)? {
            second if second.is_absent() && is_listed => Err(hidden()),
            second => Ok(second),
        }
    };
    match outcome.await {
        Err(Failure { fault: Fault::Request, cause, .. }) => Ok(Reading { index, instances: Err(cause) }),
        other => other.map(|instances| Reading { index, instances: Ok(instances) }),
    }
}

fn hidden() -> Failure {
    Fault::Request.because(format!("ACLs hide all its instances; {FIX}"))
}

fn instances(answer: &Answer) -> Result<Instances, Failure> {
    let entries: Vec<Value> = serde_json::from_slice(&answer.body)
        .map_err(|error| Fault::Request.because(format!("the answer is not a list of instances: {error}")))?;
    if entries.is_empty() && answer.is_filtered {
        return Err(hidden());
    }
    let mut instances = Instances::read(&entries);
    instances.flaws.extend(answer.is_filtered.then(|| format!("ACLs hide some of its instances; {FIX}")));
    Ok(instances)
}

/// A Consul that marks this answer as filtered will mark each hidden service too. Others say nothing.
pub(super) fn listed(catalog: &Answer, link: &Link) -> Result<HashSet<Name>, Failure> {
    let services: HashMap<String, IgnoredAny> = serde_json::from_slice(&catalog.body)
        .map_err(|error| Fault::Outage.because(format!("its catalog cannot be read: {error}")))?;
    if services.is_empty() && !catalog.is_filtered && link.access.expects_a_service() {
        return Err(Fault::Outage.because(
            "ACLs hide the whole catalog; set CONSUL_HTTP_TOKEN to a token with service:read and node:read",
        ));
    }
    Ok(services.into_keys().map(|name| name.to_ascii_lowercase().into()).collect())
}
