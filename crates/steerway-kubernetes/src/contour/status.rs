//! The status of an HTTPProxy or an ExtensionService, in Contour's form.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};
use steerway_model::Host;

use super::objects::{CurrentStatus, HttpProxy};
use super::report::{Problem, Report};
use crate::ingress::status::load_balancer;
use crate::object::{Object, ObjectKind};
use crate::pending_writes::StatusWrite;

const VALID: &str = "Valid";
pub(crate) const ORPHANED: &str = "Orphaned";

pub(super) fn orphaned() -> Problem {
    Problem::new(ORPHANED, ORPHANED, "this HTTPProxy is not part of a delegation chain from a root HTTPProxy")
}

/// `None` if the object has that status already.
pub(super) fn write<T: ObjectKind>(
    object: &Object<T>,
    current: &CurrentStatus,
    report: &Report,
    addresses: &[Host],
) -> Option<Arc<StatusWrite>> {
    let old: Value = serde_json::from_str(&current.json).unwrap_or_default();
    let mut conditions = old["conditions"].as_array().cloned().unwrap_or_default();
    let place = conditions.iter().position(|condition| condition["type"] == VALID);
    let own = condition(T::RESOURCE.kind, current.generation, report, place.map(|place| &conditions[place]));
    let mut status = json!({});
    if T::RESOURCE == HttpProxy::RESOURCE {
        let (state, description) = match report.errors.first() {
            None => ("valid", own["message"].clone()),
            Some(error) if error.reason == ORPHANED => ("orphaned", json!(error.message)),
            Some(_) => ("invalid", own["message"].clone()),
        };
        status = json!({"currentStatus": state, "description": description});
        // The addresses that are in the status may be right, and DNS records depend on them.
        if !addresses.is_empty() {
            status["loadBalancer"] = load_balancer(addresses);
        }
    }
    match place {
        Some(place) => conditions[place] = own,
        None => conditions.push(own),
    }
    status["conditions"] = conditions.into();
    if status.as_object()?.iter().all(|(key, value)| old[key] == *value) {
        return None;
    }
    // The patch replaces all conditions, so it must not apply to a newer version.
    let patch =
        json!({"metadata": {"uid": object.uid, "resourceVersion": current.version}, "status": status});
    Some(Arc::new(StatusWrite::new(T::RESOURCE, object.key.clone(), &patch)))
}

fn condition(kind: &str, generation: i64, report: &Report, old: Option<&Value>) -> Value {
    let (status, reason, message) = if report.errors.is_empty() {
        ("True", VALID, format!("Valid {kind}"))
    } else {
        ("False", "ErrorPresent", "At least one error present, see Errors for details".into())
    };
    let since = match old.filter(|old| old["status"] == status) {
        Some(old) => old["lastTransitionTime"].clone(),
        None => humantime::format_rfc3339_seconds(SystemTime::now()).to_string().into(),
    };
    let mut condition = json!({
        "type": VALID, "status": status, "reason": reason, "message": message,
        "observedGeneration": generation, "lastTransitionTime": since,
    });
    for (key, problems) in [("errors", &report.errors), ("warnings", &report.warnings)] {
        if !problems.is_empty() {
            condition[key] = sub_conditions(problems);
        }
    }
    condition
}

fn sub_conditions(problems: &BTreeSet<Problem>) -> Value {
    let entry = |Problem { r#type, reason, message }: &Problem| json!({"type": r#type, "status": "True", "reason": reason, "message": message});
    problems.iter().map(entry).collect()
}
