//! What the program does about each event of a stream. It runs on that stream's task.

use std::sync::Arc;

use steerway_model::source::Sources;
use steerway_server::{Client, Event, ResourceType};
use steerway_translate::{proxy_of, requested_by_server};
use steerway_util::NameLimiter;
use tonic::Status;

use super::event_log::log_event;
use super::server_requests::ServerRequests;
use crate::config_state::SharedConfig;
use crate::mesh::Members;
use crate::metrics::Metrics;
use crate::replica::{RefusalKind, Replica};
use crate::rollout::SharedRollouts;

pub(crate) struct Observer {
    pub(crate) replica: Arc<Replica>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) config: SharedConfig,
    pub(crate) sources: Sources,
    pub(crate) server_requests: Arc<ServerRequests>,
    pub(crate) members: Arc<Members>,
    pub(crate) rollouts: Arc<SharedRollouts>,
    pub(crate) logged_names: NameLimiter,
}

impl Observer {
    pub(crate) fn handle(&self, client: &Client, event: Event<'_>) {
        if let Event::Disconnected { reason, .. } = event {
            self.replica.release(client, reason);
            self.rollouts.envoys.release(client, reason, self.replica.is_draining());
            self.members.remove(client.stream_id());
        }
        if let Event::Acked { resource_type, .. } = event {
            self.members.handle_ack(client.stream_id(), resource_type);
        }
        if let Event::Refused { reason, is_invalid: true, .. } = event {
            self.replica.record_refusal(client, RefusalKind::Request, reason);
        }
        if let Event::NotFound { resource_type, name, .. } = event {
            match self.request_on_demand(client, resource_type, name) {
                // It is not missing, only not loaded yet.
                Ok(true) => return,
                Ok(false) => {}
                Err(cause) => return self.replica.end(client.stream_id(), Status::out_of_range(cause)),
            }
        }
        self.metrics.record_event(event);
        log_event(client, event, &self.config, &self.logged_names);
    }

    /// Returns whether the name is loaded on demand. Past a limit it fails with the cause.
    fn request_on_demand(
        &self,
        client: &Client,
        resource_type: &ResourceType,
        name: &str,
    ) -> Result<bool, String> {
        let of_server = requested_by_server(resource_type, name).filter(|_| proxy_of(client).is_none());
        if of_server.is_some() && self.members.contains(client.stream_id()) {
            // A member's view has the listeners of its own ports, and no others.
            return Ok(false);
        }
        if of_server.is_some() {
            self.server_requests.request(name, client.address().map(|address| address.ip()))?;
        }
        let service = of_server.map_or(name, |resource| resource.service);
        let Some((_, on_demand)) = self.sources.on_demand_owner(service) else {
            return Ok(of_server.is_some() && self.config.read().resolver.services().contains_key(service));
        };
        on_demand.request(service, client.address(), &|name| self.replica.has_subscribers(name))?;
        Ok(true)
    }
}
