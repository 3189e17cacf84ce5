//! What a stand-in for Envoy does with requests: it follows its routes, connects to the backend, and reports the
//! outcome as Envoy's access log service does.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use envoy_types::pb::envoy::config::core::v3::{
    Node, TypedExtensionConfig, address, socket_address::PortSpecifier,
};
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterLoadAssignment, lb_endpoint::HostIdentifier};
use envoy_types::pb::envoy::config::route::v3::{RouteConfiguration, route, route_action::ClusterSpecifier};
use envoy_types::pb::envoy::data::accesslog::v3 as data;
use envoy_types::pb::envoy::service::accesslog::v3::access_log_service_client::AccessLogServiceClient;
use envoy_types::pb::envoy::service::accesslog::v3::{
    StreamAccessLogsMessage, stream_access_logs_message as log,
};
use envoy_types::pb::google::protobuf::UInt32Value;
use parking_lot::Mutex;
use prost::Message;
use steerway_client::{Client, Resource, ResourceType, State, Watch};
use steerway_policy::answer_reports::{MARK, Mark};
use steerway_xds::internal::EXTENSION_CONFIG;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};

use super::proxy::AgentProcess;

pub(super) const REQUEST_INTERVAL: Duration = Duration::from_millis(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const LISTENER: &str = "edge/127.0.0.1:8080";

pub(super) struct RoutedRequest {
    pub(super) sent: Instant,
    pub(super) proxy: String,
    pub(super) service: String,
    pub(super) has_failed: bool,
}

fn decoded<M: Message + Default>(watch: &Watch<Resource>) -> Option<M> {
    let State::Present(resource) = watch.state() else { return None };
    M::decode(resource.as_bytes()).ok()
}

/// The name and the service of the route that takes all other requests.
fn last_route(table: RouteConfiguration) -> Option<(String, String)> {
    let route = table.virtual_hosts.into_iter().next()?.routes.pop()?;
    let route::Action::Route(action) = route.action? else { return None };
    let ClusterSpecifier::Cluster(service) = action.cluster_specifier? else { return None };
    Some((route.name, service))
}

fn first_endpoint(endpoints: ClusterLoadAssignment) -> Option<(String, u16)> {
    let first = endpoints.endpoints.into_iter().flat_map(|locality| locality.lb_endpoints).next()?;
    let HostIdentifier::Endpoint(endpoint) = first.host_identifier? else { return None };
    let address::Address::SocketAddress(socket) = endpoint.address?.address? else { return None };
    let PortSpecifier::PortValue(port) = socket.port_specifier? else { return None };
    Some((socket.address, port.try_into().ok()?))
}

fn log_message(tag: String, route_name: String, has_failed: bool) -> StreamAccessLogsMessage {
    let response_code = Some(UInt32Value { value: if has_failed { 503 } else { 200 } });
    let entry = data::HttpAccessLogEntry {
        common_properties: Some(data::AccessLogCommon {
            custom_tags: [(MARK.into(), tag)].into(),
            route_name,
            ..Default::default()
        }),
        request: Some(data::HttpRequestProperties { path: "/".into(), ..Default::default() }),
        response: Some(data::HttpResponseProperties { response_code, ..Default::default() }),
        ..Default::default()
    };
    let node = Some(Node { cluster: "edge".into(), ..Default::default() });
    StreamAccessLogsMessage {
        identifier: Some(log::Identifier { node, log_name: LISTENER.into() }),
        log_entries: Some(log::LogEntries::HttpLogs(log::HttpAccessLogEntries { log_entry: vec![entry] })),
    }
}

/// Returns only if its agent stops taking the reports.
pub(super) async fn route_requests(
    agent: &AgentProcess,
    client: &Client,
    log: &Mutex<Vec<RoutedRequest>>,
) -> Result<Infallible> {
    let (reports, mut queued) = mpsc::channel(1);
    let report = async {
        let channel =
            tonic::transport::Endpoint::from_shared(format!("http://{}", agent.address))?.connect().await?;
        let messages = futures_util::stream::poll_fn(move |cx| queued.poll_recv(cx));
        AccessLogServiceClient::new(channel).stream_access_logs(messages).await?;
        anyhow::bail!("the stream has ended")
    };
    let route = async {
        let clusters = client.watch_all(&ResourceType::CLUSTER);
        let routes = client.watch_resource(&ResourceType::ROUTES, LISTENER);
        let filter = client.watch_resource(&EXTENSION_CONFIG, MARK);
        let mut endpoints = BTreeMap::new();
        loop {
            sleep(REQUEST_INTERVAL).await;
            let State::Present(clusters) = clusters.state() else { continue };
            for name in clusters.iter().map(Resource::name) {
                endpoints
                    .entry(name.to_owned())
                    .or_insert_with(|| client.watch_resource(&ResourceType::ENDPOINTS, name));
            }
            let Some((route_name, service)) = decoded(&routes).and_then(last_route) else { continue };
            let Some(backend) = endpoints.get(&service).and_then(decoded).and_then(first_endpoint) else {
                continue;
            };
            let tag = decoded::<TypedExtensionConfig>(&filter).and_then(|filter| Mark::tag_in(&filter));
            let sent = Instant::now();
            let has_failed =
                !matches!(timeout(CONNECT_TIMEOUT, TcpStream::connect(backend)).await, Ok(Ok(_)));
            log.lock().push(RoutedRequest { sent, proxy: agent.name.clone(), service, has_failed });
            if let Some(tag) = tag {
                reports
                    .send(log_message(tag, route_name, has_failed))
                    .await
                    .ok()
                    .context("the stream has ended")?;
            }
        }
    };
    let failed: Result<Infallible> = tokio::select! {
        failed = report => failed,
        failed = route => failed,
    };
    failed.with_context(|| format!("{} cannot report to its agent", agent.name))
}
