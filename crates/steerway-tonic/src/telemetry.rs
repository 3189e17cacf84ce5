//! The channel's metrics, for the recorder of the `metrics` crate.

use metrics::Counter;

pub(crate) const BACKEND_CHANGES: &str = "steerway_channel_backend_changes_total";

// gRFC A78.
pub(crate) const WRR_FALLBACK: &str = "grpc.lb.wrr.rr_fallback";
pub(crate) const WRR_NOT_YET_USABLE: &str = "grpc.lb.wrr.endpoint_weight_not_yet_usable";
pub(crate) const WRR_STALE: &str = "grpc.lb.wrr.endpoint_weight_stale";
pub(crate) const WRR_WEIGHTS: &str = "grpc.lb.wrr.endpoint_weights";
pub(crate) const PICK_FIRST_DISCONNECTIONS: &str = "grpc.lb.pick_first.disconnections";
pub(crate) const PICK_FIRST_SUCCEEDED: &str = "grpc.lb.pick_first.connection_attempts_succeeded";
pub(crate) const PICK_FIRST_FAILED: &str = "grpc.lb.pick_first.connection_attempts_failed";

pub(crate) struct ChannelMetrics {
    pub(crate) calls: Counter,
    pub(crate) retries: Counter,
    pub(crate) failures: Counter,
}

impl ChannelMetrics {
    pub(crate) fn new(service: &str) -> Self {
        let counter = |name: &'static str, help: &'static str| {
            metrics::describe_counter!(name, help);
            metrics::counter!(name, "target" => service.to_owned())
        };
        metrics::describe_counter!(BACKEND_CHANGES, "Backends that entered a state");
        for state in ["ready", "connecting", "silent", "failed", "ejected"] {
            metrics::counter!(BACKEND_CHANGES, "state" => state).increment(0);
        }
        for (name, help) in [
            (WRR_FALLBACK, "Updates of a schedule in which too few backends had a weight"),
            (WRR_NOT_YET_USABLE, "Backends without a usable weight yet, in each update of a schedule"),
            (WRR_STALE, "Backends whose weight has expired, in each update of a schedule"),
            (PICK_FIRST_DISCONNECTIONS, "Connections of pick first that ended"),
            (PICK_FIRST_SUCCEEDED, "Connection attempts of pick first that succeeded"),
            (PICK_FIRST_FAILED, "Connection attempts of pick first that failed"),
        ] {
            metrics::describe_counter!(name, help);
        }
        metrics::describe_histogram!(WRR_WEIGHTS, "Each backend's weight, in each update of a schedule");
        Self {
            calls: counter("steerway_channel_calls_total", "Calls made"),
            retries: counter("steerway_channel_retries_total", "Further attempts of calls"),
            failures: counter("steerway_channel_failures_total", "Calls that got no response from a backend"),
        }
    }
}
