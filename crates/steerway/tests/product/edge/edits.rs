//! Policies come, change and go while requests are in flight.

use testkit::http::Load;

use super::*;

in_both_variants!(no_edit_of_a_policy_drains_a_connection_or_fails_a_request_that_it_admits);

async fn no_edit_of_a_policy_drains_a_connection_or_fails_a_request_that_it_admits(flags: &[&str]) {
    let config = |step: usize, policy: &str| {
        with_routes(&format!("\n      - {{to: a, response_headers: {{set: {{x-step: {step}}}}}, {policy}}}"))
            .replace("services:", "services:\n  yes-man: {endpoints: [127.0.0.1:9002]}\n  another: {endpoints: [127.0.0.1:9002]}")
    };
    let files =
        [("page.html", "sorry"), ("users", HTPASSWD_SHA), ("keys", &TokenIssuer::with_new_key().key_set())];
    let Edge { lab, a: _a, b: _b, serve: _serve, envoy } =
        Edge::in_lab(Lab::with(&config(0, "")), &files, flags).await;
    let load = Load::on(lab.at(8080), 4).await;
    let policies = [
        "allow_ips: [127.0.0.0/8]",
        "allow_ips: [127.0.0.0/8, 10.0.0.0/8], deny_ips: [10.1.0.0/16]",
        "external_auth: {to: yes-man}",
        "external_auth: {to: another, headers_to_backend: [x-user]}",
        "max_request_body: 1KiB, rate_limit: {requests: 1000000, per: 1s, by: client_ip}",
        "max_request_body: 2KiB, compression: true, grpc_web: true, error_pages: {5xx: page.html}",
        "sticky: {cookie: seat}, idle_timeout: 1m",
        "",
    ];
    for (step, policy) in (1..).zip(policies) {
        lab.write(&config(step, policy));
        until(policy, async || header(&lab.request("/", &[]).await, "x-step") == step.to_string()).await;
    }
    let filters = async || http::get(envoy.admin, "/config_dump").await.1.contains("status_on_error");
    until("the filters that no route uses to be dropped", async || !filters().await).await;
    assert_eq!(load.end().await, [""; 0]);

    for policy in ["basic_auth: {users: users}", "jwt: {issuer: me, jwks: keys}"] {
        lab.write(&config(0, policy));
        until(policy, async || {
            header(&lab.request("/", &[]).await, "www-authenticate").starts_with("Basic")
                == policy.starts_with("basic")
        })
        .await;
        assert_eq!(lab.get("/", &[]).await, "401");
    }
    assert_eq!(envoy.stat("listener_manager.listener_modified").await, 0);
    envoy.assert_no_config_errors().await;
}
