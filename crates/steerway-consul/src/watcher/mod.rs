//! Runs all queries to one address of Consul, until one fails.
//!
//! Only a service's own blocking query sees its every change, and each takes a connection. So services are watched
//! up to a limit. The others are read again whenever a change of the catalog says that they may have changed.

mod catalog;
mod checks;
mod event;
mod queue;
mod resync;
mod service;
mod watch_limit;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use steerway_model::Name;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use self::catalog::{CatalogIndexes, CatalogTable};
use self::checks::FailingChecks;
use self::event::{CatalogChange, QueryEvent, ServiceRead};
use self::queue::{ReadPriority, ReadQueue};
use self::resync::CatalogResync;
pub(super) use self::watch_limit::WatchLimit;
use crate::client::{ConsulClient, ConsulConnection};
use crate::error::{ConsulError, ConsulErrorKind};
use crate::service_cache::ServiceCache;

const READ_CONNECTIONS: usize = 8;
/// The interval between two refreshes grows by this for each unwatched service, which bounds the request rate.
const REFRESH_INTERVAL_PER_SERVICE: Duration = Duration::from_micros(1600);
const MIN_REFRESH_INTERVAL: Duration = Duration::from_millis(100);
/// Services are refreshed this often even if the catalog has not changed, since ACLs change without it.
const MAX_REFRESH_INTERVAL: Duration = Duration::from_secs(300);
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(10);

/// The result of a non-blocking read.
enum ReadResult {
    /// The catalog's indexes, and the services that were registered by then.
    Indexes(CatalogIndexes, HashSet<Name>),
    Service {
        service: Name,
        read: ServiceRead,
        /// `check_changes` when the read began.
        check_changes: u64,
        /// The resync that the read counts for.
        resync: Option<u64>,
    },
}

struct ServiceWatch {
    /// The index of the watch's last response.
    index: u64,
    _task: AbortOnDropHandle<()>,
}

pub(super) struct CatalogWatcher<'a> {
    client: Arc<ConsulClient>,
    cache: &'a mut ServiceCache,
    events: mpsc::Sender<QueryEvent>,
    watches: HashMap<Name, ServiceWatch>,
    unwatched: BTreeSet<Name>,
    queue: ReadQueue,
    idle_connections: Vec<ConsulConnection>,
    reads: JoinSet<(ConsulConnection, Result<ReadResult, ConsulError>)>,
    /// This and `failing` come from the last change of their table.
    registered: HashSet<Name>,
    failing: FailingChecks,
    check_changes: u64,
    resync: CatalogResync,
    last_refresh: Instant,
    is_refresh_due: bool,
    /// The services that have yet to be read before the watcher counts as synced.
    unread: Option<HashSet<Name>>,
}

impl<'a> CatalogWatcher<'a> {
    pub(super) async fn run(
        client: Arc<ConsulClient>,
        cache: &'a mut ServiceCache,
        watch_limit: &mut WatchLimit,
    ) -> ConsulError {
        let (events, received) = mpsc::channel(64);
        let session = Self {
            idle_connections: (0..READ_CONNECTIONS).map(|_| ConsulConnection::new(&client)).collect(),
            resync: CatalogResync::completed(cache.reporter.requested_resync()),
            client,
            cache,
            events,
            watches: HashMap::new(),
            unwatched: BTreeSet::new(),
            queue: ReadQueue::default(),
            reads: JoinSet::new(),
            registered: HashSet::new(),
            failing: FailingChecks::default(),
            check_changes: 0,
            last_refresh: Instant::now(),
            is_refresh_due: false,
            unread: None,
        };
        let Err(error) = session.run_until_error(received, watch_limit).await;
        error
    }

