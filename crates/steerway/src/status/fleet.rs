//! Merges the local statuses of all replicas into one.

use super::api::{
    Bucket, ClientStatus, Counts, Disconnect, MAX_NODE_DETAILS, MAX_PROBLEMS_PER_KIND, MAX_SAMPLE_NODES,
    NodeDetail, Problem, ReplicaStatus, VersionHolders,
};
use super::peer_protocol::LocalStatus;
use super::problems::ProblemKind;

#[derive(Default)]
pub(super) struct FleetStatus {
    pub(super) replicas: Vec<ReplicaStatus>,
    pub(super) problems: Vec<Problem>,
    pub(super) counts: Counts,
    pub(super) matching: usize,
    pub(super) clients: Vec<ClientStatus>,
    pub(super) change_to_ack: Vec<Bucket>,
    pub(super) holders: Vec<VersionHolders>,
    pub(super) service_health: super::endpoint_health::ServiceHealth,
    pub(super) nodes: Vec<NodeDetail>,
    pub(super) departures: Vec<Disconnect>,
}

impl FleetStatus {
    pub(super) fn merge(&mut self, status: LocalStatus) {
        let address = &status.replica.address;
        for mut problem in status.problems {
            let is_same = |merged: &&mut Problem| {
                (&merged.kind, &merged.subject) == (&problem.kind, &problem.subject)
                    && merged.replicas.last().is_some_and(|last| last != address)
            };
            match self.problems.iter_mut().find(is_same) {
                Some(merged) => {
                    merged.clients += problem.clients;
                    merged.nodes.extend(problem.nodes);
                    merged.nodes.truncate(MAX_SAMPLE_NODES);
                    merged.replicas.push(address.clone());
                }
                None => {
                    problem.replicas.push(address.clone());
                    self.problems.push(problem);
                }
            }
        }
        for holders in status.holders {
            match self
                .holders
                .iter_mut()
                .find(|merged| (&merged.version, merged.current) == (&holders.version, holders.current))
            {
                Some(merged) => {
                    merged.clients += holders.clients;
                    merged.nodes.extend(holders.nodes);
                    merged.nodes.truncate(MAX_SAMPLE_NODES);
                }
                None => self.holders.push(holders),
            }
        }
        for bucket in status.change_to_ack {
            match self.change_to_ack.iter_mut().find(|merged| merged.up_to_seconds == bucket.up_to_seconds) {
                Some(merged) => merged.count += bucket.count,
                None => self.change_to_ack.push(bucket),
            }
        }
        let Counts { synced, behind, rejecting } = status.replica.counts;
        self.counts.synced += synced;
        self.counts.behind += behind;
        self.counts.rejecting += rejecting;
        self.matching += status.matching;
        self.clients.extend(status.clients);
        self.service_health.merge(status.service_health);
        self.nodes.extend(status.nodes);
        self.departures.extend(status.departures);
        self.replicas.push(status.replica);
    }

    pub(super) fn sort_and_truncate(&mut self) {
        self.problems
            .sort_by_key(|problem| (ProblemKind::rank(&problem.kind), std::cmp::Reverse(problem.clients)));
        let by_kind = self.problems.chunk_by(|a, b| a.kind == b.kind);
        self.problems =
            by_kind.flat_map(|problems| problems.iter().take(MAX_PROBLEMS_PER_KIND).cloned()).collect();
        self.clients.sort_by(|a, b| (a.state, &a.node).cmp(&(b.state, &b.node)));
        self.holders.sort_by_key(|holders| !holders.current);
        self.departures.sort_by(|a, b| a.seconds_ago.total_cmp(&b.seconds_ago));
        self.departures.truncate(MAX_NODE_DETAILS);
        self.nodes.truncate(MAX_NODE_DETAILS);
    }
}
