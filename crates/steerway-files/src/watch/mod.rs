//! Watches the files, and never loads one that is half-written.

mod events;
mod symlinks;

use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use self::events::FileEvents;
use crate::file_set::{FileSet, LoadOutcome};
use crate::publisher::Publisher;

/// Without an event the files are polled this often, for file systems that give none.
const POLL: Duration = Duration::from_secs(1);
const POLL_WITHOUT_EVENTS: Duration = Duration::from_millis(250);
/// Some editors move a file away and then write a new one.
const REPLACEMENT_WAIT: Duration = Duration::from_millis(200);
/// How long the event of a write that overlapped a read may take to arrive.
const EVENT_LAG: Duration = Duration::from_millis(10);
/// A file that is rewritten without pause is still loaded eventually.
const MAX_READS: usize = 4;

/// Reads the files now and after every change, on a thread of its own that ends with the receiver of the updates.
pub(crate) fn start(files: FileSet, publisher: Publisher) -> io::Result<()> {
    let runtime = Handle::current();
    std::thread::Builder::new().name("files".into()).spawn(move || run(files, publisher, &runtime)).map(drop)
}

fn run(mut files: FileSet, mut publisher: Publisher, runtime: &Handle) {
    let mut events = FileEvents::new();
    events.follow(&files);
    let mut is_first = true;
    while !publisher.updates.is_closed() {
        let resync = publisher.reporter.requested_resync();
        let has_changed = refresh(&mut files, &mut events) | std::mem::take(&mut is_first);
        if has_changed {
            runtime.block_on(publisher.publish(files.validate()));
        }
        if !publisher.reporter.has_completed_resync(resync)
            && runtime.block_on(publisher.updates.reserve()).is_ok()
        {
            publisher.reporter.complete_resync(resync);
        }
        // A change may have come before a new folder was watched, so check once more at once.
        if has_changed {
            continue;
        }
        let next_poll = Instant::now() + if events.has_events() { POLL } else { POLL_WITHOUT_EVENTS };
        while let Some(load) = next_single_file_edit(&mut files, &events, next_poll) {
            runtime.block_on(publisher.publish(load));
        }
    }
}

/// Waits for an event. `None` means that all files must be checked.
fn next_single_file_edit(files: &mut FileSet, events: &FileEvents, until: Instant) -> Option<LoadOutcome> {
    events.wait(until.checked_duration_since(Instant::now())?);
    let edit = files.read_single_file(events.take_single_file_edit()?)?;
    let settled = Instant::now() + EVENT_LAG;
    sleep(EVENT_LAG);
    (!events.was_written_before(settled)).then(|| files.apply_single_file(edit))
}

/// Returns whether anything has changed.
fn refresh(files: &mut FileSet, events: &mut FileEvents) -> bool {
    let mut changed = false;
    let mut waited_for_replacement = false;
    for _ in 0..MAX_READS {
        let relinked = events.wait_for_writers();
        let read_at = files.refresh();
        if read_at.is_some() || relinked {
            events.follow(files);
        }
        changed |= read_at.is_some();
        let Some(settled) = read_at.map(|read_at| read_at + EVENT_LAG) else { break };
        sleep(settled.saturating_duration_since(Instant::now()));
        if files.has_lost_a_file() && !std::mem::replace(&mut waited_for_replacement, true) {
            sleep(REPLACEMENT_WAIT);
        } else if !events.was_written_before(settled) {
            break;
        }
    }
    changed
}
