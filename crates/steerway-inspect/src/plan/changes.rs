//! Collects the changes and risks of a plan.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::outline::{MatchOutline, RouteOutline, Setting, Settings};
use super::pairing::Pairing;
use super::report::{ChangeType, Place, Plan, PlannedChange, RiskKind};

const MAX_MERGED_DETAILS: usize = 100;

/// Who gets a change.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Audience {
    /// All Envoys of these.
    pub proxies: BTreeSet<String>,
    /// The gRPC clients that subscribe to one of these services.
    pub grpc_services: BTreeSet<String>,
    /// The xDS-enabled gRPC servers of these services.
    pub grpc_servers: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub(super) struct Changes {
    pub(super) plan: Plan,
    pub(super) audience: Audience,
    /// How often anything was recorded, also if it was merged with an earlier change.
    pub(super) count: usize,
    /// The place in the plan of each change and risk that may come again, from another listener or route.
    repeatable: HashMap<String, usize>,
}

/// One thing before and after. At least one side has it.
#[derive(Debug)]
pub(super) struct Sides<'a, T> {
    pub(super) old: Option<&'a T>,
    pub(super) new: Option<&'a T>,
}

impl<'a, T> Sides<'a, T> {
    pub(super) fn change(&self) -> ChangeType {
        match (self.old, self.new) {
            (None, _) => ChangeType::Added,
            (_, None) => ChangeType::Removed,
            _ => ChangeType::Changed,
        }
    }

    pub(super) fn both(&self) -> Option<(&'a T, &'a T)> {
        self.old.zip(self.new)
    }

    /// The new side's, unless it is removed.
    pub(super) fn text(&self, field: impl Fn(&'a T) -> &'a str) -> &'a str {
        self.new.or(self.old).map_or("", field)
    }

    pub(super) fn part<U>(&self, field: impl Fn(&'a T) -> &'a U) -> Sides<'a, U> {
        Sides { old: self.old.map(&field), new: self.new.map(&field) }
    }
}

impl<'a, T> Sides<'a, BTreeMap<String, T>> {
    /// Each key of either map, in order.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&'a str, Sides<'a, T>)> + use<'a, T> {
        let Self { old, new } = *self;
        let keys: BTreeSet<_> = old.into_iter().chain(new).flat_map(BTreeMap::keys).collect();
        keys.into_iter().map(move |key| {
            (&**key, Sides { old: old.and_then(|old| old.get(key)), new: new.and_then(|new| new.get(key)) })
        })
    }
}

impl Sides<'_, Setting> {
    /// `None` if it stays the same.
    pub(super) fn describe(&self) -> Option<String> {
        match (self.old, self.new) {
            (Some(old), Some(new)) if old.digest == new.digest => None,
            (Some(old), Some(new)) if old.summary == new.summary => {
                Some(format!("{} (differs in a part that is not shown)", new.summary).trim_start().into())
            }
            (Some(old), Some(new)) => Some(format!("{} -> {}", old.summary, new.summary)),
            (old, new) => old.or(new).map(|only| only.summary.clone()),
        }
    }
}

impl Sides<'_, Settings> {
    /// A line for each setting that differs.
    pub(super) fn details(&self) -> Vec<String> {
        let has_both = self.both().is_some();
        let line = |(key, setting): (&str, Sides<'_, Setting>)| {
            let text = setting.describe()?;
            Some(match setting.change() {
                ChangeType::Added if has_both => format!("{key}: not set -> {text}"),
                ChangeType::Removed if has_both => format!("{key}: {text} -> not set"),
                _ => format!("{key}: {text}"),
            })
        };
        self.entries().filter_map(line).collect()
    }
}

/// What a change is about.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) kind: &'static str,
    pub(super) name: &'a str,
    pub(super) place: &'a Place,
    pub(super) defined: &'a str,
}

impl Changes {
    /// Something that both sides have is recorded only if there are details.
    pub(super) fn record(&mut self, subject: Subject<'_>, change: ChangeType, details: Vec<String>) {
        self.record_once(subject, change, details, None);
    }

