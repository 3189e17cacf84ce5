//! An API server with a namespace for each kind of object, which also holds their Services and Secrets.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use serde_json::json;
use testkit::WAIT_LIMIT;
use testkit::backend::Backend;
use testkit::certs::Authority;
use testkit::http::{Connection, Error};
use testkit::kubernetes::{Kubernetes, pod_ip};
use tokio::time::{sleep, timeout};

use super::objects::{Kind, Site};
use crate::deployment::create_service;

/// The Service `sN` leads to the backend `N % 2`, which answers with that name.
const BACKENDS: [&str; 2] = ["even", "odd"];

pub(super) struct IngressFixture {
    /// The kind that is being measured.
    pub(super) kind: Kind,
    pub(super) cluster: Kubernetes,
    authority: Authority,
    backends: Vec<Backend>,
    pub(super) sites: usize,
}

impl IngressFixture {
    pub(super) async fn start() -> Self {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_contour_crds().await;
        let mut backends = Vec::new();
        for (name, port) in BACKENDS.into_iter().zip(9000..) {
            backends.push(Backend::on((pod_ip(1), port).into(), name, None).await);
        }
        Self { kind: Kind::HttpProxy, cluster, authority: Authority::named("bench"), backends, sites: 0 }
    }

    pub(super) async fn begin(&mut self, kind: Kind) {
        let metadata = json!({"name": kind.namespace()});
        self.cluster.api.create(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).await;
        self.kind = kind;
        self.sites = 0;
    }

    pub(super) async fn grow_to(&mut self, sites: usize) {
        let create = async |n| {
            let site = Site(n);
            if n % 10 == 0 {
                let backend = self.backends[site.service() % 2].address;
                create_service(&self.cluster.api, self.kind.namespace(), site.service(), backend).await;
            }
            self.create_secret(site).await;
            self.cluster.api.create(self.kind.object(site, site.service())).await;
        };
        stream::iter(self.sites..sites).for_each_concurrent(8, create).await;
        self.sites = sites;
    }

    pub(super) async fn create_secret(&self, site: Site) {
        if site.has_tls() {
            self.cluster.api.create(site.secret(self.kind, &self.authority)).await;
        }
    }

    /// Returns once the site's requests reach the backend of this Service.
    pub(super) async fn answered(&self, site: Site, service: usize) -> Result<()> {
        let mut last = String::new();
        let asking = async {
            while let Err(error) = self.ask_until_answered(site, BACKENDS[service % 2]).await {
                // Until Envoy has a new host's certificate, it closes the connection.
                last = error.to_string();
                sleep(Duration::from_millis(10)).await;
            }
        };
        let outcome = timeout(WAIT_LIMIT, asking).await;
        outcome.with_context(|| format!("{} never answered from s{service}. {last}", site.host()))
    }

    async fn ask_until_answered(&self, site: Site, backend: &str) -> Result<(), Error> {
        let host = site.host();
        let front = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let mut connection = if site.has_tls() {
            Connection::over(self.authority.connect(front(8443), &host).await?.0).await?
        } else {
            Connection::to(front(8080)).await?
        };
        while connection.get("/app", &[("host", &host)]).await? != (200, backend.into()) {
            sleep(Duration::from_millis(2)).await;
        }
        Ok(())
    }
}
