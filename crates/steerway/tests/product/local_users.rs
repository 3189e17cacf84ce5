//! Over plain text, private keys go only to our own user, root and `--allow-user`.

use testkit::user::OtherUser;

use super::*;

const CONFIG: &str = "
services:
  web: {endpoints: [127.0.0.1:9001]}
  mutual: {endpoints: [127.0.0.1:9002], tls: {ca: ca.crt, server_name: shop.test, cert: id.crt, key: id.key}}
proxies: {edge: {listeners: [
  {address: 127.0.0.1:8080, routes: [{match: {path: /mutual}, to: mutual}, {match: {path_regex: PRIVATE KEY-----}, to: web}, {to: web}]},
  {address: 127.0.0.1:8443, tls: {cert: id.crt, key: id.key}, routes: [{to: web}]}]}}";

in_both_variants!(an_envoy_of_another_user_serves_what_needs_no_key_and_logs_why);

fn lab() -> (Lab, Authority) {
    let lab = Lab::with(CONFIG);
    let authority = lab.write_certificates();
    let key = serde_json::json!({"private_key": {"inline_string": fs::read_to_string(lab.path("id.key")).unwrap()}});
    let tls = serde_json::json!({"name": "tls", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext",
        "common_tls_context": {"tls_certificates": [key]},
    }});
    let cluster =
        serde_json::json!({"@type": CDS.url(), "name": "raw", "type": "STATIC", "transport_socket": tls});
    fs::write(lab.path("raw.json"), serde_json::json!({"resources": [cluster]}).to_string()).unwrap();
    (lab, authority)
}

/// How many private keys an Envoy is sent, in each variant.
async fn keys_sent(server: SocketAddr) -> [usize; 2] {
    let mut counts = [0; 2];
    for (variant, count) in VARIANTS.into_iter().zip(&mut counts) {
        let mut client = Client::ads(server, Script::new(variant, "envoy", "edge")).await;
        let secrets = client.fetch(SDS, &["*"]).await;
        let clusters = client.fetch(CDS, &["*"]).await;
        assert!(secrets.resources.len() == 3 && clusters.names().contains(&"web"));
        // The stream ends once the last ACK has been read.
        client.finish_sending();
        while client.receive().await.is_ok() {}
        let all = secrets.resources.iter().chain(&clusters.resources);
        *count = all
            .filter(|resource| String::from_utf8_lossy(resource.as_bytes()).contains("PRIVATE KEY"))
            .count();
    }
    counts
}

/// The flag that the log names.
fn suggested_flag(serve: &Serve) -> String {
    let log = serve.process.log();
    let user = log.split_once("add --allow-user ").unwrap().1.split('"').next().unwrap();
    format!("--allow-user=root,{user}")
}

#[tokio::test]
async fn the_server_sends_keys_to_another_user_only_if_a_flag_allows_it() {
    let (lab, _) = lab();
    let serve = lab.serve().await;
    let other = OtherUser::relaying_to(lab.at(18000)).await;
    assert_eq!([keys_sent(serve.xds).await, keys_sent(other.address).await], [[3, 3], [0, 0]]);
    let flag = suggested_flag(&serve);
    drop(serve);
    for flag in [&*flag, "--insecure"] {
        let _serve = lab.serve_with(&[flag]).await;
        assert_eq!(keys_sent(other.address).await, [3, 3]);
    }
    assert_eq!(steerway(&["serve", ".", "--allow-user", "no-such-user"]).status.code(), Some(2));
}

#[tokio::test]
async fn a_key_in_any_encoding_is_withheld_and_a_path_to_one_is_not() {
    use serde_json::json;
    let url = "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext";
    let context = |pkcs12| json!({"tls_certificates": [{"pkcs12": pkcs12}]});
    let inline = context(json!({"inline_bytes": "MIIK"}));
    let path = context(json!({"filename": "id.p12"}));
    let typed = "type.googleapis.com/xds.type.v3.TypedStruct";
    let clusters = [
        ("inline", json!({"@type": url, "common_tls_context": inline})),
        ("typed", json!({"@type": typed, "type_url": url, "value": {"common_tls_context": inline}})),
        ("lenient", json!({"@type": typed, "type_url": url, "value": {"commonTlsContext": inline, "allow_renegotiation": "true"}})),
        ("path", json!({"@type": url, "common_tls_context": path})),
        ("typed-path", json!({"@type": typed, "type_url": url, "value": {"common_tls_context": path}})),
    ]
    .map(|(name, tls)| {
        json!({"@type": CDS.url(), "name": name, "transport_socket": {"name": "tls", "typed_config": tls}})
    });
    let signer =
        json!({"@type": typed, "type_url": "own.Signer", "value": {"key": "-----BEGIN PRIVATE KEY-----"}});
    let routes = json!({"@type": RDS.url(), "name": "signed", "typed_per_filter_config": {"signer": signer}});
    let lab =
        Lab::with(&json!({"proxies": {"edge": {"resources": clusters}}, "resources": [routes]}).to_string());
    let serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    for target in [serve.xds, agent.xds] {
        let other = OtherUser::relaying_to(target).await;
        for (server, clusters, has_key) in [
            (target, &["inline", "lenient", "path", "typed", "typed-path"][..], true),
            (other.address, &["path", "typed-path"], false),
        ] {
            let mut client = Client::ads(server, Script::new(Variant::Delta, "envoy", "edge")).await;
            assert_eq!(client.fetch(CDS, &["*"]).await.names(), clusters);
            let routes = client.fetch(RDS, &["signed"]).await.resources;
            assert_eq!(
                routes.iter().any(|one| String::from_utf8_lossy(one.as_bytes()).contains("KEY")),
                has_key
            );
        }
    }
    agent.process.logs("resources that hold a secret are withheld").await;
}

