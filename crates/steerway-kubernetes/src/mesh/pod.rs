//! Pods, as far as the mesh needs them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde_json::Value;
use steerway_model::Name;

use super::annotations::{INJECTED, Mode, PodSettings};
use crate::object::{ApiResource, ObjectKind, ObjectMeta};
use crate::wire::structs;

structs! {
    PodWire { spec: PodSpec, status: PodStatus }
    PodSpec { service_account_name: String, containers: Vec<Container>, init_containers: Vec<Container> }
    Container { ports: Vec<ContainerPort> }
    ContainerPort { name: String, container_port: u16 }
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
        let ports =
            spec.containers.into_iter().chain(spec.init_containers).flat_map(|container| container.ports);
        let account =
            if spec.service_account_name.is_empty() { "default" } else { &spec.service_account_name };
        Self(Some(Box::new(MemberPod {
            mode,
            service_account: account.into(),
            addresses: status.pod_ips.iter().filter_map(|address| address.ip.parse().ok()).collect(),
            labels: meta.labels.clone(),
            settings: settings.unwrap_or_default(),
            named_ports: ports.map(|port| (port.name, port.container_port)).collect(),
        })))
    }
}
