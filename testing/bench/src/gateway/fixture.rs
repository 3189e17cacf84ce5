//! An API server, Steerway and an Envoy for one Gateway.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures_util::StreamExt;
use testkit::backend::Backend;
use testkit::envoy::Envoy;
use testkit::http::Connection;
use testkit::kubernetes::{Kubernetes, ReleaseChannel, pod_ip};
use testkit::serve::Serve;
use testkit::{WAIT_LIMIT, until};
use tokio::time::{sleep, timeout};

use super::objects;
use crate::Run;
use crate::deployment::{create_service, received_by, start_envoy, start_serve, wait_for_statuses};
use crate::stats::{median, millis};

pub(super) const FRONT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), objects::PORT);

pub(super) const SHARED_SERVICES: usize = 20;

pub(super) struct GatewayFixture {
    pub(super) envoy: Envoy,
    pub(super) serve: Serve,
    pub(super) _backend: Backend,
    pub(super) cluster: Kubernetes,
    pub(super) routes: usize,
}

/// The cost of one new route.
pub(super) struct RouteCost {
    pub(super) cpu_millis: f64,
    pub(super) bytes: f64,
}

impl GatewayFixture {
    pub(super) async fn start(run: &Run) -> Result<Self> {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let backend = Backend::on((pod_ip(1), 9000).into(), "backend", None).await;
        for n in 0..SHARED_SERVICES + objects::MOVING {
            create_service(&cluster.api, "default", n, backend.address).await;
        }
        cluster.api.create(objects::gateway_class("bench", "steerway/gateway")).await;
        cluster.api.create(objects::gateway("bench")).await;
        let serve = start_serve(run, &cluster, &[]).await;
        let envoy = start_envoy(run, &serve, objects::PROXY)?;
        until("the Gateway's listener", async || testkit::http::get(FRONT, "/").await.0 == 404).await;
        Ok(Self { envoy, serve, _backend: backend, cluster, routes: 0 })
    }

    /// Returns once every route answers and has its status, so that nothing is left to do.
    pub(super) async fn grow_to(&mut self, routes: usize) -> Result<()> {
        let api = &self.cluster.api;
        let create = |n| api.create(objects::route(n, n % SHARED_SERVICES));
        futures_util::stream::iter(self.routes..routes).for_each_concurrent(8, create).await;
        wait_for_statuses(api, objects::ROUTES, routes, objects::has_status).await?;
        let mut connection = connect().await?;
        for n in 0..routes {
            answered(&mut connection, n).await?;
        }
        self.routes = routes;
        Ok(())
    }

    /// Adds routes one after another, each when the last has its status.
    pub(super) async fn add_routes(&mut self, run: &Run, target: Option<f64>) -> Result<RouteCost> {
        let api = &self.cluster.api;
        let count = run.size(31, 2);
        let mut delays = Vec::new();
        let mut connection = connect().await?;
        let bytes = received_by(&self.envoy).await;
        let cpu = self.serve.process.cpu_time();
        for n in self.routes..self.routes + count {
            let route = objects::route(n, n % SHARED_SERVICES);
            let began = Instant::now();
            let arrival = async { answered(&mut connection, n).await.map(|()| began.elapsed()) };
            delays.push(tokio::join!(api.create(route.clone()), arrival).1?);
            until("the route's status", async || objects::has_status(&api.reread(&route).await)).await;
            sleep(Duration::from_millis(200)).await;
        }
        let cost = RouteCost {
            cpu_millis: millis(self.serve.process.cpu_time().saturating_sub(cpu)) / count as f64,
            bytes: (received_by(&self.envoy).await - bytes) as f64 / count as f64,
        };
        self.routes += count;
        let what = "  from the write of a new route until it answers through Envoy, median";
        run.report(what, millis(median(delays)), "ms", target);
        run.report("    our CPU for it, with its status", cost.cpu_millis, "ms", None);
        run.report("    sent to Envoy for it", cost.bytes / 1024.0, "KiB", Some(32.0));
        Ok(cost)
    }
}

async fn connect() -> Result<Connection> {
    Connection::to(FRONT).await.map_err(|error| anyhow!("cannot connect to Envoy: {error}"))
}

async fn answered(connection: &mut Connection, route: usize) -> Result<()> {
    let host = objects::host(route);
    let asking = async {
        while connection.get("/", &[("host", &host)]).await.map_err(|error| anyhow!(error))?.0 != 200 {
            sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    };
    timeout(WAIT_LIMIT, asking).await.with_context(|| format!("{host} never answered"))?
}
