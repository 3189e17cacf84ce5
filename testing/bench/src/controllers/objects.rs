//! The objects that every contestant serves: one Gateway, and routes that each have a host and a Service.

use futures_util::StreamExt;
use serde_json::json;
use testkit::backend::Backend;
use testkit::kubernetes::{Api, Kubernetes, ReleaseChannel, pod_ip};

use super::contestant::Contestant;
use crate::deployment::create_service;
use crate::gateway::objects::{gateway, gateway_class, route};

/// Requests to the API server at one time.
const WRITERS: usize = 8;

pub(super) struct Objects {
    api: Api,
    backend: Backend,
    pub(super) routes: usize,
    /// Those beyond `routes` are for the routes that a turn adds.
    pub(super) services: usize,
}

impl Objects {
    pub(super) async fn create(cluster: &Kubernetes) -> Self {
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let backend = Backend::on((pod_ip(1), 9000).into(), "backend", None).await;
        Self { api: cluster.api.clone(), backend, routes: 0, services: 0 }
    }

    pub(super) async fn grow_to(&mut self, routes: usize, spare_services: usize) {
        let services = routes + spare_services + 1;
        each(self.services..services, |n| create_service(&self.api, "default", n, self.backend.address))
            .await;
        each(self.routes..routes, |n| self.api.create(route(n, n))).await;
        (self.routes, self.services) = (routes, services);
    }

    /// Gives the Gateway to a contestant. The last one's statuses go, or the routes would grow from turn to turn.
    pub(super) async fn assign_to(&self, contestant: Contestant) -> anyhow::Result<()> {
        let class = crate::faults::word(contestant);
        self.api.apply(gateway_class(&class, contestant.controller_name())).await;
        self.api.delete(&self.api.apply(gateway(&class)).await).await;
        self.api.create(gateway(&class)).await;
        let clear = async |n| self.api.set_status(&route(n, n), json!({"parents": []})).await.map(drop);
        let cleared = futures_util::stream::iter(0..self.routes).map(clear).buffer_unordered(WRITERS);
        Ok(futures_util::TryStreamExt::try_collect(cleared).await?)
    }

    pub(super) async fn remove_added_routes(&self, count: usize) {
        each(self.routes..self.routes + count, async |n| self.api.delete(&route(n, n)).await).await;
    }
}

async fn each<F: Future<Output = ()>>(numbers: std::ops::Range<usize>, write: impl FnMut(usize) -> F) {
    futures_util::stream::iter(numbers).for_each_concurrent(WRITERS, write).await;
}
