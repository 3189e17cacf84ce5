//! The log on standard error, as text or JSON. Floods of repeated lines are suppressed and counted.

mod line;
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

use self::line::LogLine;
use self::repeats::{RepeatLimiter, Suppressed};

/// The target of the lines that report suppressed lines. They are never suppressed themselves.
const COUNT_TARGET: &str = "steerway::suppressed";
const TICK: Duration = Duration::from_secs(1);

static IS_JSON: AtomicBool = AtomicBool::new(false);
static REPEATS: LazyLock<Mutex<RepeatLimiter<SuppressedLine>>> = LazyLock::new(Mutex::default);

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

struct SuppressedLine {
    level: Level,
    line: LogLine,
}

pub fn start(level: &str, format: LogFormat) {
    IS_JSON.store(format == LogFormat::Json, Ordering::Relaxed);
    // Only our own crates: at their lower levels, libraries log the bytes that they carry.
    let filter = EnvFilter::new(format!("error,kube=off,steerway={level}"));
    let lines = fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = match format {
        LogFormat::Text => lines
            .with_ansi(anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never)
            .boxed(),
        LogFormat::Json => {
            lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
        }
    };
    // Without the thread that logs the counts, nothing is suppressed.
    let suppression =
        (!matches!(level, "debug" | "trace") && start_counting().is_ok()).then_some(SuppressRepeats);
    tracing_subscriber::registry().with(lines).with(suppression).with(filter).init();
}

/// Logs the counts of the lines suppressed so far. Call it before the process exits.
pub fn flush() {
    let suppressed = REPEATS.lock().take_all();
    suppressed.into_iter().for_each(write_count);
}

/// Reports the error that ends the process, as JSON if the log is JSON.
pub fn report_fatal(error: &anyhow::Error) {
    match IS_JSON.load(Ordering::Relaxed) {
        true => tracing::error!("{error:#}"),
        false => eprintln!("error: {error:#}"),
    }
}

fn start_counting() -> io::Result<()> {
    let count = || {
        loop {
            std::thread::sleep(TICK);
            let suppressed = REPEATS.lock().take_due(Instant::now());
            suppressed.into_iter().for_each(write_count);
        }
    };
    std::thread::Builder::new().name("log".into()).spawn(count).map(drop)
}

fn write_count(
    Suppressed { count, last_at, last: SuppressedLine { level, line } }: Suppressed<SuppressedLine>,
) {
    let last_seconds_ago = last_at.elapsed().as_secs();
    let last = line.fields.trim_end();
    let last = (!last.is_empty()).then(|| tracing::field::display(last));
    let message = format!("{count} more of: {}", line.message);
    match level {
        Level::ERROR => {
            tracing::error!(target: COUNT_TARGET, repeats = count, last_seconds_ago, last, "{message}")
        }
        Level::WARN => {
            tracing::warn!(target: COUNT_TARGET, repeats = count, last_seconds_ago, last, "{message}")
        }
        _ => tracing::info!(target: COUNT_TARGET, repeats = count, last_seconds_ago, last, "{message}"),
    }
}

struct SuppressRepeats;

impl<S: Subscriber> Layer<S> for SuppressRepeats {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        if event.metadata().target() == COUNT_TARGET {
            return true;
        }
        let (key, line) = LogLine::from_event(event);
        REPEATS.lock().admit(key, SuppressedLine { level: *event.metadata().level(), line }, Instant::now())
    }
}
