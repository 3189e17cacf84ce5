//! The addresses in an object's status.

use std::sync::Arc;

use serde_json::{Value, json};
use steerway_model::Host;

use super::objects::Ingress;
use crate::object::Object;
use crate::pending_writes::StatusWrite;

pub(crate) fn load_balancer(addresses: &[Host]) -> Value {
    let entry = |host: &Host| match host {
        Host::Ip(ip) => json!({"ip": ip}),
        Host::Dns(name) => json!({"hostname": name.trim_end_matches('.')}),
    };
    json!({"ingress": addresses.iter().map(entry).collect::<Value>()})
}

/// `None` if the status can stay as it is.
pub(super) fn of_ingress(
    ingress: &Object<Ingress>,
    is_ours: bool,
    addresses: &[Host],
) -> Option<Arc<StatusWrite>> {
    // The addresses that are in the status may be right, and DNS records depend on them.
    if addresses.is_empty() {
        return None;
    }
    let shows_ours = load_balancer(&ingress.body.addresses) == load_balancer(addresses);
    let wanted = match (is_ours, shows_ours) {
        (true, false) => addresses,
        // The status of an Ingress that has moved to another class is that controller's to write.
        (false, true) if ingress.body.class.is_none() => &[],
        _ => return None,
    };
    Some(StatusWrite::of(ingress, json!({"loadBalancer": load_balancer(wanted)})))
}
