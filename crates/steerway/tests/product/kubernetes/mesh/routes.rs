//! Gateway API in the mesh. `cargo xtask conformance mesh` has the matches and the filters.

use super::*;

fn route(namespace: &str, name: &str, parent: Value, backend: &str) -> Value {
    let rules = json!([{"backendRefs": [{"name": backend, "namespace": "shop", "port": 80}]}]);
    json!({
        "apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": name, "namespace": namespace},
        "spec": {"parentRefs": [parent], "rules": rules},
    })
}

#[test]
fn routes_steer_sidecars_by_their_namespace_and_a_gateway_calls_as_a_member() {
    in_own_network(async {
        let cluster = Kubernetes::with_service_accounts().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let mesh = Mesh::around(cluster).await;
        let gateway = json!({"enabled": true, "replicas": 1, "concurrency": 1});
        mesh.install(json!({"server": {"replicas": 1}, "ingress": {"enabled": false}, "gateway": gateway}))
            .await;
        let api = &mesh.cluster.api;
        for name in ["cart", "next"] {
            api.apply(service_of(name, name)).await;
        }
        let [cart, ..] = mesh
            .run([pod("cart"), pod("next"), in_namespace("default", labelled(pod("visitor"), "enabled"))])
            .await;

        let parent = json!({"group": "", "kind": "Service", "name": "cart", "namespace": "shop"});
        api.apply(route("shop", "canary", parent.clone(), "next")).await;
        for caller in ["shop/cart", "default/visitor"] {
            mesh.settles_on(caller, "GET", "http://cart.shop/", "200 next").await;
        }
        api.apply(route("default", "stay", parent, "cart")).await;
        mesh.settles_on("default/visitor", "GET", "http://cart.shop/", "200 cart").await;
        assert_has(&mesh.call("shop/cart", "GET", "http://cart.shop/").await, &["200 next"]);
        assert_has(
            &mesh.ask(&["route", "http://cart/", "--from=shop/cart"]).await.1,
            &["HTTPRoute shop/canary", "next.shop.svc"],
        );

        // A Service in a new range of addresses must not close the connections that sidecars have.
        let in_place = async || metric(&cart, "envoy_listener_manager_listener_in_place_updated").await;
        let before = in_place().await;
        api.apply(service("far", json!({"ipFamilies": ["IPv6"], "ports": [{"port": 80}]}))).await;
        until("the listener to change in place", async || in_place().await > before).await;
        assert_eq!(metric(&cart, "envoy_listener_manager_total_listeners_draining").await, 0);

        // Its namespace asks for injection, and its Envoy needs no second one.
        let spec = json!({"gatewayClassName": "steerway", "listeners": [{"name": "http", "port": 80, "protocol": "HTTP"}]});
        let metadata = json!({"name": "edge", "namespace": "shop"});
        let gateway = api.apply(json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "Gateway", "metadata": metadata, "spec": spec})).await;
        api.apply(route("shop", "public", json!({"name": "edge"}), "cart")).await;
        until("the Gateway to call as itself", async || {
            let address = api.reread(&gateway).await["status"]["addresses"][0]["value"].clone();
            let Some(ip) = address.as_str().and_then(|text| text.parse::<Ipv4Addr>().ok()) else {
                return false;
            };
            http::get((ip, 80).into(), "/").await.1.contains(&format!("URI={TRUST_DOMAIN}/ns/shop/sa/edge"))
        })
        .await;
    });
}

async fn metric(pod: &Value, name: &str) -> u64 {
    let (_, text) = http::get((ip_of(pod), 18011).into(), "/envoy/metrics").await;
    text.lines().find(|line| line.starts_with(name)).unwrap().rsplit(' ').next().unwrap().parse().unwrap()
}
