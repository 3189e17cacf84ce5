//! Includes, the ownership of hosts, and status.

use testkit::recorder::Recorder;

use super::*;

const TO_WEB: &str = "routes: [{services: [{name: web, port: 80}]}]";

#[test]
fn crds_may_come_later_and_includes_cross_namespaces_but_hosts_do_not() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        api.apply(ingress("old", &[["old.test", "Prefix", "/", "web"]])).await;
        let serve = serve(&cluster, &["--ingress-address", "192.0.2.7"]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        assert_eq!(get("old.test", "/").await, "web");

        api.install_contour_crds().await;
        add_namespace(api, "team").await;
        let child = proxy("team/blog", "routes: [{directResponsePolicy: {statusCode: 200, body: blog}}]");
        api.apply(child.clone()).await;
        has_status(api, &child, &[r#""currentStatus":"orphaned""#]).await;
        let includes = "includes:
- {name: blog, namespace: team, conditions: [{prefix: /blog}, {header: {name: x-beta, notpresent: true}}]}
- {name: absent, conditions: [{prefix: /absent}]}";
        let root = proxy("shop", &format!("virtualhost: {{fqdn: shop.test}}\n{includes}\n{TO_WEB}"));
        api.apply(root.clone()).await;
        has_status(api, &root, &[INVALID, "IncludeNotFound", r#""ip":"192.0.2.7""#]).await;
        has_status(api, &child, &[VALID]).await;
        settles_on("shop.test", "/blog/1", "blog").await;
        assert_eq!(exchange("GET", "shop.test", "/blog", &[("x-beta", "1")]).await.body(), "web");
        assert_eq!(get("shop.test", "/absent").await, "502");
        assert_eq!(get("shop.test", "/").await, "web");

        // A host stays with the namespace of its oldest object, of either kind.
        let answer = "routes: [{directResponsePolicy: {statusCode: 200, body: taken}}]";
        for (host, cause) in
            [("old.test", "--ingress-shared-hosts"), ("shop.test", "the older HTTPProxy default/shop has it")]
        {
            let rival = proxy(&format!("team/{host}"), &format!("virtualhost: {{fqdn: {host}}}\n{answer}"));
            api.apply(rival.clone()).await;
            has_status(api, &rival, &[INVALID, cause]).await;
            assert_eq!(get(host, "/").await, "web");
        }
        api.apply(in_namespace("team", ingress("rival", &[["shop.test", "Prefix", "/pay", "web"]]))).await;
        has_event(&cluster, &["rival: Conflict", "by the older HTTPProxy default/shop"]).await;
        assert_eq!(get("shop.test", "/pay").await, "web");

        let foreign = annotated(
            proxy("foreign", &format!("virtualhost: {{fqdn: foreign.test}}\n{TO_WEB}")),
            json!({"kubernetes.io/ingress.class": "other"}),
        );
        api.apply(foreign.clone()).await;
        api.delete(&root).await;
        has_status(api, &child, &[r#""currentStatus":"orphaned""#]).await;
        settles_on("shop.test", "/", "taken").await;
        assert_eq!(get("foreign.test", "/").await, "404");
        assert_eq!(api.reread(&foreign).await["status"]["currentStatus"], "NotReconciled");
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn a_cycle_or_includes_that_multiply_are_refused_alone() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        // These would be 2³⁰ routes.
        for level in 0..30 {
            let next = format!("level-{}", level + 1);
            let includes =
                ["a", "b"].map(|path| format!("{{name: {next}, conditions: [{{prefix: /{path}}}]}}"));
            api.apply(proxy(&format!("level-{level}"), &format!("includes: [{}]", includes.join(", "))))
                .await;
        }
        api.apply(proxy("level-30", TO_WEB)).await;
        let ping =
            proxy("ping", &format!("includes: [{{name: pong, conditions: [{{prefix: /pong}}]}}]\n{TO_WEB}"));
        api.apply(ping.clone()).await;
        api.apply(proxy("pong", "includes: [{name: ping, conditions: [{prefix: /ping}]}]")).await;
        let includes = "includes:
- {name: level-0, conditions: [{prefix: /many}]}
- {name: ping, conditions: [{prefix: /ping}]}
- {name: level-28, conditions: [{prefix: /few}]}";
        let root = proxy("root", &format!("virtualhost: {{fqdn: a.test}}\n{includes}\n{TO_WEB}"));
        api.apply(root.clone()).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for [path, expected] in [
            ["/", "web"],
            ["/many/a", "500"],
            ["/few/a/b", "web"],
            ["/ping", "web"],
            ["/ping/pong/ping", "502"],
        ] {
            assert_eq!(get("a.test", path).await, expected, "{path}");
        }
        has_status(api, &root, &[INVALID, "IncludeTooLarge", "default/level-0"]).await;
        has_status(api, &ping, &[INVALID, "default/root -> default/ping -> default/pong -> default/ping"])
            .await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn a_tenants_large_includes_take_nothing_from_other_includes_and_roots() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        add_namespace(api, "team").await;
        let includes = |names: &mut dyn Iterator<Item = String>| {
            let include = |(index, name)| format!("{{name: {name}, conditions: [{{prefix: /{index}}}]}}");
            format!("includes: [{}]", names.enumerate().map(include).collect::<Vec<_>>().join(", "))
        };
        for level in 0..16 {
            let mut twice = std::iter::repeat_n(format!("level-{}", level + 1), 2);
            api.apply(proxy(&format!("level-{level}"), &includes(&mut twice))).await;
        }
        // With cycles, only following the includes shows how many they are.
        for number in 0..9 {
            let mut all = (0..9).map(|other| format!("cycle-{other}"));
            api.apply(proxy(&format!("team/cycle-{number}"), &includes(&mut all))).await;
        }
        api.apply(proxy("good", TO_WEB)).await;
        let all = ["level-0", "cycle-0, namespace: team"].repeat(3).into_iter().chain(["good"]);
        let all = includes(&mut all.map(String::from));
        let hosts: Vec<_> = (0..25).map(|number| format!("{number}.test")).collect();
        for host in &hosts {
            api.apply(proxy(host, &format!("virtualhost: {{fqdn: {host}}}\n{all}"))).await;
        }
        let serve = serve(&cluster, &[]).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        for host in &hosts {
            for [path, expected] in [["/0", "500"], ["/1", "500"], ["/6", "web"]] {
                assert_eq!(get(host, path).await, expected, "{host}{path}");
            }
        }
        has_status(api, &proxy("level-0", "{}"), &[INVALID, "IncludeTooLarge"]).await;
        has_status(api, &proxy("good", "{}"), &[VALID]).await;
    });
}

#[test]
fn a_secret_of_another_namespace_is_used_only_while_it_is_delegated() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let authority = Authority::named("shop");
        add_namespace(api, "certs").await;
        api.apply(in_namespace("certs", secret("shared", &authority.issue("a.test,b.test")))).await;
        let root = proxy(
            "a",
            &format!("virtualhost: {{fqdn: a.test, tls: {{secretName: certs/shared}}}}\n{TO_WEB}"),
        );
        api.apply(root.clone()).await;
        api.apply(annotated(
            tls::secured("b.test", "shared"),
            json!({"projectcontour.io/tls-cert-namespace": "certs"}),
        ))
        .await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        let hosts = ["a.test", "b.test"].map(|host| Secure::new(&authority, host));
        has_status(api, &root, &[INVALID, "DelegationNotPermitted"]).await;
        assert_eq!(get("a.test", "/").await, "500");
        for (namespace, expected) in
            [("other", "closed"), ("default", "web"), ("another", "closed"), ("*", "web")]
        {
            let spec = format!("delegations: [{{secretName: shared, targetNamespaces: ['{namespace}']}}]");
            api.apply(object("TLSCertificateDelegation", "certs/all", &spec)).await;
            for host in hosts {
                host.settles_on("/", expected).await;
            }
        }
        has_status(api, &root, &[VALID]).await;
        settles_on("a.test", "/", "301").await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn conditions_that_are_not_valid_lose_no_request_to_a_wider_route() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let to_web = "services: [{name: web, port: 80}]";
        let guarded = format!("ipAllowPolicy: [{{source: Remote, cidr: 192.0.2.1}}], {to_web}");
        let child = proxy(
            "child",
            &format!(
                "routes:
- {{conditions: [{{prefix: /api/admin}}], {guarded}}}
- {{conditions: [{{regex: '/api/[\\w-.]+/keys'}}], {guarded}}}
- {{conditions: [{{regex: '/api/v(?!2).*'}}], {guarded}}}
- {{conditions: [{{regex: '/(?!x)'}}], {to_web}}}
- {{conditions: [{{regex: '/files/\\pL+/secret'}}], {guarded}}}
- {{conditions: [{{regex: '/shop/(?!public).*'}}], {guarded}}}"
            ),
        );
        api.apply(child.clone()).await;
        api.apply(proxy("staff", &format!("routes: [{{conditions: [{{prefix: /a/b}}], {guarded}}}]"))).await;
        let root = proxy("root", &format!("virtualhost: {{fqdn: a.test}}
includes: [{{name: child}}, {{name: staff, conditions: [{{prefix: /staff}}, {{header: {{name: x-team, regex: '(?!x)'}}}}]}}]
routes:
- {{{to_web}}}
- {{conditions: [{{prefix: /api}}], {to_web}}}
- {{conditions: [{{prefix: /api/v1}}], {to_web}}}
- {{conditions: [{{regex: '/f[a-z]+/.*'}}], {to_web}}}
- {{conditions: [{{regex: '/shop/.*'}}], {to_web}}}
- {{conditions: [{{regex: '/shop/public/[a-z]+/[0-9]+'}}], {to_web}}}
- {{conditions: [{{prefix: /staff/a}}], {to_web}}}"));
        api.apply(root.clone()).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for [path, expected] in [
            ["/", "web"],
            ["/api/orders", "web"],
            ["/api/admin", "403"],
            ["/api/a.b/keys", "403"],
            ["/api/v1", "500"],
            ["/files/x/secret", "500"],
            ["/forms/x", "web"],
            ["/shop/private", "500"],
            ["/shop/public/a/1", "web"],
            ["/staff/a", "web"],
            ["/staff/a/b", "500"],
        ] {
            assert_eq!(get("a.test", path).await, expected, "{path}");
        }
        has_status(api, &root, &[INVALID, "the routes of includes[1] answer 500"]).await;
        has_status(api, &proxy("staff", "{}"), &[r#""currentStatus":"orphaned""#]).await;
        has_status(api, &child, &[INVALID, "routes[2] answers 500", "routes[3] answers 500"]).await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn backends_get_the_path_and_the_host_that_contour_would_send() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let [mut web, mut copy] = ["web", "copy"].map(Recorder::new);
        point_to(&cluster, "web", web.listen((pod_ip(1), 0).into(), None).await).await;
        point_to(&cluster, "copy", copy.listen((pod_ip(1), 0).into(), None).await).await;
        let rewritten = "routes:
- pathRewritePolicy: {replacePrefix: [{replacement: /}]}
  requestHeadersPolicy: {set: [{name: Host, value: 'my_api.test:8080'}]}
  services: [{name: web, port: 80}]";
        api.apply(proxy("stable", rewritten)).await;
        api.apply(proxy("canary", rewritten)).await;
        let authority = Authority::named("server");
        api.apply(secret("all", &authority.issue("a.test"))).await;
        let root = "virtualhost: {fqdn: a.test, tls: {secretName: all}}
includes:
- {name: stable, conditions: [{prefix: /api}]}
- {name: canary, conditions: [{prefix: /api}, {header: {name: x-canary, present: true}}]}
- {name: stable, conditions: [{prefix: /app/}]}
routes:
- {conditions: [{prefix: /app}], requestRedirectPolicy: {path: /app/}}
- services: [{name: web, port: 80}, {name: copy, port: 80, mirror: true}]
- {conditions: [{prefix: /team}], permitInsecure: true, responseHeadersPolicy: {set: [{name: x-team, value: café}]}, services: [{name: web, port: 80}]}
- {conditions: [{prefix: /office}], ipAllowPolicy: [{source: Remote, cidr: 192.0.2.1}], services: [{name: web, port: 80}]}";
        api.apply(proxy("root", root)).await;
        api.apply(ingress("plain", &[["a.test", "Prefix", "/office/plain", "web"]])).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;

        let host = Secure::new(&authority, "a.test");
        for headers in [&[][..], &[("x-canary", "1")]] {
            assert_eq!(host.get("/api/x", headers).await, "web");
            let seen = web.requests().pop().unwrap();
            assert_eq!([&seen[":path"], &seen["host"]], ["/x", "my_api.test:8080"]);
        }
        // The root's route takes only one of the two that a replaced prefix has.
        assert_eq!(host.get("/app", &[]).await, "302");
        assert_eq!(host.get("/app/x", &[]).await, "web");
        assert_eq!(web.requests().pop().unwrap()[":path"], "/x");
        assert_eq!(host.get("/", &[]).await, "web");
        until("the copy", async || copy.requests().iter().any(|seen| seen["host"] == "a.test-shadow")).await;
        let response = exchange("GET", "a.test", "/team", &[]).await;
        assert_eq!(response.headers()["x-team"].as_bytes(), "café".as_bytes());
        assert_eq!(get("a.test", "/office/plain").await, "web");
        assert_eq!(host.get("/office/plain", &[]).await, "403");
        envoy.assert_no_config_errors().await;
    });
}
