use super::*;

async fn offline(lab: &Lab, args: &[&str]) -> Output {
    run(&[&["route"], args, &[lab.folder.path().to_str().unwrap()]].concat()).await
}

async fn report(lab: &Lab, args: &[&str]) -> (Value, Option<i32>) {
    let output = offline(lab, &[args, &["--json"]].concat()).await;
    (serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")), output.status.code())
}

#[tokio::test]
async fn the_files_and_their_server_give_the_same_answer_with_reasons_and_lines() {
    let lab = Lab::with(EDGE);
    let request = [
        "http://shop.test:8080/x/..//api/cart?id=1#top",
        "--proxy",
        "edge",
        "-X",
        "post",
        "-H",
        "X-Token: guess",
    ];
    let (api, code) = report(&lab, &request).await;
    assert_eq!((&api["action"], &api["path"], code), (&json!("forward"), &json!("/v2/cart?id=1"), Some(0)));
    assert_eq!(api["to"], json!({"canary": 25.0, "web": 75.0}));
    let text = stdout(&offline(&lab, &request).await);
    assert_has(
        &text,
        &[
            "normalised path: /api/cart",
            "the host is shop.test",
            "the header x-token has another value",
            "the path is not /health",
            "main.yaml:16",
            "Route api",
            "main.yaml:19",
            "timeout: 7s, from",
            "main.yaml:12",
            "mirror: 5% to shadow",
            "canary has no endpoint to use, so its requests get 503",
        ],
    );
    assert!(!text.contains("hunter2") && !api.to_string().contains("hunter2"), "{text}");

    let serve = lab.serve().await;
    let asked =
        run(&[&["route", "--json", "--admin", &serve.admin.to_string()], &request[..]].concat()).await;
    assert_eq!(serde_json::from_slice::<Value>(&asked.stdout).unwrap(), api);
}

#[tokio::test]
async fn each_action_has_its_fields_and_no_match_is_printed_too() {
    let lab = Lab::with(EDGE);
    for (url, action, status, code) in [
        ("old.test/a?b", "redirect", json!(301), 0),
        ("HTTP://shop.test:80/health", "respond", json!(200), 0),
        ("http://shop.test/api", "none", json!(404), 1),
        ("http://shop.test/admin%2F..%2Fx", "respond", json!(400), 0),
        ("http://shop.test:81/", "none", Value::Null, 1),
        ("https://shop.test:8080/", "none", Value::Null, 1),
        ("tcp://shop.test:5432", "forward", Value::Null, 0),
        ("tls://a.db.test", "forward", Value::Null, 0),
        ("xds:///front/s.Old/Get", "forward", Value::Null, 0),
        ("xds:///frant", "none", Value::Null, 1),
    ] {
        let (report, exit) = report(&lab, &[url]).await;
        assert_eq!(
            (&report["action"], &report["status"], exit),
            (&json!(action), &status, Some(code)),
            "{url}: {report}"
        );
    }
    assert_eq!(report(&lab, &["old.test/a?b"]).await.0["location"], "http://shop.test/a?b");
    assert_eq!(report(&lab, &["xds:///frant"]).await.0["notes"][0], "did you mean `front`?");
}

#[tokio::test]
async fn a_guard_says_whether_this_client_passes() {
    let lab = Lab::with(EDGE);
    for (flags, verdict) in
        [(&[][..], "depends"), (&["--client-ip", "10.1.1.1"], "passes"), (&["--client-ip", "::1"], "answers")]
    {
        let (report, _) = report(&lab, &[&["shop.test/admin"], flags].concat()).await;
        assert_eq!(report["checks"][0]["verdict"], verdict);
        assert_eq!(
            report["summary"].as_str().unwrap().starts_with("`allow_ips` answers with 403"),
            verdict == "answers"
        );
    }
}

#[tokio::test]
async fn a_request_that_cannot_be_read_is_refused_without_quoting_its_secrets() {
    let lab = Lab::with(EDGE);
    let long = format!("shop.test/{}", "a".repeat(70_000));
    for (args, code, message) in [
        (&["ftp://shop.test/"][..], 2, "the scheme `ftp` is not known"),
        (&["http://ann:hunter2@shop.test/"], 2, "give an Authorization header"),
        (&["http://shop.test:99999/"], 2, "a port is a number"),
        (&["/cart"], 2, "write one such as https://"),
        (&["xds://front"], 2, "three slashes"),
        (&["xds:///"], 2, "name the service"),
        (&["shop.test", "-H", "Bearer hunter2"], 2, "`NAME: VALUE`"),
        (&[&long], 2, "limit of 60 KiB"),
        (&["shop.test", "--proxy", "egde"], 1, "did you mean `edge`?"),
    ] {
        let output = offline(&lab, args).await;
        let error = String::from_utf8(output.stderr).unwrap();
        assert_has(&error, &[message]);
        assert!(output.status.code() == Some(code) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn manifests_are_routed_with_their_files_and_lines() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("shop.yaml");
    let manifests = "\
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: steerway
  rules:
  - host: '*.shop.test'
    http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
";
    fs::write(&path, manifests).unwrap();
    let as_files = run(&["route", "shop.test", path.to_str().unwrap()]).await;
    assert_has(&String::from_utf8_lossy(&as_files.stderr), &["an object of Kubernetes", "--manifests"]);
    for (url, action) in
        [("a.shop.test/cart/1", "forward"), ("a.b.shop.test/cart", "none"), ("a.shop.test/carts", "none")]
    {
        let output =
            run(&["route", url, "--proxy", "ingress", "--json", "--manifests", path.to_str().unwrap()]).await;
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["action"], action, "{report}");
        if action == "forward" {
            assert_eq!(report["to"], json!({"web.default.svc.cluster.local:80": 100.0}));
            assert_eq!(report["backends"][0]["endpoints"], Value::Null);
            assert_has(
                report["route"]["defined"].as_str().unwrap(),
                &["Ingress default/shop (", "shop.yaml:7"],
            );
        }
    }
}
