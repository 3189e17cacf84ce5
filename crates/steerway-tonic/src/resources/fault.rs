//! The fault injection filter (gRFC A33).

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use envoy_types::pb::envoy::extensions::filters::common::fault::v3::fault_delay::FaultDelaySecifier;
use envoy_types::pb::envoy::extensions::filters::http::fault::v3::HttpFault;
use envoy_types::pb::envoy::extensions::filters::http::fault::v3::fault_abort::ErrorType;
use envoy_types::pb::envoy::r#type::v3::FractionalPercent;
use envoy_types::pb::google::protobuf::Any;
use http::HeaderMap;
use tonic::{Code, Status};

use super::matcher::header;
use super::{Result, decode, duration, happens, millionths, uint, unit};

/// The active faults of the whole process, for `max_active_faults`.
static ACTIVE: AtomicU32 = AtomicU32::new(0);

#[derive(Debug)]
pub(crate) struct FaultInjection {
    delay: Option<FaultEffect<Duration>>,
    abort: Option<FaultEffect<Code>>,
    max_active: u32,
}

#[derive(Debug)]
struct FaultEffect<T> {
    /// `None` leaves it to the call's headers.
    fixed: Option<T>,
    chance: FractionalPercent,
}

impl<T: Copy> FaultEffect<T> {
    /// A header may lower the chance, and never raise it.
    fn draw(&self, from_headers: Option<T>, numerator: Option<u32>) -> Option<T> {
        let asked = match numerator {
            Some(count) if self.fixed.is_none() => count.saturating_mul(unit(&self.chance)),
            _ => u32::MAX,
        };
        let effect = self.fixed.or(from_headers)?;
        happens(millionths(&self.chance).min(asked)).then_some(effect)
    }
}

impl FaultInjection {
    pub(super) fn new(config: &Any) -> Result<Arc<Self>> {
        let HttpFault { delay, abort, max_active_faults, .. } = decode(&config.value)?;
        let delay = match delay
            .and_then(|delay| Some((delay.fault_delay_secifier?, delay.percentage.unwrap_or_default())))
        {
            Some((FaultDelaySecifier::FixedDelay(length), chance)) => {
                Some(FaultEffect { fixed: duration("fixed_delay", Some(length))?, chance })
            }
            Some((FaultDelaySecifier::HeaderDelay(_), chance)) => Some(FaultEffect { fixed: None, chance }),
            None => None,
        };
        let abort =
            match abort.and_then(|abort| Some((abort.error_type?, abort.percentage.unwrap_or_default()))) {
                Some((ErrorType::HttpStatus(status), chance)) => {
                    Some(FaultEffect { fixed: Some(code_of_http(status)), chance })
                }
                Some((ErrorType::GrpcStatus(code @ ..=16), chance)) => {
                    Some(FaultEffect { fixed: Some(code.cast_signed().into()), chance })
                }
                Some((ErrorType::GrpcStatus(code), _)) => return Err(format!("{code} is not a gRPC status")),
                Some((ErrorType::HeaderAbort(_), chance)) => Some(FaultEffect { fixed: None, chance }),
                None => None,
            };
        Ok(Arc::new(Self { delay, abort, max_active: uint(max_active_faults, u32::MAX) }))
    }

    /// Delays the call, and then fails it, each by its own chance.
    pub(crate) async fn inject(&self, headers: &HeaderMap) -> std::result::Result<(), Status> {
        struct Counted;
        impl Drop for Counted {
            fn drop(&mut self) {
                ACTIVE.fetch_sub(1, Relaxed);
            }
        }

        if self.delay.is_none() && self.abort.is_none() {
            return Ok(());
        }
        let number = |name| header(headers, name)?.parse::<u32>().ok();
        let asked_delay =
            number("x-envoy-fault-delay-request").map(|millis| Duration::from_millis(millis.into()));
        let delay = self
            .delay
            .as_ref()
            .and_then(|delay| delay.draw(asked_delay, number("x-envoy-fault-delay-request-percentage")));
        let asked_code = number("x-envoy-fault-abort-request").map(code_of_http).or(number(
            "x-envoy-fault-abort-grpc-request",
        )
        .filter(|&code| code <= 16)
        .map(|code| code.cast_signed().into()));
        let abort = self
            .abort
            .as_ref()
            .and_then(|abort| abort.draw(asked_code, number("x-envoy-fault-abort-request-percentage")));

        let others = ACTIVE.fetch_add(1, Relaxed);
        let _counted = Counted;
        if others >= self.max_active {
            return Ok(());
        }
        if let Some(delay) = delay {
            tokio::time::sleep(delay).await;
        }
        abort.map_or(Ok(()), |code| Err(Status::new(code, "fault injected by the xDS configuration")))
    }
}

/// gRPC's reading of an HTTP status that comes without one of its own.
pub(crate) fn code_of_http(status: u32) -> Code {
    match status {
        400 => Code::Internal,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 => Code::Unimplemented,
        429 | 502..=504 => Code::Unavailable,
        _ => Code::Unknown,
    }
}
