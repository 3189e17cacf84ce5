//! Weighted round robin, pick first, hash keys, spill-over and the limit of calls.

use steerway_tonic::OrcaLayer;
use testkit::text_grpc::{self, TextService};

use super::balancing::policy;
use super::*;

scenarios!(
    weights_follow_orca_reports_in_trailers_and_out_of_band,
    pick_first_stays_on_one_backend_until_it_fails,
    a_hash_key_keeps_its_calls_when_its_address_changes,
    calls_spill_over_in_proportion_to_failed_backends,
    channels_of_a_process_share_a_limit_of_calls,
);

pub(super) fn with_policy(name: &str, fields: Value) -> [steerway_xds::Resource; 1] {
    [config::cluster("api", json!({"load_balancing_policy": {"policies": [policy(name, fields)]}}))]
}

async fn weights_follow_orca_reports_in_trailers_and_out_of_band(mut fixture: ChannelFixture) {
    let addresses = [9100, 9101].map(|port| SocketAddr::from((fixture.control.address.ip(), port)));
    let mut servers = JoinSet::new();
    let layers = [("a", addresses[0]), ("b", addresses[1])].map(|(name, address)| {
        let orca = OrcaLayer::new();
        let mut server = tonic::transport::Server::builder().layer(orca.clone());
        servers.spawn(server.add_service(TextService(move |_: &_| name.into())).serve(address));
        orca
    });
    fixture.control.put(config::service("api", &addresses)).await;
    for (is_out_of_band, idle) in [(false, 0), (true, 1)] {
        let settings = json!({
            "blackout_period": "0s", "weight_update_period": "0.1s",
            "enable_oob_load_report": is_out_of_band, "oob_reporting_period": "1s",
        });
        let name = "client_side_weighted_round_robin.v3.ClientSideWeightedRoundRobin";
        fixture.control.put(with_policy(name, settings)).await;
        layers[idle].set_application_utilization(0.01);
        layers[1 - idle].set_application_utilization(1.0);
        until("the idle backend to get most calls", async || {
            let mut of_idle = 0;
            for _ in 0..100 {
                let answer = text_grpc::call(fixture.channel.clone(), "Who", &[], WAIT_LIMIT).await;
                of_idle += usize::from(answer.is_ok_and(|name| name == ["a", "b"][idle]));
            }
            of_idle > 85
        })
        .await;
    }
}

async fn pick_first_stays_on_one_backend_until_it_fails(mut fixture: ChannelFixture) {
    let own = with_policy("pick_first.v3.PickFirst", json!({}));
    fixture.control.put(config::service("api", &fixture.at[..3]).into_iter().chain(own)).await;
    assert_eq!(fixture.spread(20).await, [(0, 20)].into());
    assert_eq!(fixture.backends[1].connections(), (0, 0));
    fixture.backends.remove(0);
    fixture.settles_on(&[1]).await;

    let _back = Backend::on(fixture.at[0], "", None).await;
    // The drops show that the new list is in use.
    let drops = json!({"drop_overloads": [{"category": "half", "drop_percentage": {"numerator": 50}}]});
    let longer = json!({"endpoints": [config::locality("a", 0, 1, &fixture.at)], "policy": drops});
    fixture.control.put([config::assignment("api", longer)]).await;
    fixture.fails_with(&["half"]).await;
    assert!(fixture.spread(100).await.keys().eq(&[1, usize::MAX]));
    fixture.control.put([config::endpoints("api", &fixture.at[3..])]).await;
    fixture.settles_on(&[3]).await;
}

async fn a_hash_key_keeps_its_calls_when_its_address_changes(mut fixture: ChannelFixture) {
    let keyed = |addresses: [SocketAddr; 2]| {
        let mut locality = config::locality("a", 0, 1, &addresses);
        for (index, key) in ["shard-0", "shard-1"].into_iter().enumerate() {
            locality["lb_endpoints"][index]["metadata"] =
                json!({"filter_metadata": {"envoy.lb": {"hash_key": key}}});
        }
        config::assignment("api", json!({"endpoints": [locality]}))
    };
    let own = [
        config::cluster("api", json!({"lb_policy": "RING_HASH"})),
        config::route(
            "api",
            json!({"cluster": "api", "hash_policy": [{"header": {"header_name": "x-user"}}]}),
        ),
    ];
    fixture.control.put(config::service("api", &[]).into_iter().chain(own)).await;
    let mut shards = Vec::new();
    for first in [0, 2] {
        fixture.control.put([keyed([fixture.at[first], fixture.at[first + 1]])]).await;
        fixture.settles_on(&[first, first + 1]).await;
        for user in 0..50 {
            shards.push(fixture.call(&[("x-user", &user.to_string())]).await.unwrap() - first);
        }
    }
    assert!(shards[..50] == shards[50..] && shards.contains(&0) && shards.contains(&1), "{shards:?}");
}

async fn calls_spill_over_in_proportion_to_failed_backends(mut fixture: ChannelFixture) {
    let localities =
        [config::locality("a", 0, 1, &fixture.at[..3]), config::locality("b", 1, 1, &fixture.at[3..])];
    let endpoints = json!({"endpoints": localities, "policy": {"overprovisioning_factor": 200}});
    fixture
        .control
        .put(config::service("api", &[]).into_iter().chain([config::assignment("api", endpoints)]))
        .await;
    fixture.settles_on(&[0, 1, 2]).await;
    fixture.backends.remove(0);
    fixture.backend_is(0, BackendState::Failed).await;
    assert!(fixture.spread(100).await.keys().eq(&[1, 2]));
    fixture.backends.remove(0);
    fixture.settles_on(&[2, 3]).await;
    let spread = fixture.spread(600).await;
    assert!((330..470).contains(&spread[&2]), "{spread:?}");
    let _back = Backend::on(fixture.at[0], "", None).await;
    fixture.settles_on(&[0, 2]).await;
}

async fn channels_of_a_process_share_a_limit_of_calls(mut fixture: ChannelFixture) {
    let limited = config::cluster("api", json!({"circuit_breakers": {"thresholds": [{"max_requests": 1}]}}));
    fixture.control.put(config::service("api", &fixture.at[..1]).into_iter().chain([limited])).await;
    let client = Client::builder(fixture.channel.client().bootstrap().clone()).build().unwrap();
    let other = Channel::builder("xds:///api").client(client).build().unwrap();
    let slow = tokio::spawn(call(other, &[("x-delay-ms", "100000")], WAIT_LIMIT));
    until("the slow call", async || fixture.backends[0].requests() == 1).await;
    assert_eq!(fixture.call(&[]).await.unwrap_err().code(), Code::Unavailable);
    slow.abort();
    fixture.settles_on(&[0]).await;
}
