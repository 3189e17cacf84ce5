//! Reads and watches one service. An empty response withdraws every endpoint, so it is verified first.

use std::time::Duration;

use serde_json::Value;
use steerway_model::Name;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::catalog;
use super::event::{QueryEvent, ServiceRead};
use crate::client::{ConsulConnection, ConsulResponse};
use crate::error::{ConsulError, ConsulErrorKind};
use crate::instance::ServiceInstances;
use crate::query::BlockingQuery;

const WATCH_WAIT: Duration = Duration::from_secs(55);
/// The delay after a watch has failed to read its service.
const RETRY_DELAY: Duration = Duration::from_secs(5);
const ACL_FIX: &str = "give the token service:read on it, and node:read on its nodes";

fn health_path(service: &str) -> String {
    format!("/v1/health/service/{service}?passing=false")
}

pub(super) async fn read(
    connection: &mut ConsulConnection,
    service: &str,
    was_empty: bool,
) -> Result<ServiceRead, ConsulError> {
    let response = connection.get(&health_path(service), Duration::ZERO).await;
    verify(response, connection, service, was_empty).await
}

pub(super) async fn watch(connection: ConsulConnection, service: Name, events: mpsc::Sender<QueryEvent>) {
    let mut query = BlockingQuery::new(connection, health_path(&service), WATCH_WAIT);
    let mut was_empty = false;
    loop {
        let response = query.next().await;
        let outcome = verify(response, &mut query.connection, &service, was_empty).await;
        let instances = outcome.as_ref().ok().and_then(|read| read.instances.as_ref().ok());
        let has_failed = instances.is_none();
        was_empty = instances.is_some_and(ServiceInstances::is_absent);
        let event =
            outcome.map_or_else(QueryEvent::Failed, |read| QueryEvent::Service(service.clone(), read));
        if events.send(event).await.is_err() {
            return;
        }
        if has_failed {
            query.restart();
            sleep(RETRY_DELAY).await;
        }
    }
}

/// Checks that a newly empty service is not merely hidden by ACLs. A failure that affects only this service is
/// returned inside the `ServiceRead`.
async fn verify(
    response: Result<ConsulResponse, ConsulError>,
    connection: &mut ConsulConnection,
    service: &str,
    was_empty: bool,
) -> Result<ServiceRead, ConsulError> {
    let index = response.as_ref().map_or(0, |response| response.index);
    let outcome = async {
        let first = parse_instances(&response?)?;
        if was_empty || !first.is_absent() {
            return Ok(first);
        }
        let is_registered = catalog::read_services(connection).await?.contains(service);
        // A response from the streaming backend does not say whether ACLs filtered it. This read is not streamed.
        match parse_instances(&connection.get(&health_path(service), Duration::ZERO).await?)? {
            second if second.is_absent() && is_registered => Err(hidden_by_acls()),
            second => Ok(second),
        }
    };
    match outcome.await {
        Err(ConsulError { kind: ConsulErrorKind::Request, cause, .. }) => {
            Ok(ServiceRead { index, instances: Err(cause) })
        }
        other => other.map(|instances| ServiceRead { index, instances: Ok(instances) }),
    }
}

fn hidden_by_acls() -> ConsulError {
    ConsulError::request(format!("ACLs hide all its instances; {ACL_FIX}"))
}

fn parse_instances(response: &ConsulResponse) -> Result<ServiceInstances, ConsulError> {
    let entries: Vec<Value> = serde_json::from_slice(&response.body)
        .map_err(|error| ConsulError::request(format!("the answer is not a list of instances: {error}")))?;
    if entries.is_empty() && response.is_filtered {
        return Err(hidden_by_acls());
    }
    let mut instances = ServiceInstances::parse(&entries);
    if response.is_filtered {
        instances.warnings.push(format!("ACLs hide some of its instances; {ACL_FIX}"));
    }
    Ok(instances)
}
