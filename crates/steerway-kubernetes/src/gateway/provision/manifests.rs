//! The manifests of a data plane's objects.

use serde_json::{Map, Value, json};
use steerway_model::SocketProtocol;
use steerway_util::names::AGENT_PROGRAM;

use super::data_plane::{ADMIN_PORT, DataPlane, DataPlaneSpec, name_of};
use super::overlay::merge_overlay;
use super::patch::{self, Patches};
use crate::gateway::api::GROUP;
use crate::service::CONTROLLER_ANNOTATION;
use crate::{GatewaySettings, Provisioning};

/// A cloud load balancer goes on sending until several of its health checks have failed.
const PRE_STOP_SECONDS: u32 = 45;
/// The time after that for the agent to drain Envoy and exit.
const STOP_SECONDS: u32 = 35;

pub(super) struct ManifestBuilder<'a> {
    pub(super) data_plane: &'a DataPlane,
    pub(super) spec: &'a DataPlaneSpec,
    pub(super) settings: &'a GatewaySettings,
    pub(super) provisioning: &'a Provisioning,
}

impl ManifestBuilder<'_> {
    fn name(&self) -> String {
        name_of(&self.data_plane.gateway).name.to_string()
    }

    fn selector(&self) -> Value {
        json!({"steerway/gateway": self.name()})
    }

    /// The Gateway's labels and annotations, overridden by ours.
    fn labels_and_annotations(&self) -> Value {
        let infrastructure = &self.spec.infrastructure;
        let mut metadata =
            json!({"labels": infrastructure.labels, "annotations": infrastructure.annotations});
        self.add_own_labels(&mut metadata);
        metadata
    }

    /// They select the Pods and mark the objects as ours, so no patch may change them.
    fn add_own_labels(&self, metadata: &mut Value) {
        let gateway = &self.data_plane.gateway.name;
        let mut labels = json!({});
        labels["steerway/gateway"] = self.name().into();
        labels["app.kubernetes.io/managed-by"] = "steerway".into();
        labels[format!("{GROUP}/gateway-name")] =
            if gateway.len() <= 63 { json!(gateway) } else { self.name().into() };
        let annotations = json!({CONTROLLER_ANNOTATION: self.settings.controller});
        patch::apply(
            &Map::from_iter([("labels".into(), labels), ("annotations".into(), annotations)]),
            metadata,
        );
    }

    fn apply_patches(&self, select: fn(&Patches) -> &Map<String, Value>, manifest: &mut Value) {
        for patches in self.spec.patches.iter().flatten() {
            patch::apply(select(patches), manifest);
            for pointer in ["/metadata", "/spec/template/metadata"] {
                if let Some(metadata) = manifest.pointer_mut(pointer) {
                    self.add_own_labels(metadata);
                }
            }
        }
    }

    fn metadata(&self) -> Value {
        let mut metadata = self.labels_and_annotations();
        metadata["name"] = self.name().into();
        metadata["ownerReferences"] = json!([{
            "apiVersion": self.data_plane.resource.api_version, "kind": "Gateway",
            "name": self.data_plane.gateway.name, "uid": self.data_plane.uid, "controller": true,
        }]);
        metadata
    }

    pub(super) fn secret(&self, data: &Value) -> Value {
        json!({"metadata": self.metadata(), "data": data})
    }

    pub(super) fn service_account(&self) -> Value {
        json!({"metadata": self.metadata(), "automountServiceAccountToken": false})
    }

    pub(super) fn disruption_budget(&self) -> Value {
        let spec = json!({
            "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow",
            "selector": {"matchLabels": self.selector()},
        });
        json!({"metadata": self.metadata(), "spec": spec})
    }

    pub(super) fn service(&self) -> Value {
        let port = |&(port, protocol): &(u16, SocketProtocol)| {
            let name = format!("{}-{port}", protocol.name().to_ascii_lowercase());
            json!({"name": name, "protocol": protocol.name(), "port": port, "targetPort": port})
        };
        let ports: Value = self.spec.ports.iter().map(port).collect();
        let mut service = json!({"metadata": self.metadata(), "spec": {"type": "LoadBalancer", "selector": self.selector(), "ports": ports}});
        // Not `externalIPs`, by which a tenant could take over any address in the cluster.
        if let Some(address) = self.spec.address {
            service["spec"]["loadBalancerIP"] = json!(address);
        }
        merge_overlay(&self.provisioning.overlay.service, &mut service);
        self.apply_patches(|patches| &patches.service, &mut service);
        // The chart sets this for its own type, and the API server refuses it on a Service with no external address.
        if let Some(spec) = service.get_mut("spec").and_then(Value::as_object_mut)
            && spec.get("type").is_some_and(|kind| kind == "ClusterIP")
            && !spec.contains_key("externalIPs")
        {
            spec.shift_remove("externalTrafficPolicy");
        }
        service
    }

    /// The manifest leaves out the number of replicas, which is for a person or an autoscaler to set, and the
    /// listeners, so that an edit of those restarts nothing.
    pub(super) fn deployment(&self) -> Value {
        // In memory, since the cache holds private keys.
        let mut volumes = vec![json!({"name": "state", "emptyDir": {"medium": "Memory"}})];
        if self.provisioning.issuer.is_some() {
            volumes.push(json!({"name": "tls", "secret": {"secretName": self.name(), "defaultMode": 0o444}}));
        }
        if self.provisioning.is_member {
            let token = json!({"path": "token", "audience": steerway_util::mesh::TOKEN_AUDIENCE});
            let projected = json!({"defaultMode": 0o444, "sources": [{"serviceAccountToken": token}]});
            volumes.push(json!({"name": "token", "projected": projected}));
        }
        let pod = json!({
                    "serviceAccountName": self.name(),
                    "automountServiceAccountToken": false,
                    "enableServiceLinks": false,
                    "terminationGracePeriodSeconds": PRE_STOP_SECONDS + STOP_SECONDS,
                    "securityContext": {
                        // The user is the image's, or the one that OpenShift assigns.
                        "runAsNonRoot": true,
                        "seccompProfile": {"type": "RuntimeDefault"},
        // The restricted Pod Security Standard allows this sysctl. With it, Envoy binds 80 and 443 unprivileged.
                        "sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}],
                    },
                    "topologySpreadConstraints": [{
                        "maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway",
                        "labelSelector": {"matchLabels": self.selector()},
                    }],
                    "containers": [self.container()],
                    "volumes": volumes,
                });
        let mut deployment = json!({
            "metadata": self.metadata(),
            "spec": {
                "strategy": {"rollingUpdate": {"maxUnavailable": 0}},
                "selector": {"matchLabels": self.selector()},
                "template": {"metadata": self.labels_and_annotations(), "spec": pod},
            },
        });
        merge_overlay(&self.provisioning.overlay.deployment, &mut deployment);
        self.apply_patches(|patches| &patches.deployment, &mut deployment);
        deployment
    }

    fn container(&self) -> Value {
        let Provisioning { image, servers, issuer, overlay, is_member } = self.provisioning;
        let any = if self.settings.bind.iter().any(std::net::IpAddr::is_ipv6) { "[::]" } else { "0.0.0.0" };
        let mut args = vec![
            format!("--servers={}", servers.join(",")),
            "--listen=unix:/var/lib/steerway/xds.sock".into(),
            format!("--admin={any}:{ADMIN_PORT}"),
            "--cache-dir=/var/lib/steerway/cache".into(),
            "--envoy=envoy".into(),
            format!("--proxy={}", self.data_plane.gateway),
            "--node-id=$(POD_NAME)".into(),
        ];
        let mut mounts = vec![json!({"name": "state", "mountPath": "/var/lib/steerway"})];
        if issuer.is_some() {
            args.extend(
                [("ca", "ca.crt"), ("cert", "tls.crt"), ("key", "tls.key")]
                    .map(|(flag, file)| format!("--tls-{flag}=/etc/steerway/tls/{file}")),
            );
            mounts.push(json!({"name": "tls", "mountPath": "/etc/steerway/tls", "readOnly": true}));
        }
        if *is_member {
            args.push("--token-file=/etc/steerway/token/token".into());
            mounts.push(json!({"name": "token", "mountPath": "/etc/steerway/token", "readOnly": true}));
        }
        args.push("--".into());
        // Envoy would start a worker for each of the node's cores.
        if !overlay.container.contains_key("args") {
            args.extend(["--concurrency".into(), "2".into()]);
        }
        let mut container = json!({
            "name": "envoy",
            "image": image,
            "command": [AGENT_PROGRAM],
            "args": args,
            "env": [
                {"name": "TMPDIR", "value": "/var/lib/steerway"},
                {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            ],
            "ports": [{"name": "admin", "containerPort": ADMIN_PORT, "protocol": "TCP"}],
            "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}},
            "readinessProbe": {"httpGet": {"path": "/ready", "port": "admin"}, "periodSeconds": 2, "timeoutSeconds": 3},
            "livenessProbe": {"httpGet": {"path": "/live", "port": "admin"}, "timeoutSeconds": 5},
            "lifecycle": {"preStop": {"sleep": {"seconds": PRE_STOP_SECONDS}}},
            "volumeMounts": mounts,
        });
        merge_overlay(&overlay.container, &mut container);
        container
    }
}
