//! The policies by what they are attached to.

use std::collections::{BTreeSet, HashMap};

use steerway_model::{Guard, Name, Origin, Policies, PolicyEntry};

use super::read::{ReadPolicy, effect_of_failure};
use super::spec::Settings;
use crate::gateway::api::route::RouteSpec;
use crate::gateway::api::{ApiKind, ApiObject, GROUP, ObjectId, ObjectRef};
use crate::gateway::condition_reason::ConditionReason;
use crate::object::ObjectKey;
use crate::service::KubeService;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum TargetKind {
    GatewayApi(ApiKind),
    Ingress,
    Service,
}

impl TargetKind {
    /// What a policy of this kind may be attached to.
    pub(super) fn for_policy(kind: ApiKind) -> Vec<Self> {
        use ApiKind::{Gateway, GrpcRoute, HttpRoute, ListenerSet, TcpRoute, TlsRoute};
        match kind {
            ApiKind::ServicePolicy => vec![Self::Service],
            ApiKind::ListenerPolicy => vec![Self::GatewayApi(Gateway)],
            _ => [Gateway, ListenerSet, HttpRoute, GrpcRoute, TlsRoute, TcpRoute]
                .map(Self::GatewayApi)
                .into_iter()
                .chain([Self::Ingress])
                .collect(),
        }
    }

    pub(super) fn group_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::GatewayApi(kind) => (GROUP, kind.name()),
            Self::Ingress => ("networking.k8s.io", "Ingress"),
            Self::Service => ("", "Service"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Target {
    /// The kind of the policies.
    pub(super) policy: ApiKind,
    pub(super) kind: TargetKind,
    pub(super) key: ObjectKey,
    /// A listener, a rule or a port, by its name.
    pub(super) section: Option<String>,
}

impl Target {
    /// A target is always in the policy's own namespace. The kind alone tells it, so a wrong group drops no guard.
    pub(super) fn of(policy: &ObjectId, reference: &ObjectRef) -> Option<Self> {
        let kind = TargetKind::for_policy(policy.kind)
            .into_iter()
            .find(|kind| reference.kind.as_deref() == Some(kind.group_and_name().1))?;
        let key = policy.key.sibling(&reference.name.as_str().into());
        let section = reference.section_name.clone().filter(|_| kind != TargetKind::Ingress);
        Some(Self { policy: policy.kind, kind, key, section })
    }
}

#[derive(Default)]
pub(crate) struct PolicyIndex {
    by_target: HashMap<Target, Settings>,
    pub(super) conflicts: HashMap<(ObjectId, Target), ConditionReason>,
    /// The sections of each object that a policy guards, and that policy.
    guarded_sections: HashMap<(TargetKind, ObjectKey), Vec<(String, ObjectId)>>,
    /// The Service and the port's name behind each service that a policy names.
    ports: HashMap<Name, (ObjectKey, String)>,
}

impl PolicyIndex {
    /// `policies` has the oldest first.
    pub(super) fn new(policies: &[&ReadPolicy]) -> Self {
        let mut index = Self::default();
        for policy in policies {
            let id = policy.object.id();
            index.ports.extend(
                policy
                    .references
                    .ports
                    .iter()
                    .map(|(name, key, port)| (name.clone(), (key.clone(), port.clone()))),
            );
            let targets: BTreeSet<_> = policy
                .object
                .spec
                .target_refs
                .iter()
                .filter_map(|reference| Target::of(id, reference))
                .collect();
            for target in targets {
                let mut own = policy.settings.clone();
                if matches!(target.kind, TargetKind::GatewayApi(ApiKind::Gateway | ApiKind::ListenerSet))
                    && !own.allows_override
                {
                    own.policies.enforce_guards();
                }
                if let Some(section) = target.section.as_ref().filter(|_| own.policies.has_guard()) {
                    let sections = index.guarded_sections.entry((target.kind, target.key.clone()));
                    sections.or_default().push((section.clone(), id.clone()));
                }
                let conflict = merge(index.by_target.entry(target.clone()).or_default(), own, id.kind);
                index.conflicts.extend(conflict.map(|conflict| ((id.clone(), target), conflict)));
            }
        }
        index
    }

    /// The targets whose settings differ between the two.
    pub(super) fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Target> {
        self.by_target
            .keys()
            .chain(other.by_target.keys())
            .filter(|target| self.by_target.get(target) != other.by_target.get(target))
    }

    /// What is attached to the first of these sections that has any, and to the whole object.
    fn settings<'a>(
        &self,
        policy: ApiKind,
        kind: TargetKind,
        key: &ObjectKey,
        sections: impl IntoIterator<Item = &'a str>,
    ) -> Settings {
        let mut settings = Settings::default();
        if self.by_target.is_empty() {
            return settings;
        }
        for section in sections.into_iter().map(Some).chain([None]) {
            let target = Target { policy, kind, key: key.clone(), section: section.map(Into::into) };
            self.by_target.get(&target).into_iter().for_each(|wider| settings.inherit(wider));
        }
        settings
    }

    /// The RoutePolicies of a rule of a route, or of a listener of a Gateway or a ListenerSet.
    pub(in crate::gateway) fn of_section(&self, object: &ObjectId, section: Option<&str>) -> Policies {
        self.settings(ApiKind::RoutePolicy, TargetKind::GatewayApi(object.kind), &object.key, section)
            .policies
    }

    /// What is attached to the target itself, without what it inherits.
    pub(super) fn only_at(&self, target: &Target) -> &Policies {
        self.by_target.get(target).map_or(Policies::NONE, |settings| &settings.policies)
    }

    /// What closes a route, if a guard names a rule that it lacks. Any of its rules may be the one that was meant.
    pub(in crate::gateway) fn misplaced_guard(&self, route: &ApiObject<RouteSpec>) -> Option<Policies> {
        let exists = |name: &String| route.spec.rules.iter().any(|rule| rule.name.as_ref() == Some(name));
        self.guard_without_section(TargetKind::GatewayApi(route.id().kind), route.key(), "rule", exists)
    }

    /// Like `misplaced_guard`, for the ports of a Service.
    pub(crate) fn misplaced_port_guard(&self, key: &ObjectKey, service: &KubeService) -> Option<Policies> {
        self.guard_without_section(TargetKind::Service, key, "port", |name| service.has_port_named(name))
    }

    fn guard_without_section(
        &self,
        kind: TargetKind,
        key: &ObjectKey,
        what: &str,
        exists: impl Fn(&String) -> bool,
    ) -> Option<Policies> {
        let (_, policy) =
            self.guarded_sections.get(&(kind, key.clone()))?.iter().find(|(name, _)| !exists(name))?;
        Some(Policies::invalid(
            format!("the {policy} guards a {what} that does not exist"),
            Origin::object(policy),
        ))
    }

    /// What the routes of a listener inherit. A ListenerSet may belong to another than its Gateway.
    pub(in crate::gateway) fn of_listener(
        &self,
        gateway: &ObjectId,
        owner: &ObjectId,
        listener: &str,
    ) -> Policies {
        let mut policies = self.of_section(owner, Some(listener));
        if owner != gateway {
            policies.inherit(&self.of_section(gateway, None));
        }
        policies
    }

    /// The ListenerPolicies of a port that has these of the Gateway's own listeners.
    pub(in crate::gateway) fn of_port<'a>(
        &self,
        gateway: &ObjectKey,
        listeners: impl Iterator<Item = &'a str>,
    ) -> Settings {
        self.settings(ApiKind::ListenerPolicy, TargetKind::GatewayApi(ApiKind::Gateway), gateway, listeners)
    }

