//! Three queries whose indexes, together, move with every change of the catalog.
//!
//! Their short wait is also how a silent or leaderless Consul is noticed.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;

use super::checks::FailingChecks;
use super::{Note, reads};
use crate::http::{Answer, Connection, Failure, Fault, Link, no_leader};
use crate::query::Query;
use steerway_model::Name;

const WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Table {
    Services,
    Nodes,
    Checks,
}

pub(super) enum Hint {
    /// The services that are registered, in lower case. Consul does not say which of them has changed.
    Services(HashSet<Name>),
    Nodes,
    Checks {
        failing: FailingChecks,
        /// The index has gone back, as after a restore.
        has_fallen: bool,
    },
}

impl Table {
    pub(super) const ALL: [Self; 3] = [Self::Services, Self::Nodes, Self::Checks];

    /// The filters keep the answers small. They leave the index as it is.
    fn path(self) -> &'static str {
        match self {
            Self::Services => reads::CATALOG,
            Self::Nodes => "/v1/catalog/nodes?filter=Node%3D%3D%22%22",
            Self::Checks => "/v1/health/state/any?filter=Status%21%3Dpassing",
        }
    }
}

/// The three indexes at this moment, and the services that are registered.
pub(super) async fn indexes(connection: &mut Connection) -> Result<([u64; 3], HashSet<Name>), Failure> {
    let (mut indexes, mut registered) = ([0; 3], HashSet::new());
    for (index, table) in indexes.iter_mut().zip(Table::ALL) {
        let answer = connection.get(table.path(), Duration::ZERO).await?;
        *index = answer.index;
        if table == Table::Services {
            registered = reads::listed(&answer, connection.link())?;
        }
    }
    Ok((indexes, registered))
}

/// Makes the first query. Returns its hint, and the task that makes the rest.
pub(super) async fn start(
    table: Table,
    link: Arc<Link>,
    notes: mpsc::Sender<Note>,
) -> Result<(Hint, impl Future<Output = ()> + Send), Failure> {
    let mut query = Query::new(Connection::to(&link), table.path().into(), WAIT);
    let mut index = 0;
    let mut interpret = move |answer: Answer| {
        let has_fallen = answer.index < std::mem::replace(&mut index, answer.index);
        match table {
            _ if answer.knows_no_leader => Err(no_leader()),
            Table::Services => reads::listed(&answer, &link).map(Hint::Services),
            Table::Nodes => Ok(Hint::Nodes),
            Table::Checks => {
                let failing = FailingChecks::new(serde_json::from_slice(&answer.body).map_err(malformed)?);
                Ok(Hint::Checks { failing, has_fallen })
            }
        }
    };
    let first = interpret(query.next().await?)?;
    Ok((first, async move {
        while notes
            .send(query.next().await.and_then(&mut interpret).map_or_else(Note::Failed, Note::Hint))
            .await
            .is_ok()
        {}
    }))
}

fn malformed(error: serde_json::Error) -> Failure {
    Fault::Outage.because(format!("its answer cannot be read: {error}"))
}
