//! What reaches every Envoy at once, also while a change is halted.

use testkit::auth::HTPASSWD_SHA;

use super::*;

/// Renews the files of the listener on 8443.
async fn renewal_reaches_all(edge: &Edge, authority: &Authority) {
    let renewed = authority.issue("shop.test");
    renewed.write(edge.lab.folder.path(), "id");
    let is_renewed =
        async || authority.connect(edge.lab.at(8443), "shop.test").await.unwrap().1 == *renewed.cert.der();
    until("all Envoys to show the new certificate", async || {
        join_all((0..30).map(|_| is_renewed())).await.iter().all(|is| *is)
    })
    .await;
}

#[tokio::test]
async fn guards_certificates_and_endpoints_reach_all_envoys_and_the_halted_change_does_not() {
    let with = |routes: &str| {
        let secure =
            "\n      - {address: 127.0.0.1:8443, tls: {cert: id.crt, key: id.key}, routes: [{to: new}]}";
        config(LONG, routes) + secure
    };
    let lab = Lab::with(&with("{match: {path: /gone}, to: old}, {match: {path_prefix: /app}, to: old}"));
    let authority = lab.write_certificates();
    fs::write(lab.path("users"), HTPASSWD_SHA).unwrap();
    let edge = Edge::in_lab(lab, 2, DELTA).await;
    let _traffic = edge.traffic("/app");
    let bad = "{match: {path_prefix: /app}, to: dead}";
    edge.lab.write(&with(bad));
    halts(&edge.serve, &["/app"]).await;
    let halted = reaches(&edge.serve, "halted").await["cause"].clone();

    let moved = edge.lab.backend(9003, "moved").await;
    edge.lab.write(&with(bad).replace(":9001", ":9003"));
    edge.settles_on("/app", &["moved"]).await;
    // The last good configuration keeps the endpoints of a service that is removed.
    let without_old = |routes: &str| with(routes).replace("  old: ", "  unused: ");
    edge.lab.write(&without_old(bad));
    says(&edge.serve, &["explain", "old"], &["removed"]).await;
    edge.settles_on("/gone", &["moved"]).await;

    renewal_reaches_all(&edge, &authority).await;

    edge.lab.write(&without_old(&format!(
        "{{match: {{path_prefix: /app/admin}}, to: dead, basic_auth: {{users: users}}}}, {bad}"
    )));
    edge.settles_on("/app/admin", &["401"]).await;
    // The new route is a newer change, which halts again.
    until("another halt", async || reaches(&edge.serve, "halted").await["cause"] != halted).await;
    edge.settles_on("/app", &["moved"]).await;
    edge.settles_on("/app/admin", &["401"]).await;

    let denied =
        without_old(bad).replace("    listeners:", "    defaults: {deny_ips: [127.0.0.0/8]}\n    listeners:");
    edge.lab.write(&denied);
    edge.settles_on("/app", &["403"]).await;
    // A route that only the last good configuration has gets the guard too.
    says(&edge.serve, &["rollout", "abort", "edge"], &["has halted"]).await;
    edge.settles_on("/gone", &["403"]).await;
    assert!(moved.requests() > 0 && routing_to(&edge.envoys, "dead").await == 0);
}

#[tokio::test]
async fn a_guard_is_tightened_at_once_and_loosened_in_stages() {
    let allowing = |networks: &str| config(LONG, &format!("{{to: old, allow_ips: [{networks}]}}"));
    let edge = Edge::start(&allowing("127.0.0.0/8, 10.0.0.0/8"), 2).await;
    edge.settles_on("/", &["old"]).await;
    edge.lab.write(&allowing("10.0.0.0/8"));
    crate::status::wait_until_synced(&edge.serve).await;
    assert!(outcomes(edge.lab.at(8080), "edge.test", "/").await.iter().eq(["403"]));

    for loosened in [allowing("127.0.0.0/8, 10.0.0.0/8"), config(LONG, "{to: old}")] {
        edge.lab.write(&loosened);
        edge.settles_on("/", &["403", "old"]).await;
    }
}

#[tokio::test]
async fn a_guard_for_the_whole_proxy_takes_no_halted_route_with_it() {
    let old = "{match: {path_prefix: /api}, to: old}, {to: old, rewrite: {path_prefix: /v1/}}";
    let edge = Edge::start(&config(LONG, old), 2).await;
    let bad = config(LONG, &format!("{{match: {{method: GET}}, to: dead}}, {old}"));
    let guarded = |networks: &str| {
        bad.replace("    listeners:", &format!("    defaults: {{deny_ips: [{networks}]}}\n    listeners:"))
    };
    let _traffic = edge.traffic("/api");
    edge.lab.write(&guarded("10.0.0.0/8"));
    halts(&edge.serve, &["against 0 of"]).await;
    for path in ["/api", "/cart"] {
        edge.settles_on(path, &["old"]).await;
    }
    edge.lab.write(&guarded("10.0.0.0/8, 127.0.0.0/8"));
    edge.settles_on("/api", &["403"]).await;
    assert_eq!(rollouts(&edge.serve).await.len(), 1);
}

#[tokio::test]
async fn edits_of_guards_and_certificates_reach_what_a_halted_change_has_moved() {
    let with = |path: &str, allowed: &str, first_port: u16, of_tcp: &str| {
        let listeners = format!(
            "
      - {{address: 127.0.0.1:{first_port}, tls: {{cert: id.crt, key: id.key}}, routes: [{{to: old}}]}}
      - {{address: 127.0.0.1:{}, protocol: tcp, to: old{of_tcp}}}",
            first_port + 1
        );
        config(LONG, &format!("{{match: {{path_prefix: {path}}}, to: old, allow_ips: [{allowed}]}}"))
            + &listeners
    };
    let lab = Lab::with(&with("/admin", "127.0.0.0/8", 8443, ""));
    let authority = lab.write_certificates();
    let edge = Edge::in_lab(lab, 2, DELTA).await;
    edge.lab.write(&with("/admni", "127.0.0.0/8", 8543, ""));
    reaches(&edge.serve, "baking").await;
    says(&edge.serve, &["rollout", "abort", "edge"], &["has halted"]).await;
    edge.settles_on("/admin", &["old"]).await;

    renewal_reaches_all(&edge, &authority).await;

    edge.lab.write(&with("/admni", "10.0.0.0/8", 8543, ", defaults: {deny_ips: [127.0.0.0/8]}"));
    edge.settles_on("/admin", &["403"]).await;
    until("the old port to refuse every connection", async || {
        let answers = join_all((0..30).map(|_| http::get(edge.lab.at(8444), "/"))).await;
        answers.iter().all(|(status, _)| *status != 200)
    })
    .await;
}
