//! Logins with the real oauth2-proxy, and with passwords that the agent checks.

use testkit::auth::basic;
use testkit::browser::Browser;
use testkit::oauth2_proxy::Oauth2Proxy;
use testkit::oidc::{OidcClient, OidcProvider};
use testkit::process::peer;

use super::cases::Case;
use super::site::Site;
use super::*;

/// The browser reaches only addresses, so its rules have no host.
const CASES: &str = r#"
- name: app
  host: ''
  annotations:
    auth-url: http://oauth2-proxy.other.svc.cluster.local/oauth2/auth
    auth-signin: http://$http_host/oauth2/start
    auth-response-headers: X-Auth-Request-Email
- {name: oauth2-proxy, host: '', namespace: other, paths: [Prefix /oauth2 oauth2-proxy]}
- {name: bcrypt, annotations: {auth-type: basic, auth-secret: bcrypt, auth-realm: Staff}}
- name: bcrypt-or-address
  annotations: {auth-type: basic, auth-secret: bcrypt, satisfy: any, allowlist-source-range: 192.0.2.1}
"#;

#[test]
fn a_browser_logs_in_at_the_oauth2_proxy_of_another_namespace_and_the_agent_checks_bcrypt() {
    in_own_network(async {
        let site = Site::with(&Case::read(CASES)).await;
        let client = OidcClient::new("shop", "a-client-secret", &["http://127.0.0.1:8080/oauth2/callback"]);
        let provider =
            OidcProvider::start((Ipv4Addr::LOCALHOST, 9400).into(), std::slice::from_ref(&client)).await;
        let flags = ["--set-xauthrequest", "--reverse-proxy", "--whitelist-domain=127.0.0.1:8080"];
        let login = Oauth2Proxy::start((pod_ip(1), 4180).into(), &provider.issuer, &client, &flags).await;
        let ports = json!([{"name": "http", "port": 4180}]);
        for object in [
            slice("oauth2-proxy", "oauth2-proxy", ports, json!([{"addresses": [login.address.ip()]}])),
            service("oauth2-proxy", json!({"ports": [{"name": "http", "port": 80}]})),
        ] {
            site.cluster.api.apply(in_namespace("other", object)).await;
        }
        let serve = serve(&site.cluster, NGINX).await;
        let (server, envoy) = (serve.xds.to_string(), peer("Envoy", "STEERWAY_TEST_ENVOY"));
        let flags = [
            "--servers",
            &server,
            "--listen",
            "127.0.0.1:18010",
            "--envoy",
            envoy.to_str().unwrap(),
            "--proxy",
            "ingress",
        ];
        let agent =
            Serve::agent(STEERWAY, flags.iter().chain(&["--", "--concurrency", "1", "-l", "warn"])).await;
        agent.ready().await;

        let forged = [("host", "127.0.0.1:8080"), ("x-auth-request-email", "root@shop.test")];
        assert_eq!(http::get_with(HTTP, "/", &forged).await.0, 302);
        let mut browser = Browser::at("http://127.0.0.1:8080/reports?year=2026&page=2").await;
        provider.log_in(&mut browser, "ada").await;
        let backend = &site.backends["a"];
        until("the backend to get the request", async || !backend.requests().is_empty()).await;
        let request = &backend.requests()[0];
        assert_eq!(
            [&request[":path"], &request["x-auth-request-email"]],
            ["/reports?year=2026&page=2", "ada@shop.test"]
        );
        browser.close().await;

        for host in ["bcrypt.test", "bcrypt-or-address.test"] {
            for (password, status) in [("sesame", 200), ("wrong", 401)] {
                let headers = [("host", host), ("authorization", &basic("ada", password))];
                assert_eq!(http::get_with(HTTP, "/", &headers).await.0, status, "{host}");
            }
        }
        let response = http::Connection::to(HTTP)
            .await
            .unwrap()
            .exchange("GET", "/", &[("host", "bcrypt.test")], Vec::new())
            .await;
        assert_eq!(response.unwrap().headers()["www-authenticate"], r#"Basic realm="Staff""#);
        assert_eq!(site.cluster.api.events().await, [""; 0]);
    });
}