    /// The changes of one subject that have the same `identity` become one. Kubernetes has a route on several
    /// listeners, and a policy on several routes.
    fn record_once(
        &mut self,
        subject: Subject<'_>,
        change: ChangeType,
        details: Vec<String>,
        identity: Option<String>,
    ) {
        let Subject { kind, name, place, defined } = subject;
        if change == ChangeType::Changed && details.is_empty() {
            return;
        }
        self.count += 1;
        if let Some(identity) = identity {
            let key = format!("{:?}", (kind, name, change, defined, identity, &place.proxy, &place.service));
            let index = *self.repeatable.entry(key).or_insert(self.plan.changes.len());
            if let Some(earlier) = self.plan.changes.get_mut(index) {
                for detail in details {
                    if earlier.details.len() < MAX_MERGED_DETAILS && !earlier.details.contains(&detail) {
                        earlier.details.push(detail);
                    }
                }
                return earlier.place.merge(place);
            }
        }
        let (kind, name, defined) = (kind.into(), name.into(), defined.into());
        self.plan.changes.push(PlannedChange { kind, name, change, place: place.clone(), defined, details });
    }

    pub(super) fn risk(&mut self, kind: RiskKind, subject: &str, place: &Place, cause: String) {
        self.plan.risks.push(kind.risk(subject, place, cause));
    }

    pub(super) fn risk_of_route(
        &mut self,
        kind: RiskKind,
        route: &RouteOutline,
        place: &Place,
        cause: String,
    ) {
        let key = format!("{:?}", (kind, &route.name, &route.defined, &cause, &place.proxy, &place.service));
        let index = *self.repeatable.entry(key).or_insert(self.plan.risks.len());
        match self.plan.risks.get_mut(index) {
            Some(earlier) => earlier.place.merge(place),
            None => self.risk(kind, &route.name, place, cause),
        }
    }

    /// Records each policy or resource that differs. Those of something that is added or removed are returned as its
    /// details instead.
    pub(super) fn parts(
        &mut self,
        kind: &'static str,
        parts: &Sides<'_, Settings>,
        place: impl FnOnce() -> Place,
    ) -> Vec<String> {
        let Some((old, new)) = parts.both() else { return parts.details() };
        if old.is_empty() && new.is_empty() {
            return Vec::new();
        }
        let place = place();
        for (name, part) in parts.entries() {
            let Some(text) = part.describe() else { continue };
            let subject = Subject { kind, name, place: &place, defined: part.text(|part| &part.defined) };
            let details = if text.is_empty() { Vec::new() } else { vec![text.clone()] };
            self.record_once(subject, part.change(), details, Some(text));
        }
        Vec::new()
    }

    pub(super) fn routes(&mut self, pairing: &Pairing<'_>, place: &Place) {
        for (route, is_moved) in pairing.in_order() {
            let Some(shown) = route.new.or(route.old).filter(|shown| !shown.is_implicit) else { continue };
            let mut details = Vec::new();
            match route.both() {
                Some((old, new)) => {
                    if Pairing::stable_name(old) != Pairing::stable_name(new) {
                        details.push(format!("name: {} -> {}", old.name, new.name));
                    }
                    if old.matches != new.matches {
                        details.push(match (&old.matches.summary, &new.matches.summary) {
                            (old, new) if old == new => {
                                format!("matches: {new} (differs in a value that is not shown)")
                            }
                            (old, new) => format!("matches: {old} -> {new}"),
                        });
                    }
                    details.extend(route.part(|route| &route.action).describe());
                    details.extend(is_moved.then(|| "it moves among the other routes".into()));
                }
                None => details.push(format!("{}: {}", shown.matches.summary, shown.action.summary)),
            }
            let of_route = || Place { routes: [shown.name.clone()].into(), ..place.clone() };
            details.extend(self.parts("policy", &route.part(|route| &route.policies), of_route));
            // Each of a Gateway's listeners gives a rule its own hosts.
            let MatchOutline { hosts, path, conditions, summary: _ } = &shown.matches;
            let hosts = if Pairing::stable_name(shown).ends_with("/rule") { &[][..] } else { hosts };
            let subject = Subject { kind: "route", name: &shown.name, place, defined: &shown.defined };
            self.record_once(
                subject,
                route.change(),
                details,
                Some(format!("{:?}", (hosts, path, conditions))),
            );
            if let Some(new) = route.new.filter(|new| new.fails && !route.old.is_some_and(|old| old.fails)) {
                self.risk_of_route(
                    RiskKind::RouteFails,
                    new,
                    place,
                    format!("it would {}", new.action.summary),
                );
            }
        }
    }
}
