//! All queries to one address, until one fails.
//!
//! Only a service's own query sees its every change, and each takes a connection. So as many services
//! as the budget allows are watched. The others are read again whenever a hint says that they may have changed.

mod budget;
mod hints;
mod queue;
mod reads;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep_until};
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::budget::Budget;
use self::hints::{Hint, Table};
use self::queue::Queue;
use self::reads::Reading;
use super::book::Book;
use super::http::{Connection, Failure, Fault, Link};
use crate::model::Name;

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
        let (reporter, asked) = (self.book.reporter.clone(), self.book.reporter.asked());
        // The hints come first, so that no change can fall between a service's read and their start.
        let (mut hints, token) = (JoinSet::new(), self.link.access.token());
        for table in Table::ALL {
            let following = hints::start(table, self.link.clone(), self.notes.clone());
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
            let pause = if self.owes_sweep { SWEEP_PACE * self.unwatched.len() as u32 } else { SWEEPS.1 };
            let next_sweep = self.last_sweep + pause.clamp(SWEEPS.0, SWEEPS.1);
            tokio::select! {
                room = sender.reserve(), if self.book.has_news() || (self.unheard.is_none() && !reporter.has_answered(asked)) => {
                    let room = room.map_err(|_| Fault::Outage.because("shutting down"))?;
                    if self.book.has_news() { room.send(self.book.take_news()) } else { reporter.answer(asked) }
                }
                () = reporter.asked_after(asked), if self.unheard.is_none() && reporter.has_answered(asked) => {
                    return Err(Fault::Reread.because("a caller waits for the present state"));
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
                    if self.link.access.token() != token {
                        return Err(Fault::Reread.because("the token has changed"));
                    }
                    self.follow_use(Vec::new(), budget);
                    self.book.unreadable().filter(|service| self.unwatched.contains(*service)).for_each(|service| self.queue.push(service));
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
            let task =
                tokio::spawn(reads::watch(Connection::to(&self.link), service.clone(), self.notes.clone()));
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
            let was_empty = self.book.is_absent(&service);
            self.reads.spawn(async move {
                let outcome = reads::once(&mut connection, &service, was_empty).await;
                (connection, service, outcome)
            });
        }
    }
}
