//! All queries to one address, until one fails.
//!
//! Only a service's own query sees its every change, and each takes a connection. So as many services
//! as the budget allows are watched. The others are read again whenever a hint says that they may have changed.

mod budget;
mod hints;
mod queue;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep, sleep_until};
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::budget::Budget;
use self::hints::{Hint, Table};
use self::queue::Queue;
use super::book::Book;
use super::http::{Answer, Connection, Failure, Fault, Link};
use super::instance::Instances;
use super::query::Query;
use crate::model::Name;

const READERS: usize = 8;
const WATCH_WAIT: Duration = Duration::from_secs(55);
/// For a service whose own query was refused.
const RETRY: Duration = Duration::from_secs(5);
/// All that are not watched are read at most this often, and at least this often: ACLs change without a hint.
const SWEEPS: (Duration, Duration) = (Duration::from_millis(1500), Duration::from_secs(300));
const UPKEEP: Duration = Duration::from_secs(10);

type Reading = Result<Instances, String>;

enum Note {
    Hint(Hint),
    Watched(Name, Reading),
    Failed(Failure),
}

pub(super) struct Session<'a> {
    link: Arc<Link>,
    book: &'a mut Book,
    notes: mpsc::Sender<Note>,
    watches: HashMap<Name, AbortOnDropHandle<()>>,
    unwatched: BTreeSet<Name>,
    queue: Queue,
    idle_readers: Vec<Connection>,
    reads: JoinSet<(Connection, Name, Result<Reading, Failure>)>,
    last_sweep: Instant,
    owes_sweep: bool,
    /// What has to be heard before the session counts as working.
    unheard: Option<HashSet<Name>>,
}

fn path_of(service: &str) -> String {
    format!("/v1/health/service/{service}?passing=false")
}

/// Only a failure that is not this service's own is an error.
fn reading(answer: Result<Answer, Failure>) -> Result<Reading, Failure> {
    let answer = match answer {
        Err(Failure { fault: Fault::Request, cause }) => return Ok(Err(cause)),
        other => other?,
    };
    let mend = "give the token service:read on it, and node:read on its nodes";
    Ok(match serde_json::from_slice::<Vec<Value>>(&answer.body) {
        Err(error) => Err(format!("the answer is not a list of instances: {error}")),
        Ok(entries) if entries.is_empty() && answer.is_filtered => {
            Err(format!("ACLs hide all its instances; {mend}"))
        }
        Ok(entries) => {
            let mut instances = Instances::read(&entries);
            instances
                .flaws
                .extend(answer.is_filtered.then(|| format!("ACLs hide some of its instances; {mend}")));
            Ok(instances)
        }
    })
}

async fn watch(connection: Connection, service: Name, notes: mpsc::Sender<Note>) {
    let mut query = Query::new(connection, path_of(&service), WATCH_WAIT);
    loop {
        let answer = query.next().await;
        let pause = if answer.is_err() { RETRY } else { Duration::ZERO };
        let note =
            reading(answer).map_or_else(Note::Failed, |reading| Note::Watched(service.clone(), reading));
        if notes.send(note).await.is_err() {
            return;
        }
        sleep(pause).await;
    }
}

impl<'a> Session<'a> {
    pub(super) async fn run(link: Arc<Link>, book: &'a mut Book, budget: &mut Budget) -> Failure {
        let (notes, received) = mpsc::channel(64);
        let session = Self {
            idle_readers: (0..READERS).map(|_| Connection::to(&link)).collect(),
            link,
            book,
            notes,
            watches: HashMap::new(),
            unwatched: BTreeSet::new(),
            queue: Queue::default(),
            reads: JoinSet::new(),
            last_sweep: Instant::now(),
            owes_sweep: false,
            unheard: None,
        };
        let Err(failure) = session.follow(received, budget).await;
        failure
    }

