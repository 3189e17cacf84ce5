//! The status of each policy: an entry for each of its ancestors, as Gateway API's policy attachment has it.

use std::collections::BTreeMap;

use serde_json::json;
use steerway_model::{Name, Policies};

use super::index::{PolicyIndex, Target, TargetKind};
use super::read::ReadPolicy;
use crate::gateway::Gateways;
use crate::gateway::api::{ApiKind, ObjectId};
use crate::gateway::attachment::{Attachment, Parent};
use crate::gateway::condition_reason::ConditionReason;
use crate::gateway::status::{Condition, StatusEntry};
use crate::ingress::{self, Ingresses};
use crate::object::ObjectKey;
use crate::reflector::Reflector;
use crate::service::KubeService;

/// The objects that policies may be attached to.
#[derive(Clone, Copy)]
pub(crate) struct PolicyTargets<'a> {
    pub(crate) gateways: Option<&'a Gateways>,
    pub(crate) ingresses: Option<&'a Ingresses>,
    pub(crate) services: &'a Reflector<KubeService>,
}

/// For a Gateway or a route it is the Gateway, and for any other target the target.
pub(super) type Ancestor = (TargetKind, ObjectKey);

/// Why the policy is not accepted, for each ancestor.
pub(super) type Verdicts = BTreeMap<Ancestor, Option<ConditionReason>>;

pub(super) fn verdicts(policy: &ReadPolicy, index: &PolicyIndex, targets: PolicyTargets<'_>) -> Verdicts {
    let id = policy.object.id();
    let mut verdicts = Verdicts::new();
    for target in policy.object.spec.target_refs.iter().filter_map(|reference| Target::of(id, reference)) {
        let conflict = || index.conflicts.get(&(id.clone(), target.clone())).cloned();
        for (ancestor, rejection) in targets.ancestors(&target, index) {
            let verdict = verdicts.entry(ancestor).or_default();
            *verdict = verdict.take().or(policy.rejection.clone()).or(rejection).or_else(conflict);
        }
    }
    verdicts
}

pub(super) fn entries(verdicts: &Verdicts) -> Vec<StatusEntry> {
    let entry = |((kind, key), rejection): (&Ancestor, &Option<ConditionReason>)| {
        let (group, name) = kind.group_and_name();
        let concerns: Option<Name> = match kind {
            TargetKind::GatewayApi(ApiKind::Gateway) => Some(key.to_string().into()),
            TargetKind::Ingress => Some(ingress::PROXY.into()),
            TargetKind::GatewayApi(_) | TargetKind::Service => None,
        };
        StatusEntry {
            fields: json!({"ancestorRef": {"group": group, "kind": name, "namespace": key.namespace, "name": key.name}}),
            conditions: vec![Condition::true_unless("Accepted", rejection.as_ref())],
            concerns,
        }
    };
    verdicts.iter().map(entry).collect()
}

fn not_found(target: &Target, what: &str) -> Option<ConditionReason> {
    let kind = target.kind.group_and_name().1;
    Some(ConditionReason::new(
        "TargetNotFound",
        format!("it applies to nothing at the {kind} {}, which {what}", target.key),
    ))
}