    pub(crate) fn of_ingress(&self, ingress: &ObjectKey) -> Policies {
        self.settings(ApiKind::RoutePolicy, TargetKind::Ingress, ingress, None).policies
    }

    pub(crate) fn of_service(&self, service: &ObjectKey, port_name: &str) -> Settings {
        self.settings(ApiKind::ServicePolicy, TargetKind::Service, service, Some(port_name))
    }

    pub(in crate::gateway) fn port_behind(&self, service: &str) -> Option<&(ObjectKey, String)> {
        self.ports.get(service)
    }
}

/// Adds a newer policy to those of a target. The older wins a key that both set, but no guard is dropped: two are both
/// enforced, or the target fails closed.
fn merge(older: &mut Settings, newer: Settings, kind: ApiKind) -> Option<ConditionReason> {
    let is_guard = |entry: &PolicyEntry| entry.traits().guard != Guard::No;
    let has_key = |policies: &Policies, key| policies.entries().iter().any(|entry| entry.key == key);
    let mut guards = newer.policies.filtered(is_guard);
    let mut older_guards = older.policies.filtered(|entry| is_guard(entry) && has_key(&guards, entry.key));
    older_guards.enforce_guards();
    guards.inherit(&older_guards);

    let lost = newer
        .policies
        .entries()
        .iter()
        .find(|entry| !is_guard(entry) && has_key(&older.policies, entry.key))
        .map(|entry| entry.key);
    let lost = lost.or((older.balancer.is_some() && newer.balancer.is_some()).then_some("balancer"));
    let lost = lost.or((older.tls.is_some() && newer.tls.is_some()).then_some("tls"));
    let lost = lost.or((older.rollout.is_some() && newer.rollout.is_some()).then_some("rollout"));
    let message = match (guards.conflict(), lost) {
        (Some(cause), _) => Some(format!("{}, since {cause}; keep one of them", effect_of_failure(kind))),
        (None, Some(key)) => Some(format!(
            "an older policy on the same target sets `{key}`, so that one is used; its other keys apply"
        )),
        (None, None) => None,
    };
    guards.inherit_from_same_owner(&older.policies);
    older.policies = guards;
    older.inherit(&newer);
    message.map(|message| ConditionReason::new("Conflicted", message))
}
