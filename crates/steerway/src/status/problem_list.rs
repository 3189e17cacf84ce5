//! Merges the problems of all replicas, counts them, and pages through each kind.
//!
//! A replica describes only the problems up to the end of the page, and sends the ids and counts of the others.
//! Problems are ordered by the most clients that they have on one replica, so some replica has described each of the page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::api::{MAX_SAMPLE_NODES, Problem, ProblemCount, Running};
use super::peer_protocol::{LocalStatusRequest, ProblemSummary};
use super::problems::{ProblemKind, describe_running};

/// One replica's problems, as it sends them.
#[derive(Default)]
pub(super) struct LocalProblems {
    pub(super) described: Vec<Problem>,
    /// By kind.
    pub(super) summarized: BTreeMap<String, Vec<ProblemSummary>>,
}

impl LocalProblems {
    pub(super) fn of(mut problems: Vec<Problem>, request: &LocalStatusRequest) -> Self {
        problems.sort_by(|a, b| order(a, a.clients).cmp(&order(b, b.clients)));
        let mut local = Self::default();
        let mut seen = HashSet::new();
        let mut described = HashMap::<_, usize>::new();
        for problem in problems.into_iter().filter(|problem| seen.insert(problem.id.clone())) {
            let count = described.entry(ProblemKind::rank(&problem.kind)).or_default();
            if request.wants_problem(&problem) && *count < request.problem_page().end {
                *count += 1;
                local.described.push(problem);
            } else {
                let Problem { kind, id, clients, running, .. } = problem;
                local.summarized.entry(kind).or_default().push(ProblemSummary { id, clients, running });
            }
        }
        local
    }
}

fn order(problem: &Problem, clients: usize) -> impl Ord {
    (ProblemKind::rank(&problem.kind), &problem.kind, Reverse(clients), &problem.subject, &problem.id)
}

#[derive(Default)]
struct MergedProblem {
    described: Option<Problem>,
    clients: usize,
    most_on_one_replica: usize,
    running: Option<Running>,
    replicas: Vec<String>,
}

impl MergedProblem {
    fn count(&mut self, clients: usize, running: Option<Running>) {
        self.clients += clients;
        self.most_on_one_replica = self.most_on_one_replica.max(clients);
        if let Some(Running { nothing, no_listeners, earlier, unknown }) = running {
            let sum = self.running.get_or_insert_default();
            sum.nothing += nothing;
            sum.no_listeners += no_listeners;
            sum.earlier += earlier;
            sum.unknown += unknown;
        }
    }

    fn describe(&mut self, mut problem: Problem) {
        let Some(described) = &mut self.described else {
            self.described = Some(problem);
            return;
        };
        // A replica that started after a removal does not know of it.
        if described.removed.is_none() && problem.removed.is_some() {
            std::mem::swap(described, &mut problem);
        }
        described.nodes.extend(problem.nodes);
        described.nodes.truncate(MAX_SAMPLE_NODES);
        described.first_clients.extend(problem.first_clients);
        described.first_clients.truncate(MAX_SAMPLE_NODES);
    }
}

/// By kind, and then by id.
#[derive(Default)]
pub(super) struct ProblemList(BTreeMap<String, HashMap<String, MergedProblem>>);

impl ProblemList {
    /// The problem's `replicas` must be set.
    pub(super) fn add(&mut self, mut problem: Problem) {
        if problem.id.is_empty() {
            problem.id = ProblemKind::id(&problem.kind, &problem.subject, [&*problem.cause]);
        }
        let merged = self.0.entry(problem.kind.clone()).or_default().entry(problem.id.clone()).or_default();
        merged.count(problem.clients, problem.running);
        merged.replicas.append(&mut problem.replicas);
        merged.describe(problem);
    }

    pub(super) fn add_replica(&mut self, address: &str, problems: LocalProblems) {
        for problem in problems.described {
            self.add(Problem { replicas: vec![address.into()], ..problem });
        }
        for (kind, summaries) in problems.summarized {
            let of_kind = self.0.entry(kind).or_default();
            for ProblemSummary { id, clients, running } in summaries {
                let merged = of_kind.entry(id).or_default();
                merged.count(clients, running);
                merged.replicas.push(address.into());
            }
        }
    }

    pub(super) fn counts(&self) -> Vec<ProblemCount> {
        let mut counts: Vec<_> =
            self.0.iter().map(|(kind, all)| ProblemCount { kind: kind.clone(), count: all.len() }).collect();
        counts.sort_by_key(|count| ProblemKind::rank(&count.kind));
        counts
    }

    pub(super) fn into_page(self, request: &LocalStatusRequest) -> Vec<Problem> {
        let mut problems: Vec<_> =
            self.0.into_values().flat_map(|of_kind| page_of_kind(of_kind, request)).collect();
        problems.sort_by(|a, b| order(a, a.clients).cmp(&order(b, b.clients)));
        problems
    }
}

fn page_of_kind(
    of_kind: HashMap<String, MergedProblem>,
    request: &LocalStatusRequest,
) -> impl Iterator<Item = Problem> {
    let mut described: Vec<_> = (of_kind.into_values())
        .filter_map(|mut merged| Some((merged.described.take()?, merged)))
        .filter(|(problem, _)| request.wants_problem(problem))
        .collect();
    described.sort_by(|(a, of_a), (b, of_b)| {
        order(a, of_a.most_on_one_replica).cmp(&order(b, of_b.most_on_one_replica))
    });
    let Range { start, end } = request.problem_page();
    described.into_iter().take(end).skip(start).map(|(mut problem, merged)| {
        if let Some(running) = merged.running {
            problem.cause += &format!("\n{}", describe_running(running));
        }
        Problem { clients: merged.clients, running: merged.running, replicas: merged.replicas, ..problem }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::api::StatusQuery;

    #[test]
    fn the_pages_hold_each_problem_once_with_the_clients_of_all_replicas() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut of_replica = || -> Vec<_> {
            let all = (0..200).map(|number| ProblemKind::UnknownName.problem(&number.to_string(), "", ""));
            all.map(|problem| Problem { clients: random.usize(0..4), ..problem })
                .filter(|problem| problem.clients > 0)
                .collect()
        };
        let replicas = [of_replica(), of_replica(), of_replica()];
        let mut expected = BTreeMap::<_, usize>::new();
        for problem in replicas.iter().flatten() {
            *expected.entry(problem.subject.clone()).or_default() += problem.clients;
        }
        let mut listed = Vec::new();
        for offset in (0..200).step_by(7) {
            let query =
                StatusQuery { problem_offset: Some(offset), problem_limit: Some(7), ..Default::default() };
            let request = LocalStatusRequest { query, ..Default::default() };
            let mut list = ProblemList::default();
            for problems in &replicas {
                list.add_replica("replica", LocalProblems::of(problems.clone(), &request));
            }
            assert_eq!(list.counts()[0].count, expected.len());
            listed.extend(
                list.into_page(&request).into_iter().map(|problem| (problem.subject, problem.clients)),
            );
        }
        listed.sort();
        assert_eq!(listed, Vec::from_iter(expected));
    }
}