    async fn run_until_error(
        mut self,
        mut events: mpsc::Receiver<QueryEvent>,
        watch_limit: &mut WatchLimit,
    ) -> Result<Infallible, ConsulError> {
        let reporter = self.cache.reporter.clone();
        // The catalog's queries start first, so that no change can fall between a service's read and their start.
        let mut catalog_watches = JoinSet::new();
        let token = self.client.access.token();
        for table in CatalogTable::ALL {
            let starting = catalog::watch(table, self.client.clone(), self.events.clone());
            tokio::pin!(starting);
            let (first, rest) = loop {
                tokio::select! {
                    started = &mut starting => break started?,
                    () = self.cache.names_changed() => drop(self.cache.apply_name_changes()),
                }
            };
            self.handle_catalog_change(first);
            catalog_watches.spawn(rest);
        }
        self.is_refresh_due = false;
        self.cache.apply_name_changes();
        let services: Vec<_> = self.cache.services().cloned().collect();
        self.unread = Some(services.iter().cloned().collect());
        self.update_watches(services, watch_limit);
        let sender = self.cache.sender.clone();
        let mut maintenance = interval(MAINTENANCE_INTERVAL);
        loop {
            self.start_reads();
            if self.unread.take_if(|unread| unread.is_empty()).is_some() {
                tracing::debug!(server = %self.client.url, "Consul has been read in full");
                self.cache.handle_synced();
            }
            let refreshed = self.unwatched.len().min(self.registered.len());
            let pause = if self.is_refresh_due {
                REFRESH_INTERVAL_PER_SERVICE * refreshed as u32
            } else {
                MAX_REFRESH_INTERVAL
            };
            let is_synced = self.unread.is_none() && self.resync.is_done();
            let is_resync_reported = reporter.has_completed_resync(self.resync.number);
            let next_refresh = self.last_refresh + pause.clamp(MIN_REFRESH_INTERVAL, MAX_REFRESH_INTERVAL);
            tokio::select! {
                permit = sender.reserve(), if self.cache.has_update() || (is_synced && !is_resync_reported) => {
                    let permit = permit.map_err(|_| ConsulError::unavailable("shutting down"))?;
                    if self.cache.has_update() {
                        permit.send(Ok(self.cache.take_update()));
                    } else {
                        reporter.complete_resync(self.resync.number);
                    }
                }
                () = reporter.resync_requested_after(self.resync.number), if is_synced && is_resync_reported => {
                    self.resync.begin(reporter.requested_resync());
                }
                Some(event) = events.recv() => self.handle_event(event)?,
                Some(read) = self.reads.join_next() => {
                    let (connection, outcome) = read.map_err(|error| ConsulError::unavailable(error.to_string()))?;
                    self.idle_connections.push(connection);
                    self.handle_read_result(outcome?);
                }
                () = self.cache.names_changed() => {
                    let services = self.cache.apply_name_changes();
                    self.update_watches(services, watch_limit);
                }
                () = sleep_until(next_refresh) => {
                    self.refresh_unwatched();
                }
                _ = maintenance.tick() => {
                    if self.client.access.token() != token {
                        return Err(ConsulError::new(ConsulErrorKind::Invalidated,"the token has changed"));
                    }
                    self.update_watches(Vec::new(), watch_limit);
                    for service in self.cache.unreadable().filter(|service| self.unwatched.contains(*service)) {
                        self.queue.push(service, ReadPriority::Normal);
                    }
                    self.cache.report();
                }
            }
        }
    }

    fn handle_event(&mut self, event: QueryEvent) -> Result<(), ConsulError> {
        match event {
            QueryEvent::Failed(error) => return Err(error),
            QueryEvent::Service(service, read) => {
                if let Some(watch) = self.watches.get_mut(&service) {
                    watch.index = read.index;
                    self.handle_read(&service, read);
                }
            }
            QueryEvent::Catalog(change) => self.handle_catalog_change(change),
        }
        Ok(())
    }

    fn handle_catalog_change(&mut self, change: CatalogChange) {
        match change {
            CatalogChange::Services(registered) => {
                self.registered = registered;
                self.is_refresh_due = true;
            }
            CatalogChange::Nodes => self.is_refresh_due = true,
            CatalogChange::Checks { failing, is_index_reset } => {
                self.is_refresh_due |= is_index_reset;
                self.failing = failing;
                self.check_changes += 1;
                for service in
                    self.failing.outdated(self.cache).filter(|&service| self.unwatched.contains(service))
                {
                    self.queue.push(service, ReadPriority::Urgent);
                }
            }
        }
    }

    /// Queues the unwatched services. After a catalog change it skips those that were and still are absent, since
    /// clients may ask for any number of such names.
    fn refresh_unwatched(&mut self) {
        let has_catalog_changed = std::mem::take(&mut self.is_refresh_due);
        self.last_refresh = Instant::now();
        for service in &self.unwatched {
            match self.cache.instances(service) {
                Some(instances) if !instances.is_absent() || self.registered.contains(service) => {
                    self.queue.push(service, ReadPriority::Normal);
                }
                Some(_) if has_catalog_changed && !self.queue.is_in_flight(service) => {}
                None if self.registered.contains(service) && !self.cache.is_bulk(service) => {
                    self.queue.push(service, ReadPriority::Normal);
                }
                _ => self.queue.push(service, ReadPriority::Bulk),
            }
        }
    }

