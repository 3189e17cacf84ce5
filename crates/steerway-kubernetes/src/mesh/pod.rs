//! Pods, as far as the mesh needs them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde_json::Value;
use steerway_model::Name;

use super::annotations::{INJECTED, Mode, PodSettings};
use super::containers::{CAPTURE, EXCLUDE_INBOUND};
use crate::object::{ApiResource, ObjectKind, ObjectMeta};
use crate::wire::structs;

structs! {
    PodWire { spec: PodSpec, status: PodStatus }
    PodSpec { service_account_name: String, containers: Vec<Container>, init_containers: Vec<Container> }
    Container { name: String, args: Vec<String>, restart_policy: String, ports: Vec<ContainerPort> }
    ContainerPort { name: String, protocol: String, container_port: u16 }
    PodStatus { #[serde(rename = "podIPs")] pod_ips: Vec<PodIp> }
    PodIp { ip: String }
}

/// Of any other Pod it is enough to know that it is no member.
#[derive(Clone, PartialEq)]
pub(super) struct Pod(pub(super) Option<Box<MemberPod>>);

#[derive(Clone, PartialEq)]
pub(super) struct MemberPod {
    pub(super) mode: Mode,
    pub(super) service_account: Name,
    pub(super) addresses: Vec<IpAddr>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) settings: PodSettings,
    named_ports: BTreeMap<String, u16>,
}

impl MemberPod {
    /// `target` is a Service's `targetPort`.
    pub(super) fn port(&self, target: &Value, service_port: u16) -> Option<u16> {
        match target {
            Value::String(name) => self.named_ports.get(name).copied(),
            number => Some(number.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(service_port)),
        }
    }
}

impl PodSpec {
    /// A name is unique only in its container. Kubernetes takes the first, and looks at sidecars last.
    fn named_ports(&self) -> BTreeMap<String, u16> {
        let sidecars = self.init_containers.iter().filter(|container| container.restart_policy == "Always");
        let ports = self.containers.iter().chain(sidecars).flat_map(|container| &container.ports);
        let of_tcp = ports.filter(|port| matches!(&*port.protocol, "" | "TCP"));
        of_tcp.rev().map(|port| (port.name.clone(), port.container_port)).collect()
    }
}

impl ObjectKind for Pod {
    type Wire = PodWire;
    const RESOURCE: ApiResource = ApiResource::new("v1", "Pod", "pods");
    /// A Pod that has ended keeps its address in its status, though another may have it by now.
    const FIELD_SELECTOR: Option<&'static str> = Some("status.phase!=Succeeded,status.phase!=Failed");
    const PAGE_SIZE: usize = 100;

    fn from_wire(meta: &ObjectMeta, PodWire { spec, status }: PodWire) -> Self {
        let injected = meta.annotations.get(INJECTED);
        let Some(mode) = [Mode::Sidecar, Mode::Grpc]
            .into_iter()
            .find(|mode| injected.is_some_and(|own| own == mode.name()))
        else {
            return Self(None);
        };
        // The injector has refused such annotations, so they were edited later.
        let settings = PodSettings::read(&meta.annotations).inspect_err(|cause| {
            tracing::warn!("Pod {}: its annotations for the mesh are ignored: {cause}", meta.key())
        });
        let mut settings = settings.unwrap_or_default();
        // The annotation can be edited, and what is captured cannot.
        if let Some(capture) = spec.init_containers.iter().find(|container| container.name == CAPTURE) {
            let ports = capture.args.iter().filter_map(|arg| arg.strip_prefix(EXCLUDE_INBOUND)?.parse().ok());
            settings.excluded_inbound_ports = ports.collect();
        }
        let account =
            if spec.service_account_name.is_empty() { "default" } else { &spec.service_account_name };
        Self(Some(Box::new(MemberPod {
            mode,
            service_account: account.into(),
            addresses: status.pod_ips.iter().filter_map(|address| address.ip.parse().ok()).collect(),
            labels: meta.labels.clone(),
            settings,
            named_ports: spec.named_ports(),
        })))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;
    use crate::object::Object;

    fn member(spec: Value) -> MemberPod {
        let annotations = json!({INJECTED: Mode::Sidecar.name(), "steerway/exclude-inbound-ports": "8080"});
        let pod = to_raw_value(&json!({"metadata": {"annotations": annotations}, "spec": spec})).unwrap();
        *Object::<Pod>::decode(&ObjectMeta::of(&pod).unwrap(), &pod).unwrap().body.0.unwrap()
    }

    #[test]
    fn a_name_leads_to_the_port_that_kubernetes_picks() {
        let port =
            |name, protocol, number| json!({"name": name, "protocol": protocol, "containerPort": number});
        let pod = member(json!({
            "initContainers": [
                {"ports": [port("admin", "TCP", 1)]},
                {"restartPolicy": "Always", "ports": [port("http", "TCP", 2), port("admin", "TCP", 3)]},
            ],
            "containers": [
                {"ports": [port("http", "UDP", 4)]},
                {"ports": [port("http", "TCP", 5)]},
                {"ports": [port("http", "TCP", 6)]},
            ],
        }));
        assert_eq!(["http", "admin"].map(|name| pod.port(&json!(name), 80)), [Some(5), Some(3)]);
    }

    #[test]
    fn an_edited_annotation_excludes_no_port_that_is_captured() {
        let pod = member(
            json!({"initContainers": [{"name": CAPTURE, "args": [format!("{EXCLUDE_INBOUND}9090")]}]}),
        );
        assert_eq!(pod.settings.excluded_inbound_ports, [9090].into());
    }
}
