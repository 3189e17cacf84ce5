//! Ingresses with other controllers' annotations.

use super::*;

/// Under the prefix that several controllers share.
fn foreign(object: Value, annotations: &[(&str, &str)]) -> Value {
    let prefixed =
        annotations.iter().map(|(name, value)| (format!("ingress.kubernetes.io/{name}"), json!(value)));
    annotated(object, Value::Object(prefixed.collect()))
}

#[test]
fn an_access_rule_that_is_not_enforced_closes_its_routes_and_no_others() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _open = service_with_backend(&cluster, "open").await;
        let private = service_with_backend(&cluster, "private").await;
        const ACME: &str = "/.well-known/acme-challenge/token";
        let login = [("auth-url", "http://user:hush@login.test/")];
        let mut open = ingress(
            "a-open",
            &[
                ["a.test", "Prefix", "/", "open"],
                ["a.test", "Prefix", "/staff/public", "open"],
                ["regex.test", "ImplementationSpecific", "/.*", "open"],
                ["mutual.test", "Prefix", "/other", "open"],
                ["a.test", "Prefix", "/twice", "open"],
                ["a.test", "Prefix", "/guarded-service", "guarded"],
                ["minion.test", "Prefix", "/", "open"],
                ["regex.test", "ImplementationSpecific", "/app.*", "open"],
                ["regex.test", "ImplementationSpecific", "/api/?.*", "open"],
                ["nginx.test", "Prefix", "/staff/public", "open"],
            ],
        );
        open["spec"]["defaultBackend"] = ingress_backend("open");
        let staff = [
            ["a.test", "Prefix", "/staff", "private"],
            ["a.test", "ImplementationSpecific", "/look/(?=ahead).*", "private"],
            ["regex.test", "Prefix", "/staff", "private"],
            ["regex.test", "Prefix", "/app", "private"],
            ["regex.test", "Prefix", "/api-admin", "private"],
            ["a.test", "Prefix", "/twice", "private"],
            ["a.test", "ImplementationSpecific", "/glob/*/edit", "private"],
            ["a.test", "ImplementationSpecific", "/(admin|ops)", "private"],
            ["nginx.test", "Prefix", "/staff", "private"],
        ];
        let rewritten = [
            ["b.test", "ImplementationSpecific", "/v[12]", "private"],
            ["all.test", "ImplementationSpecific", "/(.*)", "private"],
        ];
        let solver = ["all.test", "mutual.test"].map(|host| [host, "ImplementationSpecific", ACME, "open"]);
        let mut fallback = ingress("fallback", &[["fallback.test", "Exact", "/", "private"]]);
        fallback["spec"]["defaultBackend"] = ingress_backend("private");
        let mut master = ingress("master", &[]);
        master["spec"]["rules"] = json!([{"host": "minion.test"}]);
        let guarded = service("guarded", json!({"ports": [{"port": 80}]}));
        let staff = foreign(ingress("staff", &staff), &login);
        for object in [
            foreign(open, &[("proxy-body-size", "8m")]),
            foreign(ingress("canary", &[["a.test", "Prefix", "/staff", "private"]]), &[("canary", "true")]),
            staff.clone(),
            foreign(ingress("regexes", &[["nginx.test", "Prefix", "/", "open"]]), &[("use-regex", "true")]),
            annotated(master, json!({"nginx.org/basic-auth-secret": "users"})),
            annotated(guarded, json!({"haproxy.org/allow-list": "192.0.2.0/24"})),
            foreign(
                ingress("rewritten", &rewritten),
                &[("use-regex", "true"), ("whitelist-source-range", "192.0.2.0/24")],
            ),
            foreign(
                ingress("mutual", &[["mutual.test", "Exact", "/", "private"]]),
                &[("auth-tls-secret", "ca")],
            ),
            foreign(ingress("solver", &solver), &[("whitelist-source-range", "0.0.0.0/0,::/0")]),
            annotated(fallback, json!({"traefik.ingress.kubernetes.io/router.middlewares": "staff"})),
        ] {
            api.apply(object).await;
        }
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for [host, path, expected] in [
            ["a.test", "/", "open"],
            ["a.test", "/staff/x", "500"],
            ["a.test", "/staff/public", "open"],
            ["a.test", "/look/ahead", "500"],
            ["a.test", "/staffer", "open"],
            ["a.test", "/twice", "500"],
            ["a.test", "/glob/x/edit", "500"],
            ["a.test", "/ops/x", "500"],
            ["a.test", "/guarded-service", "500"],
            ["b.test", "/V1/users", "500"],
            ["b.test", "/v3", "open"],
            ["nginx.test", "/STAFF", "500"],
            ["nginx.test", "/staff/public", "open"],
            ["minion.test", "/", "500"],
            ["regex.test", "/app/x", "500"],
            ["regex.test", "/api-admin", "500"],
            ["regex.test", "/staff", "500"],
            ["regex.test", "/else", "open"],
            ["all.test", "/x", "500"],
            ["all.test", ACME, "open"],
            ["mutual.test", "/other", "500"],
            ["mutual.test", "/else", "500"],
            ["mutual.test", ACME, "open"],
            ["fallback.test", "/else", "500"],
        ] {
            assert_eq!(get(host, path).await, expected, "{host}{path}");
        }
        assert_eq!(private.requests(), 0);
        has_event(&cluster, &["staff: UnsupportedAccessRule", "ingress.kubernetes.io/auth-url"]).await;
        has_event(&cluster, &["a-open: UnsupportedAccessRule", "mutual.test", "default/mutual"]).await;
        has_event(&cluster, &["a-open: UnsupportedAnnotation", "proxy-body-size"]).await;
        has_event(&cluster, &["canary: UnsupportedAnnotation", "is not served"]).await;
        let output = api.events().await.concat() + &serve.process.log();
        assert!(!output.contains("solver") && !output.contains("hush"), "{output}");

        api.apply(annotated(staff, json!({}))).await;
        settles_on("a.test", "/staff/x", "private").await;
        envoy.assert_no_config_errors().await;
    });
}
