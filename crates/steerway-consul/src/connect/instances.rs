//! The instances of the chains' targets. Those of another datacenter are read in the background, since its outage
//! would hold up every change here.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::reader::{Reader, each};
use crate::client::ConsulConnection;
use crate::error::ConsulError;
use crate::instance::ServiceInstances;
use crate::query::BlockingQuery;

const MAX_WATCHES: usize = 40;
pub(super) const WAIT: Duration = Duration::from_secs(60);
/// So that a new target in another datacenter does not start without endpoints.
const FIRST_REMOTE_READ: Duration = Duration::from_secs(1);

/// By the path of their request. They outlast a connection to Consul.
pub(super) type KnownInstances = HashMap<String, ServiceInstances>;
type Read = (String, Result<ServiceInstances, ConsulError>);

struct Target {
    /// `None` for our own.
    datacenter: Option<String>,
    watch: Option<AbortOnDropHandle<()>>,
    is_being_read: bool,
}

pub(super) struct InstanceWatcher {
    reader: Arc<Reader>,
    targets: HashMap<String, Target>,
    outdated: BTreeSet<String>,
    /// The paths whose blocking query has returned.
    changes: (mpsc::Sender<String>, mpsc::Receiver<String>),
    remote_reads: JoinSet<Read>,
    /// Each other datacenter has one read at a time.
    turns: HashMap<String, Arc<Mutex<()>>>,
    finished: Vec<Read>,
}

impl InstanceWatcher {
    pub(super) fn new(reader: Arc<Reader>) -> Self {
        Self {
            reader,
            targets: HashMap::new(),
            outdated: BTreeSet::new(),
            changes: mpsc::channel(MAX_WATCHES),
            remote_reads: JoinSet::new(),
            turns: HashMap::new(),
            finished: Vec::new(),
        }
    }

    /// `needed` has each path with its datacenter, unless that is our own.
    pub(super) fn keep(&mut self, needed: BTreeMap<&String, Option<&String>>, known: &mut KnownInstances) {
        known.retain(|path, _| needed.contains_key(path));
        self.targets.retain(|path, _| needed.contains_key(path));
        self.turns.retain(|_, turn| Arc::strong_count(turn) > 1);
        let mut watched = self.targets.values().filter(|target| target.watch.is_some()).count();
        for (path, datacenter) in needed {
            if !self.targets.contains_key(path) {
                let watch = (watched < MAX_WATCHES).then(|| self.watch(path.clone()));
                watched += 1;
                let target = Target { datacenter: datacenter.cloned(), watch, is_being_read: false };
                self.targets.insert(path.clone(), target);
                self.outdated.insert(path.clone());
            }
        }
    }

    /// The first response counts as a change too, since it may be newer than what has been read.
    fn watch(&self, path: String) -> AbortOnDropHandle<()> {
        let mut query = BlockingQuery::new(ConsulConnection::new(&self.reader.client), path.clone(), WAIT);
        let changes = self.changes.0.clone();
        // Once the query has failed, the path is polled, and that read reports the cause.
        AbortOnDropHandle::new(tokio::spawn(async move {
            while query.next().await.is_ok() && changes.send(path.clone()).await.is_ok() {}
        }))
    }

    pub(super) fn mark_all(&mut self) {
        self.outdated.extend(self.targets.keys().cloned());
    }

    pub(super) fn mark_unwatched(&mut self) {
        let is_unwatched = |target: &Target| target.watch.as_ref().is_none_or(AbortOnDropHandle::is_finished);
        let unwatched = self.targets.iter().filter(|(_, target)| is_unwatched(target));
        self.outdated.extend(unwatched.map(|(path, _)| path.clone()));
    }

    /// Returns when `read` has something to do. Safe to cancel.
    pub(super) async fn changed(&mut self) {
        tokio::select! {
            Some(path) = self.changes.1.recv() => self.outdated.extend([path]),
            Some(Ok(read)) = self.remote_reads.join_next() => self.finish(read),
        }
    }

    fn finish(&mut self, read: Read) {
        if let Some(target) = self.targets.get_mut(&read.0) {
            target.is_being_read = false;
            self.finished.push(read);
        }
    }

    /// Returns the paths that may have changed.
    pub(super) async fn read(&mut self, known: &mut KnownInstances) -> Result<BTreeSet<String>, ConsulError> {
        while let Ok(path) = self.changes.1.try_recv() {
            self.outdated.insert(path);
        }
        let (mut local, mut awaited) = (BTreeSet::new(), Vec::new());
        for path in std::mem::take(&mut self.outdated) {
            match self.targets.get_mut(&path) {
                None => {}
                Some(Target { datacenter: None, .. }) => _ = local.insert(path),
                Some(Target { is_being_read: true, .. }) => _ = self.outdated.insert(path),
                Some(Target { datacenter: Some(datacenter), is_being_read, .. }) => {
                    *is_being_read = true;
                    awaited.extend((!known.contains_key(&path)).then(|| path.clone()));
                    let turn = self.turns.entry(datacenter.clone()).or_default().clone();
                    let reader = self.reader.clone();
                    self.remote_reads.spawn(async move {
                        let _turn = turn.lock().await;
                        (path.clone(), reader.instances(path).await)
                    });
                }
            }
        }
        let deadline = Instant::now() + FIRST_REMOTE_READ;
        let mut reads = each(local, |path| self.reader.instances(path)).await?;
        while awaited.iter().any(|path| self.targets.get(path).is_some_and(|target| target.is_being_read))
            && let Ok(Some(Ok(read))) = timeout_at(deadline, self.remote_reads.join_next()).await
        {
            self.finish(read);
        }
        reads.extend(self.finished.drain(..).filter(|(path, _)| self.targets.contains_key(path)));
        let paths = reads.iter().map(|(path, _)| path.clone()).collect();
        for (path, outcome) in reads {
            let instances = known.entry(path).or_default();
            match outcome {
                Ok(read) => *instances = read,
                // The last good instances stay.
                Err(error) => instances.warnings = vec![error.cause],
            }
        }
        Ok(paths)
    }
}
