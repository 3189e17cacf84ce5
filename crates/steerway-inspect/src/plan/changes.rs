//! Collects the changes and risks of a plan.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::outline::{RouteOutline, Setting, Settings};
use super::pairing::Pairing;
use super::report::{ChangeType, Place, Plan, PlannedChange, RiskKind};

/// Who gets a change.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Audience {
    /// All Envoys of these.
    pub proxies: BTreeSet<String>,
    /// The gRPC clients that subscribe to one of these services.
    pub grpc_services: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub(super) struct Changes {
    pub(super) plan: Plan,
    pub(super) audience: Audience,
    /// How often anything was recorded, also if it was merged with an earlier change.
    pub(super) count: usize,
    /// The place in the plan of each change and risk of a route, by all that it says but its listener.
    of_routes: HashMap<String, usize>,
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
        let Subject { kind, name, place, defined } = subject;
        if change == ChangeType::Changed && details.is_empty() {
            return;
        }
        self.count += 1;
        // One route of Kubernetes is on several listeners, and in several tables.
        if kind == "route" || place.route.is_some() {
            let key = format!(
                "{:?}",
                (kind, name, change, defined, &details, &place.proxy, &place.service, &place.route)
            );
            let index = *self.of_routes.entry(key).or_insert(self.plan.changes.len());
            if let Some(earlier) = self.plan.changes.get_mut(index) {
                return add_listeners(&mut earlier.place, place);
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
        let index = *self.of_routes.entry(key).or_insert(self.plan.risks.len());
        match self.plan.risks.get_mut(index) {
            Some(earlier) => add_listeners(&mut earlier.place, place),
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
            self.record(subject, part.change(), if text.is_empty() { Vec::new() } else { vec![text] });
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
            let of_route = || Place { route: Some(shown.name.clone()), ..place.clone() };
            details.extend(self.parts("policy", &route.part(|route| &route.policies), of_route));
            self.record(
                Subject { kind: "route", name: &shown.name, place, defined: &shown.defined },
                route.change(),
                details,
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

fn add_listeners(place: &mut Place, more: &Place) {
    for listener in &more.listeners {
        if !place.listeners.contains(listener) {
            place.listeners.push(listener.clone());
        }
    }
}
