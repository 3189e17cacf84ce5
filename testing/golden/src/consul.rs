//! The Consul source, from the body of each answer on. Its queries are not run.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use steerway_consul::{KIND, RequestedNames, ServiceCache, ServiceInstances};
use steerway_model::Update;
use steerway_model::source::{OnDemand, SourceReporter};
use tokio::sync::mpsc;

pub(super) struct Consul {
    requested: Arc<RequestedNames>,
    cache: ServiceCache,
    subscriptions: Vec<String>,
}

impl Consul {
    pub(super) fn new(subscriptions: &[String], reporter: SourceReporter) -> Result<Self> {
        let requested = Arc::<RequestedNames>::default();
        for name in subscriptions {
            requested.request(name, None, &|_| true).map_err(|cause| anyhow!(cause))?;
        }
        let cache = ServiceCache::new(requested.clone(), reporter, mpsc::channel(1).0);
        Ok(Self { requested, cache, subscriptions: subscriptions.to_vec() })
    }

    /// Follows the names that the files use, as the control loop does.
    pub(super) fn follow(&self, update: &Update) {
        for (name, patch) in update.services.iter().filter(|(name, _)| (KIND.owns)(name)) {
            if patch.as_ref().is_some_and(|patch| !patch.has_endpoints()) {
                self.requested.pin(name);
            } else {
                self.requested.unpin(name);
            }
        }
        // An unused name is dropped at the second expiry.
        for _ in 0..2 {
            self.requested.expire(&|name| self.subscriptions.iter().any(|own| **own == **name));
        }
    }

    pub(super) fn apply(&mut self, answers: &BTreeMap<String, Value>) -> Result<Update> {
        self.cache.apply_name_changes();
        for service in self.cache.services().cloned().collect::<Vec<_>>() {
            let outcome = match answers.get(&*service) {
                None => Ok(ServiceInstances::parse(&[])),
                Some(Value::Array(entries)) => Ok(ServiceInstances::parse(entries)),
                Some(Value::String(error)) => Err(error.clone()),
                Some(_) => bail!("consul.json: {service} must be a list of instances, or an error's text"),
            };
            self.cache.handle_read(&service, outcome);
        }
        self.cache.handle_synced();
        Ok(self.cache.take_update())
    }
}
