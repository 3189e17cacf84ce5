//! Reads a policy's spec with the reader of the files, and resolves its references as far as ReferenceGrants allow.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use steerway_model::config::{Environment, FileText, Format, Node, Reader, quoted, yaml};
use steerway_model::validate::InvalidValue;
use steerway_model::{Name, Origin, Policies, Rollout};
use steerway_policy::ServiceTraffic;

use super::secret::{self, PolicySecret};
use super::spec::{ListenerPolicyConfig, RoutePolicyConfig, ServicePolicyConfig, Settings};
use crate::gateway::api::policy::PolicySpec;
use crate::gateway::api::{ApiKind, ApiObject, ObjectId};
use crate::gateway::condition_reason::ConditionReason;
use crate::gateway::references::Grants;
use crate::object::ObjectKey;
use crate::reflector::Reflector;
use crate::service::{self, KubeService};

/// A condition's message is for people, who fix a few errors at a time.
const MAX_ERRORS_SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Referents<'a> {
    pub(super) secrets: &'a Reflector<PolicySecret>,
    pub(super) services: &'a Reflector<KubeService>,
    pub(super) grants: &'a Grants,
}

pub(super) struct ReadPolicy {
    pub(super) object: ApiObject<PolicySpec>,
    /// For an invalid policy that may be a guard, these fail closed. For any other invalid one they are empty.
    pub(super) settings: Settings,
    pub(super) rejection: Option<ConditionReason>,
    pub(super) references: References,
}

/// The objects whose change has the policy read again, whether they exist or not.
#[derive(Default)]
pub(super) struct References {
    pub(super) secrets: BTreeSet<ObjectKey>,
    pub(super) services: BTreeSet<ObjectKey>,
    /// Each service that was found, with its Service and the name of its port.
    pub(super) ports: Vec<(Name, ObjectKey, String)>,
}

impl ReadPolicy {
    pub(super) fn new(object: ApiObject<PolicySpec>, referents: Referents<'_>) -> Self {
        let id = object.id();
        let mut environment = Namespaced {
            policy: id,
            origin: Origin::object(id),
            referents,
            references: References::default(),
            is_denied: false,
        };
        let outcome = match &object.spec.error {
            Some(error) => Err(error.message.clone()),
            None => read(&object, &mut environment),
        };
        let Namespaced { origin, references, is_denied, .. } = environment;
        let (settings, rejection) = match outcome {
            Ok(settings) => (settings, None),
            Err(cause) => {
                let reason = if is_denied { "RefNotPermitted" } else { "Invalid" };
                let (policies, effect) = if may_be_a_guard(&object) {
                    (Policies::invalid(format!("the {id} is not valid"), origin), effect_of_failure(id.kind))
                } else {
                    (Policies::default(), "it is ignored")
                };
                // Without a rollout, a change that has halted would reach every Envoy.
                let is_staged =
                    id.kind == ApiKind::ListenerPolicy && object.spec.keys.contains_key("rollout");
                let staging = if is_staged { ", but for a rollout with the default stages" } else { "" };
                (
                    Settings { policies, rollout: is_staged.then(Rollout::default), ..Settings::default() },
                    Some(ConditionReason::new(reason, format!("{effect}{staging}: {cause}"))),
                )
            }
        };
        Self { object, settings, rejection, references }
    }
}

/// What it means for a policy of this kind to fail closed.
pub(super) fn effect_of_failure(kind: ApiKind) -> &'static str {
    match kind {
        ApiKind::ServicePolicy => "the sidecars and xDS-enabled gRPC servers of its targets deny all calls",
        _ => "its targets refuse all traffic",
    }
}

fn may_be_a_guard(object: &ApiObject<PolicySpec>) -> bool {
    let mut keys = object.spec.keys.keys();
    match object.id().kind {
        _ if object.spec.error.is_some() => true,
        ApiKind::ServicePolicy => !keys.all(|key| ServiceTraffic::is_harmless_key(key)),
        // Address rules depend on the other keys.
        ApiKind::ListenerPolicy => !keys.all(|key| ["access_log", "tracing", "rollout"].contains(&&**key)),
        // Raw configuration may hold anything.
        _ => !keys
            .all(|key| key == "allow_override" || (key != "envoy" && steerway_policy::is_harmless_key(key))),
    }
}

