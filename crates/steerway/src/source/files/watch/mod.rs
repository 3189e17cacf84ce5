//! Following the files as they change, without ever taking one that is half-written.

mod activity;
mod links;

use std::io;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::mpsc;

use self::activity::Activity;
use super::{Files, Origins, Others, Reading};
use crate::source::Reporter;

/// Without an event the files are looked at this often, for file systems that give none.
const POLL: Duration = Duration::from_secs(1);
const POLL_WITHOUT_EVENTS: Duration = Duration::from_millis(250);
/// Some editors move a file away and then write a new one.
const REPLACEMENT: Duration = Duration::from_millis(200);
/// For the news of a write that overlapped a read to arrive.
const EVENT_LAG: Duration = Duration::from_millis(10);
/// A file that is rewritten without pause is still taken in the end.
const ATTEMPTS: usize = 4;

/// Reads the files now and after every change, on a thread of its own that ends with the receiver.
pub(crate) fn watch(
    paths: Vec<PathBuf>,
    others: Others,
    origins: Origins,
    reporter: Reporter,
) -> io::Result<mpsc::Receiver<Reading>> {
    let ((sender, readings), runtime) = (mpsc::channel(1), Handle::current());
    std::thread::Builder::new().name("files".into()).spawn(move || {
        let (mut files, mut activity) = (Files::new(paths, others, origins), Activity::new());
        activity.follow(&files);
        let mut is_first = true;
        while !sender.is_closed() {
            let asked = reporter.asked();
            let has_changed = refresh(&mut files, &mut activity) | std::mem::take(&mut is_first);
            if has_changed && sender.blocking_send(files.reading()).is_err() {
                return;
            }
            if !reporter.has_answered(asked) && runtime.block_on(sender.reserve()).is_ok() {
                reporter.answer(asked);
            }
            // A change may have come before a new folder was watched, so look once more at once.
            if has_changed {
                continue;
            }
            let next_look = Instant::now() + if activity.has_events() { POLL } else { POLL_WITHOUT_EVENTS };
            while let Some(reading) = next_lone_edit(&mut files, &activity, next_look) {
                if sender.blocking_send(reading).is_err() {
                    return;
                }
            }
        }
    })?;
    Ok(readings)
}

/// Waits for something to happen. `None` calls for a look at all files.
fn next_lone_edit(files: &mut Files, activity: &Activity, until: Instant) -> Option<Reading> {
    activity.wait(until.checked_duration_since(Instant::now())?);
    let reread = files.reread(activity.take_lone_edit()?)?;
    let settled = Instant::now() + EVENT_LAG;
    sleep(EVENT_LAG);
    (!activity.was_written_before(settled)).then(|| files.take(reread))
}

/// Returns whether anything has changed.
fn refresh(files: &mut Files, activity: &mut Activity) -> bool {
    let (mut changed, mut waited_for_replacement) = (false, false);
    for _ in 0..ATTEMPTS {
        let relinked = activity.wait_for_writers();
        let read_at = files.refresh();
        if read_at.is_some() || relinked {
            activity.follow(files);
        }
        changed |= read_at.is_some();
        let Some(settled) = read_at.map(|read_at| read_at + EVENT_LAG) else { break };
        sleep(settled.saturating_duration_since(Instant::now()));
        if files.has_lost_a_file() && !std::mem::replace(&mut waited_for_replacement, true) {
            sleep(REPLACEMENT);
        } else if !activity.was_written_before(settled) {
            break;
        }
    }
    changed
}
