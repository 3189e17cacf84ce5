//! Envoy's overload manager, which bounds its memory. Clusters have no limits unless the user sets them.

use serde_json::{Value, json};

use super::EXTENSIONS;

/// An idle Envoy needs about a third of this.
pub const MIN_MAX_HEAP_MIB: u32 = 64;
const HEAP: &str = "envoy.resource_monitors.fixed_heap";

/// For an Envoy with no memory limit of its own, on this machine.
pub fn default_max_heap_mib() -> u32 {
    #[cfg(target_os = "linux")]
    let bytes = {
        let machine = rustix::system::sysinfo();
        u128::from(machine.totalram) * u128::from(machine.mem_unit)
    };
    #[cfg(not(target_os = "linux"))]
    let bytes = 0;
    max_heap_mib_on(bytes)
}

/// Half of the machine's memory. The most has room for 50,000 services, and leaves a large node to its other Pods.
fn max_heap_mib_on(machine_bytes: u128) -> u32 {
    (machine_bytes >> 21).clamp(2048, 4096) as u32
}

/// As the heap fills, the largest and the stalled streams go first. Only then is anything new refused.
pub(super) fn manager(max_heap_mib: u32) -> Value {
    let at = |share: f64| json!([{"name": HEAP, "threshold": {"value": share}}]);
    let between = |from: f64, to: f64| json!([{"name": HEAP, "scaled": {"scaling_threshold": from, "saturation_threshold": to}}]);
    let action = |name: &str, triggers| json!({"name": format!("envoy.overload_actions.{name}"), "triggers": triggers});
    let shed = |name: &str, triggers| json!({"name": format!("envoy.load_shed_points.{name}"), "triggers": triggers});

    let mut reduce_timeouts = action("reduce_timeouts", between(0.8, 0.9));
    reduce_timeouts["typed_config"] = json!({
        "@type": "type.googleapis.com/envoy.config.overload.v3.ScaleTimersOverloadActionConfig",
        "timer_scale_factors": [
            {"timer": "HTTP_DOWNSTREAM_CONNECTION_IDLE", "min_timeout": "2s"},
            {"timer": "HTTP_DOWNSTREAM_STREAM_IDLE", "min_timeout": "5s"},
            {"timer": "TRANSPORT_SOCKET_CONNECT", "min_timeout": "2s"},
        ],
    });
    json!({
        "refresh_interval": "0.050s",
        "resource_monitors": [
            {"name": HEAP, "typed_config": {
                "@type": format!("{EXTENSIONS}.resource_monitors.fixed_heap.v3.FixedHeapConfig"),
                "max_heap_size_bytes": (u64::from(max_heap_mib) << 20).to_string(),
            }},
            {"name": "envoy.resource_monitors.global_downstream_max_connections", "typed_config": {
                "@type": format!("{EXTENSIONS}.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig"),
                "max_active_downstream_connections": 50_000,
            }},
        ],
        // Streams that buffer 128 KiB or more can be reset.
        "buffer_factory_config": {"minimum_account_to_track_power_of_two": 17},
        "actions": [
            action("shrink_heap", at(0.75)),
            action("reset_high_memory_stream", between(0.75, 0.9)),
            reduce_timeouts,
            action("stop_accepting_requests", at(0.92)),
        ],
        // Requests in flight keep filling their buffers, and `stop_accepting_requests` does not cover TCP connections.
        "loadshed_points": [
            shed("tcp_listener_accept", at(0.96)),
            shed("http1_server_abort_dispatch", at(0.96)),
            shed("http2_server_go_away_on_dispatch", at(0.96)),
        ],
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_default_max_heap_follows_the_machines_memory() {
        assert_eq!(
            [1, 4, 6, 8, 256].map(|gib| super::max_heap_mib_on(gib << 30)),
            [2048, 2048, 3072, 4096, 4096]
        );
    }
}
