//! The mirrors that only Gateway API needs, and what their events put out of date.

use std::collections::{BTreeMap, BTreeSet};
use std::task::Context;

use super::api::route::RouteSpec;
use super::api::{ApiKind, Custom, Held, Id, Marker, kinds};
use super::discovery::Served;
use crate::bundle::Bundle;
use crate::mirror::Mirror;
use crate::namespace::Namespace;
use crate::object::Key;
use crate::watch::{Scope, Watchers};

pub(super) struct Objects {
    pub(super) classes: Shelf<kinds::Class>,
    pub(super) gateways: Shelf<kinds::Gateway>,
    pub(super) sets: Shelf<kinds::Set>,
    pub(super) policies: Shelf<kinds::Policy>,
    pub(super) grants: Shelf<kinds::Grant>,
    http: Shelf<kinds::Http>,
    grpc: Shelf<kinds::Grpc>,
    tls: Shelf<kinds::Tls>,
    tcp: Shelf<kinds::Tcp>,
    pub(super) namespaces: Mirror<Namespace>,
    pub(super) bundles: Mirror<Bundle>,
}

#[derive(Default)]
pub(super) struct Outdated {
    /// What routes attach to, or what may refer to what.
    pub(super) everything: bool,
    pub(super) routes: BTreeSet<Id>,
    /// The objects whose status must be compared again.
    pub(super) statuses: BTreeSet<Id>,
}

pub(super) struct Shelf<M: Marker>(Mirror<Custom<M>>);

impl<M: Marker> Shelf<M> {
    /// It stays empty if the cluster does not have the kind.
    fn new(watchers: &Watchers, scopes: &[Scope], served: &Served) -> Self {
        Self(match served.resource(M::KIND) {
            Some(resource) => Mirror::in_version(watchers, resource, scopes),
            None => Mirror::new(watchers, &[]),
        })
    }

    pub(super) fn get(&self, key: &Key) -> Option<Held<M::Spec>> {
        self.0.get(key).map(|object| object.body.0.clone())
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<Held<M::Spec>> {
        let mut all: Vec<_> = self.0.all().iter().map(|object| object.body.0.clone()).collect();
        all.sort_by(|a, b| a.subject.seniority.cmp(&b.subject.seniority));
        all
    }

    /// Most events are the echo of a status, which must cost next to nothing.
    fn absorb(&mut self, cx: &mut Context<'_>, outdated: &mut Outdated) {
        let (touched, mut forms) = (self.0.absorb(cx), BTreeMap::<_, Vec<_>>::new());
        touched.iter().for_each(|object| forms.entry(&object.key).or_default().push(&object.body.0));
        for (key, forms) in forms {
            let differ = |pair: &[&Held<M::Spec>]| {
                pair[0].subject.uid != pair[1].subject.uid || pair[0].spec != pair[1].spec
            };
            let came_or_went = forms.len() % 2 == 1;
            let id = Id { kind: M::KIND, key: key.clone() };
            if came_or_went || forms.windows(2).any(differ) {
                match M::KIND {
                    ApiKind::Http | ApiKind::Grpc | ApiKind::Tls | ApiKind::Tcp => {
                        _ = outdated.routes.insert(id.clone())
                    }
                    _ => outdated.everything = true,
                }
            }
            outdated.statuses.insert(id);
        }
    }
}

impl Objects {
    pub(super) fn new(watchers: &Watchers, scopes: &[Scope], served: &Served) -> Self {
        let cluster = [Scope::default()];
        let has_gateways = served.resource(ApiKind::Gateway).is_some();
        Self {
            classes: Shelf::new(watchers, &cluster, served),
            gateways: Shelf::new(watchers, scopes, served),
            sets: Shelf::new(watchers, scopes, served),
            policies: Shelf::new(watchers, scopes, served),
            grants: Shelf::new(watchers, scopes, served),
            http: Shelf::new(watchers, scopes, served),
            grpc: Shelf::new(watchers, scopes, served),
            tls: Shelf::new(watchers, scopes, served),
            tcp: Shelf::new(watchers, scopes, served),
            namespaces: Mirror::new(watchers, if has_gateways { &cluster } else { &[] }),
            bundles: Mirror::new(watchers, &[]),
        }
    }

    /// Apart from the ConfigMaps.
    pub(super) fn is_listed(&self) -> bool {
        self.classes.0.is_listed()
            && self.gateways.0.is_listed()
            && self.sets.0.is_listed()
            && self.policies.0.is_listed()
            && self.grants.0.is_listed()
            && self.http.0.is_listed()
            && self.grpc.0.is_listed()
            && self.tls.0.is_listed()
            && self.tcp.0.is_listed()
            && self.namespaces.is_listed()
    }

    pub(super) fn absorb(&mut self, cx: &mut Context<'_>, outdated: &mut Outdated) {
        self.classes.absorb(cx, outdated);
        self.gateways.absorb(cx, outdated);
        self.sets.absorb(cx, outdated);
        self.policies.absorb(cx, outdated);
        self.grants.absorb(cx, outdated);
        self.http.absorb(cx, outdated);
        self.grpc.absorb(cx, outdated);
        self.tls.absorb(cx, outdated);
        self.tcp.absorb(cx, outdated);
        outdated.everything |= !self.namespaces.absorb(cx).is_empty();
        // A list that finds no ConfigMap is news too.
        let unlisted = self.bundles.unlisted().count();
        outdated.everything |= !self.bundles.absorb(cx).is_empty();
        outdated.everything |= self.bundles.unlisted().count() < unlisted;
    }

    pub(super) fn route(&self, id: &Id) -> Option<Held<RouteSpec>> {
        match id.kind {
            ApiKind::Http => self.http.get(&id.key),
            ApiKind::Grpc => self.grpc.get(&id.key),
            ApiKind::Tls => self.tls.get(&id.key),
            ApiKind::Tcp => self.tcp.get(&id.key),
            _ => None,
        }
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = Held<RouteSpec>> {
        [self.http.all(), self.grpc.all(), self.tls.all(), self.tcp.all()].into_iter().flatten()
    }
}
