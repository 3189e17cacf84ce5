//! The reflectors that only Gateway API needs, and what their events invalidate.

use std::collections::{BTreeMap, BTreeSet};
use std::task::Context;

use super::api::route::RouteSpec;
use super::api::{ApiKind, ApiObject, CustomResource, KindMarker, ObjectId, kinds};
use crate::config_map::ConfigMap;
use crate::discovery::ServedVersions;
use crate::namespace::Namespace;
use crate::object::ObjectKey;
use crate::reflector::Reflector;
use crate::watch::{WatchRegistry, WatchScope};

pub(super) struct ObjectCache {
    pub(super) classes: CustomResourceCache<kinds::GatewayClass>,
    pub(super) gateways: CustomResourceCache<kinds::Gateway>,
    pub(super) sets: CustomResourceCache<kinds::ListenerSet>,
    pub(super) policies: CustomResourceCache<kinds::BackendTlsPolicy>,
    pub(super) grants: CustomResourceCache<kinds::ReferenceGrant>,
    http: CustomResourceCache<kinds::HttpRoute>,
    grpc: CustomResourceCache<kinds::GrpcRoute>,
    tls: CustomResourceCache<kinds::TlsRoute>,
    tcp: CustomResourceCache<kinds::TcpRoute>,
    udp: CustomResourceCache<kinds::UdpRoute>,
    pub(super) namespaces: Reflector<Namespace>,
    pub(super) config_maps: Reflector<ConfigMap>,
}

#[derive(Default)]
pub(super) struct Outdated {
    /// A parent, or an object that references depend on, has changed.
    pub(super) everything: bool,
    pub(super) routes: BTreeSet<ObjectId>,
    pub(super) policies: BTreeSet<ObjectId>,
    /// The objects whose status must be compared again.
    pub(super) statuses: BTreeSet<ObjectId>,
}

pub(super) struct CustomResourceCache<M: KindMarker>(Reflector<CustomResource<M>>);

impl<M: KindMarker> CustomResourceCache<M> {
    /// The cache stays empty if the cluster does not serve the kind.
    pub(super) fn new(registry: &WatchRegistry, scopes: &[WatchScope], served: &ServedVersions) -> Self {
        Self(match served.resource(M::KIND.name()) {
            Some(resource) => Reflector::in_version(registry, resource, scopes),
            None => Reflector::new(registry, &[]),
        })
    }

    pub(super) fn is_listed(&self) -> bool {
        self.0.is_listed()
    }

    pub(super) fn get(&self, key: &ObjectKey) -> Option<ApiObject<M::Spec>> {
        self.0.get(key).map(|object| object.body.0.clone())
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<ApiObject<M::Spec>> {
        let mut all: Vec<_> = self.0.all().iter().map(|object| object.body.0.clone()).collect();
        all.sort_by(|a, b| a.info.creation_order.cmp(&b.info.creation_order));
        all
    }

    /// Most events echo a status write, and must cost next to nothing.
    pub(super) fn apply_events(&mut self, cx: &mut Context<'_>, outdated: &mut Outdated) {
        let changed = self.0.apply_events(cx);
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        changed.iter().for_each(|object| versions.entry(&object.key).or_default().push(&object.body.0));
        for (key, versions) in versions {
            let differ = |pair: &[&ApiObject<M::Spec>]| {
                pair[0].info.uid != pair[1].info.uid || pair[0].spec != pair[1].spec
            };
            let came_or_went = versions.len() % 2 == 1;
            let id = ObjectId { kind: M::KIND, key: key.clone() };
            if came_or_went || versions.windows(2).any(differ) {
                match M::KIND {
                    ApiKind::HttpRoute
                    | ApiKind::GrpcRoute
                    | ApiKind::TlsRoute
                    | ApiKind::TcpRoute
                    | ApiKind::UdpRoute => _ = outdated.routes.insert(id.clone()),
                    ApiKind::RoutePolicy | ApiKind::ListenerPolicy | ApiKind::ServicePolicy => {
                        _ = outdated.policies.insert(id.clone())
                    }
                    _ => outdated.everything = true,
                }
            }
            outdated.statuses.insert(id);
        }
    }
}

impl ObjectCache {
    pub(super) fn new(registry: &WatchRegistry, scopes: &[WatchScope], served: &ServedVersions) -> Self {
        let cluster = [WatchScope::default()];
        let has_gateways = served.resource(ApiKind::Gateway.name()).is_some();
        Self {
            classes: CustomResourceCache::new(registry, &cluster, served),
            gateways: CustomResourceCache::new(registry, scopes, served),
            sets: CustomResourceCache::new(registry, scopes, served),
            policies: CustomResourceCache::new(registry, scopes, served),
            grants: CustomResourceCache::new(registry, scopes, served),
            http: CustomResourceCache::new(registry, scopes, served),
            grpc: CustomResourceCache::new(registry, scopes, served),
            tls: CustomResourceCache::new(registry, scopes, served),
            tcp: CustomResourceCache::new(registry, scopes, served),
            udp: CustomResourceCache::new(registry, scopes, served),
            namespaces: Reflector::new(registry, if has_gateways { &cluster } else { &[] }),
            config_maps: Reflector::new(registry, &[]),
        }
    }

    /// ConfigMaps are not included.
    pub(super) fn is_listed(&self) -> bool {
        self.classes.is_listed()
            && self.gateways.is_listed()
            && self.sets.is_listed()
            && self.policies.is_listed()
            && self.grants.is_listed()
            && self.http.is_listed()
            && self.grpc.is_listed()
            && self.tls.is_listed()
            && self.tcp.is_listed()
            && self.udp.is_listed()
            && self.namespaces.is_listed()
    }

    pub(super) fn apply_events(&mut self, cx: &mut Context<'_>, outdated: &mut Outdated) {
        self.classes.apply_events(cx, outdated);
        self.gateways.apply_events(cx, outdated);
        self.sets.apply_events(cx, outdated);
        self.policies.apply_events(cx, outdated);
        self.grants.apply_events(cx, outdated);
        self.http.apply_events(cx, outdated);
        self.grpc.apply_events(cx, outdated);
        self.tls.apply_events(cx, outdated);
        self.tcp.apply_events(cx, outdated);
        self.udp.apply_events(cx, outdated);
        outdated.everything |= !self.namespaces.apply_events(cx).is_empty();
        // A list that finds no ConfigMap is a change too.
        let unlisted = self.config_maps.unlisted().count();
        outdated.everything |= !self.config_maps.apply_events(cx).is_empty();
        outdated.everything |= self.config_maps.unlisted().count() < unlisted;
    }

    pub(super) fn route(&self, id: &ObjectId) -> Option<ApiObject<RouteSpec>> {
        match id.kind {
            ApiKind::HttpRoute => self.http.get(&id.key),
            ApiKind::GrpcRoute => self.grpc.get(&id.key),
            ApiKind::TlsRoute => self.tls.get(&id.key),
            ApiKind::TcpRoute => self.tcp.get(&id.key),
            ApiKind::UdpRoute => self.udp.get(&id.key),
            _ => None,
        }
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = ApiObject<RouteSpec>> {
        [self.http.all(), self.grpc.all(), self.tls.all(), self.tcp.all(), self.udp.all()]
            .into_iter()
            .flatten()
    }
}
