//! Consul's catalog and health API, with blocking queries.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Request, StatusCode};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::outage::{Failure, Outage};
use crate::backend;
use crate::http::{SimResponse, parameter, response, serve};
use crate::network::SimHost;

const PORT: u16 = 8500;

pub(crate) struct SimConsul {
    pub(crate) host: SimHost,
    pub(crate) outage: Outage,
    catalog: watch::Sender<Catalog>,
}

struct Catalog {
    index: u64,
    services: BTreeMap<String, BTreeSet<IpAddr>>,
}

impl SimConsul {
    pub(super) fn new(host: SimHost) -> Self {
        let catalog = Catalog { index: 1 << 40, services: [("consul".into(), [host.ip].into())].into() };
        Self { host, outage: Outage::default(), catalog: watch::Sender::new(catalog) }
    }

    pub(crate) fn address(&self) -> SocketAddr {
        (self.host.ip, PORT).into()
    }

    pub(super) fn serve(self: Arc<Self>) -> AbortOnDropHandle<()> {
        serve(&self.host.clone(), PORT, move |request| self.clone().answer(request))
    }

    pub(super) fn set_instances(&self, service: &str, addresses: &BTreeSet<IpAddr>) {
        self.catalog.send_modify(|catalog| {
            catalog.index += 1;
            catalog.services.insert(service.into(), addresses.clone());
            catalog.services.retain(|_, addresses| !addresses.is_empty());
        });
    }

    /// A snapshot of the present catalog is restored, so the index goes back.
    pub(crate) fn restore(&self) {
        self.catalog.send_modify(|catalog| catalog.index /= 2);
    }

    async fn answer(self: Arc<Self>, request: Request<Bytes>) -> SimResponse {
        let number = |name| parameter(&request, name)?.trim_end_matches('s').parse::<u64>().ok();
        let mut failure = self.outage.failure().await;
        if let (None | Some(Failure::Denied), Some(index), Some(wait)) =
            (failure, number("index"), number("wait"))
        {
            let mut changes = self.catalog.subscribe();
            drop(
                timeout(Duration::from_secs(wait), changes.wait_for(|catalog| catalog.index != index)).await,
            );
            failure = self.outage.failure().await;
        }
        let is_filtered = match failure {
            Some(Failure::Error) => return response(StatusCode::INTERNAL_SERVER_ERROR, "No cluster leader"),
            Some(Failure::Throttled) => {
                return response(StatusCode::TOO_MANY_REQUESTS, "rate limit exceeded");
            }
            other => other == Some(Failure::Denied),
        };
        let catalog = self.catalog.borrow();
        let services = catalog.services.iter().filter(|_| !is_filtered);
        let body: Value = match request.uri().path() {
            "/v1/catalog/services" => services.map(|(name, _)| (name, json!([]))).collect(),
            // It has no mesh.
            "/v1/connect/ca/roots" => json!({}),
            path => {
                let asked =
                    services.filter(|(name, _)| path.strip_prefix("/v1/health/service/") == Some(name));
                asked.flat_map(|(_, addresses)| addresses).map(instance).collect()
            }
        };
        let mut response = response(StatusCode::OK, body);
        response.headers_mut().insert("x-consul-index", catalog.index.into());
        if is_filtered {
            response
                .headers_mut()
                .insert("x-consul-results-filtered-by-acls", HeaderValue::from_static("true"));
        }
        response
    }
}

fn instance(ip: &IpAddr) -> Value {
    let service = json!({"Port": backend::PORT, "Locality": {"Zone": backend::zone(ip)}});
    json!({"Node": {"Node": ip, "Address": ip}, "Service": service})
}
