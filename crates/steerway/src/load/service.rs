//! The LRS method of the xDS ports.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use bytes::Bytes;
use envoy_types::pb::envoy::service::load_stats::v3::LoadStatsResponse;
use futures_util::{StreamExt, stream};
use prost::Message;
use steerway_model::source::ClientZones;
use steerway_policy::proto::seconds;
use steerway_runtime::grpc;
use steerway_server::internal::{self, FIRST_REQUEST, Inbound};
use steerway_xds::internal::{LRS_PATH, Malformed, WireFields};
use tokio::time::{Instant, sleep, timeout};
use tonic::Status;

use super::report;
use super::table::LoadTable;
use crate::config_state::SharedConfig;
use crate::replica::named_zone;

const REPORT_INTERVAL_SECONDS: u32 = 10;
/// A client that reports more often is slowed by flow control.
const MIN_INTERVAL: Duration = Duration::from_secs(1);
/// An Envoy with 50,000 clusters sends about 6 MiB.
const MAX_REPORT_BYTES: usize = 32 << 20;
const REQUEST_NODE: u32 = 1;

#[derive(Clone)]
pub(crate) struct LoadService {
    pub(crate) table: Arc<LoadTable>,
    pub(crate) config: SharedConfig,
    pub(crate) zones: ClientZones,
}

impl LoadService {
    pub(crate) fn extend(self, router: Router) -> Router {
        router.route(LRS_PATH, axum::routing::post(async move |request| self.open(request)))
    }

    fn open(self, request: Request) -> Response {
        let going_away = internal::going_away(request.extensions());
        let address = internal::client_address(request.extensions()).map(|address| address.ip());
        let response = LoadStatsResponse {
            send_all_clusters: true,
            load_reporting_interval: seconds(REPORT_INTERVAL_SECONDS.into()),
            ..Default::default()
        };
        let inbound = Inbound::of(request).limited_to(MAX_REPORT_BYTES);
        let end = async move {
            tokio::select! {
                Err(status) = self.read_reports(inbound, address) => Err(status),
                () = going_away => Err(Status::unavailable("this connection is closing")),
            }
        };
        grpc::stream(stream::iter([Ok(response.encode_to_vec())]).chain(stream::once(end)))
    }

    async fn read_reports(
        &self,
        mut inbound: Inbound,
        address: Option<IpAddr>,
    ) -> Result<Infallible, Status> {
        let malformed = |error: Malformed| Status::invalid_argument(format!("a load report is {error}"));
        let timed_out = |_| Status::deadline_exceeded(format!("no request within {FIRST_REQUEST:?}"));
        let mut request = timeout(FIRST_REQUEST, next_request(&mut inbound)).await.map_err(timed_out)??;
        let named = named_zone(WireFields(&request).get(REQUEST_NODE).map_err(malformed)?);
        loop {
            let zone = named.clone().or_else(|| self.zones.get(address?));
            let services = self.config.read().resolver.services().clone();
            self.table
                .add(report::read(&request, zone.as_ref(), &services).map_err(malformed)?, Instant::now());
            // An idle stream holds neither.
            drop((request, services));
            sleep(MIN_INTERVAL).await;
            request = next_request(&mut inbound).await?;
        }
    }
}

async fn next_request(inbound: &mut Inbound) -> Result<Bytes, Status> {
    inbound.next().await?.ok_or_else(|| Status::ok(""))
}
