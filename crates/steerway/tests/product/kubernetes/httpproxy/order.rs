//! Which of two routes a request takes. Each expected answer is the one that Contour 1.33's own route table gives.

use super::*;

const OPEN: &str = "directResponsePolicy: {statusCode: 200, body: open}";
const CLOSED: &str = "directResponsePolicy: {statusCode: 403}";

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