#[tokio::test]
async fn the_agent_keeps_keys_and_its_cache_from_another_user() {
    let (lab, _) = lab();
    let cache = format!("--cache-dir={}", lab.path("cache").display());
    let serve = lab.serve().await;
    let mut agent = lab.agent(&[&cache]).await;
    let other = OtherUser::relaying_to(agent.xds).await;
    assert_eq!([keys_sent(agent.xds).await, keys_sent(other.address).await], [[3, 3], [0, 0]]);
    let flag = suggested_flag(&agent);
    until("all four to be cached", async || fs::read_dir(lab.path("cache")).unwrap().count() == 4).await;
    agent.process.terminate().await;
    let allowing = lab.agent(&[&flag]).await;
    assert_eq!(keys_sent(other.address).await, [3, 3]);
    drop((serve, allowing));

    // Without a file of its own, the other user is answered from ours.
    for file in fs::read_dir(lab.path("cache")).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().unwrap() == "keyless" {
            fs::remove_file(file).unwrap();
        }
    }
    let agent = lab.agent(&[&cache]).await;
    for (server, expected) in [(agent.xds, 3), (other.address, 1)] {
        let mut client = Client::ads(server, Script::new(Variant::Delta, "envoy", "edge")).await;
        assert_eq!(client.fetch(SDS, &["*"]).await.resources.len(), expected);
    }
}

async fn an_envoy_of_another_user_serves_what_needs_no_key_and_logs_why(flags: &[&str]) {
    let lab = Lab::with(CONFIG);
    let authority = lab.write_certificates();
    let _web = lab.backend(9001, "web").await;
    let serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    for target in [serve.xds, agent.xds] {
        let other = OtherUser::relaying_to(target).await;
        let envoy = lab.start_envoy(other.address, flags);
        envoy.ready().await;
        assert_eq!([lab.get("/", &[]).await, lab.get("/mutual", &[]).await], ["web", "503"]);
        authority.connect(lab.at(8443), "shop.test").await.unwrap_err();
        envoy.process.logs("is not in --allow-user").await;
        status::says(&serve, &["status"], &["is not in --allow-user"]).await;
    }
}

#[tokio::test]
async fn an_envoy_of_another_user_gets_no_credential_of_a_guard_and_refuses_its_routes() {
    let lab = Lab::with(
        "proxies: {edge: {listeners: [{address: 127.0.0.1:8080, routes: [
  {match: {path: /staff}, basic_auth: {users: users}, respond: 200},
  {match: {path: /app}, respond: 200, oidc: {issuer: 'http://127.0.0.1:9400', client_id: shop, client_secret: secret,
    authorization_endpoint: 'http://127.0.0.1:9400/auth', token_endpoint: 'http://127.0.0.1:9400/token'}},
  {respond: 204}]}]}}",
    );
    fs::write(lab.path("users"), testkit::auth::HTPASSWD_SHA).unwrap();
    fs::write(lab.path("secret"), "hunter2").unwrap();
    let ada = testkit::auth::basic("ada", "sesame");
    let serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    for target in [serve.xds, agent.xds] {
        let other = OtherUser::relaying_to(target).await;
        let envoy = lab.start_envoy(other.address, DELTA);
        envoy.ready().await;
        for (path, expected) in [("/staff", "503"), ("/app", "503"), ("/", "204")] {
            assert_eq!(lab.get(path, &[("authorization", &ada)]).await, expected, "{path}");
        }
        assert_has(&http::get(lab.at(8080), "/app").await.1, &["--allow-user"]);
    }
}
