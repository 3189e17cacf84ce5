//! What changes a call on its way: the user's hook, and the rewrite of its authority.

use testkit::text_grpc::{self, TextService};

use super::*;

scenarios!(a_hook_steers_a_call_by_the_metadata_of_the_routes, only_a_trusted_server_rewrites_the_authority);

async fn a_hook_steers_a_call_by_the_metadata_of_the_routes(mut fixture: ChannelFixture) {
    let builder = Channel::builder("xds:///api").client(fixture.channel.client().clone());
    let hooked = builder.before_routing(|call, routes| {
        let user = call.headers.get("x-user").ok_or_else(|| Status::invalid_argument("no user"))?;
        let is_tester = routes.text("shop", "tester").is_some_and(|tester| user == tester);
        call.headers.insert("x-tester", u16::from(is_tester).into());
        call.headers.insert("grpc-timeout", "2H".parse().unwrap());
        Ok(())
    });
    fixture.channel = hooked.build().unwrap();
    let of_testers = json!({"prefix": "", "headers": [{"name": "x-tester", "string_match": {"exact": "1"}}]});
    let routes = json!([{"match": of_testers, "route": {"cluster": "next"}}, {"match": {"prefix": ""}, "route": {"cluster": "api"}}]);
    let table = config::route_table(
        "api",
        json!({
            "virtual_hosts": [{"name": "all", "domains": ["*"], "routes": routes}],
            "metadata": {"filter_metadata": {"shop": {"tester": "t-7"}}},
        }),
    );
    let services =
        [config::service("api", &fixture.at[..1]), config::service("next", &fixture.at[1..2]), vec![table]];
    fixture.control.put(services.concat()).await;

    assert_eq!(fixture.call(&[("x-user", "t-7")]).await.unwrap(), 1);
    assert_eq!(fixture.call(&[("x-user", "u-1")]).await.unwrap(), 0);
    assert_eq!(fixture.backends[0].last_header("x-tester").unwrap(), "0");
    let timeout = fixture.backends[0].last_header("grpc-timeout").unwrap();
    assert!(timeout.strip_suffix('m').unwrap().parse::<u32>().unwrap() > 3_600_000, "{timeout}");
    assert_eq!(fixture.call(&[]).await.unwrap_err().message(), "no user");
    assert_eq!(fixture.backends[0].requests(), 1);
}

async fn only_a_trusted_server_rewrites_the_authority(mut fixture: ChannelFixture) {
    let address = SocketAddr::from((fixture.control.address.ip(), 9100));
    let service = TextService(|request: &http::Request<_>| request.uri().authority().unwrap().to_string());
    let mut server = JoinSet::new();
    server.spawn(tonic::transport::Server::builder().add_service(service).serve(address));
    let mut locality = config::locality("a", 0, 1, &[address]);
    locality["lb_endpoints"][0]["endpoint"]["hostname"] = "a.shop.test".into();
    let own = [
        config::assignment("api", json!({"endpoints": [locality]})),
        config::route("api", json!({"cluster": "api", "auto_host_rewrite": true})),
    ];
    fixture.control.put(config::service("api", &[]).into_iter().chain(own)).await;
    for (is_trusted, expected) in [(true, "a.shop.test"), (false, "api")] {
        let bootstrap = Bootstrap::builder(fixture.relay.address.to_string()).trusted_xds_server(is_trusted);
        let client = Client::builder(bootstrap.build().unwrap()).delta(fixture.delta).build().unwrap();
        let channel = Channel::builder("xds:///api").client(client).wait_for_ready(true).build().unwrap();
        assert_eq!(text_grpc::call(channel, "Who", &[], WAIT_LIMIT).await.unwrap(), expected);
    }
}
