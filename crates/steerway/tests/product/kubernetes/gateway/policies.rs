//! Steerway's policy CRDs, and Gateway API's own `ExternalAuth` and `sessionPersistence`.

use testkit::auth::{AuthServer, HTPASSWD_SHA, TokenIssuer, basic};

use super::*;

/// `target` is `KIND/NAME` or `KIND/NAME/SECTION`.
fn policy(kind: &str, name: &str, target: &str, mut spec: Value) -> Value {
    let parts: Vec<_> = target.split('/').collect();
    spec["targetRefs"] = json!([{"kind": parts[0], "name": parts[1]}]);
    if let Some(section) = parts.get(2) {
        spec["targetRefs"][0]["sectionName"] = json!(section);
    }
    json!({"apiVersion": "policy.steerway/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn secret(name: &str, kind: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "type": kind, "stringData": data})
}

/// Waits for the reason of `Accepted`, and returns its message.
async fn accepted(cluster: &Kubernetes, policy: &Value, reason: &str) -> String {
    testkit::eventually(&format!("{} to be {reason}", policy["metadata"]["name"]), async || {
        let now = cluster.api.reread(policy).await;
        let condition = &now["status"]["ancestors"][0]["conditions"][0];
        let is_current = condition["observedGeneration"] == now["metadata"]["generation"];
        (is_current && condition["reason"] == reason)
            .then(|| condition["message"].as_str().unwrap().to_owned())
    })
    .await
}

async fn get_with(host: &str, path: &str, headers: &[(&str, &str)]) -> String {
    match http::get_with(HTTP, path, &[&[("host", host)], headers].concat()).await {
        (200, body) => body,
        (status, _) => status.to_string(),
    }
}

fn rule(name: &str, path: &str) -> Value {
    json!({"name": name, "matches": [{"path": {"value": path}}], "backendRefs": [backend("web")]})
}

async fn cluster_with_policies(channel: ReleaseChannel) -> Kubernetes {
    let cluster = Kubernetes::without_controllers().await;
    cluster.api.install_gateway_api(channel).await;
    cluster.api.install_policies().await;
    cluster
}

#[test]
fn a_guard_on_a_rule_fails_closed_until_its_object_secret_and_grant_are_right() {
    in_own_network(async {
        let cluster = cluster_with_policies(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        api.apply(route("HTTPRoute", "shop", json!([rule("admin", "/admin"), rule("rest", "/")]))).await;
        settles_on("shop.test", "/admin", "web").await;
        api.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "vault"}})).await;
        api.apply(secret("plain", "Opaque", json!({"users": HTPASSWD_SHA}))).await;
        let users = api
            .apply(in_namespace("vault", secret("staff", "steerway/policy", json!({"users": HTPASSWD_SHA}))))
            .await;
        let guard = |spec| policy("RoutePolicy", "guard", "HTTPRoute/shop/admin", spec);
        for (spec, reason, words) in [
            (json!({"basic_auht": {"users": "plain/users"}}), "Invalid", "did you mean `basic_auth`"),
            (json!({"basic_auth": null}), "Invalid", "found nothing"),
            (json!({"basic_auth": {"users": "plain/users"}}), "Invalid", "of the type steerway/policy"),
            (json!({"basic_auth": {"users": "/etc/passwd"}}), "Invalid", "reads no file"),
            (
                json!({"envoy": {"route": {"cluster": "steerway_xds"}}}),
                "Invalid",
                "only in the server's own files",
            ),
            (
                json!({"jwt": {"issuer": "me", "jwks": "http://127.0.0.1:9901/"}}),
                "Invalid",
                "may not send Envoy",
            ),
            (
                json!({"oidc": {"issuer": "http://127.0.0.1:9901", "client_id": "a", "client_secret": "plain/users"}}),
                "Invalid",
                "fetches no URL",
            ),
            (json!({"external_auth": {"to": "vault/login:80"}}), "RefNotPermitted", "ReferenceGrant"),
            (json!({"basic_auth": {"users": "vault/staff/users"}}), "RefNotPermitted", "ReferenceGrant"),
        ] {
            let applied = api.apply(guard(spec)).await;
            assert_has(&accepted(&cluster, &applied, reason).await, &[words, "refuse all traffic"]);
            settles_on("shop.test", "/admin", "500").await;
            assert_eq!(get("shop.test", "/").await, "web");
        }
        let from = json!([{"group": "policy.steerway", "kind": "RoutePolicy", "namespace": "default"}]);
        api.apply(in_namespace(
            "vault",
            object("ReferenceGrant", "staff", json!({"from": from, "to": [{"group": "", "kind": "Secret"}]})),
        ))
        .await;
        accepted(&cluster, &guard(json!({})), "Accepted").await;
        settles_on("shop.test", "/admin", "401").await;
        assert_eq!(
            get_with("shop.test", "/admin", &[("authorization", &basic("ada", "sesame"))]).await,
            "web"
        );
        let explanation =
            stdout(&run(&["explain", "default/edge", "--admin", &serve.admin.to_string()]).await);
        assert_has(
            &explanation,
            &["httproute/default/shop/rule/0", "basic_auth", "RoutePolicy default/guard"],
        );

        api.delete(&users).await;
        settles_on("shop.test", "/admin", "500").await;
        api.delete(&guard(json!({}))).await;
        settles_on("shop.test", "/admin", "web").await;
        let stray = api
            .apply(policy("RoutePolicy", "stray", "HTTPRoute/shop/typo", json!({"compression": true})))
            .await;
        accepted(&cluster, &stray, "TargetNotFound").await;
        assert_eq!(get("shop.test", "/admin").await, "web");
        let stray =
            api.apply(policy("RoutePolicy", "stray", "HTTPRoute/shop/typo", json!({"allow_ips": []}))).await;
        assert_has(&accepted(&cluster, &stray, "TargetNotFound").await, &["refuse traffic"]);
        settles_on("shop.test", "/admin", "500").await;
        api.apply(route("HTTPRoute", "shop", json!([rule("typo", "/admin"), rule("rest", "/")]))).await;
        settles_on("shop.test", "/admin", "403").await;
        assert_eq!(envoy.stat("listener_manager.listener_modified").await, 0);
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn a_tenant_adds_to_the_guards_of_a_gateway_and_can_lift_none() {
    in_own_network(async {
        let cluster = cluster_with_policies(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let issuer = TokenIssuer::with_new_key();
        let keys = AuthServer::serving((pod_ip(1), 0).into(), issuer.key_set()).await;
        point_to(&cluster, "keys", keys.address).await;
        let jwt = |issuer| json!({"issuer": issuer, "jwks": "http://keys.default.svc/jwks"});
        api.apply(policy(
            "ListenerPolicy",
            "lb",
            "Gateway/edge/http",
            json!({"trusted_proxies": ["127.0.0.0/8"]}),
        ))
        .await;
        let owners = |mut spec: Value| {
            spec["allow_ips"] = json!(["192.0.2.0/24"]);
            spec["jwt"] = jwt("owner");
            policy("RoutePolicy", "owner", "Gateway/edge/http", spec)
        };
        api.apply(owners(json!({}))).await;
        api.apply(route("HTTPRoute", "shop", json!([rule("all", "/")]))).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let token = issuer.bearer(&json!({"iss": "owner"}));
        let ask = async |client, token: &str| {
            get_with("shop.test", "/", &[("x-forwarded-for", client), ("authorization", token)]).await
        };
        let all = async || {
            [
                ask("192.0.2.1", &token).await,
                ask("192.0.2.2", &token).await,
                ask("198.51.100.1", &token).await,
                ask("192.0.2.1", "").await,
            ]
            .join(" ")
        };
        assert_eq!(all().await, "web web 403 401");

        let tenants = |spec| policy("RoutePolicy", "tenant", "HTTPRoute/shop", spec);
        for (spec, reason, expected) in [
            (json!({"allow_ips": ["192.0.2.1", "198.51.100.1"]}), "Accepted", "web 403 403 401"),
            (json!({"allow_ips": false, "jwt": false}), "Conflicted", "web web 403 401"),
            (json!({"jwt": jwt("tenant")}), "Conflicted", "500 500 500 500"),
            (json!({"jwt": false}), "Conflicted", "web web 403 401"),
        ] {
            accepted(&cluster, &api.apply(tenants(spec)).await, reason).await;
            until(expected, async || all().await == expected).await;
        }
        api.apply(owners(json!({"allow_override": true}))).await;
        accepted(&cluster, &tenants(json!({})), "Accepted").await;
        until("the owner to let the guard be lifted", async || all().await == "web web 403 web").await;

        let tcp = SocketAddr::new(HTTP.ip(), 8081);
        api.apply(object(
            "TCPRoute",
            "db",
            json!({"parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": [backend("web")]}]}),
        ))
        .await;
        for (spec, status) in [
            (json!({"allow_ips": ["127.0.0.0/8"]}), 200),
            (json!({"allow_ips": ["192.0.2.1"]}), 0),
            (json!({}), 200),
            (json!({"jwt": jwt("db")}), 0),
        ] {
            api.apply(policy("RoutePolicy", "db", "TCPRoute/db", spec.clone())).await;
            until(&format!("{spec} to give {status}"), async || http::get(tcp, "/").await.0 == status).await;
        }
        assert_has(
            &stdout(&run(&["status", "--admin", &serve.admin.to_string()]).await),
            &["only HTTP can enforce"],
        );
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn external_auth_session_persistence_and_a_service_policy_reach_the_request() {
    in_own_network(async {
        let cluster = cluster_with_policies(ReleaseChannel::Experimental).await;
        let api = &cluster.api;
        let web = service_with_backend(&cluster, "web").await;
        let second = Backend::on((pod_ip(2), 0).into(), "second", None).await;
        let services =
            [AuthServer::http((pod_ip(1), 0).into()).await, AuthServer::grpc((pod_ip(1), 0).into()).await];
        point_to(&cluster, "http-auth", services[0].address).await;
        point_to(&cluster, "grpc-auth", services[1].address).await;
        let guarded = |path, auth: Value| {
            let mut rule = rule(path, &format!("/{path}"));
            rule["filters"] = json!([{"type": "ExternalAuth", "externalAuth": auth}]);
            rule
        };
        let mut sticky = rule("sticky", "/sticky");
        sticky["sessionPersistence"] = json!({"sessionName": "seat"});
        let rules = json!([
            guarded(
                "http",
                json!({"protocol": "HTTP", "backendRef": backend("http-auth"), "http": {"allowedHeaders": ["X-Key"], "allowedResponseHeaders": ["X-User"]}})
            ),
            guarded(
                "all",
                json!({"protocol": "HTTP", "backendRef": backend("http-auth"), "http": {"allowedHeaders": ["X-Key"]}})
            ),
            guarded("grpc", json!({"protocol": "GRPC", "backendRef": backend("grpc-auth"), "grpc": {}})),
            guarded("missing", json!({"protocol": "HTTP", "backendRef": backend("missing"), "http": {}})),
            sticky,
            rule("rest", "/"),
        ]);
        api.apply(route("HTTPRoute", "shop", rules)).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let open = [("x-key", "open"), ("x-user", "root")];
        for (path, refusal) in [("/http", "401"), ("/all", "401"), ("/grpc", "403")] {
            assert_eq!(
                [get("shop.test", path).await, get_with("shop.test", path, &open).await],
                [refusal, "web"]
            );
            assert_eq!(
                (web.last_header("x-user").unwrap(), web.last_header("x-unlisted").is_some()),
                ("ada".into(), path == "/all")
            );
        }
        assert_eq!(get_with("shop.test", "/missing", &open).await, "500");
        assert_eq!(
            (get_with("shop.test", "/", &open).await, web.last_header("x-user")),
            ("web".into(), None)
        );

        let ports = json!([{"name": "http", "port": second.address.port()}]);
        api.apply(slice("second", "web", ports, json!([{"addresses": [pod_ip(2)]}]))).await;
        settles_on("shop.test", "/", "second").await;
        let backends = async |path, headers: &[(&str, &str)]| {
            let mut seen = BTreeSet::new();
            for _ in 0..30 {
                seen.insert(get_with("shop.test", path, headers).await);
            }
            seen.len()
        };
        assert_eq!(
            [
                backends("/sticky", &[]).await,
                backends("/sticky", &[("cookie", "seat=1")]).await,
                backends("/", &[]).await
            ],
            [2, 1, 2]
        );
        let hash = api
            .apply(policy(
                "ServicePolicy",
                "web",
                "Service/web",
                json!({"balancer": "ring_hash", "hash_client_ip": true}),
            ))
            .await;
        accepted(&cluster, &hash, "Accepted").await;
        until("one client to stay on one backend", async || backends("/", &[]).await == 1).await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn an_ingress_takes_policies_and_trusted_proxies_without_gateway_api() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let redirected = annotated(
            ingress("secure", &[["secure.test", "Prefix", "/", "web"]]),
            json!({"ingress.kubernetes.io/force-ssl-redirect": "true"}),
        );
        api.apply(redirected).await;
        api.apply(ingress("office", &[["office.test", "Prefix", "/", "web"]])).await;
        let serve = serve(&cluster, &["--ingress-trusted-proxies", "127.0.0.0/8"]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        assert_eq!(
            [
                get("secure.test", "/").await,
                get_with("secure.test", "/", &[("x-forwarded-proto", "https")]).await
            ],
            ["301", "web"]
        );

        api.install_policies().await;
        let guard = api
            .apply(policy("RoutePolicy", "office", "Ingress/office", json!({"allow_ips": ["192.0.2.0/24"]})))
            .await;
        accepted(&cluster, &guard, "Accepted").await;
        settles_on("office.test", "/", "403").await;
        assert_eq!(get_with("office.test", "/", &[("x-forwarded-for", "192.0.2.7")]).await, "web");
        envoy.assert_no_config_errors().await;
    });
}
