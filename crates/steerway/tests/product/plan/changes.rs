use super::*;

const A: &str = "{match: {path_prefix: /a}, to: web}";
const B: &str = "{match: {path_prefix: /b}, to: web, rate_limit: {requests: 5, per: 1s}}";
const C: &str = "{match: {path_prefix: /c}, to: api, timeout: 1s}";

#[tokio::test]
async fn one_edit_of_a_route_is_one_change_whatever_follows_it() {
    for (routes, expected) in [
        (&[A, B, C][..], &[][..]),
        (&[B, C], &["removed route route/0"]),
        (&["{match: {path: /new}, respond: 410}", A, B, C], &["added route route/0"]),
        (&[B, C, A], &["changed route route/2"]),
        (&[&A.replace("web", "api"), B, C], &["changed route route/0"]),
        (&[&A.replace("/a", "/z"), B, C], &["changed route route/0"]),
        (&[&A.replace("{match", "{name: first, match"), B, C], &["changed route first"]),
        (&[A, B, &C.replace("1s", "2s")], &["changed policy timeout"]),
        (
            &[B, &C.replace("1s", "1s, compression: true")],
            &["removed route route/0", "added policy compression"],
        ),
    ] {
        assert_eq!(
            changes(&between(&with_routes(&[A, B, C]), &with_routes(routes)).await),
            expected,
            "{routes:?}"
        );
    }
}

#[tokio::test]
async fn services_listeners_and_defaults_change_once_each() {
    let old = with_listener("defaults: {timeout: 5s},", &[A, B]);
    let new = with_listener("defaults: {timeout: 9s},", &[A, B])
        .replace("9001]}", "9003], balancer: round_robin}\n  db: {endpoints: [127.0.0.1:1]}")
        + "\n    - {address: 127.0.0.1:5432, protocol: tcp, to: db}";
    let plan = between(&old, &new).await;
    let listener = plan["changes"][0]["name"].as_str().unwrap();
    assert!(listener.ends_with(":5432"), "{plan}");
    assert_eq!(
        changes(&plan),
        [
            &format!("added listener {listener}"),
            "changed policy timeout",
            "added service db",
            "changed service web"
        ]
    );
    assert_eq!(plan["changes"][1]["details"], json!(["5s -> 9s"]));
    assert_has(
        &plan["changes"][3]["details"].to_string(),
        &["endpoints added", ":9003", "endpoints removed", "balancer: not set -> round_robin"],
    );
    assert_eq!((&plan["proxies"], &plan["clients"], risks(&plan).len()), (&json!(["edge"]), &Value::Null, 0));
}

#[tokio::test]
async fn a_setting_of_a_failover_member_reaches_the_proxies_of_the_failover() {
    let old = with_routes(&["{to: either}"]).replace("  api:", "  either: {failover: [web]}\n  api:");
    let plan = between(&old, &old.replace("9001]", "9001], protocol: http2")).await;
    assert_eq!(plan["proxies"], json!(["edge"]));
}

#[tokio::test]
async fn a_route_with_several_server_names_is_one_change() {
    let by_name = |routes| with_listener("protocol: tls,", routes);
    let last = "{match: {hosts: [c.test]}, to: web}";
    let plan =
        between(&by_name(&["{match: {hosts: [a.test, '*.b.test']}, to: web}", last]), &by_name(&[last]))
            .await;
    assert_eq!(changes(&plan), ["removed route route/a.test/0"]);
    assert_has(plan["risks"][0]["cause"].as_str().unwrap(), &["drains its connections for *.b.test, a.test"]);
}

#[tokio::test]
async fn a_secret_that_changes_is_a_change_and_is_not_shown() {
    let config = |secret: &str| {
        let routes = [
            format!(
                "{{name: hook, match: {{headers: {{x-token: {secret}}}, query: {{key: {secret}}}}}, to: web}}"
            ),
            format!(
                "{{name: keyed, match: {{path: /k}}, to: web, request_headers: {{set: {{x-key: {secret}}}}}}}"
            ),
            format!(
                "{{name: raw, match: {{path: /r}}, to: web, envoy: {{metadata: {{filter_metadata: {{a: {{k: {secret}}}, b: {{}}, c: {{}}}}}}}}}}"
            ),
            "{name: admin, to: web, basic_auth: {users: htpasswd}}".into(),
        ];
        with_listener("tls: {cert: id.crt, key: id.key},", &routes.each_ref().map(String::as_str))
    };
    let old = Lab::with(&config("hunter2"));
    old.write_certificates();
    fs::write(old.path("htpasswd"), "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=").unwrap();
    let serve = old.serve().await;
    let admin = serve.admin.to_string();
    assert!(changes(&plan(&[folder(&edited(&old, &config("hunter2"))), "--admin", &admin]).await).is_empty());

    let new = edited(&old, &config("hunter3"));
    new.write_certificates();
    fs::write(new.path("htpasswd"), "ann:{SHA}X6ph5Mm5Pz8GgiULbPgzG37mj9g=").unwrap();
    for against in [["--from", folder(&old)], ["--admin", &admin]] {
        let args = [&[folder(&new)], &against[..]].concat();
        let plan = plan(&args).await;
        let listener = format!("changed listener {}", old.at(8080));
        let expected = [
            &listener,
            "changed route hook",
            "changed policy request_headers",
            "changed policy envoy",
            "changed policy basic_auth",
        ];
        assert_eq!(changes(&plan), expected);
        assert!(
            risks(&plan).iter().all(|risk| !risk.starts_with("listener_drains")),
            "a new certificate drains nothing: {plan}"
        );
        let shown = plan.to_string() + &stdout(&run(&[&["plan"], &args[..]].concat()).await);
        assert!(["hunter", "6ph5", "BEGIN"].iter().all(|secret| !shown.contains(secret)), "{shown}");
    }
}

#[tokio::test]
async fn the_exit_status_tells_invalid_files_and_on_request_risks() {
    let old = Lab::with(&with_routes(&[A]));
    let code = async |config: &str, flags: &[&str]| {
        run(&[&["plan", folder(&edited(&old, config)), "--from", folder(&old)], flags].concat())
            .await
            .status
            .code()
    };
    assert_eq!(code(&with_routes(&[A, A]), &[]).await, Some(0));
    assert_eq!(code(&with_routes(&[A, A]), &["--fail-on-risk"]).await, Some(1));
    assert_eq!(code(&with_routes(&[A, B]), &["--fail-on-risk"]).await, Some(0));
    assert_eq!(code(&with_routes(&["{to: nowhere}"]), &[]).await, Some(1));
}
