//! The Pods that are members: the identities of endpoints, and the Services behind each Pod's ports.
//!
//! A Pod's Services follow from their selectors, since an EndpointSlice may list the Pod only after it has started.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::task::Context;

use steerway_model::{Endpoint, Health, Inbound, Name, Origin, ServicePatch, Update, Upstream, Workload};
use steerway_util::mesh::{AGENT_PORT, service_account_id};

use super::annotations::{Mode, UpstreamTarget, WrittenUpstream};
use super::pod::{MemberPod, Pod};
use crate::object::{Object, ObjectKey};
use crate::reflector::Reflector;
use crate::service::{self, KubeService, Port};
use crate::watch::{Cluster, WatchRegistry, WatchScope};

/// A namespace, and the key and the value of a label.
type Label = (Name, String, String);

pub(crate) struct Workloads {
    trust_domain: Name,
    pods: Reflector<Pod>,
    /// Manifests have no Pods.
    is_offline: bool,
    members: BTreeSet<ObjectKey>,
    with_upstreams: BTreeSet<ObjectKey>,
    /// The Services, by the first label of their selectors.
    selecting: HashMap<Label, BTreeSet<Name>>,
    /// The Pods that each Service's endpoints name, and the reverse.
    listed_pods: HashMap<ObjectKey, BTreeSet<ListedPod>>,
    listing_services: BTreeSet<(ObjectKey, Name)>,
    dirty: BTreeSet<ObjectKey>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ListedPod {
    pod: Name,
    /// For a Service without a selector: the Pod's port, and the Service's.
    ports: Option<(u16, u16)>,
}

impl Workloads {
    pub(crate) fn new(trust_domain: Name, registry: &WatchRegistry, scopes: &[WatchScope]) -> Self {
        Self {
            trust_domain,
            pods: Reflector::new(registry, scopes),
            is_offline: matches!(registry.cluster, Cluster::Offline(_)),
            members: BTreeSet::new(),
            with_upstreams: BTreeSet::new(),
            selecting: HashMap::new(),
            listed_pods: HashMap::new(),
            listing_services: BTreeSet::new(),
            dirty: BTreeSet::new(),
        }
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.pods.is_listed()
    }

    /// `changed` has the old and the new version of each Service that has changed.
    pub(crate) fn apply_events(
        &mut self,
        cx: &mut Context<'_>,
        changed: &[Arc<Object<KubeService>>],
        services: &Reflector<KubeService>,
        dirty_services: &mut BTreeSet<ObjectKey>,
    ) {
        for key in self.pods.apply_events(cx).into_iter().map(|pod| pod.key.clone()).collect::<BTreeSet<_>>()
        {
            dirty_services.extend(self.services_listing(&key).map(|name| key.sibling(name)));
            let pod = self.pods.get(&key);
            let member = pod.as_ref().and_then(|pod| pod.body.0.as_deref());
            self.with_upstreams.remove(&key);
            self.with_upstreams
                .extend(member.filter(|pod| !pod.settings.upstreams.is_empty()).map(|_| key.clone()));
            if self.members.remove(&key) || member.is_some() {
                self.members.extend(member.map(|_| key.clone()));
                self.dirty.insert(key);
            }
        }
        for version in changed {
            let Some(label) = first_label(version) else { continue };
            let is_current =
                services.get(&version.key).is_some_and(|now| first_label(&now).as_ref() == Some(&label));
            let names = self.selecting.entry(label.clone()).or_default();
            if is_current {
                names.insert(version.key.name.clone());
            } else {
                names.remove(&version.key.name);
            }
            if names.is_empty() {
                self.selecting.remove(&label);
            }
        }
        for namespace in changed.iter().map(|service| &service.key.namespace).collect::<BTreeSet<_>>() {
            let from_namespace = self.members.range(ObjectKey::new(namespace, "")..);
            self.dirty.extend(from_namespace.take_while(|key| key.namespace == *namespace).cloned());
        }
        if !changed.is_empty() {
            self.dirty.extend(self.with_upstreams.iter().cloned());
        }
    }

    fn services_listing<'a>(&'a self, pod: &'a ObjectKey) -> impl Iterator<Item = &'a Name> {
        let from_pod = self.listing_services.range((pod.clone(), Name::default())..);
        from_pod.take_while(move |(own, _)| own == pod).map(|(_, service)| service)
    }

    /// Gives the endpoints that are members their identities.
    pub(crate) fn identify(
        &self,
        key: &ObjectKey,
        service: &KubeService,
        port: &Port,
        patch: &mut ServicePatch,
    ) {
        let Some(endpoints) = patch.endpoints.as_mut().filter(|_| port.is_tcp() && !self.is_offline) else {
            return;
        };
        let mut identities: HashMap<Name, Name> = HashMap::new();
        for Endpoint { address, health, identity, instance, remark, .. } in Arc::make_mut(endpoints) {
            let Some(name) = instance else { continue };
            let Some(pod) = self.pods.get(&key.sibling(name)) else {
                // It may be a member, which must get no plain text.
                if !service.selector.is_empty() && *health == Health::Healthy {
                    *health = Health::Unhealthy;
                    *remark = Some("its Pod has not been read, or is gone".into());
                }
                continue;
            };
            if let Some(member) =
                pod.body.0.as_deref().filter(|member| takes_mutual_tls(member, address.port, port))
            {
                let known = identities.entry(member.service_account.clone());
                *identity = Some(known.or_insert_with(|| self.identity_of(key, member)).clone());
            }
        }
    }

    fn identity_of(&self, key: &ObjectKey, pod: &MemberPod) -> Name {
        service_account_id(&self.trust_domain, &key.namespace, &pod.service_account).into()
    }

