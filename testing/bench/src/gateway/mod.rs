//! One Gateway on a real API server, served by real Envoy, as its routes grow in number.

mod churn;
mod objects;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures_util::StreamExt;
use testkit::backend::Backend;
use testkit::envoy::Envoy;
use testkit::http::Connection;
use testkit::kubernetes::{Channel, Kubernetes, pod_ip};
use testkit::serve::Serve;
use testkit::{PATIENCE, until};
use tokio::time::{sleep, timeout};

use crate::{Run, median, millis};

const FRONT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), objects::PORT);
const ENVOY_ADMIN: &str = "127.0.0.1:9901";
const SHARED_SERVICES: usize = 20;
const ROUTES: &str = "/apis/gateway.networking.k8s.io/v1/httproutes";

struct Lab {
    envoy: Envoy,
    serve: Serve,
    _backend: Backend,
    cluster: Kubernetes,
    routes: usize,
}

/// Of one new route.
struct Cost {
    cpu_millis: f64,
    bytes: f64,
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let (mut lab, mut costs) = (Lab::start(run).await?, Vec::new());
    for (routes, target) in [(run.size(500, churn::MOVING), Some(100.0)), (run.size(5000, 20), None)] {
        let began = Instant::now();
        lab.grow_to(routes).await?;
        run.report(
            &format!("growing to {routes} routes, until all have a status"),
            began.elapsed().as_secs_f64(),
            "s",
            None,
        );
        costs.push(lab.add_routes(run, target).await?);
        churn::measure(run, &lab).await?;
        run.report(
            "  peak memory",
            lab.serve.process.memory_kib("VmHWM") as f64 / 1024.0,
            "MiB",
            Some(200.0),
        );
    }
    let bytes = costs[1].bytes / costs[0].bytes;
    run.report("bytes for a new route at the most routes, against the fewest", bytes, "times", None);
    run.report("  our CPU for it, likewise", costs[1].cpu_millis / costs[0].cpu_millis, "times", Some(bytes));
    lab.envoy.assert_content().await;
    Ok(())
}

impl Lab {
    async fn start(run: &Run) -> Result<Self> {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(Channel::Standard).await;
        let backend = Backend::on((pod_ip(1), 9000).into(), "backend", None).await;
        for n in 0..SHARED_SERVICES + churn::MOVING {
            objects::create_service(&cluster.api, n, backend.address).await;
        }
        objects::create_gateway(&cluster.api).await;
        let mut command = Command::new(&run.steerway);
        let serve =
            Serve::run(command.args(["serve", "--kubernetes"]).env("KUBECONFIG", cluster.kubeconfig())).await;
        serve.ready().await;
        let mut command = Command::new(&run.steerway);
        command.args(["bootstrap", "envoy", "--proxy", objects::PROXY, "--admin", ENVOY_ADMIN, "--server"]);
        let bootstrap = String::from_utf8(command.arg(serve.xds.to_string()).output()?.stdout)?;
        let envoy = Envoy::start(&bootstrap, ENVOY_ADMIN.parse()?);
        until("the Gateway's listener", async || testkit::http::get(FRONT, "/").await.0 == 404).await;
        Ok(Self { envoy, serve, _backend: backend, cluster, routes: 0 })
    }

    /// Returns once every route answers and has its status, so that nothing is left to do.
    async fn grow_to(&mut self, routes: usize) -> Result<()> {
        let api = &self.cluster.api;
        let create = |n| api.create(objects::route(n, n % SHARED_SERVICES));
        futures_util::stream::iter(self.routes..routes).for_each_concurrent(8, create).await;
        let written = async {
            while !api.list(ROUTES).await.iter().all(objects::has_status) {
                sleep(Duration::from_millis(routes as u64)).await;
            }
        };
        timeout(10 * PATIENCE, written).await.context("not every route got its status")?;
        let mut connection = connect().await?;
        for n in 0..routes {
            answered(&mut connection, n).await?;
        }
        self.routes = routes;
        Ok(())
    }

    /// One after another, each when the last has its status.
    async fn add_routes(&mut self, run: &Run, target: Option<f64>) -> Result<Cost> {
        let (api, count, mut delays) = (&self.cluster.api, run.size(31, 2), Vec::new());
        let received = async || self.envoy.stat("cluster.steerway_xds.upstream_cx_rx_bytes_total").await;
        let (mut connection, bytes, cpu) =
            (connect().await?, received().await, self.serve.process.cpu_time());
        for n in self.routes..self.routes + count {
            let (route, began) = (objects::route(n, n % SHARED_SERVICES), Instant::now());
            let arrival = async { answered(&mut connection, n).await.map(|()| began.elapsed()) };
            delays.push(tokio::join!(api.create(route.clone()), arrival).1?);
            until("the route's status", async || objects::has_status(&api.reread(&route).await)).await;
            sleep(Duration::from_millis(200)).await;
        }
        let cost = Cost {
            cpu_millis: millis(self.serve.process.cpu_time().saturating_sub(cpu)) / count as f64,
            bytes: (received().await - bytes) as f64 / count as f64,
        };
        self.routes += count;
        let what = "  from the write of a new route until it answers through Envoy, median";
        run.report(what, millis(median(delays)), "ms", target);
        run.report("    our CPU for it, with its status", cost.cpu_millis, "ms", None);
        run.report("    sent to Envoy for it", cost.bytes / 1024.0, "KiB", None);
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
    timeout(PATIENCE, asking).await.with_context(|| format!("{host} never answered"))?
}