    fn handle_read_result(&mut self, result: ReadResult) {
        match result {
            ReadResult::Indexes(indexes, registered) => {
                // A service with no known instance needs no read if the catalog does not list it.
                let may_differ = |service: &&Name| {
                    registered.contains(*service)
                        || self.queue.is_in_flight(service)
                        || self.cache.instances(service).is_some_and(|instances| !instances.is_absent())
                };
                let services = self.cache.services().filter(may_differ).cloned().collect();
                for service in self.resync.handle_indexes(indexes, services) {
                    self.queue.push(&service, ReadPriority::Normal);
                }
            }
            ReadResult::Service { service, read, check_changes, resync } => {
                self.queue.handle_done(&service);
                if resync.is_some() && resync == self.resync.current() {
                    self.resync.mark_read(&service);
                }
                match self.watches.get(&service) {
                    // The watch has a result that is at least as new.
                    Some(watch) if read.index <= watch.index || read.instances.is_err() => return,
                    Some(_) => {}
                    None => {
                        let is_outdated = |instances| {
                            check_changes != self.check_changes
                                && self.failing.differ_from(&service, instances)
                        };
                        if read.instances.as_ref().is_ok_and(is_outdated) {
                            self.queue.push(&service, ReadPriority::Urgent);
                        }
                    }
                }
                self.handle_read(&service, read);
            }
        }
    }

    fn handle_read(&mut self, service: &Name, read: ServiceRead) {
        if let Some(unread) = &mut self.unread {
            unread.remove(service);
        }
        self.cache.handle_read(service, read.instances);
    }

    /// Applies the services that came into use or went out of it, and assigns the free watches.
    fn update_watches(&mut self, services: Vec<Name>, watch_limit: &WatchLimit) {
        for service in &services {
            self.watches.remove(service);
            if self.cache.has(service) {
                self.unwatched.insert(service.clone());
            } else {
                self.unwatched.remove(service);
                self.queue.remove(service);
                if let Some(unread) = &mut self.unread {
                    unread.remove(service);
                }
                self.resync.mark_read(service);
            }
        }
        while self.watches.len() < watch_limit.current()
            && let Some(service) = self.next_to_watch(watch_limit)
        {
            self.unwatched.remove(&service);
            let task = tokio::spawn(service::watch(
                ConsulConnection::new(&self.client),
                service.clone(),
                self.events.clone(),
            ));
            self.watches.insert(service, ServiceWatch { index: 0, _task: AbortOnDropHandle::new(task) });
        }
        for service in services.iter().filter(|service| self.unwatched.contains(*service)) {
            self.queue.push(service, self.first_priority(service));
        }
    }

    /// Unregistered names are read last, however many connections ask for them.
    fn first_priority(&self, service: &str) -> ReadPriority {
        let is_urgent = self.cache.is_pinned(service)
            || (self.registered.contains(service) && !self.cache.is_bulk(service));
        if is_urgent { ReadPriority::Urgent } else { ReadPriority::Bulk }
    }

    /// A watch is kept for as long as its name is in use, so names that are not registered get a quarter at most.
    fn next_to_watch(&self, watch_limit: &WatchLimit) -> Option<Name> {
        let unregistered = self.watches.keys().filter(|&service| !self.registered.contains(service)).count();
        let any =
            if unregistered < watch_limit.current().div_ceil(4) { self.unwatched.first() } else { None };
        self.registered.iter().filter(|&service| self.unwatched.contains(service)).min().or(any).cloned()
    }

    fn start_reads(&mut self) {
        while let Some(mut connection) = self.idle_connections.pop() {
            if self.resync.take_index_read() {
                self.reads.spawn(async move {
                    let outcome = catalog::read_indexes(&mut connection).await;
                    (
                        connection,
                        outcome.map(|(indexes, registered)| ReadResult::Indexes(indexes, registered)),
                    )
                });
            } else if let Some(service) = self.queue.pop() {
                let was_empty = self.cache.is_absent(&service);
                let check_changes = self.check_changes;
                let resync = self.resync.current();
                self.reads.spawn(async move {
                    let outcome = service::read(&mut connection, &service, was_empty).await;
                    (
                        connection,
                        outcome.map(|read| ReadResult::Service { service, read, check_changes, resync }),
                    )
                });
            } else {
                return self.idle_connections.push(connection);
            }
        }
    }
}
