//! `basic_auth`, `jwt` and `external_auth`, and the rules for all guards.

use testkit::auth::HTPASSWD_APR1;

use super::*;
use crate::agent_envoy::agent_with_envoy;

const PASSWORDS: &str = "
      - {match: {path_below: /sha}, basic_auth: {users: sha, user_header: x-user}, to: a}
      - {match: {path_below: /mixed}, basic_auth: {users: mixed, user_header: x-user}, to: a}
      - to: b";

fn mixed_htpasswd() -> String {
    let [apr1, bcrypt] = [(HTPASSWD_APR1, "bo"), (HTPASSWD_BCRYPT, "cy")]
        .map(|(line, user)| line.replace("ada:", &format!("{user}:")));
    format!("\u{feff}# staff\n{HTPASSWD_SHA}\n{apr1}{bcrypt}").replace('\n', "\r\n")
}

async fn log_in(lab: &Lab, path: &str, user: &str, password: &str) -> String {
    lab.get(path, &[("authorization", &basic(user, password))]).await
}

#[tokio::test]
async fn envoy_checks_sha_passwords_and_without_the_agent_refuses_others_with_the_reason() {
    let Edge { lab, a, serve, envoy, b: _b } =
        Edge::start(&with_routes(PASSWORDS), &[("sha", HTPASSWD_SHA), ("mixed", &mixed_htpasswd())]).await;
    let challenge = lab.request("/sha", &[]).await;
    assert_eq!(challenge.status(), 401);
    assert_has(header(&challenge, "www-authenticate"), &["Basic realm="]);
    assert_eq!(log_in(&lab, "/sha", "ada", "wrong").await, "401");
    assert_eq!(log_in(&lab, "/sha", "ada", "sesame").await, "a");
    assert_eq!(a.last_header("x-user").unwrap(), "ada");

    let refused = lab.request("/mixed", &[("authorization", &basic("cy", "sesame"))]).await;
    assert_eq!(refused.status(), 503);
    assert_has(refused.body(), &["bcrypt", "steerway agent"]);
    assert_eq!(a.requests(), 1);
    let shown = everything_shown(&serve, envoy.admin).await;
    assert!(shown.contains("steerway.basic_auth") && !shown.contains("CEo1Ae3vaEXy8eQZ"));
}

#[tokio::test]
async fn the_agent_checks_every_kind_of_hash_and_follows_the_file() {
    let lab = Lab::with(&with_routes(PASSWORDS));
    lab.replace("sha", HTPASSWD_SHA);
    lab.replace("mixed", &mixed_htpasswd());
    let a = lab.backend(9001, "a").await;
    let serve = lab.serve().await;
    let agent = agent_with_envoy(&lab, &[]).await;
    agent.ready().await;
    for user in ["ada", "bo", "cy"] {
        for _remembered in 0..2 {
            assert_eq!(log_in(&lab, "/mixed", user, "sesame").await, "a");
            assert_eq!(a.last_header("x-user").unwrap(), user);
            assert_eq!(log_in(&lab, "/mixed", user, "sesame!").await, "401");
        }
    }
    assert_eq!(log_in(&lab, "/mixed", "nobody", "sesame").await, "401");
    assert_has(header(&lab.request("/mixed", &[]).await, "www-authenticate"), &["Basic realm="]);
    let shown = everything_shown(&serve, lab.at(9901)).await + &agent.process.log();
    assert!(!shown.contains("KcS.CYWVYVaL") && !shown.contains("sesame"));

    lab.replace("mixed", HTPASSWD_BCRYPT);
    until("a removed user to be refused", async || log_in(&lab, "/mixed", "cy", "sesame").await == "401")
        .await;
    drop(serve);
    assert_eq!(log_in(&lab, "/mixed", "ada", "sesame").await, "a");
}

in_both_variants!(a_restarted_agent_learns_the_passwords_again);

