//! Merges the local statuses of all replicas into one.

use super::api::{
    Bucket, ClientStatus, Counts, Disconnect, MAX_DEPARTURES, MAX_SAMPLE_NODES, MeshStatus, NodeDetail,
    Removal, ReplicaStatus, VersionHolders,
};
use super::endpoint_health::ReportedHealth;
use super::load::FleetLoad;
use super::peer_protocol::{LocalStatus, LocalStatusRequest};
use super::problem_list::{LocalProblems, ProblemList};
use super::problems::ProblemKind;
use super::recipients::Recipients;

#[derive(Default)]
pub(super) struct FleetStatus {
    pub(super) replicas: Vec<ReplicaStatus>,
    pub(super) problems: ProblemList,
    pub(super) counts: Counts,
    pub(super) matching: usize,
    pub(super) clients: Vec<ClientStatus>,
    pub(super) change_to_ack: Vec<Bucket>,
    pub(super) holders: Vec<VersionHolders>,
    pub(super) reported_health: ReportedHealth,
    pub(super) nodes: Vec<NodeDetail>,
    pub(super) node_count: usize,
    pub(super) departures: Vec<Disconnect>,
    pub(super) departure_count: usize,
    pub(super) removed: Option<Removal>,
    pub(super) recipients: Recipients,
    pub(super) load: FleetLoad,
    pub(super) mesh: MeshStatus,
}

impl FleetStatus {
    pub(super) fn merge(&mut self, status: LocalStatus) {
        let problems = LocalProblems { described: status.problems, summarized: status.more_problems };
        self.problems.add_replica(&status.replica.address, problems);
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
                    merged.first_clients.extend(holders.first_clients);
                    merged.first_clients.truncate(MAX_SAMPLE_NODES);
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
        self.reported_health.merge(status.reported_health);
        self.node_count += status.node_count.max(status.nodes.len());
        self.departure_count += status.departure_count.max(status.departures.len());
        self.removed = self.removed.take().or(status.removed);
        self.nodes.extend(status.nodes);
        self.departures.extend(status.departures);
        self.recipients.merge(status.recipients);
        self.load.merge(status.load);
        self.mesh.merge(status.mesh);
        self.replicas.push(status.replica);
    }

    /// Each replica has sorted its own clients by the same keys, so the first of all are among the first of each.
    pub(super) fn sort(&mut self, request: &LocalStatusRequest) {
        self.clients.sort_by(|a, b| (a.state, &a.node).cmp(&(b.state, &b.node)));
        if let Some(search) = request.ranked_search() {
            self.clients.sort_by_cached_key(|client| {
                let [address, proxy] =
                    [&client.address, &client.proxy].map(|field| field.as_deref().unwrap_or_default());
                let target = client.targets.first().map_or("", String::as_str);
                search.rank_client([&client.node, address, proxy, target, &client.user_agent])
            });
        }
        self.nodes.sort_by_key(|node| {
            (node.problem_kind.as_deref().map_or(usize::MAX, ProblemKind::rank), node.client.state)
        });
        self.holders.sort_by_key(|holders| !holders.current);
        self.departures.sort_by(|a, b| a.seconds_ago.total_cmp(&b.seconds_ago));
        self.departures.truncate(MAX_DEPARTURES);
    }
}
