//! The problems of one replica, each with its cause and its mend.

use std::collections::BTreeMap;
use std::time::Duration;

use steerway_server::ResourceType;
use steerway_server::internal::{BehindReason, Nack, SyncStatus};
use steerway_xds::internal::EXTENSION_CONFIG;

use super::api::Problem;
use super::clients::{Row, type_name, wait_in_words};
use super::origins::OriginFinder;
use super::{Insight, Model};
use steerway_model::Name;
use steerway_util::text::{did_you_mean, span, without_keys};

pub(super) const OF_A_KIND: usize = 20;
pub(super) const NAMED_NODES: usize = 5;
/// Of one client's names that nobody provides, this many are looked at.
const MISSING: usize = 100;
const LATE: Duration = Duration::from_secs(5);
/// Make before break takes seconds by design.
const LATE_IN_ORDER: Duration = Duration::from_secs(30);

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    SourceStale,
    NotReread,
    ReplicaUnreachable,
    ReplicaDown,
    ReplicaDiverged,
    NotTranslated,
    Rejected,
    Unacknowledged,
    UnknownProxy,
    UnknownName,
    DnsFailure,
    NoEndpoints,
    SourceFault,
}

impl Kind {
    const NAMES: [&str; 13] = [
        "source_stale",
        "not_reread",
        "replica_unreachable",
        "replica_down",
        "replica_diverged",
        "not_translated",
        "rejected",
        "unacknowledged",
        "unknown_proxy",
        "unknown_name",
        "dns_failure",
        "no_endpoints",
        "source_fault",
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// A kind of a later release comes last.
    pub(super) fn rank(name: &str) -> usize {
        Self::NAMES.iter().position(|known| *known == name).unwrap_or(Self::NAMES.len())
    }

    pub(super) fn of(self, subject: &str, cause: impl Into<String>, mend: impl Into<String>) -> Problem {
        let (kind, subject, cause, mend) = (self.name().into(), subject.into(), cause.into(), mend.into());
        Problem { kind, subject, cause, mend, clients: 0, nodes: Vec::new(), replicas: Vec::new() }
    }
}

/// What one client has. It is put in words only if it is among those that are shown.
#[derive(Clone, Copy)]
enum Symptom<'a> {
    Rejection(&'a SyncStatus, Option<&'a Nack>),
    Lateness(&'a SyncStatus, Duration, BehindReason),
    NoProxy,
    NoResource(&'a ResourceType),
}

fn symptoms<'a>(row: &'a Row, model: &Model, is_loaded: bool) -> BTreeMap<(Kind, &'a str), Symptom<'a>> {
    let mut found = BTreeMap::new();
    if let Some(proxy) = row.first.proxy().filter(|proxy| is_loaded && !model.proxies.contains_key(*proxy)) {
        found.insert((Kind::UnknownProxy, proxy), Symptom::NoProxy);
    }
    // Then it also asks for what is on its way out.
    let is_between_steps = row
        .standings
        .iter()
        .any(|standing| matches!(standing.behind, Some((_, BehindReason::MakeBeforeBreak))));
    for standing in &row.standings {
        let mut note = |kind, subject, symptom| _ = found.entry((kind, subject)).or_insert(symptom);
        for rejection in &standing.rejections {
            let subject = rejection.suspects().next().map_or("", |name| name);
            note(Kind::Rejected, subject, Symptom::Rejection(standing, Some(rejection)));
        }
        match standing
            .behind
            .filter(|_| standing.rejections.is_empty())
            .map(|(since, wait)| (since.elapsed(), wait))
        {
            Some((_, BehindReason::Nacked)) => {
                note(Kind::Rejected, row.node(), Symptom::Rejection(standing, None))
            }
            Some((age, wait))
                if age >= if wait == BehindReason::MakeBeforeBreak { LATE_IN_ORDER } else { LATE } =>
            {
                note(Kind::Unacknowledged, row.node(), Symptom::Lateness(standing, age, wait));
            }
            _ => {}
        }
        // A listener that is gone asks for its routes and keys for as long as it drains.
        let is_draining = |name: &str| {
            [ResourceType::ROUTES, ResourceType::SECRET, EXTENSION_CONFIG].contains(&standing.resource_type)
                && row
                    .first
                    .proxy()
                    .and_then(|proxy| name.strip_prefix(proxy))
                    .is_some_and(|rest| rest.starts_with('/'))
        };
        for name in standing
            .missing()
            .take(if is_between_steps { 0 } else { MISSING })
            .filter(|name| !is_draining(name))
        {
            note(Kind::UnknownName, name, Symptom::NoResource(&standing.resource_type));
        }
    }
    found
}

impl Insight {
    /// With a `focus`, only those that bear on that name.
    pub(super) fn problems(
        &self,
        model: &Model,
        rows: &[Row],
        focus: Option<&str>,
        places: &mut OriginFinder<'_>,
    ) -> Vec<Problem> {
        let mut problems = self.problems_of_sources(focus);
        problems.extend(self.untranslated(focus));
        let (mut affected, is_loaded) =
            (BTreeMap::<_, (Symptom<'_>, Vec<&Row>)>::new(), self.store.is_loaded());
        for row in rows {
            for ((kind, subject), symptom) in symptoms(row, model, is_loaded) {
                if focus.is_none_or(|name| {
                    name == subject || name == row.node() || Some(name) == row.first.proxy()
                }) {
                    affected.entry((kind, subject)).or_insert((symptom, Vec::new())).1.push(row);
                }
            }
        }
        let mut affected: Vec<_> = affected.into_iter().collect();
        affected.sort_by_key(|((kind, _), (_, rows))| (*kind, std::cmp::Reverse(rows.len())));
        for ((kind, subject), (symptom, rows)) in
            affected.chunk_by(|a, b| a.0.0 == b.0.0).flat_map(|of_a_kind| of_a_kind.iter().take(OF_A_KIND))
        {
            let (cause, mend) = in_words(*symptom, subject, rows[0], model, places);
            let nodes = rows.iter().take(NAMED_NODES).map(|row| row.node().into()).collect();
            problems.push(Problem { clients: rows.len(), nodes, ..kind.of(subject, cause, mend) });
        }
        problems.extend(self.failed_lookups(model, focus).take(OF_A_KIND));
        problems.extend(self.empty_services(model, rows, focus).take(OF_A_KIND));
        problems
    }

    fn untranslated(&self, focus: Option<&str>) -> Vec<Problem> {
        let config = self.config.read();
        let errors = config.translation_errors.iter().map(|(subject, cause)| (subject.parts(), cause));
        let problem = |((kind, name), cause): ((_, &Name), _)| {
            let cause = format!("the {kind} cannot be translated, so its last good state is served: {cause}");
            Kind::NotTranslated.of(name, cause, "take its last change back, and please report this")
        };
        errors
            .filter(|((_, name), _)| focus.is_none_or(|focus| focus == &***name))
            .take(OF_A_KIND)
            .map(problem)
            .collect()
    }

    fn problems_of_sources(&self, focus: Option<&str>) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (source, line) in self.registry.states() {
            problems.extend(line.error.as_ref().map(|trouble| {
                let effect =
                    if self.store.is_loaded() { "the last good state is served" } else { "clients wait" };
                let mend = format!("mend that; until then {effect}");
                Kind::SourceStale.of(
                    source,
                    format!("{}:\n{}", trouble.summary, trouble.cause.trim_end()),
                    mend,
                )
            }));
            let faults =
                line.object_errors().filter(|fault| focus.is_none() || fault.concerns.as_deref() == focus);
            problems.extend(faults.take(OF_A_KIND).map(|fault| {
                Kind::SourceFault.of(
                    &fault.object,
                    &fault.cause,
                    fault.fix.as_deref().unwrap_or("mend that object"),
                )
            }));
        }
        problems
    }
}

fn in_words(
    symptom: Symptom<'_>,
    subject: &str,
    row: &Row,
    model: &Model,
    places: &mut OriginFinder<'_>,
) -> (String, String) {
    match symptom {
        Symptom::Rejection(standing, None) => (
            format!("of its {}, {}", type_name(&standing.resource_type), wait_in_words(BehindReason::Nacked)),
            "the log has its reason, under \"a client rejected its configuration\"".into(),
        ),
        Symptom::Rejection(standing, Some(rejection)) => {
            let resource_type = &standing.resource_type;
            let culprits = rejection.suspects().map(|name| {
                match &places.of_resource(row.first.proxy(), resource_type, name)[..] {
                    [] => format!("`{name}`"),
                    places => format!("`{name}` ({})", places.join(", ")),
                }
            });
            let culprits = culprits.collect::<Vec<_>>().join(" or ");
            (
                format!(
                    "the {resource_type} {culprits} was rejected: {}",
                    without_keys(&rejection.reason).trim_end()
                ),
                "correct it there; until then these clients keep what they had".into(),
            )
        }
        Symptom::Lateness(standing, age, wait) => (
            format!(
                "its {} have been behind for {}: {}",
                type_name(&standing.resource_type),
                span(age.as_secs_f64()),
                wait_in_words(wait)
            ),
            match wait {
                BehindReason::NotLoaded => "see the source's own problem",
                BehindReason::MakeBeforeBreak => "see which of its other types it has not accepted",
                _ => "the client hangs or is too busy, so read its log; a dead connection is closed within 30 s",
            }
            .into(),
        ),
        Symptom::NoProxy => {
            let names = || model.proxies.keys().map(|name| &**name);
            let listed = || match names().take(10).collect::<Vec<_>>().join(", ") {
                none if none.is_empty() => "define it under `proxies`".into(),
                some => format!("define it, or name one of: {some}"),
            };
            let mend = did_you_mean(subject, names()).unwrap_or_else(listed);
            (
                format!("there is no proxy `{subject}`, so Envoys that name it get no listeners"),
                format!("{mend} (an Envoy's --proxy, which is its node's `cluster`)"),
            )
        }
        Symptom::NoResource(resource_type) => {
            let is_service = row.first.proxy().is_none() || *resource_type == ResourceType::ENDPOINTS;
            let what = if is_service { "service".into() } else { resource_type.to_string() };
            let guess = model
                .nearest_service(subject)
                .filter(|_| is_service)
                .map(|name| format!("did you mean `{name}`?"));
            let hint = || {
                places.fix_for_unknown(subject).unwrap_or("define it, or correct the name where it is used").into()
            };
            (
                format!("clients ask for the {what} `{subject}`, and nobody provides it"),
                guess.unwrap_or_else(hint),
            )
        }
    }
}
