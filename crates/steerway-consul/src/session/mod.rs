//! All queries to one address, until one fails.
//!
//! Only a service's own query sees its every change, and each takes a connection. So as many services
//! as the budget allows are watched. The others are read again whenever a hint says that they may have changed.

mod budget;
mod checks;
mod hints;
mod queue;
mod reads;
mod resync;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep_until};
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::budget::Budget;
use self::checks::FailingChecks;
use self::hints::{Hint, Table};
use self::queue::{Priority, Queue};
use self::reads::Reading;
use self::resync::{Indexes, Resync};
use super::book::Book;
use super::http::{Connection, Failure, Fault, Link};
use steerway_model::Name;

const READERS: usize = 8;
/// The pause between two readings of all that are not watched, for each of them. That bounds the rate.
const SWEEP_PACE: Duration = Duration::from_micros(1600);
/// Its least, and its most even without a hint: ACLs change without one.
const SWEEPS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(300));
const UPKEEP: Duration = Duration::from_secs(10);

enum Note {
    Hint(Hint),
    Watched(Name, Reading),
    Failed(Failure),
}

/// What one of the readers brings back.
enum Read {
    /// With the services that were registered by then.
    Indexes(Indexes, HashSet<Name>),
    Service {
        service: Name,
        reading: Reading,
        /// As of its start: how many hints of checks had come, and the resync that it counts for.
        check_hints: u64,
        resync: Option<u64>,
    },
}

struct Watch {
    /// Of its last answer.
    index: u64,
    _task: AbortOnDropHandle<()>,
}

pub(super) struct Session<'a> {
    link: Arc<Link>,
    book: &'a mut Book,
    notes: mpsc::Sender<Note>,
    watches: HashMap<Name, Watch>,
    unwatched: BTreeSet<Name>,
    queue: Queue,
    idle_readers: Vec<Connection>,
    reads: JoinSet<(Connection, Result<Read, Failure>)>,
    /// By the last hint of each kind.
    registered: HashSet<Name>,
    failing: FailingChecks,
    check_hints: u64,
    resync: Resync,
    last_sweep: Instant,
    owes_sweep: bool,
    /// What has to be heard before the session counts as working.
    unheard: Option<HashSet<Name>>,
}

impl<'a> Session<'a> {
    pub(super) async fn run(link: Arc<Link>, book: &'a mut Book, budget: &mut Budget) -> Failure {
        let (notes, received) = mpsc::channel(64);
        let session = Self {
            idle_readers: (0..READERS).map(|_| Connection::to(&link)).collect(),
            resync: Resync::completed(book.reporter.requested_resync()),
            link,
            book,
            notes,
            watches: HashMap::new(),
            unwatched: BTreeSet::new(),
            queue: Queue::default(),
            reads: JoinSet::new(),
            registered: HashSet::new(),
            failing: FailingChecks::default(),
            check_hints: 0,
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
        let reporter = self.book.reporter.clone();
        // The hints come first, so that no change can fall between a service's read and their start.
        let (mut hints, token) = (JoinSet::new(), self.link.access.token());
        for table in Table::ALL {
            let following = hints::start(table, self.link.clone(), self.notes.clone());
            tokio::pin!(following);
            let (first, rest) = loop {
                tokio::select! {
                    started = &mut following => break started?,
                    () = self.book.demand_changes() => drop(self.book.follow_demand()),
                }
            };
            self.handle_hint(first);
            hints.spawn(rest);
        }
        self.owes_sweep = false;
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
            let swept = self.unwatched.len().min(self.registered.len());
            let pause = if self.owes_sweep { SWEEP_PACE * swept as u32 } else { SWEEPS.1 };
            let is_synced = self.unheard.is_none() && self.resync.is_done();
            let is_answered = reporter.has_completed_resync(self.resync.number);
            let next_sweep = self.last_sweep + pause.clamp(SWEEPS.0, SWEEPS.1);
            tokio::select! {
                room = sender.reserve(), if self.book.has_news() || (is_synced && !is_answered) => {
                    let room = room.map_err(|_| Fault::Outage.because("shutting down"))?;
                    if self.book.has_news() { room.send(Ok(self.book.take_news())) } else { reporter.complete_resync(self.resync.number) }
                }
                () = reporter.resync_requested_after(self.resync.number), if is_synced && is_answered => {
                    self.resync.begin(reporter.requested_resync());
                }
                Some(note) = notes.recv() => self.handle(note)?,
                Some(read) = self.reads.join_next() => {
                    let (connection, outcome) = read.map_err(|error| Fault::Outage.because(error.to_string()))?;
                    self.idle_readers.push(connection);
                    self.handle_reader(outcome?);
                }
                () = self.book.demand_changes() => {
                    let services = self.book.follow_demand();
                    self.follow_use(services, budget);
                }
                () = sleep_until(next_sweep) => {
                    self.sweep();
                }
                _ = upkeep.tick() => {
                    if self.link.access.token() != token {
                        return Err(Fault::Reread.because("the token has changed"));
                    }
                    self.follow_use(Vec::new(), budget);
                    self.book.unreadable().filter(|service| self.unwatched.contains(*service)).for_each(|service| self.queue.push(service, Priority::Ordinary));
                    self.book.report();
                }
            }
        }
    }

    fn handle(&mut self, note: Note) -> Result<(), Failure> {
        match note {
            Note::Failed(failure) => return Err(failure),
            Note::Watched(service, reading) => {
                if let Some(watch) = self.watches.get_mut(&service) {
                    watch.index = reading.index;
                    self.handle_read(&service, reading);
                }
            }
            Note::Hint(hint) => self.handle_hint(hint),
        }
        Ok(())
    }

