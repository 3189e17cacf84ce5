//! Which cluster a call goes to.

use super::*;

scenarios!(
    the_most_specific_host_and_the_first_match_decide,
    a_split_follows_its_weights,
    route_moves_lose_no_call,
    calls_to_an_emptied_cluster_wait_for_the_routes_that_replace_it,
    old_routes_serve_and_follow_their_endpoints_until_the_new_ones_are_whole,
    an_aggregate_fails_over_to_a_dns_cluster_and_back,
);

/// Clusters `c0` to `c3`, one for each backend.
async fn with_clusters(fixture: &mut ChannelFixture, routes: steerway_xds::Resource) {
    let cluster = |n: usize| {
        [
            config::cluster(&format!("c{n}"), json!({})),
            config::endpoints(&format!("c{n}"), &fixture.at[n..=n]),
        ]
    };
    let resources: Vec<_> =
        (0..4).flat_map(cluster).chain([config::listener("api", vec![]), routes]).collect();
    fixture.control.put(resources).await;
}

async fn the_most_specific_host_and_the_first_match_decide(mut fixture: ChannelFixture) {
    let to = |n: u32, matches: Value| json!({"match": matches, "route": {"cluster": format!("c{n}")}});
    let on = |n, header: Value| to(n, json!({"prefix": "/", "headers": [header]}));
    let routes = json!([
        to(3, json!({"prefix": "", "query_parameters": [{"name": "q"}]})),
        to(3, json!({"path": "/grpc.health.v1.health/check"})),
        to(3, json!({"safe_regex": {"regex": "Check"}})),
        to(3, json!({"prefix": "", "runtime_fraction": {"default_value": {"numerator": 0}}})),
        on(1, json!({"name": "x-a", "string_match": {"exact": "One,two", "ignore_case": true}})),
        on(2, json!({"name": "x-a", "range_match": {"start": 10, "end": 20}})),
        on(3, json!({"name": "x-b", "string_match": {"safe_regex": {"regex": r"\w{1,255}"}}, "invert_match": true})),
        {"match": {"prefix": "", "headers": [{"name": "x-moved", "present_match": true}]}, "redirect": {"path_redirect": "/"}},
        to(0, json!({"path": "/GRPC.health.v1.health/check", "case_sensitive": false})),
    ]);
    let other =
        |domain| json!({"name": domain, "domains": [domain], "routes": [to(3, json!({"prefix": ""}))]});
    let hosts = json!([other("*"), other("a*"), other("*i"), {"name": "best", "domains": ["other", "*PI"], "routes": routes}]);
    with_clusters(&mut fixture, config::virtual_hosts("api", hosts)).await;
    for (headers, backend) in [
        (&[][..], Some(0)),
        (&[("x-a", "one"), ("x-a", "TWO")], Some(1)),
        (&[("x-a", "10")], Some(2)),
        (&[("x-a", "20"), ("x-b", "word")], Some(0)),
        (&[("x-b", "two words")], Some(3)),
        (&[("x-moved", "")], None),
    ] {
        assert_eq!(fixture.call(headers).await.ok(), backend, "{headers:?}");
    }
}

async fn a_split_follows_its_weights(mut fixture: ChannelFixture) {
    let clusters =
        json!([{"name": "c0", "weight": 3}, {"name": "c1", "weight": 1}, {"name": "nowhere", "weight": 0}]);
    with_clusters(&mut fixture, config::route("api", json!({"weighted_clusters": {"clusters": clusters}})))
        .await;
    let spread = fixture.spread(600).await;
    // 450 is expected, and each bound is six standard deviations away.
    assert!((385..515).contains(&spread[&0]) && spread[&0] + spread[&1] == 600, "{spread:?}");
}

async fn route_moves_lose_no_call(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let failures = ChannelFixture::under_load(fixture.channel.clone(), async {
        for n in 1..=10 {
            let name = format!("v{n}");
            fixture.control.forget(&format!("v{}", n - 1));
            let endpoints = config::endpoints(&name, &fixture.at[n % 4..=n % 4]);
            fixture
                .control
                .put([
                    config::route("api", json!({"cluster": name})),
                    config::cluster(&name, json!({})),
                    endpoints,
                ])
                .await;
            until("the route to move", async || fixture.call(&[]).await.unwrap() == n % 4).await;
        }
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn old_routes_serve_and_follow_their_endpoints_until_the_new_ones_are_whole(
    mut fixture: ChannelFixture,
) {
    fixture.serve(1).await;
    // Our server would say at once that the cluster is missing, so its backend is the part that is late.
    fixture.backends[2].swallow_packets(true);
    let next = [
        config::route("api", json!({"cluster": "next"})),
        config::cluster("next", json!({})),
        config::endpoints("next", &fixture.at[2..3]),
    ];
    let failures = ChannelFixture::under_load(fixture.channel.clone(), async {
        fixture.control.put(next.into_iter().chain([config::endpoints("api", &fixture.at[1..2])])).await;
        until("the old cluster's new backend to be called", async || fixture.backends[1].requests() > 0)
            .await;
        fixture.backends[2].swallow_packets(false);
        fixture.settles_on(&[2]).await;
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn calls_to_an_emptied_cluster_wait_for_the_routes_that_replace_it(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    fixture.backends[1].swallow_packets(true);
    let failures = ChannelFixture::under_load(fixture.channel.clone(), async {
        let route = config::route("api", json!({"cluster": "next"}));
        fixture
            .control
            .put([route, config::cluster("next", json!({})), config::endpoints("next", &fixture.at[1..2])])
            .await;
        fixture.backend_is(1, BackendState::Connecting).await;
        fixture.control.put([config::endpoints("api", &[])]).await;
        until("the old backend to go", async || fixture.channel.status().backends.len() == 1).await;
        fixture.backends[1].swallow_packets(false);
        fixture.settles_on(&[1]).await;
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn an_aggregate_fails_over_to_a_dns_cluster_and_back(mut fixture: ChannelFixture) {
    let by_name = Backend::start("").await;
    fixture.at[1] = by_name.address;
    let address = json!({"socket_address": {"address": "localhost", "port_value": by_name.address.port()}});
    let assignment = json!({"endpoints": [{"lb_endpoints": [{"endpoint": {"address": address}}]}]});
    let members = typed("clusters.aggregate.v3.ClusterConfig", json!({"clusters": ["both", "c0", "dns"]}));
    let both = json!({"type": null, "eds_cluster_config": null, "cluster_type": {"name": "aggregate", "typed_config": members}});
    let dns = json!({"type": "LOGICAL_DNS", "eds_cluster_config": null, "load_assignment": assignment});
    fixture.control.put([config::cluster("both", both), config::cluster("dns", dns)]).await;
    with_clusters(&mut fixture, config::route("api", json!({"cluster": "both"}))).await;
    fixture.settles_on(&[0]).await;
    fixture.control.put([config::endpoints("c0", &[])]).await;
    fixture.settles_on(&[1]).await;
    fixture.control.put([config::endpoints("c0", &fixture.at[2..3])]).await;
    fixture.settles_on(&[2]).await;
}

#[tokio::test]
async fn a_target_that_is_not_xds_is_an_error() {
    for target in ["checkout", "dns:///checkout", "xds://checkout", "xds:///"] {
        assert!(matches!(steerway_tonic::channel(target), Err(steerway_tonic::Error::Target(_))), "{target}");
    }
}
