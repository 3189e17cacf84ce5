//! Weights, mirrors, retries, balancing, CORS and TLS to backends.

use std::collections::BTreeSet;

use super::*;

/// The bodies of this many answers.
async fn answers(count: usize, path: &str, headers: &[(&str, &str)]) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for _ in 0..count {
        all.insert(exchange("GET", "a.test", path, headers).await.into_body());
    }
    all
}

#[test]
fn a_routes_policies_steer_its_requests() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let a = service_with_backend(&cluster, "a").await;
        let _b = service_with_backend(&cluster, "b").await;
        let copy = service_with_backend(&cluster, "copy").await;
        // Both Pods serve on the first port, and only one answers on the second.
        let mut pods = Vec::new();
        for (host, port, name) in [(1, 9000, "one"), (2, 9000, "two"), (2, 9001, "health")] {
            pods.push(Backend::on((pod_ip(host), port).into(), name, None).await);
        }
        let ports = json!([{"name": "http", "port": 9000}, {"name": "health", "port": 9001}]);
        api.apply(slice(
            "pods",
            "pods",
            ports,
            json!([{"addresses": [pod_ip(1)]}, {"addresses": [pod_ip(2)]}]),
        ))
        .await;
        api.apply(service(
            "pods",
            json!({"ports": [{"name": "http", "port": 80}, {"name": "health", "port": 81}]}),
        ))
        .await;
        let root = proxy(
            "a",
            r#"
virtualhost:
  fqdn: a.test
  corsPolicy: {allowOrigin: ['https://[a-z]+\.shop\.test', 'https://exact.test'], allowMethods: [PUT], maxAge: 1m, allowPrivateNetwork: true}
routes:
- {conditions: [{prefix: /split}], services: [{name: a, port: 80, weight: 1}, {name: b, port: 80, weight: 1}, {name: pods, port: 80}]}
- {conditions: [{prefix: /partly}], services: [{name: absent, port: 80}, {name: b, port: 80}]}
- {conditions: [{prefix: /none}], services: [{name: absent, port: 80}]}
- {conditions: [{prefix: /mirror}], services: [{name: a, port: 80}, {name: copy, port: 80, mirror: true}]}
- conditions: [{prefix: /retry}]
  retryPolicy: {count: 2, retryOn: [retriable-status-codes], retriableStatusCodes: [503]}
  services: [{name: a, port: 80}]
- {conditions: [{prefix: /slow}], timeoutPolicy: {response: 0.2s, idleConnection: 1m}, services: [{name: a, port: 80}]}
- conditions: [{prefix: /hash}]
  loadBalancerPolicy: {strategy: RequestHash, requestHashPolicies: [{headerHashOptions: {headerName: X-User}}]}
  services: [{name: pods, port: 80}]
- {conditions: [{prefix: /cookie}], loadBalancerPolicy: {strategy: Cookie}, services: [{name: pods, port: 80}]}
- {conditions: [{prefix: /random}], loadBalancerPolicy: {strategy: Random}, services: [{name: pods, port: 80}]}
- conditions: [{prefix: /turns}]
  loadBalancerPolicy: {strategy: RoundRobin}
  services: [{name: pods, port: 80, slowStartPolicy: {window: 1s, aggression: "1.5"}}]
- conditions: [{prefix: /healthy}]
  healthCheckPolicy: {path: /, intervalSeconds: 1, expectedStatuses: [{start: 200, end: 300}]}
  services: [{name: pods, port: 80, healthPort: 81}]
- conditions: [{prefix: /headers}]
  requestHeadersPolicy: {set: [{name: x-subject, value: "%DOWNSTREAM_PEER_SUBJECT%"}, {name: x-path, value: "%ENVIRONMENT(PATH)%"}]}
  services: [{name: a, port: 80}]
"#,
        );
        api.apply(root.clone()).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        let set = |names: &[&str]| BTreeSet::from_iter(names.iter().map(|&name| name.to_owned()));

        assert_eq!(answers(40, "/split", &[]).await, set(&["a", "b"]));
        assert_eq!(answers(10, "/partly", &[]).await, set(&["b"]));
        assert_eq!(get("a.test", "/none").await, "503");
        has_status(api, &root, &[INVALID, "ServiceUnresolvedReference", "routes[2]"]).await;
        assert_eq!(get("a.test", "/mirror").await, "a");
        until("the copy", async || copy.requests() == 1).await;
        for (failures, expected) in [(2, "a"), (3, "503")] {
            a.fail_next(failures);
            assert_eq!(get("a.test", "/retry").await, expected);
        }
        assert_eq!(get("a.test", "/slow/Hang").await, "504");
        assert_eq!(answers(20, "/hash", &[("x-user", "ada")]).await.len(), 1);
        let first = exchange("GET", "a.test", "/cookie", &[]).await;
        let cookie = first.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
        assert!(cookie.starts_with("X-Contour-Session-Affinity="), "{cookie}");
        assert_eq!(answers(20, "/cookie", &[("cookie", cookie)]).await, set(&[first.body()]));
        for path in ["/random", "/turns"] {
            assert_eq!(answers(40, path, &[]).await, set(&["one", "two"]), "{path}");
        }
        assert_eq!(answers(20, "/healthy", &[]).await, set(&["two"]));
        assert_eq!(exchange("GET", "a.test", "/headers", &[("x-subject", "forged")]).await.body(), "a");
        assert_eq!(a.last_header("x-subject"), None);
        assert_eq!(a.last_header("x-path").as_deref(), Some("%ENVIRONMENT(PATH)%"));
        for (origin, is_allowed) in
            [("https://eu.shop.test", true), ("https://exact.test", true), ("https://exact-test", false)]
        {
            let headers = [
                ("origin", origin),
                ("access-control-request-method", "PUT"),
                ("access-control-request-private-network", "true"),
            ];
            let answer = exchange("OPTIONS", "a.test", "/split", &headers).await;
            let header = |name: &str| {
                answer.headers().get(format!("access-control-{name}")).map(|value| value.to_str().unwrap())
            };
            let expected = [origin, "60", "true"].map(|value| is_allowed.then_some(value));
            assert_eq!(["allow-origin", "max-age", "allow-private-network"].map(header), expected);
        }
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn tls_is_passed_through_or_verified_as_a_route_asks() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let [authority, other] = ["backends", "other"].map(Authority::named);
        let acceptor = authority.acceptor("through.test,denied.test,internal");
        let backend = Backend::on((pod_ip(1), 0).into(), "secure", Some(acceptor)).await;
        point_to(&cluster, "secure", backend.address).await;
        api.apply(ca_secret("right", &authority)).await;
        api.apply(ca_secret("wrong", &other)).await;
        let route = |path: &str, validation: &str| {
            format!(
                "- {{conditions: [{{prefix: /{path}}}], services: [{{name: secure, port: 80, protocol: h2, validation: {validation}}}]}}\n"
            )
        };
        let routes = [
            route("right", "{caSecret: right, subjectName: internal}"),
            route("ca", "{caSecret: wrong, subjectName: internal}"),
            route("name", "{caSecret: right, subjectName: external}"),
            route("absent", "{caSecret: absent, subjectName: internal}"),
        ];
        let through = |host: &str, more: &str| {
            proxy(
                host,
                &format!(
                    "virtualhost: {{fqdn: {host}, tls: {{passthrough: true}}, {more}}}\ntcpproxy: {{include: {{name: tcp}}}}"
                ),
            )
        };
        let tcp = proxy(
            "tcp",
            "tcpproxy: {services: [{name: secure, port: 80}], healthCheckPolicy: {intervalSeconds: 1}}",
        );
        for object in [
            proxy("a", &format!("virtualhost: {{fqdn: a.test}}\nroutes:\n{}", routes.concat())),
            through("through.test", ""),
            through("denied.test", "ipDenyPolicy: [{source: Peer, cidr: 127.0.0.0/8}]"),
            tcp.clone(),
        ] {
            api.apply(object).await;
        }
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for [path, expected] in
            [["/right/Version", "HTTP/2.0"], ["/ca", "503"], ["/name", "503"], ["/absent", "500"]]
        {
            assert_eq!(get("a.test", path).await, expected, "{path}");
        }
        assert_eq!(Secure::new(&authority, "through.test").get("/", &[]).await, "secure");
        assert_eq!(Secure::new(&authority, "denied.test").get("/", &[]).await, "closed");
        has_status(api, &tcp, &[VALID]).await;

        api.apply(ca_secret("wrong", &authority)).await;
        settles_on("a.test", "/ca", "secure").await;
        envoy.assert_no_config_errors().await;
    });
}
