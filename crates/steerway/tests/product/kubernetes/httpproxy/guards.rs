//! Client certificates, tokens, authorization and limits.

use testkit::auth::{AuthServer, TokenIssuer};

use super::*;

const ACME: &str = "/.well-known/acme-challenge/token";

#[test]
fn a_hosts_guards_hold_on_every_connection_and_for_its_ingresses() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let _open = service_with_backend(&cluster, "open").await;
        let private = service_with_backend(&cluster, "private").await;
        let [authority, clients] = ["server", "clients"].map(Authority::named);
        api.apply(secret("all", &authority.issue("mutual.test,open.test,other.test,any.test"))).await;
        api.apply(ca_secret("clients", &clients)).await;
        let routes = "routes: [{services: [{name: private, port: 80}]}]";
        let mutual = format!(
            "virtualhost: {{fqdn: mutual.test, tls: {{secretName: all, clientValidation: {{caSecret: clients}}}}}}\n{routes}"
        );
        api.apply(proxy("mutual", &mutual)).await;
        api.apply(proxy("open", "virtualhost: {fqdn: open.test, tls: {secretName: all}}\nroutes: [{services: [{name: open, port: 80}]}]")).await;
        let mut other = ingress("other", &[["other.test", "Prefix", "/", "open"]]);
        other["spec"]["tls"] = json!([{"hosts": ["other.test"], "secretName": "all"}, {"secretName": "all"}]);
        api.apply(other).await;
        let office = "virtualhost: {fqdn: office.test, ipAllowPolicy: [{source: Remote, cidr: 192.0.2.0/24}]}
routes:
- services: [{name: private, port: 80}]
- {conditions: [{prefix: /peer}], ipAllowPolicy: [{source: Peer, cidr: 192.0.2.0/24}], services: [{name: private, port: 80}]}
- {conditions: [{prefix: /proxy}], ipAllowPolicy: [{source: Peer, cidr: 127.0.0.1}], services: [{name: open, port: 80}]}
- {conditions: [{prefix: /wrong}], ipAllowPolicy: [{source: Remote, cidr: 192.0.2/24}], services: [{name: private, port: 80}]}";
        api.apply(proxy("office", office)).await;
        let mixed =
            "virtualhost: {fqdn: mixed.test, tls: {secretName: all, clientValidation: {caSecret: clients}}}
