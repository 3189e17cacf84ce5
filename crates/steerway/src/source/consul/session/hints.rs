//! Three queries whose indexes, together, move with every change of the catalog.
//!
//! Their short wait is also how a silent or leaderless Consul is noticed.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;

use super::{Note, reads};
use crate::model::Name;
use crate::source::consul::http::{Answer, Connection, Failure, Fault, Link, no_leader};
use crate::source::consul::instance::Check;
use crate::source::consul::query::Query;

const WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Table {
    Services,
    Nodes,
    Checks,
}

pub(super) enum Hint {
    /// Consul does not say which service has changed.
    Anything,
    Checks {
        services: BTreeSet<Name>,
        nodes: BTreeSet<Name>,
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

/// Makes the first query, and returns the task that makes the rest.
pub(super) async fn start(
    table: Table,
    link: Arc<Link>,
    notes: mpsc::Sender<Note>,
) -> Result<impl Future<Output = ()> + Send, Failure> {
    let mut query = Query::new(Connection::to(&link), table.path().into(), WAIT);
    let (mut failing, mut index) = (HashSet::new(), 0);
    let mut interpret = move |answer: Answer| {
        let has_fallen = answer.index < std::mem::replace(&mut index, answer.index);
        match table {
            _ if answer.knows_no_leader => Err(no_leader()),
            Table::Services => reads::listed(&answer, &link).map(|_| Hint::Anything),
            Table::Nodes => Ok(Hint::Anything),
            Table::Checks => changed_checks(&answer, &mut failing)
                .map(|hint| if has_fallen { Hint::Anything } else { hint }),
        }
    };
    interpret(query.next().await?)?;
    Ok(async move {
        while notes
            .send(query.next().await.and_then(&mut interpret).map_or_else(Note::Failed, Note::Hint))
            .await
            .is_ok()
        {}
    })
}

fn malformed(error: serde_json::Error) -> Failure {
    Fault::Outage.because(format!("its answer cannot be read: {error}"))
}

fn changed_checks(answer: &Answer, failing: &mut HashSet<Check>) -> Result<Hint, Failure> {
    let listed: Vec<Check> = serde_json::from_slice(&answer.body).map_err(malformed)?;
    let before =
        std::mem::replace(failing, listed.into_iter().filter(|check| check.status != "passing").collect());
    let (mut services, mut nodes) = (BTreeSet::new(), BTreeSet::new());
    for check in before.symmetric_difference(failing) {
        match &*check.service_name {
            "" => nodes.insert(check.node.clone()),
            service => services.insert(service.to_ascii_lowercase().into()),
        };
    }
    Ok(Hint::Checks { services, nodes })
}
