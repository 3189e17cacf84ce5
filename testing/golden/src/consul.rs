//! The Consul source, from the body of each answer on. Its queries are not run.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use tokio::sync::mpsc;

use steerway_consul::{Book, Demand, Instances, KIND};
use steerway_model::Update;
use steerway_model::source::{OnDemand, SourceReporter};

pub(super) struct Consul {
    demand: Arc<Demand>,
    book: Book,
    subscriptions: Vec<String>,
}

impl Consul {
    pub(super) fn new(subscriptions: &[String], reporter: SourceReporter) -> Result<Self> {
        let demand = Arc::<Demand>::default();
        for name in subscriptions {
            demand.request(name, None, &|_| true).map_err(|cause| anyhow!(cause))?;
        }
        let book = Book::new(demand.clone(), reporter, mpsc::channel(1).0);
        Ok(Self { demand, book, subscriptions: subscriptions.to_vec() })
    }

    /// Follows the names that the files use, as the control loop does.
    pub(super) fn follow(&self, update: &Update) {
        for (name, patch) in update.services.iter().filter(|(name, _)| (KIND.owns)(name)) {
            if patch.as_ref().is_some_and(|patch| !patch.has_endpoints()) {
                self.demand.pin(name);
            } else {
                self.demand.unpin(name);
            }
        }
        // An unused name is dropped at the second expiry.
        for _ in 0..2 {
            self.demand.expire(&|name| self.subscriptions.iter().any(|own| **own == **name));
        }
    }

    pub(super) fn apply(&mut self, answers: &BTreeMap<String, Value>) -> Result<Update> {
        self.book.follow_demand();
        for service in self.book.services().cloned().collect::<Vec<_>>() {
            let outcome = match answers.get(&*service) {
                None => Ok(Instances::read(&[])),
                Some(Value::Array(entries)) => Ok(Instances::read(entries)),
                Some(Value::String(error)) => Err(error.clone()),
                Some(_) => bail!("consul.json: {service} must be a list of instances, or an error's text"),
            };
            self.book.handle_read(&service, outcome);
        }
        self.book.handle_caught_up();
        Ok(self.book.take_news())
    }
}
