//! Which of two routes a request takes.

use super::*;

const OPEN: &str = "directResponsePolicy: {statusCode: 200, body: open}";
const CLOSED: &str = "directResponsePolicy: {statusCode: 403}";
const FOR_ALL: &str = "ipAllowPolicy: [{source: Peer, cidr: 0.0.0.0/0}]";

/// Each expected answer follows from how Contour 1.33 builds its route table.
#[test]
fn routes_are_ordered_and_told_apart_by_how_they_are_written() {
    in_own_network(async {
        let cluster = with_crds().await;
        let header = |name: &str| format!("{{header: {{name: {name}, present: true}}}}");
        let (a, b) = (header("x-a"), header("X-B"));
        let objects = [
            ("open", format!("routes: [{{{OPEN}}}]")),
            ("closed", format!("routes: [{{{CLOSED}}}]")),
            ("admin", format!("routes: [{{conditions: [{{prefix: /admin}}], {CLOSED}}}]")),
            ("any", format!("routes: [{{conditions: [{{regex: '/.*'}}], {OPEN}}}]")),
            ("again", format!("routes: [{{conditions: [{a}], {CLOSED}}}, {{{OPEN}}}]")),
            ("escapes", format!(r"routes: [{{conditions: [{{regex: '/x\%29|.*|\%28'}}], {FOR_ALL}, {OPEN}}}]")),
            ("both", "includes: [{name: open, conditions: [{prefix: /}]}, {name: admin, conditions: [{prefix: /}]}]".into()),
        ];
        for (name, spec) in objects {
            cluster.api.apply(proxy(name, &spec)).await;
        }
        let roots = [
            ("slashes.test", "/app/admin", "includes: [{name: both, conditions: [{prefix: /app}]}]".into()),
            (
                "duplicate.test",
                "/",
                format!(
                    "includes: [{{name: closed, conditions: [{a}]}}, {{name: open, conditions: [{{prefix: /}}, {a}]}}]"
                ),
            ),
            (
                "hyphen.test",
                "/my-app/admin",
                format!(
                    "includes: [{{name: any, conditions: [{{prefix: /my-app}}]}}]\nroutes: [{{conditions: [{{regex: '/my-app/admin.*'}}], {CLOSED}}}]"
                ),
            ),
            (
                "exact.test",
                "/admin/x",
                format!("routes: [{{{OPEN}}}, {{conditions: [{{exact: /admin}}, {a}], {CLOSED}}}]"),
            ),
            (
                "capitals.test",
                "/",
                format!("routes: [{{conditions: [{b}], {CLOSED}}}, {{conditions: [{a}], {OPEN}}}]"),
            ),
            ("repeated.test", "/", format!("includes: [{{name: again, conditions: [{a}]}}]")),
            (
                "escapes.test",
                "/admin",
                format!(
                    "includes: [{{name: escapes, conditions: [{{prefix: /team}}]}}]\nroutes: [{{{CLOSED}}}]"
                ),
            ),
            (
                "class.test",
                "/files/2020",
                format!("routes: [{{conditions: [{{regex: '/files/[^%20]+'}}], {OPEN}}}, {{{CLOSED}}}]"),
            ),
        ];
        for (host, _, spec) in &roots {
            cluster.api.apply(proxy(host, &format!("virtualhost: {{fqdn: {host}}}\n{spec}"))).await;
        }
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for (host, path, _) in roots {
            assert_eq!(
                exchange("GET", host, path, &[("x-a", "1"), ("x-b", "1")]).await.status(),
                403,
                "{host}"
            );
        }
        for (host, path) in
            [("slashes.test", "/app/x"), ("hyphen.test", "/my-app/x"), ("exact.test", "/admin/x")]
        {
            assert_eq!(get(host, path).await, "open", "{host}");
        }
        has_status(&cluster.api, &proxy("both", "{}"), &[VALID]).await;
        has_status(&cluster.api, &proxy("exact.test", "{}"), &[VALID, "read as a prefix"]).await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn ingresses_keep_their_guards_and_canaries_on_a_roots_host() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let _canary = service_with_backend(&cluster, "canary").await;
        let authority = Authority::named("server");
        api.apply(secret("all", &authority.issue("a.test"))).await;
        let root = format!(
            "virtualhost: {{fqdn: a.test, tls: {{secretName: all}}}}
routes: [{{conditions: [{{prefix: /docs/v1/}}], permitInsecure: true, {OPEN}}}]"
        );
        api.apply(proxy("root", &root)).await;
        let rules = [
            ["a.test", "Prefix", "/shop", "web"],
            ["a.test", "ImplementationSpecific", "/a.*", "web"],
            ["a.test", "Prefix", "/.well-known/acme-challenge/token", "web"],
        ];
        let mut open =
            annotated(ingress("open", &rules), json!({"nginx.ingress.kubernetes.io/ssl-redirect": "false"}));
        open["spec"]["tls"] = json!([{"hosts": ["a.test"], "secretName": "all"}]);
        api.apply(open).await;
        let guards = [
            ("refuses", "192.0.2.1", ["a.test", "Prefix", "/admin", "web"]),
            ("refuses-regex", "192.0.2.1", ["a.test", "ImplementationSpecific", "/docs/[^/]+/admin", "web"]),
            ("admits", "127.0.0.1", ["a.test", "Prefix", "/cart", "web"]),
        ];
        for (name, range, rule) in guards {
            let guard = json!({
                "nginx.ingress.kubernetes.io/allowlist-source-range": range,
                "nginx.ingress.kubernetes.io/ssl-redirect": "false",
            });
            api.apply(annotated(ingress(name, &[rule]), guard)).await;
        }
        let canary = json!({
            "nginx.ingress.kubernetes.io/canary": "true",
            "nginx.ingress.kubernetes.io/canary-by-header": "x-canary",
            "nginx.ingress.kubernetes.io/canary-by-cookie": "canary",
        });
        let rules = ["/shop", "/cart"].map(|path| ["a.test", "Prefix", path, "canary"]);
        api.apply(annotated(ingress("canary", &rules), canary)).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;

        let secure = Secure::new(&authority, "a.test");
        secure.settles_on("/docs/v1/", "open").await;
        for (path, expected) in
            [("/docs/v1/", "open"), ("/about", "web"), ("/admin", "403"), ("/docs/v1/admin", "403")]
        {
            assert_eq!(get("a.test", path).await, expected, "http {path}");
            assert_eq!(secure.get(path, &[]).await, expected, "https {path}");
        }
        for path in ["/shop", "/cart"] {
            for (header, expected) in [("never", "web"), ("other", "canary")] {
                let headers = [("x-canary", header), ("cookie", "canary=always")];
                assert_eq!(secure.get(path, &headers).await, expected, "{path} {header}");
            }
        }
        envoy.assert_no_config_errors().await;
    });
}