impl PolicyTargets<'_> {
    /// There are none for a target that belongs to another controller.
    fn ancestors(self, target: &Target, index: &PolicyIndex) -> Vec<(Ancestor, Option<ConditionReason>)> {
        let itself = |rejection| vec![((target.kind, target.key.clone()), rejection)];
        let missing = || itself(not_found(target, "does not exist"));
        match target.kind {
            TargetKind::Service => self.services.get(&target.key).map_or_else(missing, |service| {
                let has_port = target.section.as_ref().is_none_or(|name| service.body.has_port_named(name));
                itself(match has_port {
                    true => None,
                    false if index.only_at(target).has_guard() => Some(ConditionReason::new(
                        "TargetNotFound",
                        format!("the Service {} has no port of that sectionName, so its xDS-enabled gRPC servers deny all calls; write the port's name", target.key),
                    )),
                    false => not_found(target, "has no port of that sectionName"),
                })
            }),
            TargetKind::Ingress => match self.ingresses.map(|ingresses| ingresses.is_ours(&target.key)) {
                Some(Some(true)) => itself(None),
                Some(None) => missing(),
                Some(Some(false)) | None => Vec::new(),
            },
            TargetKind::GatewayApi(kind) => {
                let id = ObjectId { kind, key: target.key.clone() };
                let Some(gateways) = self.gateways else { return Vec::new() };
                let Some(found) = gateways.ancestors(&id, target, index) else { return missing() };
                found
                    .into_iter()
                    .map(|(gateway, rejection)| {
                        ((TargetKind::GatewayApi(ApiKind::Gateway), gateway), rejection)
                    })
                    .collect()
            }
        }
    }
}

impl Gateways {
    /// The Gateways of ours that a target is a part of. `None` if it does not exist.
    fn ancestors(
        &self,
        id: &ObjectId,
        target: &Target,
        index: &PolicyIndex,
    ) -> Option<Vec<(ObjectKey, Option<ConditionReason>)>> {
        let section = target.section.as_deref();
        if let Some(merged) = self.merged_gateways.of(id) {
            let has_it = merged
                .listeners
                .iter()
                .any(|listener| listener.owner == *id && Some(&*listener.name) == section);
            let rejection = match section {
                Some(_) if !has_it => not_found(target, "has no listener of that sectionName"),
                _ if id == merged.gateway.id() => None,
                _ => overridden(&index.of_section(id, section), &index.of_section(merged.gateway.id(), None)),
            };
            return Some(vec![(merged.gateway.key().clone(), rejection)]);
        }
        let Some(attached) = self.routes.get(id) else {
            let exists = match id.kind {
                ApiKind::Gateway => self.objects.gateways.get(&id.key).is_some(),
                ApiKind::ListenerSet => self.objects.sets.get(&id.key).is_some(),
                _ => self.objects.route(id).is_some(),
            };
            return exists.then(Vec::new);
        };
        let has_rule =
            section.is_none() || attached.route.spec.rules.iter().any(|rule| rule.name.as_deref() == section);
        let own = index.of_section(id, section);
        let own_section = index.only_at(target);
        let of_attachment = |attachment: &Attachment| {
            let Parent::Gateway(key) = &attachment.parent else { return None };
            let merged = self.merged_gateways.by_gateway.get(key)?;
            let mut listeners =
                attachment.sections.iter().flatten().filter_map(|&section| merged.listeners.get(section));
            let rejection = match has_rule {
                true => listeners.find_map(|listener| {
                    overridden(&own, &index.of_listener(merged.gateway.id(), &listener.owner, &listener.name))
                }),
                false if own_section.has_guard() => Some(ConditionReason::new(
                    "TargetNotFound",
                    format!(
                        "the {id} has no rule of that sectionName, so all its rules refuse traffic; correct the name"
                    ),
                )),
                false => not_found(target, "has no rule of that sectionName"),
            };
            Some((key.clone(), rejection))
        };
        Some(attached.attachments.iter().filter_map(of_attachment).collect())
    }
}

/// Why policies do not hold as they are written below the guards that a Gateway enforces.
fn overridden(own: &Policies, wider: &Policies) -> Option<ConditionReason> {
    let mut effective = own.clone();
    effective.inherit(wider);
    let is_on = |key| effective.entries().iter().any(|entry| entry.key == key && entry.value.is_some());
    let message = match (
        effective.conflict(),
        own.entries().iter().find(|entry| entry.value.is_none() && is_on(entry.key)),
    ) {
        (Some(cause), _) => format!("its target refuses all traffic, since {cause}; remove one of them"),
        (None, Some(entry)) => {
            format!("it cannot turn off `{}`, which the Gateway enforces; its other keys apply", entry.key)
        }
        (None, None) => return None,
    };
    Some(ConditionReason::new("Conflicted", message))
}
