//! What the program does about each event of a stream. It runs on that stream's task.

use std::sync::Arc;

use steerway_model::source::Sources;
use steerway_server::{Client, Event};
use steerway_util::NameLimiter;
use tonic::Status;

use super::event_log::log_event;
use crate::config_state::SharedConfig;
use crate::metrics::Metrics;
use crate::replica::Replica;

pub(crate) struct Observer {
    pub(crate) replica: Arc<Replica>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) config: SharedConfig,
    pub(crate) sources: Sources,
    pub(crate) logged_names: NameLimiter,
}

impl Observer {
    pub(crate) fn handle(&self, client: &Client, event: Event<'_>) {
        if let Event::Disconnected { reason, .. } = event {
            self.replica.release(client, reason);
        }
        if let Event::Refused { reason, is_invalid: true, .. } = event {
            self.replica.record_invalid(client, reason);
        }
        // An on-demand service is not missing, only not loaded yet.
        if let Event::NotFound { name, .. } = event
            && let Some((_, on_demand)) = self.sources.on_demand_owner(name)
        {
            if let Err(cause) =
                on_demand.request(name, client.address(), &|name| self.replica.has_subscribers(name))
            {
                self.replica.end(client.stream_id(), Status::out_of_range(cause));
            }
            return;
        }
        self.metrics.record_event(event);
        log_event(client, event, &self.config, &self.logged_names);
    }
}
