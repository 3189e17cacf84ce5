//! Logins in a real browser, at a real OpenID provider.

use testkit::browser::Browser;
use testkit::oauth2_proxy::Oauth2Proxy;
use testkit::oidc::{OidcClient, OidcProvider};

use super::*;

const SECRET: &str = "a-client-secret-of-some-length";
const OIDC: &str = "
      - match: {path_below: /app}
        oidc: {issuer: 'http://127.0.0.1:9400', client_id: shop, client_secret: secret.txt, forward_token: true}
        to: a
      - to: b";

fn client(lab: &Lab) -> OidcClient {
    OidcClient::new(
        "shop",
        SECRET,
        &[&format!("http://{}/oauth2/callback", lab.at(8080)), &format!("http://{}/", lab.at(8080))],
    )
}

#[tokio::test]
async fn a_browser_logs_in_and_out_of_a_route_that_does_not_cover_the_callback() {
    let lab = Lab::with(&with_routes("\n      - to: b"));
    let provider = OidcProvider::start(lab.at(9400), &[client(&lab)]).await;
    let Edge { lab, a, b: _b, serve, envoy } =
        Edge::in_lab(lab, &[("secret.txt", &format!("{SECRET}\r\n"))], DELTA).await;
    lab.write(&with_routes(OIDC));
    until("the route to ask for a login", async || lab.get("/app", &[]).await == "302").await;
    let redirect = lab.request("/app", &[]).await;
    assert!(header(&redirect, "location").starts_with(&format!("{}/auth?", provider.issuer)));

    let mut browser = Browser::at(&format!("http://{}/app/Path?page=2", lab.at(8080))).await;
    provider.log_in(&mut browser, "ada").await;
    browser.shows("body", "/app/Path?page=2").await;
    assert_has(&a.last_header("authorization").unwrap(), &["Bearer "]);
    assert_eq!((a.requests(), provider.grants("authorization_code")), (1, 1));
    assert!(!everything_shown(&serve, envoy.admin).await.contains(SECRET));
    let callback = envoy.process.logged("path", "/oauth2/callback").await;
    assert!(!callback.to_string().contains("code="), "{callback}");

    browser.open(&format!("http://{}/oauth2/logout", lab.at(8080))).await;
    provider.confirm_logout(&mut browser).await;
    browser.has(0, "form").await;
    browser.open(&format!("http://{}/app", lab.at(8080))).await;
    browser.has(1, "input[type=password]").await;
    assert_eq!(a.requests(), 1);
    browser.close().await;
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_provider_that_is_down_closes_its_routes_until_it_answers_and_status_says_why() {
    let lab = Lab::with(&with_routes(OIDC));
    let Edge { lab, a, b: _b, serve, envoy } =
        Edge::in_lab(lab, &[("secret.txt", SECRET)], &["--no-ads"]).await;
    let refused = lab.request("/app", &[]).await;
    assert_eq!((refused.status().as_u16(), lab.get("/", &[]).await), (503, "b".into()));
    assert_has(refused.body(), &["discovery document"]);
    let status = async || stdout(&run(&["status", "--admin", &serve.admin.to_string()]).await);
    assert_has(&status().await, &["OpenID provider", "cannot connect"]);

    let _provider = OidcProvider::start(lab.at(9400), &[client(&lab)]).await;
    until("the route to ask for a login", async || lab.get("/app", &[]).await == "302").await;
    assert!(!status().await.contains("OpenID provider"));
    assert_eq!(a.requests(), 0);
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn oauth2_proxy_logs_a_browser_in_and_names_the_user_to_the_backend() {
    let routes = "
      - {match: {path_below: /oauth2}, to: http-auth}
      - {external_auth: {to: http-auth, headers_to_backend: [x-auth-request-email]}, to: a}";
    let Edge { lab, a, b: _b, serve: _serve, envoy: _envoy } = Edge::start(&with_routes(routes), &[]).await;
    let provider = OidcProvider::start(lab.at(9400), &[client(&lab)]).await;
    let flags = ["--upstream=static://200", "--set-xauthrequest", "--reverse-proxy"];
    let _proxy = Oauth2Proxy::start(lab.at(4180), &provider.issuer, &client(&lab), &flags).await;
    assert_eq!(lab.get("/", &[("x-auth-request-email", "root@shop.test")]).await, "302");

    let mut browser = Browser::at(&format!("http://{}/reports/Path", lab.at(8080))).await;
    provider.log_in(&mut browser, "ada").await;
    browser.shows("body", "/reports/Path").await;
    assert_eq!(a.last_header("x-auth-request-email").unwrap(), "ada@shop.test");
    browser.close().await;
}

#[tokio::test]
async fn the_paths_of_a_login_take_no_request_from_an_earlier_route_for_a_narrower_host() {
    let routes = "
      - {match: {hosts: [other.test]}, to: b}
      - {match: {path: /public}, to: b}
      - match: {path_below: /app}
        oidc: {issuer: 'http://id.test', client_id: shop, client_secret: secret.txt, logout_path: /public,
               authorization_endpoint: 'http://id.test/auth', token_endpoint: 'http://127.0.0.1:9400/token'}
        to: a";
    let edge = Edge::start(&with_routes(routes), &[("secret.txt", SECRET)]).await;
    let redirect = edge.lab.request("/app", &[]).await;
    let cookie = format!("steerway-{}-hmac=1", &header(&redirect, "set-cookie")["steerway-".len()..][..8]);
    for (host, expected) in [("any.test", "302"), ("other.test", "b")] {
        assert_eq!(edge.lab.get("/public", &[("host", host), ("cookie", &cookie)]).await, expected);
    }
}
