//! Where a member's connections go, and who may call it.

use super::*;

const CART: &str = "cart.shop.svc.cluster.local:80";

#[test]
fn applications_dial_what_they_always_did_and_only_those_allowed_are_answered() {
    in_own_network(async {
        let mesh =
            Mesh::start(json!({"server": {"replicas": 1}, "ingress": {"replicas": 1, "concurrency": 1}}))
                .await;
        // The webhook may answer first, and a sidecar that finds no server logs an error.
        let (server, _) = ready_pods(&mesh.cluster, "server", 1, |_| true).await.remove(0);
        until("the servers' name to resolve", async || {
            let getent = mesh.kubelet.exec(&format!("system/{server}"), "getent");
            output(getent, &["hosts", "steerway.system.svc.cluster.local"]).await.is_ok()
        })
        .await;
        let api = &mesh.cluster.api;
        let mut headless = service_of("each-cart", "cart");
        headless["spec"]["clusterIP"] = json!("None");
        for service in [service_of("cart", "cart"), service_of("legacy", "legacy"), headless] {
            api.apply(service).await;
        }
        let visitor = in_namespace("default", labelled(pod("visitor"), "enabled"));
        let [cart, _, legacy, _] =
            mesh.run([pod("cart"), pod("web"), labelled(pod("legacy"), "disabled"), visitor]).await;
        every_kind_of_destination_is_reached(&mesh, &cart, &legacy).await;
        plain_text_is_refused_and_reported_until_it_is_permitted(&mesh, &cart, &legacy).await;
        the_ingress_is_a_member(&mesh).await;
        rules_hold_and_route_predicts_them(&mesh, &cart).await;
        for container in ["cart.steerway", "web.steerway"] {
            let log = mesh.kubelet.log(container);
            assert!(!log.contains("ERROR") && !log.contains("rejected"), "{log}");
        }
    });
}

async fn every_kind_of_destination_is_reached(mesh: &Mesh, cart: &Value, legacy: &Value) {
    let answer = mesh.settles_on("shop/web", "GET", "http://cart/items", "200 cart /items").await;
    assert!(
        answer.ends_with(&format!("URI={TRUST_DOMAIN}/ns/shop/sa/web")) && !answer.contains("forged"),
        "{answer}"
    );
    mesh.settles_on("shop/legacy", "GET", "http://each-cart:8080/", "403").await;
    // Each is the first connection to its destination, and must not fail while that is loaded.
    for url in
        ["http://each-cart:8080/".into(), format!("http://{}:8080/", ip_of(cart)), "http://cart.shop/".into()]
    {
        assert_has(&mesh.call("shop/web", "GET", &url).await, &["200 cart", "sa/web"]);
    }
    assert_eq!(mesh.call("shop/web", "GET", "tcp://cart:9090").await, "200 cart");
    assert_has(&mesh.call("shop/cart", "GET", "http://cart/").await, &["200 cart", "sa/cart"]);
    assert_eq!(mesh.call("shop/cart", "GET", "http://localhost:8080/").await, "200 cart / forged");
    for url in ["http://legacy/".into(), format!("http://{}:8080/", ip_of(legacy))] {
        assert_has(&mesh.call("shop/web", "GET", &url).await, &["200 legacy"]);
    }
    let outside = Backend::on((pod_ip(7), 80).into(), "outside", None).await;
    assert_eq!(mesh.call("shop/web", "GET", &format!("http://{}/", outside.address)).await, "200 outside");

    mesh.cluster.api.apply(service_of("empty", "nothing")).await;
    mesh.settles_on("shop/web", "GET", "http://empty/", "503 no healthy upstream").await;

    let (_, clusters) = http::get((ip_of(cart), 18011).into(), "/envoy/metrics").await;
    assert!(
        clusters.contains("cart.shop.svc") && !clusters.contains("legacy.shop"),
        "a sidecar has only what it calls"
    );
}

