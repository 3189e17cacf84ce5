//! A recent Envoy gets its virtual hosts one by one, over VHDS.

use super::*;

const RECEIVED: &str = "cluster.steerway_xds.upstream_cx_rx_bytes_total";
const REJECTED: &str = "{match: {hosts: [new.test]}, to: a, envoy: {typed_per_filter_config: {envoy.filters.http.lua:
      {'@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute, source_code: {inline_string: not lua}}}}},";

/// Each listener has a port and its routes.
fn config(listeners: &[(u16, &str)]) -> String {
    let listener =
        |(port, routes): &(u16, &str)| format!("{{address: 127.0.0.1:{port}, routes: [{routes}]}}");
    format!(
        "services: {{a: {{endpoints: [127.0.0.1:9001]}}, b: {{endpoints: [127.0.0.1:9002]}}}}
proxies: {{edge: {{listeners: [{}]}}}}",
        listeners.iter().map(listener).collect::<Vec<_>>().join(", ")
    )
}

fn to(service: &str, hosts: &str) -> String {
    format!("{{match: {{hosts: [{hosts}]}}, to: {service}}},")
}

async fn answers(lab: &Lab, port: u16, host: &str, expected: &str) {
    until(&format!("{host} on {port} to be {expected}"), async || {
        let (status, body) = http::get_with(lab.at(port), "/", &[("host", host)]).await;
        expected == if status == 200 { body } else { status.to_string() }
    })
    .await;
}

#[tokio::test]
async fn a_new_host_costs_only_itself_and_an_unknown_one_nothing() {
    // The new host comes first, and so moves the others.
    let many = |count| {
        config(&[(8080, &(0..count).rev().map(|n| to("a", &format!("h{n}.test"))).collect::<String>())])
    };
    let lab = Lab::with(&many(300));
    let _backend = lab.backend(9001, "a").await;
    let serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    assert_eq!(lab.get("/", &[("host", "h299.test")]).await, "a");

    let before = envoy.stat(RECEIVED).await;
    lab.write(&many(301));
    answers(&lab, 8080, "h300.test", "a").await;
    let bytes = envoy.stat(RECEIVED).await - before;
    assert_eq!(bytes < 2048, envoy.is_at_least(40).await, "{bytes} bytes");

    let responses = serve.metric("steerway_xds_responses_total").await;
    for n in 0..100 {
        assert_eq!(lab.get("/", &[("host", &format!("unknown{n}.test"))]).await, "404");
    }
    assert_eq!(serve.metric("steerway_xds_responses_total").await, responses);
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn no_request_fails_while_hosts_regroup_and_the_settings_of_their_table_change() {
    let own = "steerway.test";
    let limited = "{match: {hosts: [other.test]}, rate_limit: {requests: 1000, per: 1s}, to: a},";
    let with_body =
        format!("{{match: {{hosts: [other.test]}}, respond: {{status: 200, body: {}}}}},", "x".repeat(5000));
    // Each step gives the first host another answer, by which the test sees it.
    let steps = [
        to("a", &format!("first.test, {own}")),
        to("b", "first.test") + &to("a", own) + limited,
        to("a", "first.test") + &to("b", &format!("other.test, {own}")),
        to("b", &format!("first.test, {own}")) + &with_body,
    ];
    let lab = Lab::with(&config(&[(8080, &steps[0])]));
    let _backends = [lab.backend(9001, "a").await, lab.backend(9002, "b").await];
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    let load = http::Load::on(lab.at(8080), 4).await;
    for (routes, first) in steps.iter().zip(["a", "b", "a", "b"]).cycle().take(17) {
        lab.write(&config(&[(8080, routes)]));
        answers(&lab, 8080, "first.test", first).await;
    }
    assert_eq!(load.end().await, [""; 0]);
    assert_eq!(envoy.stat("listener_manager.listener_modified").await, 0);
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_listener_that_comes_later_or_comes_back_has_exactly_its_hosts() {
    for has_agent in [false, true] {
        let first = (8080, "{to: a}");
        let lab = Lab::with(&config(&[first]));
        let _backends = [lab.backend(9001, "a").await, lab.backend(9002, "b").await];
        let mut serve = lab.serve().await;
        let agent = lab.agent(&[]).await;
        let envoy = lab.start_envoy(if has_agent { agent.xds } else { serve.xds }, DELTA);
        envoy.ready().await;

        lab.write(&config(&[first, (8081, &to("b", "one.test, two.test"))]));
        answers(&lab, 8081, "two.test", "b").await;
        lab.write(&config(&[first]));
        // The listener drains for minutes, and Envoy keeps its table meanwhile.
        envoy.stat_reaches("cluster_manager.cluster_removed", 1).await;
        lab.write(&config(&[first, (8081, &to("a", "two.test"))]));
        answers(&lab, 8081, "two.test", "a").await;
        answers(&lab, 8081, "one.test", "404").await;

        serve.process.terminate().await;
        lab.write(&config(&[first, (8081, &to("b", "one.test"))]));
        let _serve = lab.serve().await;
        answers(&lab, 8081, "one.test", "b").await;
        answers(&lab, 8081, "two.test", "404").await;
        assert_eq!(lab.get("/", &[]).await, "a");
        envoy.assert_no_config_errors().await;
    }
}

/// Envoy accepts the new settings of the table, and keeps the old hosts.
#[tokio::test]
async fn the_old_hosts_keep_their_guards_while_the_new_ones_are_rejected() {
    let limited = |requests| {
        format!(
            "{{match: {{hosts: [limited.test], path: /{requests}}}, rate_limit: {{requests: {requests}, per: 1h}}, to: a}},"
        )
    };
    let login = |header| {
        format!(
            "{{match: {{hosts: [login.test]}}, basic_auth: {{users: users, user_header: {header}}}, to: a}},"
        )
    };
    let open = to("a", "open.test");
    let lab = Lab::with(&config(&[(8080, &(limited(1) + &login("x-user") + &open))]));
    fs::write(lab.path("users"), "ada:{SHA}UWuXg/ylF+7L0dBk2i0WUxCxl1k=\n").unwrap();
    let backend = lab.backend(9001, "a").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;

    lab.write(&config(&[(8080, &(limited(1000) + &limited(1) + &login("x-who") + &open + REJECTED))]));
    until("the rejection", async || envoy.stat("update_rejected").await > 0).await;
    let limited = async || lab.get("/1", &[("host", "limited.test")]).await;
    // The count restarts with each update of the table, but not twice within four requests.
    assert!([limited().await, limited().await, limited().await, limited().await].contains(&"429".to_owned()));
    assert_eq!(lab.get("/", &[("host", "open.test"), ("x-user", "admin")]).await, "a");
    assert_eq!(backend.last_header("x-user"), None);
}

#[tokio::test]
async fn the_limit_of_an_old_host_fails_closed_once_its_table_has_dropped_it() {
    let limited = |requests| format!("{{rate_limit: {{requests: {requests}, per: 1s}}, to: a}}");
    let lab = Lab::with(&config(&[(8080, &limited(1000))]));
    let _backend = lab.backend(9001, "a").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    lab.write(&config(&[(8080, &(REJECTED.to_owned() + &limited(2000)))]));
    until("the rejection", async || envoy.stat("update_rejected").await > 0).await;
    // An Envoy without VHDS keeps its whole table.
    answers(&lab, 8080, "any.test", if envoy.is_at_least(40).await { "429" } else { "a" }).await;
    lab.write(&config(&[(8080, &limited(2000))]));
    answers(&lab, 8080, "any.test", "a").await;
}
