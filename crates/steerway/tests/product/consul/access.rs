//! Tokens, TLS and datacenters.

use super::*;

#[tokio::test]
async fn a_token_is_needed_may_rotate_and_is_never_logged() {
    let consul = Consul::start(&[
        r#"acl{enabled=true,default_policy="deny",tokens{master="root",agent="root"}}"#,
        r#"primary_datacenter="dc1""#,
    ])
    .await;
    consul.register("web", at(1), "passing").await;
    let rules = r#"service_prefix "" {policy="read"} node_prefix "" {policy="read"}"#;
    consul.call("PUT", "/v1/acl/policy", json!({"Name": "read", "Rules": rules})).await;
    let issue = async || consul.call("PUT", "/v1/acl/token", json!({"Policies": [{"Name": "read"}]})).await;
    let tokens = [issue().await, issue().await];
    let url = consul.url();
    let secrets = tokens.each_ref().map(|token| token["SecretID"].as_str().unwrap());

    ready_says(&serve_with(&["--consul", &url], &[]).await, "ACLs hide the whole catalog").await;
    ready_says(
        &serve_with(&["--consul", &url], &[("CONSUL_HTTP_TOKEN", "wrong")]).await,
        "access is denied (403",
    )
    .await;

    let no_policies = consul.call("PUT", "/v1/acl/token", json!({})).await;
    consul
        .call(
            "PUT",
            "/v1/acl/policy",
            json!({"Name": "no-nodes", "Rules": r#"service_prefix "" {policy="read"}"#}),
        )
        .await;
    let no_nodes = consul.call("PUT", "/v1/acl/token", json!({"Policies": [{"Name": "no-nodes"}]})).await;
    let lab = Lab::with(ROUTED);
    let of_all = if consul.is_version_1_7().await {
        "ACLs hide the whole catalog"
    } else {
        "ACLs hide all its instances"
    };
    for (token, cause) in [(no_policies, of_all), (no_nodes, "ACLs hide all its instances")] {
        let flags = [lab.folder.path().to_str().unwrap(), "--consul", &url];
        let token = token["SecretID"].as_str().unwrap();
        ready_says(&serve_with(&flags, &[("CONSUL_HTTP_TOKEN", token)]).await, cause).await;
    }

    fs::write(lab.path("token"), format!("\u{feff}{}\r\n", secrets[0])).unwrap();
    let serve = serve_with(
        &["--consul", &url, "--log-level=trace"],
        &[("CONSUL_HTTP_TOKEN_FILE", lab.path("token").to_str().unwrap())],
    )
    .await;
    let mut client = grpc_xds_client(&serve).await;
    wait_for_endpoints(&mut client, WEB, &["127.0.0.1:1"]).await;
    consul
        .call("DELETE", &format!("/v1/acl/token/{}", tokens[0]["AccessorID"].as_str().unwrap()), Value::Null)
        .await;
    consul.register("web", at(2), "passing").await;
    serve.process.logs("access is denied").await;
    fs::write(lab.path("token"), secrets[1]).unwrap();
    while healthy_addresses(&client.accept().await.resources[0]) != ["127.0.0.1:1", "127.0.0.1:2"] {
        assert!(!healthy_addresses(&client.script.held(EDS)[0]).is_empty());
    }
    assert!(secrets.iter().all(|secret| !serve.process.log().contains(secret)));
}

#[tokio::test]
async fn each_address_is_verified_against_its_own_name() {
    let lab = Lab::with("");
    let authority = Authority::named("consul");
    let file = |name: &str| lab.path(name).to_str().unwrap().to_owned();
    fs::write(file("ca.crt"), authority.pem()).unwrap();
    authority.issue("client").write(lab.folder.path(), "client");
    let mut servers = Vec::new();
    let ips = [(); 2].map(|()| testkit::net::private_ip());
    for (n, ip) in (1..).zip(ips) {
        authority.issue(&format!("{ip},server.dc1.consul")).write(lab.folder.path(), &n.to_string());
        let files = [("ca", "ca.crt".into()), ("cert", format!("{n}.crt")), ("key", format!("{n}.key"))];
        let mut hcl =
            Vec::from(files.map(|(key, name): (_, String)| format!("{key}_file=\"{}\"", file(&name))));
        hcl.extend([
            "verify_incoming_https=true".into(),
            "ports{https=8501}".into(),
            format!("addresses{{https=\"{ip}\"}}"),
        ]);
        let consul = Consul::start(&hcl.iter().map(String::as_str).collect::<Vec<_>>()).await;
        consul.register("web", at(n), "passing").await;
        servers.push(consul);
    }
    let urls = ips.map(|ip| format!("https://{ip}:8501")).join(",");
    let ca = file("ca.crt");
    let cert = file("client.crt");
    let key = file("client.key");
    let first = ips[0].to_string();
    let trust = [("CONSUL_CACERT", &*ca), ("CONSUL_CLIENT_CERT", &cert), ("CONSUL_CLIENT_KEY", &key)];
    let serve = serve_with(&["--consul", &urls], &trust).await;
    let mut client = grpc_xds_client(&serve).await;
    let in_use =
        usize::from(healthy_addresses(&client.fetch(EDS, &[WEB]).await.resources[0]) == ["127.0.0.1:2"]);

    let second = format!("https://{}:8501", ips[1]);
    let named = |name| [&trust[..], &[("CONSUL_TLS_SERVER_NAME", name)]].concat();
    ready_says(&serve_with(&["--consul", &second], &named(&first)).await, "not valid for name").await;
    serve_with(&["--consul", &second], &named("server.dc1.consul")).await.ready().await;

    servers.remove(in_use);
    wait_for_endpoints(&mut client, WEB, &[&at(2 - in_use as u16).to_string()]).await;
}

#[tokio::test]
async fn another_datacenter_is_read_through_the_local_one() {
    let near = Consul::start(&[]).await;
    let far = Consul::start(&["datacenter=\"far\""]).await;
    near.register("web", at(1), "passing").await;
    far.register("web", at(2), "passing").await;
    let serve = serve_with(&["--consul", &near.url(), "--consul-datacenter=far"], &[]).await;
    ready_says(&serve, "No path to datacenter").await;
    near.call("PUT", &format!("/v1/agent/join/{}?wan=1", far.http.ip()), Value::Null).await;
    wait_for_endpoints(&mut grpc_xds_client(&serve).await, WEB, &["127.0.0.1:2"]).await;
}

#[tokio::test]
async fn consul_http_ssl_keeps_the_token_from_an_http_address() {
    let (listener, address) = testkit::net::listen().await;
    let lab = Lab::with("");
    lab.write_certificates();
    let ca = lab.path("ca.crt");
    let variables =
        [("CONSUL_HTTP_SSL", "true"), ("CONSUL_HTTP_TOKEN", "hush"), ("CONSUL_CACERT", ca.to_str().unwrap())];
    let _serve = serve_with(&["--consul", &format!("http://{address}")], &variables).await;
    let (mut socket, _) = testkit::within("a connection", listener.accept()).await.unwrap();
    const TLS_HANDSHAKE: u8 = 22;
    assert_eq!(tokio::io::AsyncReadExt::read_u8(&mut socket).await.unwrap(), TLS_HANDSHAKE);
}

#[tokio::test]
async fn every_name_of_a_service_is_dialled_with_its_tls() {
    let routes = "[{match: {path: /tag}, to: blue.web.service.consul}, {match: {path: /case}, to: WEB.service.consul}, {to: either}]";
    let config = |tls: &str| {
        let others = format!(
            "plain: {{endpoints: [{{address: 127.0.0.1:9002, health: unhealthy}}]}}, either: {{failover: [plain, {WEB}]}}"
        );
        format!(
            "services: {{{WEB}: {{{tls}}}, {others}}}\nproxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, routes: {routes}}}]}}}}"
        )
    };
    let consul = Consul::start(&[]).await;
    let lab = Lab::with(&config(""));
    let _backend =
        Backend::on(lab.at(9001), "web", Some(lab.write_certificates().acceptor("shop.test"))).await;
    let service = json!({"Service": "web", "Port": 9001, "Tags": ["blue"]});
    consul
        .call("PUT", "/v1/catalog/register", json!({"Node": "n", "Address": lab.ip, "Service": service}))
        .await;
    let _serve = lab.serve_with(&["--consul", &consul.url()]).await;
    let _envoy = lab.envoy(DELTA).await;
    assert_ne!(lab.get("/tag", &[]).await, "web");
    lab.write(&config("tls: {ca: ca.crt, server_name: shop.test}"));
    for path in ["/tag", "/case", "/failover"] {
        lab.settles_on(path, &["web"]).await;
    }
}