async fn plain_text_is_refused_and_reported_until_it_is_permitted(mesh: &Mesh, cart: &Value, legacy: &Value) {
    let direct = format!("http://{}:8080/", ip_of(cart));
    let greeter = format!("tcp://{}:9090", ip_of(cart));
    assert_has(&mesh.call("shop/legacy", "GET", &direct).await, &["403", "mutual_TLS_is_strict"]);
    assert_has(&mesh.call("shop/legacy", "GET", &greeter).await, &["failed"]);
    let caller = format!("{} calls its port 8080 in plain text", ip_of(legacy));
    let reports = async |outcome: &str| {
        until("status to name the caller", async || {
            mesh.ask(&["status"]).await.1.contains(&format!("{caller}, {outcome}"))
        })
        .await
    };
    reports("and is refused").await;
    assert!(!mesh.ask(&["explain", CART, "--from", "plain-text"]).await.0);

    // Two Services share the Pod's ports, and the stricter one wins.
    let policies =
        ["cart", "each-cart"].map(|name| service_policy(name, json!({"mutual_tls": "permissive"})));
    for policy in &policies {
        assert_has(&mesh.call("shop/legacy", "GET", &direct).await, &["403"]);
        mesh.cluster.api.apply(policy.clone()).await;
    }
    assert_eq!(mesh.settles_on("shop/legacy", "GET", &direct, "200").await, "200 cart /");
    mesh.settles_on("shop/legacy", "GET", &greeter, "200 cart").await;
    assert_has(&mesh.call("shop/web", "GET", "http://cart/").await, &["200 cart", "sa/web"]);
    reports("which `mutual_tls: permissive` allows").await;
    assert!(mesh.ask(&["explain", CART, "--from", "plain-text"]).await.0);
    for policy in &policies {
        mesh.cluster.api.delete(policy).await;
    }
    mesh.settles_on("shop/legacy", "GET", &direct, "403").await;
}

async fn the_ingress_is_a_member(mesh: &Mesh) {
    mesh.cluster
        .api
        .apply(in_namespace("shop", ingress("cart", &[["cart.test", "Prefix", "/", "cart"]])))
        .await;
    let (_, ip) = ready_pods(&mesh.cluster, "ingress", 1, |_| true).await.remove(0);
    until("the Ingress to call as itself", async || {
        let (_, body) = http::get_with((ip, 8080).into(), "/", &[("host", "cart.test")]).await;
        body.contains(&format!("URI={TRUST_DOMAIN}/ns/system/sa/steerway-ingress"))
    })
    .await;
}

async fn rules_hold_and_route_predicts_them(mesh: &Mesh, cart: &Value) {
    let rules = json!({
        "allow": [{"identities": [format!("{TRUST_DOMAIN}/ns/shop/sa/web")]}, {"namespaces": ["default"], "methods": ["GET"], "paths": ["/items/*"]}],
        "deny": [{"paths": ["/admin/*"]}],
    });
    mesh.cluster.api.apply(service_policy("cart", json!({"authorization": rules}))).await;
    mesh.settles_on("shop/cart", "GET", "http://cart/", "403").await;
    for (from, method, path, is_allowed) in [
        ("shop/web", "POST", "/items/1", true),
        ("shop/web", "GET", "/admin/users", false),
        ("shop/web", "GET", "/%61dmin/users", false),
        ("shop/web", "GET", "/items/../admin/users", false),
        ("default/visitor", "GET", "/items/1", true),
        ("default/visitor", "POST", "/items/1", false),
        ("default/visitor", "GET", "/orders", false),
        ("default/visitor", "GET", "/items/../orders", false),
        ("shop/cart", "GET", "/items/1", false),
    ] {
        let url = format!("http://cart.shop{path}");
        let answer = mesh.call(from, method, &url).await;
        assert!(
            answer.starts_with(if is_allowed { "200" } else { "403" }),
            "{from} {method} {path}: {answer}"
        );
        let (may_call, report) = mesh.ask(&["route", &url, "-X", method, "--from", from]).await;
        assert_eq!(may_call, is_allowed, "{report}");
    }
    // Neither another Service nor the Pod's address is a way round the rules.
    for url in ["http://each-cart.shop:8080/orders".into(), format!("http://{}:8080/orders", ip_of(cart))] {
        assert_has(&mesh.call("default/visitor", "GET", &url).await, &["403"]);
    }
    // Over TCP no path is known, so a rule that denies one denies all.
    assert_has(&mesh.call("shop/web", "GET", "tcp://cart:9090").await, &["failed"]);
    let (_, report) = mesh.ask(&["explain", CART, "--from", "default/visitor"]).await;
    assert_has(&report, &["may make only some calls", "ServicePolicy shop/cart"]);
    let (_, report) = mesh.ask(&["route", "http://cart.shop/admin/users", "--from", "shop/web"]).await;
    assert_has(&report, &["sa/web may not call", "rule 1 of deny"]);
}
