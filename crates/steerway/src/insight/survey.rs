//! One replica's part of an answer. Replicas of other releases read it too, so it grows only as `api` does.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use steerway_server::ResourceType;
use steerway_xds::internal::ServerCondition;

use super::api::{
    Bucket, ClientState, ClientStatus, Counts, Departure, Holders, NodeDetail, Problem, ReplicaCondition,
    ReplicaStatus, SourceStatus, StatusQuery,
};
use super::clients::{self, Row};
use super::findings::NAMED_NODES;
use super::origins::OriginFinder;
use super::{Insight, Kind, MOST_LISTED, Model, Refusal, seconds_since};

pub(super) const NODES: usize = 10;
const LONGEST_REREAD: f64 = 60.0;
/// More files than this are not compared one by one.
const COMPARED_FILES: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Question {
    pub(super) query: StatusQuery,
    /// How many clients, from the first.
    pub(super) listed: usize,
    /// The name to explain.
    pub(super) focus: Option<String>,
}

impl Question {
    pub(super) fn reread(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.query.reread_seconds?.min(LONGEST_REREAD)).ok()
    }
}

/// The fields that name a replica are left for the one that asks, which knows it by an address.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Survey {
    pub(super) instance: u64,
    pub(super) is_changing: bool,
    pub(super) files: BTreeMap<String, u64>,
    pub(super) replica: ReplicaStatus,
    pub(super) problems: Vec<Problem>,
    pub(super) matching: usize,
    pub(super) clients: Vec<ClientStatus>,
    pub(super) change_to_ack: Vec<Bucket>,
    pub(super) holders: Vec<Holders>,
    pub(super) nodes: Vec<NodeDetail>,
    pub(super) departures: Vec<Departure>,
}

pub(super) fn counts(rows: &[Row]) -> Counts {
    let count = |state| rows.iter().filter(|row| row.state == state).count();
    Counts {
        in_step: count(ClientState::InStep),
        behind: count(ClientState::Behind),
        rejecting: count(ClientState::Rejecting),
    }
}

impl Insight {
    pub(super) async fn survey(self: &Arc<Self>, question: Question) -> Result<Survey, Refusal> {
        let mut unread = None;
        if let Some(limit) = question.reread()
            && tokio::time::timeout(limit, self.registry.resync()).await.is_err()
        {
            let (subject, cause) = match &self.registry.resyncing()[..] {
                [] => ("sources".into(), "what was read is not served yet"),
                sources => (sources.join(", "), "it has not been read anew in time"),
            };
            unread =
                Some(Kind::NotReread.of(&subject, cause, "see the source's own problem, or wait for longer"));
        }
        let mut survey = self.in_turn(move |insight| insight.survey_now(question)).await?;
        survey.problems.extend(unread);
        Ok(survey)
    }

    fn survey_now(&self, Question { mut query, listed, focus }: Question) -> Survey {
        let (report, model, mut rows) =
            (self.replica.report(), self.model(), clients::rows(self.replica.members()));
        rows.sort_unstable_by(|a, b| {
            (a.state, a.node(), a.first.since).cmp(&(b.state, b.node(), b.first.since))
        });
        query.search = query.search.map(|text| text.to_lowercase());
        let matching: Vec<_> = rows.iter().filter(|row| row.passes(&query)).collect();
        let (mut places, files) = (
            OriginFinder::new(self, &model),
            self.sources.iter().flat_map(|source| source.content_hashes()).collect::<BTreeMap<_, _>>(),
        );
        let bucket =
            |(bound, count): (f64, _)| Bucket { up_to_seconds: bound.is_finite().then_some(bound), count };
        let mut survey = Survey {
            instance: report.instance,
            is_changing: report.changing,
            files: match files.len() {
                0..=COMPARED_FILES => files,
                _ => [("the folder".into(), files.into_values().fold(0, u64::wrapping_add))].into(),
            },
            replica: self.describe_replica(&report, &model, &rows),
            problems: self.problems(&model, &rows, focus.as_deref(), &mut places),
            matching: matching.len(),
            clients: matching
                .iter()
                .take(listed.min(MOST_LISTED))
                .map(|row| row.describe(&mut places))
                .collect(),
            change_to_ack: self.metrics.landing.buckets().into_iter().map(bucket).collect(),
            ..Default::default()
        };
        if let Some(name) = &focus {
            let departure = |left: crate::replica::Departure| Departure {
                replica: String::new(),
                seconds_ago: seconds_since(left.at),
                refused: left.refused,
                reason: left.reason,
            };
            let named = rows.iter().filter(|row| row.node() == name);
            survey.nodes = named.take(NODES).map(|row| row.detail(&model, &mut places)).collect();
            survey.departures =
                self.replica.departures(name).into_iter().take(NODES).map(departure).collect();
            survey.holders = holders(&rows, name);
        }
        survey
    }

    fn describe_replica(
        &self,
        report: &steerway_xds::internal::ReplicaReport,
        model: &Model,
        rows: &[Row],
    ) -> ReplicaStatus {
        let sources = self.registry.states().into_iter().map(|(name, line)| SourceStatus {
            name: name.into(),
            age_seconds: line.error.as_ref().map_or(0.0, |trouble| trouble.age().as_secs_f64().max(1.0)),
            changed_seconds_ago: line.changed.map(|at| seconds_since(at.into_std())),
            faults: line.object_errors().count(),
            trouble: line.error.map(|trouble| trouble.cause),
        });
        ReplicaStatus {
            address: String::new(),
            condition: match report.condition() {
                ServerCondition::Loading => ReplicaCondition::Loading,
                ServerCondition::Fresh => ReplicaCondition::Fresh,
                ServerCondition::Stale => ReplicaCondition::Stale,
                ServerCondition::Draining => ReplicaCondition::Draining,
            },
            release: env!("CARGO_PKG_VERSION").into(),
            config_hash: format!("{:016x}", report.state),
            streams: report.streams,
            max_streams: report.max_streams,
            counts: counts(rows),
            services: model.services.len(),
            proxies: model.proxies.len(),
            sources: sources.collect(),
        }
    }
}

fn holders(rows: &[Row], service: &str) -> Vec<Holders> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        let mut endpoints =
            row.standings.iter().filter(|standing| standing.resource_type == ResourceType::ENDPOINTS);
        if let Some(holding) = endpoints.find_map(|standing| standing.resource(service)) {
            let version = holding.accepted.map(|resource| resource.version().to_string());
            groups.entry((version, holding.is_accepted)).or_default().push(row.node());
        }
    }
    let group = |((version, current), nodes): (_, Vec<&str>)| Holders {
        version,
        current,
        clients: nodes.len(),
        nodes: nodes.into_iter().take(NAMED_NODES).map(Into::into).collect(),
    };
    groups.into_iter().map(group).collect()
}
