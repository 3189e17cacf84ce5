//! A call's deadline: the caller's `grpc-timeout`, capped by the route (gRFC A31).

use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::time::{Instant, Sleep, sleep_until};

pub(crate) const GRPC_TIMEOUT: HeaderName = HeaderName::from_static("grpc-timeout");
/// The units of `grpc-timeout`, each with its length in nanoseconds. A value has at most eight digits.
const UNITS: [(char, u64); 6] = [
    ('n', 1),
    ('u', 1_000),
    ('m', 1_000_000),
    ('S', 1_000_000_000),
    ('M', 60_000_000_000),
    ('H', 3_600_000_000_000),
];

#[derive(Debug)]
pub(crate) struct Deadline {
    pub(crate) started: Instant,
    at: Option<Instant>,
    /// Created when the call first has to wait.
    timer: Option<Pin<Box<Sleep>>>,
}

impl Deadline {
    pub(crate) fn of(headers: &HeaderMap, started: Instant) -> Self {
        let timeout = headers.get(GRPC_TIMEOUT).and_then(|value| {
            let text = value.to_str().ok()?;
            let (digits, nanos) =
                UNITS.iter().find_map(|&(unit, nanos)| Some((text.strip_suffix(unit)?, nanos)))?;
            Duration::from_nanos(nanos).checked_mul(digits.parse().ok()?)
        });
        Self { started, at: timeout.and_then(|timeout| started.checked_add(timeout)), timer: None }
    }

    /// Shortens the deadline to `timeout` after the call's start. Zero is no limit.
    pub(crate) fn cap(&mut self, timeout: Option<Duration>) {
        let cap = timeout
            .filter(|timeout| !timeout.is_zero())
            .and_then(|timeout| self.started.checked_add(timeout));
        if let Some(cap) = cap.filter(|&cap| self.at.is_none_or(|at| cap < at)) {
            self.at = Some(cap);
            self.timer = None;
        }
    }

    pub(crate) fn is_set(&self) -> bool {
        self.at.is_some()
    }

    pub(crate) fn allows(&self, backoff: Duration) -> bool {
        self.at.is_none_or(|at| Instant::now() + backoff < at)
    }

    /// The same deadline, for another task or a later stage. It takes the timer along.
    pub(crate) fn fork(&mut self) -> Self {
        Self { timer: self.timer.take(), ..*self }
    }

    /// The `grpc-timeout` to send to the backend: the time that is left.
    pub(crate) fn header(&self) -> Option<HeaderValue> {
        let left = self.at?.saturating_duration_since(Instant::now()).as_nanos().max(1);
        let (unit, count) = UNITS
            .iter()
            .map(|&(unit, nanos)| (unit, left.div_ceil(nanos.into())))
            .find(|(_, count)| *count < 100_000_000)?;
        HeaderValue::try_from(format!("{count}{unit}")).ok()
    }

    pub(crate) fn poll_passed(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let Some(at) = self.at else { return Poll::Pending };
        self.timer.get_or_insert_with(|| Box::pin(sleep_until(at))).as_mut().poll(cx)
    }

    /// `None` if the deadline comes first.
    pub(crate) async fn bound<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        std::future::poll_fn(|cx| match work.as_mut().poll(cx) {
            Poll::Ready(value) => Poll::Ready(Some(value)),
            Poll::Pending => self.poll_passed(cx).map(|()| None),
        })
        .await
    }
}