async fn a_restarted_agent_learns_the_passwords_again(flags: &[&str]) {
    let lab = Lab::with(&with_routes("\n      - {basic_auth: {users: users}, to: a}"));
    lab.replace("users", HTPASSWD_BCRYPT);
    let _a = lab.backend(9001, "a").await;
    let _serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    let envoy = lab.start_envoy(agent.xds, flags);
    envoy.ready().await;
    assert_eq!(log_in(&lab, "/", "ada", "sesame").await, "a");
    drop(agent);
    assert_eq!(log_in(&lab, "/", "ada", "sesame").await, "503");
    let _agent = lab.agent(&[]).await;
    until("the new agent to admit", async || log_in(&lab, "/", "ada", "sesame").await == "a").await;
}

#[tokio::test]
async fn a_token_needs_the_issuers_key_and_the_audience_and_its_claims_reach_the_backend() {
    let routes = "
      - match: {path_below: /file}
        jwt: {issuer: 'https://id.test', audiences: [shop], jwks: keys.jwks, claims_to_headers: {sub: x-user, org.id: x-org}}
        to: a
      - {match: {path_below: /url}, jwt: {issuer: 'https://id.test', jwks: 'http://127.0.0.1:9005/keys', cookie: token}, to: a}
      - to: b";
    let [issuer, other] = [(); 2].map(|()| TokenIssuer::with_new_key());
    let Edge { lab, a, b: _b, serve: _serve, envoy } =
        Edge::start(&with_routes(routes), &[("keys.jwks", &issuer.key_set())]).await;
    let claims = |changes: Value| {
        let mut claims =
            json!({"iss": "https://id.test", "aud": "shop", "sub": "ada", "exp": 4_000_000_000_u64});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims
    };
    let valid = issuer.bearer(&claims(json!({"org": {"id": "7"}})));
    for (token, expected) in [
        (String::new(), "401"),
        (other.bearer(&claims(json!({}))), "401"),
        (issuer.bearer(&claims(json!({"exp": 1000}))), "401"),
        (issuer.bearer(&claims(json!({"iss": "https://other.test"}))), "401"),
        (issuer.bearer(&claims(json!({"aud": "blog"}))), "403"),
        (valid.clone(), "a"),
    ] {
        assert_eq!(lab.get("/file", &[("authorization", &token), ("x-user", "root")]).await, expected);
    }
    assert_eq!(["x-user", "x-org"].map(|name| a.last_header(name).unwrap()), ["ada", "7"]);
    assert_eq!(
        lab.get("/file", &[("authorization", &issuer.bearer(&claims(json!({})))), ("x-org", "1")]).await,
        "a"
    );
    assert_eq!(a.last_header("x-org"), None);
    assert_eq!(lab.get(&format!("/file?access_token={}", &valid[7..]), &[]).await, "401");

    assert_eq!(lab.get("/url", &[("authorization", &valid)]).await, "401");
    let _keys = AuthServer::serving(lab.at(9005), issuer.key_set()).await;
    assert_eq!(lab.get("/url", &[("cookie", &format!("token={}", &valid[7..]))]).await, "a");

    assert_eq!(lab.get("/file", &[("authorization", &valid.replace("Bearer", "bearer"))]).await, "a");

    lab.replace("keys.jwks", &other.key_set());
    until("the old key to be refused", async || {
        lab.get("/file", &[("authorization", &valid)]).await == "401"
    })
    .await;
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn an_authorization_service_decides_over_http_or_grpc_and_nothing_passes_while_it_is_down() {
    let routes = "
      - {match: {path_below: /http}, external_auth: {to: http-auth, headers_to_backend: [x-user]}, to: a}
      - {match: {path_below: /grpc}, external_auth: {to: grpc-auth, headers_to_backend: [x-user]}, to: a}
      - to: b";
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::start(&with_routes(routes), &[]).await;
    let open = [("x-key", "open"), ("x-user", "root")];
    for path in ["/http", "/grpc"] {
        assert_eq!(lab.get(path, &open).await, "503");
    }
    assert_eq!(a.requests(), 0);
    let _services = [AuthServer::http(lab.at(4180)).await, AuthServer::grpc(lab.at(4181)).await];
    for (path, refusal) in [("/http", "401"), ("/grpc", "403")] {
        assert_eq!(lab.get(path, &[]).await, refusal);
        assert_eq!(lab.get(path, &WEBSOCKET).await, refusal);
        assert_eq!(lab.get(path, &open).await, "a");
        assert_eq!((a.last_header("x-user").unwrap(), a.last_header("x-unlisted")), ("ada".into(), None));
        assert_eq!(lab.get(path, &[open, WEBSOCKET].concat()).await, "101");
    }
    assert_eq!(lab.request("/http/x?y", &[("x-forwarded-uri", "/public")]).await.body(), "/http/x?y");
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn guards_hold_for_every_kind_of_route_and_no_client_can_send_their_headers() {
    let proxy = "
    defaults: {basic_auth: {users: users, user_header: x-user}}
    listeners:
    - address: 127.0.0.1:8080
      routes:
      - {match: {path: /old}, redirect: {path: /new}}
      - {match: {path: /note/secret}, respond: {status: 200, body: secret}}
      - {match: {path_below: /private}, to: a, mirror: b}
      - {match: {hosts: [open.test]}, basic_auth: false, to: b}
      - {basic_auth: false, to: a}";
    let Edge { lab, a, b, serve: _serve, envoy: _envoy } =
        Edge::start(&with_proxy(proxy), &[("users", HTPASSWD_SHA)]).await;
    for path in ["/old", "/note/secret", "/private", "/x/../private", "//private"] {
        assert_eq!(lab.get(path, &[]).await, "401", "{path}");
        assert_eq!(lab.get(path, &WEBSOCKET).await, "401", "{path}");
    }
    for path in ["/note%2Fsecret", "/private%2fx"] {
        assert_eq!(lab.get(path, &[]).await, "400", "{path}");
    }
    assert_eq!((a.requests(), b.requests()), (0, 0));
    assert_eq!(log_in(&lab, "/old", "ada", "sesame").await, "302");
    assert_eq!(log_in(&lab, "/note/secret", "ada", "sesame").await, "secret");

    for (host, backend) in [("any.test", &a), ("open.test", &b)] {
        assert_ne!(
            lab.get("/", &[("host", host), ("x-user", "root"), ("x_user", "root"), ("x-other", "1")]).await,
            "401"
        );
        assert_eq!(
            ["x-user", "x_user", "x-other"].map(|name| backend.last_header(name).is_some()),
            [false, false, true]
        );
    }
}

#[tokio::test]
async fn a_grpc_client_fails_the_calls_whose_guard_it_cannot_enforce() {
    let routes = "[{match: {path_prefix: /shop.Checkout/Admin}, allow_ips: [0.0.0.0/0], to: web}]";
    let lab = Lab::with(&format!(
        "services: {{web: {{protocol: grpc, endpoints: [127.0.0.1:9001], routes: {routes}}}}}"
    ));
    check::assert_says(&lab, 0, &["cannot enforce `allow_ips`"]);
    let _backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    client.settles_on("web", &["web"]).await;
    let outcomes = client.call_with("web", 3, json!({"method": "AdminList"})).await;
    assert!(outcomes.keys().all(|outcome| outcome.contains("UNAVAILABLE")), "{outcomes:?}");
}

#[tokio::test]
async fn neither_path_parameters_nor_a_removed_header_lead_round_a_guard() {
    let routes = "
      - {match: {path_below: /admin}, allow_ips: [], to: b}
      - {match: {path_regex: '/staff/.*'}, allow_ips: [], to: b}
      - {match: {path_below: /pub}, to: a}
      - {match: {headers: {x-user: {regex: '.*'}}}, to: a}
      - {match: {path_prefix: /s}, basic_auth: {users: users, user_header: x-user}, to: b}
      - to: a";
    let edge = Edge::start(&with_routes(routes), &[("users", HTPASSWD_SHA)]).await;
    for path in ["/pub/..;/admin/y", "/pub/%2e%2e;/admin/y", "/admin;x/y", "/;x/admin/y"] {
        let outcome = edge.lab.get(path, &[]).await;
        assert!(["400", "403"].contains(&&*outcome), "{path}: {outcome}");
    }
    assert_eq!(edge.lab.get("/pub/a;jsessionid=1/Path", &[]).await, "/pub/a;jsessionid=1/Path");
    assert_eq!(edge.lab.get("/s%20", &[("x-user", "1")]).await, "400");
    assert_eq!(edge.b.requests(), 0);
}
