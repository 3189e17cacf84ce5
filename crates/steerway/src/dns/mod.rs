//! The addresses of endpoints that are written as DNS names.
//!
//! They are resolved here and sent as addresses, because gRPC takes nothing else as an endpoint.

mod resolver;

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout_at};

use self::resolver::RETRY;
pub(crate) use self::resolver::{LOOKUP_TIMEOUT, Resolver};
use crate::model::{Changes, Name};
use crate::translate::Resolved;

/// A copy of the addresses, for those who explain them. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Known(Arc<Mutex<HashMap<Name, Vec<IpAddr>>>>);

impl Known {
    pub(crate) fn addresses(&self, name: &str) -> Option<Vec<IpAddr>> {
        self.0.lock().get(name).cloned()
    }
}

pub(crate) struct Dns {
    pub(crate) known: Known,
    servers: Vec<SocketAddr>,
    /// Made on first use, so that a machine without DNS can serve addresses.
    resolver: Option<Arc<Resolver>>,
    hosts: HashMap<Name, Watched>,
    names_of_service: HashMap<Name, Vec<Name>>,
    unanswered: usize,
    /// The services whose addresses have changed since they were last taken.
    changed: BTreeSet<Name>,
    sender: mpsc::Sender<Answer>,
    answers: mpsc::Receiver<Answer>,
}

struct Watched {
    services: BTreeSet<Name>,
    addresses: Option<Vec<IpAddr>>,
    task: AbortHandle,
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Answer {
    name: Name,
    addresses: Vec<IpAddr>,
}

impl Dns {
    /// Without servers, those of the system are asked.
    pub(crate) fn new(servers: Vec<SocketAddr>) -> Self {
        let (sender, answers) = mpsc::channel(256);
        let (known, hosts, names_of_service, changed) = Default::default();
        Self {
            known,
            servers,
            resolver: None,
            hosts,
            names_of_service,
            unanswered: 0,
            changed,
            sender,
            answers,
        }
    }

    /// Starts to follow the names that these changes bring, and stops for those that nobody needs.
    /// Returns whether any is new.
    pub(crate) fn follow(&mut self, changes: &Changes) -> Result<bool> {
        let (mut abandoned, known) = (Vec::new(), self.hosts.len());
        for (service_name, service) in &changes.services {
            for name in self.names_of_service.remove(service_name).unwrap_or_default() {
                self.hosts.get_mut(&name).map(|host| host.services.remove(service_name));
                abandoned.push(name);
            }
            for name in service.iter().flat_map(|service| service.dns_names()) {
                self.watch(name)?.services.insert(service_name.clone());
                self.names_of_service.entry(service_name.clone()).or_default().push(name.clone());
            }
        }
        let has_new = self.hosts.len() > known;
        for name in abandoned {
            if self.hosts.get(&name).is_some_and(|host| host.services.is_empty()) {
                self.known.0.lock().remove(&name);
                self.unanswered -=
                    usize::from(self.hosts.remove(&name).is_some_and(|host| host.addresses.is_none()));
            }
        }
        Ok(has_new)
    }

    fn watch(&mut self, name: &Name) -> Result<&mut Watched> {
        let resolver = match &self.resolver {
            Some(resolver) => resolver,
            None => self.resolver.insert(Arc::new(Resolver::new(&self.servers)?)),
        };
        Ok(self.hosts.entry(name.clone()).or_insert_with(|| {
            self.unanswered += 1;
            let task =
                tokio::spawn(follow(resolver.clone(), name.clone(), self.sender.clone())).abort_handle();
            Watched { services: BTreeSet::new(), addresses: None, task }
        }))
    }

    pub(crate) fn has_all_answers(&self) -> bool {
        self.unanswered == 0
    }

    /// Waits, for at most `limit`, until every name has been looked up once.
    pub(crate) async fn first_answers(&mut self, limit: Duration) {
        let deadline = Instant::now() + limit;
        while self.unanswered > 0
            && let Ok(Some(answer)) = timeout_at(deadline, self.answers.recv()).await
        {
            self.note(answer);
        }
    }

    /// The services whose addresses have changed. Safe to cancel.
    pub(crate) async fn next_change(&mut self) -> BTreeSet<Name> {
        while self.changed.is_empty()
            && let Some(answer) = self.answers.recv().await
        {
            self.note(answer);
        }
        std::mem::take(&mut self.changed)
    }

    fn note(&mut self, Answer { name, addresses }: Answer) {
        if let Some(host) = self.hosts.get_mut(&name) {
            self.known.0.lock().insert(name, addresses.clone());
            self.unanswered -= usize::from(host.addresses.replace(addresses).is_none());
            self.changed.extend(host.services.iter().cloned());
        }
    }
}

impl Resolved for Dns {
    fn addresses(&self, name: &str) -> Option<&[IpAddr]> {
        self.hosts.get(name)?.addresses.as_deref()
    }
}

/// Reports the first outcome, and then each change. A failure changes nothing.
async fn follow(resolver: Arc<Resolver>, name: Name, answers: mpsc::Sender<Answer>) {
    let (mut last, mut failing) = (None, false);
    loop {
        let outcome = resolver.look_up(&name).await;
        if let Some(error) = outcome.as_ref().err().filter(|_| !failing) {
            tracing::warn!(
                host = &*name,
                error = format!("{error:#}"),
                "cannot resolve an endpoint; it keeps the addresses it had, if any"
            );
        }
        failing = outcome.is_err();
        let (addresses, pause) = outcome.unwrap_or_else(|_| (last.clone().unwrap_or_default(), RETRY));
        if last.as_ref() != Some(&addresses) {
            if addresses.is_empty() && !failing {
                tracing::warn!(
                    host = &*name,
                    "DNS has no address for an endpoint, so it is left out; check its spelling"
                );
            }
            last = Some(addresses.clone());
            if answers.send(Answer { name: name.clone(), addresses }).await.is_err() {
                return;
            }
        }
        sleep(pause).await;
    }
}