routes:
- {permitInsecure: true, services: [{name: open, port: 80}]}
- {conditions: [{prefix: /admin}], services: [{name: private, port: 80}]}";
        api.apply(proxy("mixed", mixed)).await;
        let added = [
            ["office.test", "Prefix", "/added", "private"],
            ["office.test", "Exact", ACME, "open"],
            ["mutual.test", "Prefix", "/added", "private"],
            ["mutual.test", "Exact", ACME, "open"],
        ];
        api.apply(ingress("added", &added)).await;
        let serve = serve(&cluster, &["--ingress-trusted-proxies", "127.0.0.1"]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;

        assert_eq!(Secure::new(&authority, "mutual.test").get("/", &[]).await, "closed");
        for server_name in ["open.test", "other.test", "any.test"] {
            let connection = Secure::new(&authority, server_name);
            for path in ["/", "/added"] {
                assert_eq!(connection.get(path, &[("host", "mutual.test")]).await, "421", "{server_name}");
            }
        }
        // A proxy that has ended TLS has shown us no certificate.
        let ended = [("x-forwarded-proto", "https")];
        assert_eq!(exchange("GET", "open.test", "/", &ended).await.body(), "open");
        for path in ["/", "/added"] {
            assert_eq!(exchange("GET", "mutual.test", path, &ended).await.status(), 404, "{path}");
            assert_eq!(get("mutual.test", path).await, "301", "{path}");
        }
        assert_eq!(exchange("GET", "mixed.test", "/admin", &ended).await.status(), 404);
        assert_eq!([get("mixed.test", "/admin").await, get("mixed.test", "/").await], ["301", "open"]);
        for [path, expected] in [["/", "403"], ["/added", "403"], ["/wrong", "500"], [ACME, "open"]] {
            assert_eq!(get("office.test", path).await, expected, "{path}");
        }
        assert_eq!(get("mutual.test", ACME).await, "open");
        let in_office = [("x-forwarded-for", "192.0.2.1")];
        assert_eq!(exchange("GET", "office.test", "/peer", &in_office).await.status(), 403);
        assert_eq!(exchange("GET", "office.test", "/proxy", &in_office).await.body(), "open");
        assert_eq!(private.requests(), 0);

        assert_eq!(exchange("GET", "office.test", "/added", &in_office).await.body(), "private");
        let client = clients.issue("ada");
        let known = Secure { client: Some(&client), ..Secure::new(&authority, "mutual.test") };
        for path in ["/", "/added"] {
            assert_eq!(known.get(path, &[]).await, "private");
        }
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn tokens_authorization_and_local_limits_are_enforced_and_fail_closed() {
    in_own_network(async {
        let cluster = with_crds().await;
        let api = &cluster.api;
        let web = service_with_backend(&cluster, "web").await;
        let authority = Authority::named("server");
        api.apply(secret("all", &authority.issue("jwt.test,auth.test,lenient.test,local.test"))).await;
        let issuer = TokenIssuer::with_new_key();
        let keys = AuthServer::serving((pod_ip(1), 0).into(), issuer.key_set()).await;
        point_to(&cluster, "keys", keys.address).await;
        let authorizer = AuthServer::grpc((pod_ip(1), 0).into()).await;
        point_to(&cluster, "authorizer", authorizer.address).await;
        api.apply(service("idle", json!({"ports": [{"port": 80}]}))).await;
        let several = object(
            "ExtensionService",
            "several",
            "{protocol: h2c, services: [{name: idle, port: 80}, {name: authorizer, port: 80}]}",
        );
        api.apply(several.clone()).await;
        api.apply(object("ExtensionService", "down", "{protocol: h2c, services: [{name: idle, port: 80}]}"))
            .await;
        let to_web = "services: [{name: web, port: 80}]";
        let with_keys = |host: &str, uri: &str| {
            let provider = format!("issuer: id, audiences: [shop], remoteJWKS: {{uri: '{uri}'}}");
            proxy(
                host,
                &format!(
                    "virtualhost:
  fqdn: {host}
  tls: {{secretName: all}}
  jwtProviders: [{{name: first, default: true, {provider}}}, {{name: second, forwardJWT: true, {provider}}}]
routes:
- {{{to_web}}}
- {{conditions: [{{prefix: /public}}], jwtVerificationPolicy: {{disabled: true}}, {to_web}}}
- {{conditions: [{{prefix: /forward}}], jwtVerificationPolicy: {{require: second}}, {to_web}}}
- {{conditions: [{{prefix: /unknown}}], jwtVerificationPolicy: {{require: third}}, {to_web}}}
- {{conditions: [{{prefix: /plain}}], permitInsecure: true, {to_web}}}"
                ),
            )
        };
        let jwt = with_keys("jwt.test", "http://keys.default.svc.cluster.local/keys");
        let own_machine = with_keys("local.test", "http://127.0.0.1:9901/config_dump");
        let authorized = |host: &str, settings: &str| {
            proxy(
                host,
                &format!(
                    "virtualhost: {{fqdn: {host}, tls: {{secretName: all}}, authorization: {settings}}}\nroutes: [{{{to_web}}}]"
                ),
            )
        };
        let limited = format!(
            "virtualhost:
  fqdn: limited.test
  rateLimitPolicy:
    local: {{requests: 1, burst: 1, unit: hour, responseStatusCode: 418, responseHeadersToAdd: [{{name: retry-after, value: '60'}}]}}
routes: [{{{to_web}}}, {{conditions: [{{prefix: /other}}], {to_web}}}]"
        );
        for object in [
            jwt.clone(),
            own_machine.clone(),
            authorized("auth.test", "{extensionRef: {name: several}}"),
            authorized("lenient.test", "{extensionRef: {name: down}, failOpen: true}"),
            proxy("limited", &limited),
        ] {
            api.apply(object).await;
        }
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;

        let host = Secure::new(&authority, "jwt.test");
        let token =
            |audience: &str| issuer.bearer(&json!({"iss": "id", "aud": audience, "exp": 4_000_000_000_u64}));
        assert_eq!(host.get("/", &[]).await, "401");
        assert_eq!(host.get("/", &[("authorization", &token("blog"))]).await, "403");
        assert_eq!(host.get("/unknown", &[("authorization", &token("shop"))]).await, "500");
        assert_eq!(get("jwt.test", "/plain").await, "401");
        assert_eq!(Secure::new(&authority, "local.test").get("/public", &[]).await, "500");
        assert_eq!(web.requests(), 0);
        assert_eq!(host.get("/public", &[]).await, "web");
        for (path, is_forwarded) in [("/", false), ("/forward", true)] {
            assert_eq!(host.get(path, &[("authorization", &token("shop"))]).await, "web");
            assert_eq!(web.last_header("authorization").is_some(), is_forwarded);
        }
        has_status(api, &jwt, &[INVALID, "JWTProviderNotDefined", "DifferentBehavior"]).await;
        has_status(api, &own_machine, &[INVALID, "RemoteJWKSURIInvalid"]).await;

        let host = Secure::new(&authority, "auth.test");
        assert_eq!(host.get("/", &[]).await, "403");
        assert_eq!(host.get("/", &[("x-key", "open")]).await, "web");
        assert_eq!(web.last_header("x-user").as_deref(), Some("ada"));
        assert_eq!(Secure::new(&authority, "lenient.test").get("/", &[]).await, "web");
        has_status(api, &several, &["Valid ExtensionService"]).await;
        api.delete(&slice("authorizer", "authorizer", json!([]), json!([]))).await;
        host.settles_on("/", "503").await;
        api.delete(&several).await;
        host.settles_on("/", "500").await;

        for path in ["/", "/other"] {
            assert_eq!(get("limited.test", path).await, "web");
        }
        let refused = exchange("GET", "limited.test", "/", &[]).await;
        assert_eq!(
            (refused.status().as_u16(), refused.headers()["retry-after"].to_str().unwrap()),
            (418, "60")
        );
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn a_direct_response_keeps_the_ip_policy_of_its_host_beside_its_own() {
    in_own_network(async {
        let cluster = with_crds().await;
        let route = |own: &str, cidr: &str| {
            format!(
                "routes: [{{directResponsePolicy: {{statusCode: 200, body: answer}}, {own}: [{{source: Remote, cidr: {cidr}}}]}}]"
            )
        };
        let cases = [
            ("both-admit", "127.0.0.0/8", route("ipDenyPolicy", "192.0.2.9"), "answer"),
            ("host-refuses", "192.0.2.1", route("ipDenyPolicy", "192.0.2.9"), "403"),
            ("route-admits", "192.0.2.1", route("ipAllowPolicy", "127.0.0.1"), "403"),
            ("route-refuses", "127.0.0.0/8", route("ipAllowPolicy", "127.0.0.9"), "403"),
        ];
        for (name, allowed, routes, _) in &cases {
            let host = format!("{{fqdn: {name}.test, ipAllowPolicy: [{{source: Remote, cidr: {allowed}}}]}}");
            cluster.api.apply(proxy(name, &format!("virtualhost: {host}\n{routes}"))).await;
        }
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for (name, .., expected) in cases {
            assert_eq!(get(&format!("{name}.test"), "/").await, expected, "{name}");
            has_status(&cluster.api, &proxy(name, "{}"), &[VALID, "DifferentBehavior", "its IP policy"])
                .await;
        }
        envoy.assert_no_config_errors().await;
    });
}
