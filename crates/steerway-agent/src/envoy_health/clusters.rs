//! Reads the text of Envoy's `/clusters` as it arrives. With 5,000 clusters it has megabytes, so none of it is kept.

use std::net::SocketAddr;

/// Longer than any line that is of use, since a cluster's name has at most 2,048 bytes.
const MAX_LINE_BYTES: usize = 4096;

/// One endpoint of one cluster. Envoy calls it a host.
#[derive(Debug, PartialEq)]
pub(super) struct HostState<'a> {
    pub(super) cluster: &'a str,
    pub(super) address: SocketAddr,
    pub(super) is_ejected: bool,
    pub(super) fails_health_check: bool,
    pub(super) counters: HostCounters,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) struct HostCounters {
    pub(super) connect_failures: u64,
    pub(super) active_connections: u64,
    /// Requests and TCP sessions that were given an established connection.
    pub(super) requests: u64,
}

#[derive(Default)]
pub(super) struct ClustersParser {
    line: Vec<u8>,
    /// Those of the current host. Envoy prints them before the host's flags.
    counters: HostCounters,
}

impl ClustersParser {
    pub(super) fn push(&mut self, chunk: &[u8], mut on_host: impl FnMut(HostState<'_>)) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            let room = MAX_LINE_BYTES - self.line.len();
            self.line.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                // A line that was cut has no newline, and is skipped.
                if let Some(line) = str::from_utf8(&self.line).ok().and_then(|line| line.strip_suffix('\n'))
                    && let Some(host) = read_line(line, &mut self.counters)
                {
                    on_host(host);
                }
                self.line.clear();
            }
        }
    }
}

/// A host's lines are `CLUSTER::ADDRESS::KEY::VALUE`. Names and IPv6 addresses may hold `::` too.
fn read_line<'a>(line: &'a str, counters: &mut HostCounters) -> Option<HostState<'a>> {
    let (rest, value) = line.rsplit_once("::")?;
    let (host, key) = rest.rsplit_once("::")?;
    match key {
        "cx_connect_fail" => counters.connect_failures = value.parse().ok()?,
        "cx_active" => counters.active_connections = value.parse().ok()?,
        "rq_total" => counters.requests = value.parse().ok()?,
        "health_flags" => return host_state(host, value, std::mem::take(counters)),
        _ => {}
    }
    None
}

fn host_state<'a>(host: &'a str, flags: &str, counters: HostCounters) -> Option<HostState<'a>> {
    let separator = if host.contains("]:") { host.rfind("::[") } else { host.rfind("::") };
    let (cluster, address) = host.split_at(separator?);
    let has = |flag| flags.split('/').any(|set| set == flag);
    Some(HostState {
        cluster,
        address: address.strip_prefix("::")?.parse().ok()?,
        is_ejected: has("failed_outlier_check"),
        // A host that awaits its first check has both flags.
        fails_health_check: has("failed_active_hc") && !has("pending_active_hc"),
        counters,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_found_however_the_text_is_cut() {
        let text = format!(
            "a::b (mirror)::default_priority::max_retries::3
a::b (mirror)::[::1]:80::cx_active::1
a::b (mirror)::[::1]:80::cx_connect_fail::2
a::b (mirror)::[::1]:80::rq_total::3
a::b (mirror)::[::1]:80::health_flags::/failed_active_hc/failed_outlier_check
a::b (mirror)::[::1]:80::zone::{}
xds::/run/agent.sock::cx_connect_fail::9
xds::/run/agent.sock::health_flags::healthy
web:80::10.0.0.1:80::health_flags::/failed_active_hc/pending_active_hc
",
            "z".repeat(2 * MAX_LINE_BYTES)
        );
        let expected = [
            HostState {
                cluster: "a::b (mirror)",
                address: "[::1]:80".parse().unwrap(),
                is_ejected: true,
                fails_health_check: true,
                counters: HostCounters { active_connections: 1, connect_failures: 2, requests: 3 },
            },
            HostState {
                cluster: "web:80",
                address: "10.0.0.1:80".parse().unwrap(),
                is_ejected: false,
                fails_health_check: false,
                counters: HostCounters::default(),
            },
        ];
        for size in [1, 2, 7, 100, text.len()] {
            let mut parser = ClustersParser::default();
            let mut remaining = expected.iter();
            for chunk in text.as_bytes().chunks(size) {
                parser.push(chunk, |host| assert_eq!(Some(&host), remaining.next()));
            }
            assert_eq!(remaining.len(), 0);
        }
    }
}
