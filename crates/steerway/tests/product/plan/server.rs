use super::*;

const REST: &str = "{name: rest, to: web}";

#[tokio::test]
async fn it_names_the_clients_that_get_the_change_and_changes_nothing() {
    let config = with_routes(&[REST]);
    let lab = Lab::with(&config);
    let _backends = [lab.backend(9001, "web").await, lab.backend(9002, "api").await];
    let serve = lab.serve().await;
    let admin = serve.admin.to_string();
    let _envoy = lab.envoy(DELTA).await;
    let mut grpc = lab.grpc(&[]);
    grpc.settles_on("api", &["api"]).await;
    let planned = async |config: &str| plan(&[folder(&edited(&lab, config)), "--admin", &admin]).await;
    let recipients = |plan: &Value| -> Value {
        plan["clients"]
            .as_array()
            .unwrap()
            .iter()
            .map(|group| json!([group["proxy"], group["count"]]))
            .collect()
    };

    assert_eq!(recipients(&planned(&config).await), json!([]));
    assert_eq!(recipients(&planned(&config.replace("9001", "9003")).await), json!([["edge", 1]]));
    assert_eq!(recipients(&planned(&config.replace("9002", "9003")).await), json!([[null, 1]]));
    let only_for_envoy =
        planned(&config.replace("protocol: grpc", "protocol: grpc, connect_timeout: 3s")).await;
    assert_eq!((changes(&only_for_envoy).len(), recipients(&only_for_envoy)), (1, json!([])));
    let renamed = planned(&config.replace("api:", "api2:")).await;
    assert_eq!(risks(&renamed), ["no_endpoints api"]);
    assert_eq!(renamed["risks"][0]["cause"], "it is removed, while connected gRPC clients use it");
    assert_eq!(lab.get("/", &[]).await, "web");
    assert!(grpc.call("api", 1).await.contains_key("api"));
}

#[tokio::test]
async fn it_counts_the_clients_of_every_replica_and_says_which_are_missing() {
    let config = "services: {web: {endpoints: [10.0.0.1:80]}}";
    let labs = [Lab::with(config), Lab::with(config)];
    let peers = format!("{},{}", labs[0].at(18000), labs[1].at(18000));
    let (asked, other) =
        (labs[0].serve_with(&["--peers", &peers]).await, labs[1].serve_with(&["--peers", &peers]).await);
    let mut clients = [grpc_xds_client(&asked).await, grpc_xds_client(&other).await];
    for client in &mut clients {
        client.fetch(EDS, &["web"]).await;
    }
    let new = edited(&labs[0], "services: {web: {}}");
    let admin = asked.admin.to_string();
    let args = [folder(&new), "--admin", &admin];
    until("both clients to be counted", async || plan(&args).await["clients"][0]["count"] == 2).await;
    drop(other);
    until("a note", async || {
        plan(&args).await["notes"].to_string().contains("the clients of 1 replica are not counted")
    })
    .await;
}

/// Envoy counts each listener that it replaces or changes in place.
#[tokio::test]
async fn a_listener_drains_in_envoy_exactly_when_the_plan_says_so() {
    let lab = Lab::with(&with_routes(&[REST]));
    lab.write_certificates();
    let serve = lab.serve().await;
    let admin = serve.admin.to_string();
    let envoy = lab.envoy(DELTA).await;
    let mut predictions = Vec::new();
    for config in [
        with_routes(&["{match: {path: /a}, respond: 204}", REST]),
        with_listener("defaults: {allow_ips: [127.0.0.0/8], compression: true},", &[REST]),
        with_listener("trusted_proxies: [10.0.0.1],", &[REST]),
        with_listener("trusted_proxies: [10.0.0.1],", &["{to: api}"]),
        with_listener("proxy_protocol: true,", &[REST]),
        with_listener("tls: {cert: id.crt, key: id.key},", &[REST]),
        with_listener("tls: {cert: id.crt, key: id.key},", &[REST])
            .replace("    listeners:", "    access_log: false\n    listeners:"),
    ] {
        let drains = risks(&plan(&[folder(&edited(&lab, &config)), "--admin", &admin]).await)
            .iter()
            .any(|risk| risk.starts_with("listener_drains"));
        let before = envoy.stat("listener_manager.listener_modified").await;
        lab.write(&config);
        assert!(run(&["status", "--wait", "30s", "--admin", &admin]).await.status.success());
        assert_eq!(envoy.stat("listener_manager.listener_modified").await > before, drains, "{config}");
        predictions.push(drains);
    }
    assert_eq!(predictions, [false, false, true, false, true, true, true]);
}

#[tokio::test]
async fn a_request_that_is_no_outline_is_refused() {
    let lab = Lab::with(&with_routes(&[REST]));
    let serve = lab.serve().await;
    let other_release = r#"{"format": "0", "services": {}, "proxies": {}}"#;
    for (site, body, expected) in
        [("none", "{", 400), ("none", other_release, 400), ("cross-site", other_release, 403)]
    {
        let mut connection = http::Connection::to(serve.admin).await.unwrap();
        let headers = [("host", "localhost"), ("sec-fetch-site", site)];
        let (status, text) = connection.send("POST", "/v1/plan", &headers, body.into()).await.unwrap();
        assert!(
            status == expected && (status == 403 || text.contains("the same release")),
            "{status} {text}"
        );
    }
}