    fn handle_hint(&mut self, hint: Hint) {
        match hint {
            Hint::Services(registered) => (self.registered, self.owes_sweep) = (registered, true),
            Hint::Nodes => self.owes_sweep = true,
            Hint::Checks { failing, has_fallen } => {
                self.owes_sweep |= has_fallen;
                (self.failing, self.check_hints) = (failing, self.check_hints + 1);
                for service in self.failing.outdated(self.book).filter(|&one| self.unwatched.contains(one)) {
                    self.queue.push(service, Priority::Urgent);
                }
            }
        }
    }

    /// A hint leaves out the services that were absent and still are, however many a client has made up.
    fn sweep(&mut self) {
        let is_hinted = std::mem::take(&mut self.owes_sweep);
        self.last_sweep = Instant::now();
        for service in &self.unwatched {
            match self.book.instances(service) {
                Some(read) if !read.is_absent() || self.registered.contains(service) => {
                    self.queue.push(service, Priority::Ordinary);
                }
                Some(_) if is_hinted && !self.queue.is_under_way(service) => {}
                None if self.registered.contains(service) && !self.book.is_bulk(service) => {
                    self.queue.push(service, Priority::Ordinary);
                }
                _ => self.queue.push(service, Priority::Bulk),
            }
        }
    }

    fn handle_reader(&mut self, read: Read) {
        match read {
            Read::Indexes(indexes, registered) => {
                // For a service that we hold no instance of, the catalog's silence is proof enough.
                let may_differ = |service: &&Name| {
                    registered.contains(*service)
                        || self.queue.is_under_way(service)
                        || self.book.instances(service).is_some_and(|read| !read.is_absent())
                };
                let services = self.book.services().filter(may_differ).cloned().collect();
                for service in self.resync.handle_indexes(indexes, services) {
                    self.queue.push(&service, Priority::Ordinary);
                }
            }
            Read::Service { service, reading, check_hints, resync } => {
                self.queue.handle_done(&service);
                if resync.is_some() && resync == self.resync.current() {
                    self.resync.settle(&service);
                }
                match self.watches.get(&service) {
                    // The watch knows better.
                    Some(watch) if reading.index <= watch.index || reading.instances.is_err() => return,
                    Some(_) => {}
                    None => {
                        let is_outdated = |read| {
                            check_hints != self.check_hints && self.failing.differ_from(&service, read)
                        };
                        if reading.instances.as_ref().is_ok_and(is_outdated) {
                            self.queue.push(&service, Priority::Urgent);
                        }
                    }
                }
                self.handle_read(&service, reading);
            }
        }
    }

    fn handle_read(&mut self, service: &Name, reading: Reading) {
        self.unheard.as_mut().map(|unheard| unheard.remove(service));
        self.book.handle_read(service, reading.instances);
    }

    /// Takes the services that have come or gone, and gives out the watches that are free.
    fn follow_use(&mut self, services: Vec<Name>, budget: &Budget) {
        for service in &services {
            self.watches.remove(service);
            if self.book.has(service) {
                self.unwatched.insert(service.clone());
            } else {
                self.unwatched.remove(service);
                self.queue.remove(service);
                self.unheard.as_mut().map(|unheard| unheard.remove(service));
                self.resync.settle(service);
            }
        }
        while self.watches.len() < budget.watches()
            && let Some(service) = self.next_to_watch(budget)
        {
            self.unwatched.remove(&service);
            let task =
                tokio::spawn(reads::watch(Connection::to(&self.link), service.clone(), self.notes.clone()));
            self.watches.insert(service, Watch { index: 0, _task: AbortOnDropHandle::new(task) });
        }
        for service in services.iter().filter(|service| self.unwatched.contains(*service)) {
            self.queue.push(service, self.first_priority(service));
        }
    }

    /// Names that clients make up, on however many connections, are read after the rest.
    fn first_priority(&self, service: &str) -> Priority {
        let is_urgent = self.book.is_pinned(service)
            || (self.registered.contains(service) && !self.book.is_bulk(service));
        if is_urgent { Priority::Urgent } else { Priority::Bulk }
    }

    /// A watch is kept for as long as its name is in use, so names that are not registered get a quarter at most.
    fn next_to_watch(&self, budget: &Budget) -> Option<Name> {
        let unregistered = self.watches.keys().filter(|&service| !self.registered.contains(service)).count();
        let any = self.unwatched.first().filter(|_| unregistered < budget.watches().div_ceil(4));
        self.registered.iter().filter(|&service| self.unwatched.contains(service)).min().or(any).cloned()
    }

    fn start_reads(&mut self) {
        while let Some(mut connection) = self.idle_readers.pop() {
            if self.resync.take_index_read() {
                self.reads.spawn(async move {
                    let outcome = hints::indexes(&mut connection).await;
                    (connection, outcome.map(|(indexes, registered)| Read::Indexes(indexes, registered)))
                });
            } else if let Some(service) = self.queue.pop() {
                let was_empty = self.book.is_absent(&service);
                let (check_hints, resync) = (self.check_hints, self.resync.current());
                self.reads.spawn(async move {
                    let outcome = reads::once(&mut connection, &service, was_empty).await;
                    (
                        connection,
                        outcome.map(|reading| Read::Service { service, reading, check_hints, resync }),
                    )
                });
            } else {
                return self.idle_readers.push(connection);
            }
        }
    }
}
