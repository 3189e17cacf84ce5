//! The Consul source, from the body of each answer on. Its queries are not run.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::model::Changes;
use crate::source::Reporter;
use crate::source::consul::{self, Book, Demand, Instances};
use crate::source::files::Edit;

pub(super) struct Consul {
    demand: Arc<Demand>,
    book: Book,
    subscriptions: Vec<String>,
}

impl Consul {
    pub(super) fn new(subscriptions: &[String], reporter: Reporter) -> Result<Self> {
        let demand = Arc::<Demand>::default();
        for name in subscriptions {
            demand.ask(name, None, |_| true).map_err(|cause| anyhow!(cause))?;
        }
        let book = Book::new(demand.clone(), reporter, mpsc::channel(1).0);
        Ok(Self { demand, book, subscriptions: subscriptions.to_vec() })
    }

    /// Follows the names that the files use, as the control loop does.
    pub(super) fn follow(&self, edit: &Edit) {
        for (name, entry) in edit.services.iter().filter(|(name, _)| consul::is_service_name(name)) {
            if entry.as_ref().is_some_and(|entry| !entry.given.endpoints) {
                self.demand.pin(name);
            } else {
                self.demand.unpin(name);
            }
        }
        // An unused name is dropped at the second expiry.
        for _ in 0..2 {
            self.demand.expire(|name| self.subscriptions.iter().any(|own| **own == **name));
        }
    }

    pub(super) fn apply(&mut self, answers: &BTreeMap<String, Value>) -> Result<Changes> {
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
