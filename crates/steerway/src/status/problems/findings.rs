//! Collects problems, and the clients that have each.

use super::kind::ProblemKind;
use crate::status::api::{MAX_SAMPLE_NODES, Problem};
use crate::status::clients::{ClientFilter, ConnectedClient};
use crate::status::context::StatusContext;
use crate::status::focus::Focus;
use crate::status::snapshot::IrSnapshot;

/// What problems are looked for in.
#[derive(Clone, Copy)]
pub(in crate::status) struct Scope<'a> {
    pub(in crate::status) context: &'a StatusContext,
    pub(in crate::status) ir: &'a IrSnapshot,
    pub(in crate::status) clients: &'a [ConnectedClient],
    /// Leaves out the problems that do not concern it.
    pub(in crate::status) focus: Option<Focus<'a>>,
    /// Set if only the problems of some clients are asked for. `clients` then holds only those.
    pub(in crate::status) filter: Option<&'a ClientFilter<'a>>,
    /// The id of the one problem whose clients are asked for.
    pub(in crate::status) selected: Option<&'a str>,
}

impl Scope<'_> {
    pub(super) fn has_subject(self, subject: &str) -> bool {
        self.focus.is_none_or(|focus| focus.is_subject(subject))
    }

    pub(super) fn has_subject_or_client(self, subject: &str, client: &ConnectedClient) -> bool {
        self.focus.is_none_or(|focus| focus.is_subject(subject) || focus.includes(client))
    }
}

/// What is known of the client at the same index of `Scope::clients`.
#[derive(Clone, Copy, Default)]
pub(in crate::status) struct ClientFindings {
    pub(in crate::status) worst: Option<ProblemKind>,
    pub(in crate::status) has_selected: bool,
}

pub(in crate::status) struct Findings {
    pub(in crate::status) problems: Vec<Problem>,
    pub(in crate::status) of_clients: Vec<ClientFindings>,
}

/// A problem whose clients are being counted. Only the first few are kept.
pub(super) struct Tally {
    pub(super) problem: Problem,
    kind: ProblemKind,
    is_selected: bool,
    last_client: Option<usize>,
}

impl Tally {
    pub(super) fn new(scope: Scope<'_>, kind: ProblemKind, problem: Problem) -> Self {
        Self { is_selected: scope.selected == Some(&problem.id), problem, kind, last_client: None }
    }

    /// Clients must be added in their order. Returns whether this one is new to the problem.
    pub(super) fn add(&mut self, scope: Scope<'_>, index: usize, findings: &mut Findings) -> bool {
        if self.last_client.replace(index) == Some(index) {
            return false;
        }
        self.problem.clients += 1;
        if self.problem.nodes.len() < MAX_SAMPLE_NODES {
            let client = &scope.clients[index];
            self.problem.nodes.push(client.node().into());
            self.problem.first_clients.push(client.reference());
        }
        let of_client = &mut findings.of_clients[index];
        of_client.worst = Some(of_client.worst.map_or(self.kind, |worst| worst.min(self.kind)));
        of_client.has_selected |= self.is_selected;
        true
    }
}
