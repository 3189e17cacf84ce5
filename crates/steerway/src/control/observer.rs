//! What the program does about each event of a stream. It runs on that stream's task.

use std::sync::Arc;

use parking_lot::RwLock;
use steerway_server::{Client, Event};
use tonic::Status;

use super::journal::log_event;
use crate::catalog::Catalog;
use crate::metrics::Metrics;
use crate::replica::Replica;
use crate::source::consul::{self, Demand};
use steerway_util::NameLimiter;

pub(crate) struct Observer {
    pub(crate) replica: Arc<Replica>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) catalog: Arc<RwLock<Catalog>>,
    pub(crate) demand: Option<Arc<Demand>>,
    pub(crate) logged_names: NameLimiter,
}

impl Observer {
    pub(crate) fn handle(&self, client: &Client, event: Event<'_>) {
        match (event, &self.demand) {
            (Event::Disconnected { reason, .. }, _) => self.replica.release(client, reason),
            // It is not missing, only not read yet.
            (Event::NotFound { name, .. }, Some(demand)) if consul::is_service_name(name) => {
                if let Err(why) = demand.ask(name, client.address(), |name| self.replica.is_asked_for(name)) {
                    self.replica.end(client.stream_id(), Status::out_of_range(why));
                }
                return;
            }
            _ => {}
        }
        self.metrics.count(event);
        log_event(client, event, &self.catalog, &self.logged_names);
    }
}
