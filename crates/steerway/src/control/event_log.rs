//! Logs the events of xDS streams. Text from clients goes only into fields, which are escaped.

use steerway_model::resource_names::service_of_grpc_resource;
use steerway_server::internal::is_normal_end;
use steerway_server::{Client, Event, ResourceType};
use steerway_translate::proxy_of;
use steerway_util::NameLimiter;
use steerway_util::mesh::{SIDECAR_PROXY, WORKLOAD_SERVICE};
use steerway_util::text::{did_you_mean, without_keys};

use crate::config_state::SharedConfig;

/// A suggestion scans every service on the client's stream task, so none is made past this many.
const MAX_SERVICES_FOR_SUGGESTION: usize = 1000;

pub(super) fn log_event(client: &Client, event: Event<'_>, config: &SharedConfig, names: &NameLimiter) {
    let node = client.node_id();
    let stream = client.stream_id();
    match event {
        Event::Disconnected { reason, .. } if !is_normal_end(reason) => {
            let address = client.address().map(tracing::field::display);
            tracing::warn!(node, stream, address, reason, "a client's stream failed");
        }
        // Without ADS, an Envoy has a stream for each cluster.
        Event::Connected { .. } | Event::Disconnected { .. } if !client.is_aggregated() => {
            tracing::debug!(node, stream, ?event)
        }
        Event::Connected { .. } => {
            let address = client.address().map(tracing::field::display);
            tracing::debug!(
                node,
                stream,
                agent = client.user_agent_name(),
                proxy = proxy_of(client),
                address,
                "client connected"
            );
        }
        Event::Refused { reason, .. } => {
            let address = client.address().map(tracing::field::display);
            tracing::warn!(node, address, reason, "a client was refused");
        }
        Event::Disconnected { reason, .. } => tracing::debug!(node, stream, reason, "client left"),
        Event::Sent { resource_type, resources: 0, .. } if *resource_type == ResourceType::LISTENER => {
            if let Some(proxy) = proxy_of(client).filter(|proxy| {
                *proxy != SIDECAR_PROXY && !config.read().resolver.proxies().contains_key(*proxy)
            }) {
                tracing::warn!(
                    node,
                    proxy,
                    "an Envoy names a proxy that is not defined, so it gets no listeners; check its --proxy"
                );
            }
        }
        Event::NotFound { resource_type, name, .. }
            if *resource_type == ResourceType::LISTENER && proxy_of(client).is_none() =>
        {
            if !names.admits() {
                return tracing::warn!(
                    node,
                    "gRPC clients dial more services that are not defined; see `steerway status`"
                );
            }
            let service = service_of_grpc_resource(name);
            let services = config.read().resolver.services().clone();
            let guess = if services.len() <= MAX_SERVICES_FOR_SUGGESTION {
                did_you_mean(service, services.keys().map(|name| &**name))
            } else {
                None
            };
            if service == name {
                tracing::warn!(node, name, guess, "a gRPC client dials a service that is not defined");
            } else if service == WORKLOAD_SERVICE {
                tracing::warn!(
                    node,
                    name,
                    "a member's gRPC server listens on a port that no service has, so it does not serve"
                );
            } else {
                tracing::warn!(
                    node,
                    service,
                    guess,
                    "a gRPC server's service is not defined, so it does not serve"
                );
            }
        }
        Event::Nacked { resource_type, version, reason, .. } => {
            tracing::warn!(node, stream, %resource_type, %version, reason = without_keys(reason), "a client rejected its configuration");
        }
        Event::WarmingTimedOut { name, cluster, .. } => {
            tracing::warn!(
                node,
                stream,
                name,
                cluster,
                "a client has not accepted a cluster in time; requests to it may fail"
            );
        }
        _ => tracing::trace!(node, stream, ?event),
    }
}