    /// Records which Pods the endpoints of a Service's ports name. `ports` is empty for a Service that is gone.
    pub(crate) fn set_endpoints(
        &mut self,
        key: &ObjectKey,
        has_selector: bool,
        ports: &[(u16, Arc<[Endpoint]>)],
    ) {
        let listed = ports.iter().flat_map(|(number, endpoints)| {
            endpoints.iter().filter_map(move |endpoint| {
                let ports = (!has_selector).then_some((endpoint.address.port, *number));
                Some(ListedPod { pod: endpoint.instance.clone()?, ports })
            })
        });
        let new: BTreeSet<_> = listed.collect();
        let old = self.listed_pods.remove(key).unwrap_or_default();
        let differing = old.symmetric_difference(&new).filter(|listed| listed.ports.is_some());
        self.dirty.extend(
            differing.map(|listed| key.sibling(&listed.pod)).filter(|pod| self.members.contains(pod)),
        );
        for listed in &old {
            self.listing_services.remove(&(key.sibling(&listed.pod), key.name.clone()));
        }
        self.listing_services.extend(new.iter().map(|listed| (key.sibling(&listed.pod), key.name.clone())));
        if !new.is_empty() {
            self.listed_pods.insert(key.clone(), new);
        }
    }

    pub(crate) fn publish(&mut self, services: &Reflector<KubeService>, update: &mut Update) {
        for key in std::mem::take(&mut self.dirty) {
            let workload = self.pods.get(&key).and_then(|pod| self.workload(&pod, services));
            update.workloads.push((key.to_string().into(), workload.map(Arc::new)));
        }
    }

    fn workload(&self, object: &Object<Pod>, services: &Reflector<KubeService>) -> Option<Workload> {
        let (key, pod) = (&object.key, object.body.0.as_deref()?);
        let mut ports: BTreeMap<u16, Vec<Name>> = BTreeMap::new();
        for (service, number, port) in self.service_ports(key, pod, services) {
            if takes_mutual_tls(pod, number, &port) {
                ports.entry(number).or_default().push(port.service_name(&service));
            }
        }
        ports.values_mut().for_each(|names| names.sort_unstable());
        let excluded_ports =
            pod.settings.excluded_inbound_ports.iter().copied().chain([AGENT_PORT]).collect();
        Some(Workload {
            origin: Origin::object(format_args!("Pod {key}")),
            identity: self.identity_of(key, pod),
            namespace: key.namespace.clone(),
            uid: object.uid.clone(),
            addresses: pod.addresses.clone(),
            inbound: if pod.mode == Mode::Sidecar {
                Inbound::Captured { excluded_ports }
            } else {
                Inbound::Proxyless
            },
            ports,
            upstreams: pod
                .settings
                .upstreams
                .iter()
                .filter_map(|written| upstream(written, key, services))
                .collect(),
        })
    }

    /// Each port of a Service that leads to the Pod, with the Pod's port.
    fn service_ports(
        &self,
        key: &ObjectKey,
        pod: &MemberPod,
        services: &Reflector<KubeService>,
    ) -> Vec<(ObjectKey, u16, Port)> {
        let mut found = Vec::new();
        let labels =
            pod.labels.iter().map(|(label, value)| (key.namespace.clone(), label.clone(), value.clone()));
        let candidates = labels.filter_map(|label| self.selecting.get(&label)).flatten();
        for service in candidates.filter_map(|name| services.get(&key.sibling(name))) {
            if service.body.selector.iter().all(|(label, value)| pod.labels.get(label) == Some(value)) {
                let of_port = |port: &Port| {
                    Some((service.key.clone(), pod.port(&port.target, port.number)?, port.clone()))
                };
                found.extend(service.body.ports.iter().filter_map(of_port));
            }
        }
        for service in self.services_listing(key).filter_map(|name| services.get(&key.sibling(name))) {
            let first = ListedPod { pod: key.name.clone(), ports: None };
            let listed = self.listed_pods.get(&service.key).into_iter().flat_map(|all| all.range(&first..));
            for (number, of_service) in
                listed.take_while(|listed| listed.pod == key.name).filter_map(|listed| listed.ports)
            {
                let port = service.body.ports.iter().find(|port| port.number == of_service);
                found.extend(port.map(|port| (service.key.clone(), number, port.clone())));
            }
        }
        found
    }
}

fn first_label(service: &Object<KubeService>) -> Option<Label> {
    let (label, value) = service.body.selector.first_key_value()?;
    Some((service.key.namespace.clone(), label.clone(), value.clone()))
}

/// Without a sidecar, only a gRPC server can.
fn takes_mutual_tls(pod: &MemberPod, number: u16, port: &Port) -> bool {
    let is_excluded = number == AGENT_PORT || pod.settings.excluded_inbound_ports.contains(&number);
    !is_excluded && (pod.mode == Mode::Sidecar || port.mesh_protocol().is_http2())
}

/// `None` while a Service does not exist, since its port is not known.
fn upstream(
    written: &WrittenUpstream,
    pod: &ObjectKey,
    services: &Reflector<KubeService>,
) -> Option<Upstream> {
    let service = match &written.target {
        UpstreamTarget::Named(name) => name.as_str().into(),
        UpstreamTarget::Service { name, namespace } => {
            let key = ObjectKey::new(namespace.as_deref().unwrap_or(&pod.namespace), name);
            service::name_of(&key, services.get(&key)?.body.ports.first()?.number)
        }
    };
    Some(Upstream { address: (Ipv4Addr::LOCALHOST, written.local_port).into(), service })
}
