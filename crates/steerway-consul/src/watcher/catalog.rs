//! Three blocking queries whose indexes, together, move with every change of the catalog.
//!
//! Their short wait is also how a silent or leaderless Consul is detected.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use steerway_model::Name;
use tokio::sync::mpsc;

use super::checks::FailingChecks;
use super::event::{CatalogChange, QueryEvent};
use crate::client::{ConsulClient, ConsulConnection, ConsulResponse};
use crate::error::ConsulError;
use crate::query::BlockingQuery;

const WAIT: Duration = Duration::from_secs(10);

/// The index of each table, in the order of [`CatalogTable::ALL`].
pub(super) type CatalogIndexes = [u64; 3];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CatalogTable {
    Services,
    Nodes,
    Checks,
}

impl CatalogTable {
    pub(super) const ALL: [Self; 3] = [Self::Services, Self::Nodes, Self::Checks];

    /// The filters keep the responses small, and do not affect the index.
    fn path(self) -> &'static str {
        match self {
            Self::Services => "/v1/catalog/services?",
            Self::Nodes => "/v1/catalog/nodes?filter=Node%3D%3D%22%22",
            Self::Checks => "/v1/health/state/any?filter=Status%21%3Dpassing",
        }
    }
}

/// Returns the current indexes, and the services that are registered.
pub(super) async fn read_indexes(
    connection: &mut ConsulConnection,
) -> Result<(CatalogIndexes, HashSet<Name>), ConsulError> {
    let mut indexes = CatalogIndexes::default();
    let mut registered = HashSet::new();
    for (index, table) in indexes.iter_mut().zip(CatalogTable::ALL) {
        let response = connection.get(table.path(), Duration::ZERO).await?;
        *index = response.index;
        if table == CatalogTable::Services {
            registered = parse_services(&response, connection.client())?;
        }
    }
    Ok((indexes, registered))
}

pub(super) async fn read_services(connection: &mut ConsulConnection) -> Result<HashSet<Name>, ConsulError> {
    let response = connection.get(CatalogTable::Services.path(), Duration::ZERO).await?;
    parse_services(&response, connection.client())
}

/// Makes the first query. Returns its result, and the task that makes the following queries.
pub(super) async fn watch(
    table: CatalogTable,
    client: Arc<ConsulClient>,
    events: mpsc::Sender<QueryEvent>,
) -> Result<(CatalogChange, impl Future<Output = ()> + Send), ConsulError> {
    let mut query = BlockingQuery::new(ConsulConnection::new(&client), table.path().into(), WAIT);
    let mut index = 0;
    let mut parse = move |response: ConsulResponse| {
        let is_index_reset = response.index < std::mem::replace(&mut index, response.index);
        match table {
            _ if response.knows_no_leader => Err(ConsulError::no_leader()),
            CatalogTable::Services => parse_services(&response, &client).map(CatalogChange::Services),
            CatalogTable::Nodes => Ok(CatalogChange::Nodes),
            CatalogTable::Checks => {
                let checks = serde_json::from_slice(&response.body).map_err(|error| {
                    ConsulError::unavailable(format!("its answer cannot be read: {error}"))
                })?;
                Ok(CatalogChange::Checks { failing: FailingChecks::new(checks), is_index_reset })
            }
        }
    };
    let first = parse(query.next().await?)?;
    Ok((first, async move {
        loop {
            let change = query.next().await.and_then(&mut parse);
            if events.send(change.map_or_else(QueryEvent::Failed, QueryEvent::Catalog)).await.is_err() {
                return;
            }
        }
    }))
}

/// A Consul that marks this response as filtered also marks each hidden service. Older versions mark nothing, so an
/// empty, unmarked catalog is an error.
fn parse_services(response: &ConsulResponse, client: &ConsulClient) -> Result<HashSet<Name>, ConsulError> {
    let services: HashMap<String, IgnoredAny> = serde_json::from_slice(&response.body)
        .map_err(|error| ConsulError::unavailable(format!("its catalog cannot be read: {error}")))?;
    if services.is_empty() && !response.is_filtered && client.access.expects_a_service() {
        return Err(ConsulError::unavailable(
            "ACLs hide the whole catalog; set CONSUL_HTTP_TOKEN to a token with service:read and node:read",
        ));
    }
    Ok(services.into_keys().map(|name| name.to_ascii_lowercase().into()).collect())
}
