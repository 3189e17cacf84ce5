//! UDPRoutes.

use testkit::udp::{UdpBackend, UdpClient};

use super::*;

#[test]
fn one_port_number_carries_tcp_and_udp_to_their_own_target_ports() {
    in_own_network(async {
        let cluster = Kubernetes::with_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let over_tcp = Backend::on((pod_ip(1), 0).into(), "tcp", None).await;
        let over_udp = UdpBackend::on((pod_ip(1), 0).into(), "udp").await;
        let ports = |tcp: u16, udp: u16| json!([{"name": "tcp", "port": tcp}, {"name": "udp", "port": udp, "protocol": "UDP"}]);
        let targets = ports(over_tcp.address.port(), over_udp.address.port());
        api.apply(slice("dns", "dns", targets, json!([{"addresses": [pod_ip(1)]}]))).await;
        let dns = api.apply(service("dns", json!({"ports": ports(80, 80)}))).await;
        let listeners = json!([{"name": "http", "port": 8080, "protocol": "HTTP"}, {"name": "udp", "port": 8080, "protocol": "UDP"}]);
        api.apply(gateway("edge", listeners)).await;
        let rules = json!([{"backendRefs": [backend("dns")]}]);
        api.apply(route("HTTPRoute", "dns", rules.clone())).await;
        let spec = json!({"parentRefs": [{"name": "edge"}], "rules": rules});
        let udp_route = api.apply(object("UDPRoute", "dns", spec)).await;
        wait_for_condition(&cluster, &udp_route, "Accepted", "True Accepted").await;
        let client = UdpClient::to(HTTP).await;
        client.settles_on("udp").await;
        settles_on("dns.test", "/", "tcp").await;

        api.patch(&dns, json!({"spec": {"ports": [{"name": "tcp", "port": 80}]}})).await;
        let message = wait_for_condition(&cluster, &udp_route, "ResolvedRefs", "False BackendNotFound").await;
        assert_has(&message, &["has no UDP port 80"]);
        client.settles_on("dropped").await;
        assert_eq!(get("dns.test", "/").await, "tcp");
        envoy.assert_no_config_errors().await;
    });
}