fn read(object: &ApiObject<PolicySpec>, environment: &mut Namespaced<'_>) -> Result<Settings, String> {
    // With one key on each line, an error's line tells its key.
    let keys = &object.spec.keys;
    let lines: Vec<_> = keys.iter().map(|(key, value)| format!("{}: {value}", Value::from(&**key))).collect();
    let text =
        Arc::new(FileText { path: Path::new("").into(), content: format!("{{{}}}", lines.join(",\n")) });
    let parsed = yaml::parse(&text.content);
    let mut reader = Reader::new(text.clone(), environment);
    reader.context.owner = object.id().to_string().into();
    for error in parsed.errors {
        reader.error(error.span, error.problem, error.fix);
    }
    let read: fn(&Node, &mut Reader) -> _ = match object.id().kind {
        ApiKind::ListenerPolicy => ListenerPolicyConfig::read,
        ApiKind::ServicePolicy => ServicePolicyConfig::read,
        _ => RoutePolicyConfig::read,
    };
    let settings = parsed.documents.first().and_then(|spec| read(spec, &mut reader));
    let errors = reader.diagnostics.iter().filter(|diagnostic| diagnostic.is_error).map(|error| {
        let key = keys.keys().nth((error.at.span.line as usize).saturating_sub(1)).map_or("", String::as_str);
        format!("in {}: {}; {}", quoted(key), error.problem, error.fix)
    });
    let mut errors: Vec<_> = errors.collect();
    let has_section = object.spec.target_refs.iter().any(|target| target.section_name.is_some());
    if has_section && settings.as_ref().is_some_and(|settings: &Settings| settings.rollout.is_some()) {
        errors.push("`rollout` is for a whole Gateway; put it in a policy without a sectionName".into());
    }
    if errors.len() > MAX_ERRORS_SHOWN {
        let more = errors.split_off(MAX_ERRORS_SHOWN).len();
        errors.push(format!("It has {}", steerway_util::text::count(more, "more error")));
    }
    settings.filter(|_| errors.is_empty()).ok_or_else(|| errors.join(". "))
}

/// What a policy can refer to from its namespace.
struct Namespaced<'a> {
    policy: &'a ObjectId,
    origin: Origin,
    referents: Referents<'a>,
    references: References,
    /// Whether a reference lacks its ReferenceGrant.
    is_denied: bool,
}

impl Namespaced<'_> {
    /// Reads `NAME` or `NAMESPACE/NAME`.
    fn permitted(&mut self, kind: &str, reference: &str) -> Result<ObjectKey, InvalidValue> {
        let (namespace, name) = reference.split_once('/').unwrap_or((&self.policy.key.namespace, reference));
        let key = ObjectKey::new(namespace, name);
        self.referents.grants.check(self.policy, kind, &key).map_err(|denial| {
            self.is_denied = true;
            let (problem, fix) = denial.message.rsplit_once("; ").unwrap_or_default();
            InvalidValue::new(problem, fix)
        })?;
        Ok(key)
    }
}

impl Environment for Namespaced<'_> {
    fn load(&mut self, reference: &str) -> Result<String, InvalidValue> {
        let Some((secret, entry)) =
            reference.rsplit_once('/').filter(|(secret, _)| !secret.starts_with(['/', '.']))
        else {
            let fix = "write SECRET/KEY, or NAMESPACE/SECRET/KEY: a policy reads no file";
            return Err(InvalidValue::new(format!("{} is not a key of a Secret", quoted(reference)), fix));
        };
        let key = self.permitted("Secret", secret)?;
        self.references.secrets.insert(key.clone());
        let object = self.referents.secrets.get(&key).ok_or_else(|| {
            let fix = format!("create it with `kubectl create secret generic --type {}`", secret::TYPE);
            InvalidValue::new(
                format!("there is no Secret {} of the type {}", quoted(&key.to_string()), secret::TYPE),
                fix,
            )
        })?;
        let missing =
            || InvalidValue::new(format!("the Secret {key} has no key {}", quoted(entry)), "add it");
        match encoding_rs::UTF_8.decode(&object.body.0.get(entry).ok_or_else(missing)?.0) {
            (text, _, false) => Ok(text.into_owned()),
            _ => {
                Err(InvalidValue::new(format!("{} is not UTF-8 text", quoted(reference)), "save it as that"))
            }
        }
    }

    fn service(&mut self, reference: &str) -> Result<Name, InvalidValue> {
        let Some((service, port)) = reference.rsplit_once(':') else {
            return Err(InvalidValue::new(
                format!("{} is not a port of a Service", quoted(reference)),
                "write NAME:PORT, or NAMESPACE/NAME:PORT",
            ));
        };
        let key = self.permitted("Service", service)?;
        self.references.services.insert(key.clone());
        let unusable = |problem: &str, fix| {
            InvalidValue::new(format!("the Service {} {problem}", quoted(&key.to_string())), fix)
        };
        let object =
            self.referents.services.get(&key).ok_or_else(|| unusable("does not exist", "create it"))?;
        if object.body.is_external_name {
            return Err(unusable(
                "is an ExternalName, which could lead anywhere without a grant",
                "name the Service behind it",
            ));
        }
        let found = object.body.ports.iter().find(|own| own.name == port || port.parse() == Ok(own.number));
        let port = found.ok_or_else(|| {
            unusable(&format!("has no TCP port {}", quoted(port)), "write one of its numbers or names")
        })?;
        let name = service::name_of(&key, port.number);
        self.references.ports.push((name.clone(), key, port.name.clone()));
        Ok(name)
    }

    fn tenant(&self) -> Option<(&Origin, &str)> {
        Some((&self.origin, &self.policy.key.namespace))
    }
}
