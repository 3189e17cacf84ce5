use super::*;

async fn explain(serve: &Serve, args: &[&str]) -> String {
    stdout(&run(&[&["explain", "--admin", &serve.admin.to_string()], args].concat()).await)
}

async fn explanation(serve: &Serve, args: &[&str]) -> Value {
    serde_json::from_str(&explain(serve, &[args, &["--json"]].concat()).await).unwrap()
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[tokio::test]
async fn a_proxy_has_every_route_in_order_with_all_that_it_does() {
    let lab = Lab::with(EDGE);
    let serve = lab.serve().await;
    let proxy = &explanation(&serve, &["edge"]).await["proxy"];
    assert_eq!(
        column(&proxy["routes"], "name"),
        json!(["moved", "hook", "health", "api", "api", "admin", "database", null])
    );
    assert_eq!(proxy["route_count"], 7);
    let text = explain(&serve, &["edge"]).await;
    let mut rest = &*text;
    for part in [
        "1. moved: host old.test",
        "redirect with 301 to host shop.test",
        "main.yaml:16",
        "respond with 200 and a body of 2 bytes",
        "forward to canary (25%), web (75%)",
        "mirror: 5% to shadow",
        "request_headers: set x-key",
        "rewrite: path prefix /v2",
        "timeout: 7s",
        "1. database: server name *.db.test or db.test",
        "forward to db",
        "main.yaml:29",
        "every connection",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}")).1;
    }
    assert!(!text.contains("hunter2"), "{text}");
}

#[tokio::test]
async fn a_service_is_reached_through_mirrors_and_failovers_too() {
    let lab = Lab::with(EDGE);
    let serve = lab.serve().await;
    let mirrored = &explanation(&serve, &["shadow"]).await["service"]["routes"][0];
    assert_eq!(
        [&mirrored["name"], &mirrored["via"], &mirrored["percent"]],
        [&json!("api"), &json!("mirror"), &json!(5.0)]
    );
    let standby = &explanation(&serve, &["standby"]).await["service"];
    assert_eq!(column(&standby["routes"], "name"), json!(["hook", "old"]));
    assert_eq!(standby["routes"][1]["via"], "failover of either");
    assert_eq!(standby["other_uses"], json!(["the failover of the service either"]));
    assert_has(
        &explain(&serve, &["front"]).await,
        &["1. old: path /s.Old/*", "forward to either", "timeout: 2s", "2. route/1"],
    );
}

#[tokio::test]
async fn the_1001st_route_can_be_reached_and_the_cut_is_shown() {
    let route = |index| format!("{{name: r{}, match: {{path: /{index}}}, to: web}}", 1200 - index);
    let routes = (0..1200).map(route).collect::<Vec<_>>().join(",\n  ");
    let lab = Lab::with(&one_service("web", "").replace("{to: web}", &routes));
    let serve = lab.serve().await;
    for name in ["edge", "web"] {
        assert_has(&explain(&serve, &[name]).await, &["1000 of 1200 routes listed: see --route-offset 1000"]);
    }
    let rest = &explanation(&serve, &["edge", "--route-offset", "1000"]).await["proxy"];
    assert_eq!(
        (&rest["routes"][0]["position"], rest["routes"].as_array().unwrap().len()),
        (&json!(1000), 200)
    );
    let found = &explanation(&serve, &["edge", "--route-search", "R1"]).await["proxy"];
    assert_eq!((&found["routes"][0]["name"], &found["route_count"]), (&json!("r1"), &json!(312)));
}
