//! How each source is doing, and the way to have all of them read anew.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};

use crate::model::Name;

/// A resync sends requests to Kubernetes and Consul, so it begins no more often than this.
const REREAD_PACE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Default)]
pub(crate) struct Board(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    lines: Mutex<BTreeMap<&'static str, Line>>,
    /// Readings anew are numbered: the last that was asked for, and the last that has been published.
    asked: watch::Sender<u64>,
    published: watch::Sender<u64>,
    answered: Notify,
    next_reread: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Line {
    pub(crate) trouble: Option<Trouble>,
    /// By the part of the source that reports them.
    faults: BTreeMap<String, Arc<[ObjectFault]>>,
    pub(crate) changed: Option<Instant>,
    answered: u64,
}

impl Line {
    pub(crate) fn faults(&self) -> impl Iterator<Item = &ObjectFault> {
        self.faults.values().flat_map(|faults| faults.iter())
    }
}

/// Why what a source last gave may be out of date.
#[derive(Debug, Clone)]
pub(crate) struct Trouble {
    /// Any client may read it.
    pub(crate) summary: &'static str,
    /// For the operator.
    pub(crate) cause: String,
    since: Instant,
}

impl Trouble {
    /// In whole seconds.
    pub(crate) fn age(&self) -> Duration {
        Duration::from_secs(self.since.elapsed().as_secs())
    }
}

/// What spoils one object, and not the source.
#[derive(Debug, Clone)]
pub(crate) struct ObjectFault {
    pub(crate) object: String,
    pub(crate) cause: String,
    /// Unless the cause has it.
    pub(crate) mend: Option<String>,
    /// The proxy or service whose explanation shows it.
    pub(crate) concerns: Option<Name>,
}

/// One source's line on the board.
#[derive(Debug, Clone)]
pub(crate) struct Reporter {
    board: Board,
    source: &'static str,
}

impl Board {
    pub(crate) fn reporter(&self, source: &'static str) -> Reporter {
        self.0.lines.lock().entry(source).or_default();
        Reporter { board: self.clone(), source }
    }

    pub(crate) fn lines(&self) -> BTreeMap<&'static str, Line> {
        self.0.lines.lock().clone()
    }

    pub(crate) fn troubles(&self) -> Vec<Trouble> {
        self.0.lines.lock().values().filter_map(|line| line.trouble.clone()).collect()
    }

    /// Ends when what every source held at the call, or later, has been published.
    pub(crate) async fn reread(&self) {
        let number = *self.0.asked.borrow() + 1;
        let mut next = self.0.next_reread.lock().await;
        // Those who have waited together share one.
        if *self.0.asked.borrow() < number {
            sleep_until(next.unwrap_or_else(Instant::now)).await;
            self.0.asked.send_replace(number);
            *next = Some(Instant::now() + REREAD_PACE);
        }
        drop(next);
        drop(self.0.published.subscribe().wait_for(|&published| published >= number).await);
    }

    /// The sources that have yet to be read anew.
    pub(crate) fn unread(&self) -> Vec<&'static str> {
        let asked = *self.0.asked.borrow();
        self.0.lines.lock().iter().filter(|(_, line)| line.answered < asked).map(|(name, _)| *name).collect()
    }

    pub(crate) async fn next_answer(&self) {
        self.0.answered.notified().await;
    }

    /// All that has been taken from the sources is in the store.
    pub(crate) fn handle_published(&self) {
        let answered = self.0.lines.lock().values().map(|line| line.answered).min().unwrap_or_default();
        self.0.published.send_if_modified(|published| std::mem::replace(published, answered) != answered);
    }
}

impl Reporter {
    fn edit<T>(&self, edit: impl FnOnce(&mut Line) -> T) -> T {
        edit(self.board.0.lines.lock().entry(self.source).or_default())
    }

    /// `since` is when the source was last known to be current. An earlier trouble keeps its own.
    pub(crate) fn trouble(&self, summary: &'static str, cause: String, since: Instant) {
        self.edit(|line| {
            let since = line.trouble.as_ref().map_or(since, |earlier| earlier.since);
            line.trouble = Some(Trouble { summary, cause, since });
        });
    }

    /// Returns whether it was in trouble.
    pub(crate) fn well(&self) -> bool {
        self.edit(|line| line.trouble.take().is_some())
    }

    /// All that one part of the source has now.
    pub(crate) fn faults(&self, part: &str, faults: impl IntoIterator<Item = ObjectFault>) {
        let faults: Arc<[_]> = faults.into_iter().collect();
        self.edit(|line| {
            if faults.is_empty() { line.faults.remove(part) } else { line.faults.insert(part.into(), faults) }
        });
    }

    pub(crate) fn changed(&self) {
        self.edit(|line| line.changed = Some(Instant::now()));
    }

    /// The number of the last reading anew that was asked for.
    pub(crate) fn asked(&self) -> u64 {
        *self.board.0.asked.borrow()
    }

    pub(crate) async fn asked_after(&self, number: u64) {
        drop(self.board.0.asked.subscribe().wait_for(|&asked| asked > number).await);
    }

    pub(crate) fn has_answered(&self, number: u64) -> bool {
        self.edit(|line| line.answered >= number)
    }

    /// The source was read after this was asked for, and all that came of it has been taken from its channel.
    pub(crate) fn answer(&self, number: u64) {
        if !self.has_answered(number) {
            self.edit(|line| line.answered = number);
            self.board.0.answered.notify_one();
        }
    }
}
