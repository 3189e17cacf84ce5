//! The addresses of endpoints that are written as DNS names.
//!
//! They are resolved here and sent as addresses, because gRPC takes nothing else as an endpoint.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout_at};

use steerway_model::{Changes, Name};
use steerway_runtime::dns::{RETRY, Resolver};
use steerway_translate::DnsAnswers;

/// What the lookups of one name have given so far.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Outcome {
    /// Of the last answer, if there has been one. A failure is no answer.
    pub(crate) addresses: Option<Vec<IpAddr>>,
    /// Why the last lookup failed.
    pub(crate) error: Option<String>,
}

/// A copy of the outcomes, for those who explain them. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Known(Arc<Mutex<HashMap<Name, Outcome>>>);

impl Known {
    pub(crate) fn outcome(&self, name: &str) -> Outcome {
        self.0.lock().get(name).cloned().unwrap_or_default()
    }

    pub(crate) fn has_failures(&self) -> bool {
        self.0.lock().values().any(|outcome| outcome.error.is_some())
    }
}

pub(crate) struct Dns {
    pub(crate) known: Known,
    servers: Vec<SocketAddr>,
    /// Made on first use, so that a machine without DNS can serve addresses.
    resolver: Option<Arc<anyhow::Result<Resolver>>>,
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
    /// `None` until the first lookup has ended.
    outcome: Option<Outcome>,
    task: AbortHandle,
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Answer {
    name: Name,
    outcome: Outcome,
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
    pub(crate) fn follow(&mut self, changes: &Changes) -> bool {
        let (mut abandoned, known) = (Vec::new(), self.hosts.len());
        for (service_name, service) in &changes.services {
            for name in self.names_of_service.remove(service_name).unwrap_or_default() {
                self.hosts.get_mut(&name).map(|host| host.services.remove(service_name));
                abandoned.push(name);
            }
            for name in service.iter().flat_map(|service| service.dns_names()) {
                self.watch(name).services.insert(service_name.clone());
                self.names_of_service.entry(service_name.clone()).or_default().push(name.clone());
            }
        }
        let has_new = self.hosts.len() > known;
        for name in abandoned {
            if self.hosts.get(&name).is_some_and(|host| host.services.is_empty()) {
                self.known.0.lock().remove(&name);
                self.unanswered -=
                    usize::from(self.hosts.remove(&name).is_some_and(|host| host.outcome.is_none()));
            }
        }
        has_new
    }

    fn watch(&mut self, name: &Name) -> &mut Watched {
        let resolver = self.resolver.get_or_insert_with(|| Arc::new(Resolver::new(&self.servers)));
        self.hosts.entry(name.clone()).or_insert_with(|| {
            self.unanswered += 1;
            let task =
                tokio::spawn(follow(resolver.clone(), name.clone(), self.sender.clone())).abort_handle();
            Watched { services: BTreeSet::new(), outcome: None, task }
        })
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

    fn note(&mut self, Answer { name, outcome }: Answer) {
        if let Some(host) = self.hosts.get_mut(&name) {
            self.known.0.lock().insert(name, outcome.clone());
            self.unanswered -= usize::from(host.outcome.replace(outcome).is_none());
            self.changed.extend(host.services.iter().cloned());
        }
    }
}

impl DnsAnswers for Dns {
    fn addresses(&self, name: &str) -> Option<&[IpAddr]> {
        self.hosts.get(name)?.outcome.as_ref()?.addresses.as_deref()
    }

    fn is_pending(&self, name: &str) -> bool {
        self.hosts.get(name).is_none_or(|host| host.outcome.is_none())
    }
}

/// Reports the first outcome, and then each change. A failure keeps the last addresses.
async fn follow(resolver: Arc<anyhow::Result<Resolver>>, name: Name, answers: mpsc::Sender<Answer>) {
    let mut last = Outcome::default();
    loop {
        let found = match (&*resolver, &last.error) {
            (Ok(resolver), None) => resolver.look_up(&name).await,
            (Ok(resolver), Some(_)) => resolver.look_up_after_failure(&name).await,
            (Err(error), _) => Err(anyhow::anyhow!("{error:#}")),
        };
        let (outcome, pause) = match found {
            Ok((addresses, pause)) => (Outcome { addresses: Some(addresses), error: None }, pause),
            Err(error) => {
                (Outcome { addresses: last.addresses.clone(), error: Some(error.to_string()) }, RETRY)
            }
        };
        if let (None, Some(error)) = (&last.error, &outcome.error) {
            tracing::warn!(
                host = &*name,
                error,
                "cannot resolve an endpoint; clients keep the addresses they have, if any"
            );
        }
        if outcome.addresses != last.addresses && outcome.addresses.as_ref().is_some_and(Vec::is_empty) {
            tracing::warn!(
                host = &*name,
                "DNS has no address for an endpoint, so it is left out; check its spelling"
            );
        }
        if outcome != last {
            last = outcome.clone();
            if answers.send(Answer { name: name.clone(), outcome }).await.is_err() {
                return;
            }
        }
        sleep(pause).await;
    }
}
