//! The channel's metrics, for the recorder of the `metrics` crate.

use metrics::Counter;

pub(crate) const BACKEND_CHANGES: &str = "steerway_channel_backend_changes_total";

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
        Self {
            calls: counter("steerway_channel_calls_total", "Calls made"),
            retries: counter("steerway_channel_retries_total", "Further attempts of calls"),
            failures: counter("steerway_channel_failures_total", "Calls that got no response from a backend"),
        }
    }
}