    async fn follow(
        mut self,
        mut notes: mpsc::Receiver<Note>,
        budget: &mut Budget,
    ) -> Result<Infallible, Failure> {
        // The hints come first, so that no change can fall between a service's read and their start.
        let mut hints = JoinSet::new();
        for table in Table::ALL {
            let following = hints::start(table, Connection::to(&self.link), self.notes.clone());
            tokio::pin!(following);
            hints.spawn(loop {
                tokio::select! {
                    started = &mut following => break started?,
                    () = self.book.demand_changes() => drop(self.book.follow_demand()),
                }
            });
        }
        self.book.follow_demand();
        let services: Vec<_> = self.book.services().cloned().collect();
        self.unheard = Some(services.iter().cloned().collect());
        self.follow_use(services, budget);
        let (sender, mut upkeep) = (self.book.sender.clone(), interval(UPKEEP));
        loop {
            self.start_reads();
            if self.unheard.take_if(|unheard| unheard.is_empty()).is_some() {
                tracing::debug!(server = %self.link.url, "Consul has been read in full");
                self.book.handle_caught_up();
            }
            let next_sweep = self.last_sweep + if self.owes_sweep { SWEEPS.0 } else { SWEEPS.1 };
            tokio::select! {
                room = sender.reserve(), if self.book.has_news() => {
                    room.map_err(|_| Fault::Outage.because("shutting down"))?.send(self.book.take_news());
                }
                Some(note) = notes.recv() => self.handle(note)?,
                Some(read) = self.reads.join_next() => {
                    let (connection, service, outcome) = read.map_err(|error| Fault::Outage.because(error.to_string()))?;
                    self.idle_readers.push(connection);
                    self.queue.handle_done(&service);
                    // A watch that has begun since knows better.
                    if let (reading, false) = (outcome?, self.watches.contains_key(&service)) {
                        self.handle_read(&service, reading);
                    }
                }
                () = self.book.demand_changes() => {
                    let services = self.book.follow_demand();
                    self.follow_use(services, budget);
                }
                () = sleep_until(next_sweep) => {
                    (self.last_sweep, self.owes_sweep) = (Instant::now(), false);
                    self.unwatched.iter().for_each(|service| self.queue.push(service));
                }
                _ = upkeep.tick() => {
                    self.follow_use(Vec::new(), budget);
                    self.book.report();
                }
            }
        }
    }

    fn handle(&mut self, note: Note) -> Result<(), Failure> {
        match note {
            Note::Failed(failure) => return Err(failure),
            Note::Watched(service, reading) if self.watches.contains_key(&service) => {
                self.handle_read(&service, reading)
            }
            Note::Watched(..) => {}
            Note::Hint(Hint::Anything) => self.owes_sweep = true,
            Note::Hint(Hint::Checks { services, nodes }) => {
                let on_nodes = nodes.iter().flat_map(|node| self.book.services_on(node));
                for service in
                    services.iter().chain(on_nodes).filter(|service| self.unwatched.contains(*service))
                {
                    self.queue.push_urgent(service);
                }
            }
        }
        Ok(())
    }

    fn handle_read(&mut self, service: &Name, reading: Reading) {
        self.unheard.as_mut().map(|unheard| unheard.remove(service));
        self.book.handle_read(service, reading);
    }

    /// Takes the services that have come or gone, and gives out the watches that are free.
    fn follow_use(&mut self, services: Vec<Name>, budget: &Budget) {
        for service in &services {
            self.watches.remove(service);
            if self.book.has(service) {
                self.unwatched.insert(service.clone());
            } else {
                self.unwatched.remove(service);
                self.unheard.as_mut().map(|unheard| unheard.remove(service));
            }
        }
        while self.watches.len() < budget.watches()
            && let Some(service) = self.unwatched.pop_first()
        {
            let task = tokio::spawn(watch(Connection::to(&self.link), service.clone(), self.notes.clone()));
            self.watches.insert(service, AbortOnDropHandle::new(task));
        }
        services
            .iter()
            .filter(|service| self.unwatched.contains(*service))
            .for_each(|service| self.queue.push_urgent(service));
    }

    fn start_reads(&mut self) {
        while !self.idle_readers.is_empty()
            && let Some(service) = self.queue.pop()
        {
            let Some(mut connection) = self.idle_readers.pop() else { return };
            self.reads.spawn(async move {
                let outcome = reading(connection.get(&path_of(&service), Duration::ZERO).await);
                (connection, service, outcome)
            });
        }
    }
}
