//! The log on standard error: as text or JSON, with floods folded.

mod fields;
mod repeats;

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer, fmt};

use self::fields::Fields;
use self::repeats::{Folded, Repeats};

/// The target of the lines that count others, which are never folded themselves.
const COUNTS: &str = "steerway::folded";
const TICK: Duration = Duration::from_secs(1);

static IS_JSON: AtomicBool = AtomicBool::new(false);
static REPEATS: LazyLock<Mutex<Repeats<Sample>>> = LazyLock::new(Mutex::default);

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The last of the lines that were left out.
struct Sample {
    level: Level,
    fields: Fields,
}

pub fn start(level: &str, format: Format) {
    IS_JSON.store(format == Format::Json, Ordering::Relaxed);
    // Only our own crates: at their lower levels, libraries log the bytes that they carry.
    let filter = EnvFilter::new(format!("error,kube=off,steerway={level}"));
    let lines = fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = match format {
        Format::Text => lines
            .with_ansi(anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never)
            .boxed(),
        Format::Json => {
            lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
        }
    };
    // If nothing could count the repeats, none is left out.
    let folding = (!matches!(level, "debug" | "trace") && start_counting().is_ok()).then_some(Folding);
    tracing_subscriber::registry().with(lines).with(folding).with(filter).init();
}

/// Counts what has been left out so far. For the end of the process.
pub fn flush() {
    let folded = REPEATS.lock().take_all();
    folded.into_iter().for_each(write_count);
}

/// Why the process ends. A reader of JSON gets that as JSON too.
pub fn last_words(error: &anyhow::Error) {
    match IS_JSON.load(Ordering::Relaxed) {
        true => tracing::error!("{error:#}"),
        false => eprintln!("error: {error:#}"),
    }
}

fn start_counting() -> io::Result<()> {
    let count = || {
        loop {
            std::thread::sleep(TICK);
            let folded = REPEATS.lock().take_due(Instant::now());
            folded.into_iter().for_each(write_count);
        }
    };
    std::thread::Builder::new().name("log".into()).spawn(count).map(drop)
}

fn write_count(Folded { count, last_at, last: Sample { level, fields } }: Folded<Sample>) {
    let (last, last_seconds_ago) = (fields.rest.trim_end(), last_at.elapsed().as_secs());
    let last = (!last.is_empty()).then(|| tracing::field::display(last));
    let message = format!("{count} more of: {}", fields.message);
    match level {
        Level::ERROR => tracing::error!(target: COUNTS, repeats = count, last_seconds_ago, last, "{message}"),
        Level::WARN => tracing::warn!(target: COUNTS, repeats = count, last_seconds_ago, last, "{message}"),
        _ => tracing::info!(target: COUNTS, repeats = count, last_seconds_ago, last, "{message}"),
    }
}

struct Folding;

impl<S: Subscriber> Layer<S> for Folding {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        if event.metadata().target() == COUNTS {
            return true;
        }
        let (cause, fields) = Fields::of(event);
        REPEATS.lock().admit(cause, Sample { level: *event.metadata().level(), fields }, Instant::now())
    }
}
