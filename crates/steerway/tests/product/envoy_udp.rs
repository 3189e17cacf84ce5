//! Datagrams through real Envoy.

use testkit::udp::{UdpBackend, UdpClient};

use super::*;

in_both_variants!(a_udp_listener_shares_its_port_and_follows_edits);

fn config(services: &str, udp: &str) -> String {
    format!(
        "services: {{web: {{endpoints: [127.0.0.1:9001]}}, {services}}}
proxies: {{edge: {{listeners: [
  {{address: 127.0.0.1:8080, routes: [{{to: web}}]}},
  {{address: 127.0.0.1:8080, protocol: udp, {udp}}}]}}}}"
    )
}

async fn backends(lab: &Lab) -> [UdpBackend; 2] {
    [UdpBackend::on(lab.at(9001), "a").await, UdpBackend::on(lab.at(9002), "b").await]
}

async fn a_udp_listener_shares_its_port_and_follows_edits(flags: &[&str]) {
    let dns = |port| format!("dns: {{protocol: udp, endpoints: [127.0.0.1:{port}]}}");
    let lab = Lab::with(&config(&dns(9001), "to: dns"));
    let _backends = (backends(&lab).await, lab.backend(9001, "web").await);
    let _serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    let client = UdpClient::to(lab.at(8080)).await;
    client.settles_on("a").await;
    assert_eq!(lab.get("/", &[]).await, "web");
    let large = "x".repeat(8000);
    let is_echoed = async || client.exchange(&large).await == Some(format!("a{large}"));
    until("a large datagram to pass both ways", is_echoed).await;

    // The same client leaves an endpoint that is removed, and then follows a change of the listener.
    lab.write(&config(&dns(9002), "to: dns"));
    client.settles_on("b").await;
    lab.write(&config(&dns(9002), "to: web"));
    client.settles_on("a").await;
    envoy.stat_reaches("cluster_manager.cluster_removed", 2).await;
    for _ in 0..20 {
        assert_eq!(UdpClient::to(lab.at(8080)).await.backend().await, "a");
    }
    assert_eq!(lab.get("/", &[]).await, "web");
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn weights_split_the_sessions_and_a_session_keeps_its_service() {
    let services = "a: {endpoints: [127.0.0.1:9001]}, b: {endpoints: [127.0.0.1:9002]}, none: {}";
    let lab = Lab::with(&config(services, "to: {a: 3, b: 1, none: 0}"));
    let _backends = backends(&lab).await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    let mut to_a = 0;
    for _ in 0..600 {
        let client = UdpClient::to(lab.at(8080)).await;
        let first = client.backend().await;
        assert!(["a", "b"].contains(&&*first), "{first}");
        assert_eq!(client.backend().await, first);
        to_a += u32::from(first == "a");
    }
    // More than five standard deviations to each side of 450.
    assert!((390..=510).contains(&to_a), "{to_a}");
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn sessions_are_limited_and_end_when_idle() {
    let dns = "dns: {protocol: udp, max_requests: 1, endpoints: [127.0.0.1:9001]}";
    let lab = Lab::with(&config(dns, "to: dns, defaults: {idle_timeout: 3s}"));
    let _backends = backends(&lab).await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    let [first, second] = [UdpClient::to(lab.at(8080)).await, UdpClient::to(lab.at(8080)).await];
    first.settles_on("a").await;
    assert_eq!(second.backend().await, "dropped");
    assert_eq!(envoy.stat("dns/udp.upstream_cx_overflow").await, 1);
    second.settles_on("a").await;
    assert_eq!(envoy.stat("8080.idle_timeout").await, 1);
}

#[tokio::test]
async fn a_session_leaves_a_backend_that_fails_its_tcp_health_check() {
    let dns = "dns: {protocol: tcp, health_check: {interval: 100ms}, endpoints: [127.0.0.1:9001, {address: 127.0.0.1:9002, priority: 1}]}";
    let lab = Lab::with(&config(dns, "to: dns"));
    let _backends = (backends(&lab).await, lab.backend(9002, "b").await);
    let primary = lab.backend(9001, "a").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    let client = UdpClient::to(lab.at(8080)).await;
    client.settles_on("a").await;
    drop(primary);
    client.settles_on("b").await;
    envoy.assert_no_config_errors().await;
}
