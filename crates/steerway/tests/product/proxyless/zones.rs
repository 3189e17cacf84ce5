//! `prefer_zone`, for Envoy and for gRPC.

use std::time::Duration;

use testkit::faults::callers::{DEADLINE, Grpc, steadily};
use testkit::text_grpc;

use super::*;

const ALL: [&str; 4] = ["a1", "a2", "b1", "b2"];

with_both_clients!(calls_spill_over_as_the_sources_mark_backends_unhealthy);
in_both_variants!(envoy_uses_its_own_zone_and_spills_over);

const EIGHT_AND_TWO: [&str; 10] = ["a1", "a2", "a3", "a4", "a5", "a6", "a7", "a8", "b1", "b2"];

/// How many of the zone's eight backends are unhealthy, and the percentage of its calls that then leave it.
const SPILLS: [(usize, u64); 5] = [(4, 0), (5, 25), (6, 50), (8, 100), (0, 0)];

/// Six standard deviations are at most 95 of 1,000 calls.
fn assert_spill(elsewhere: u64, percent: u64) {
    let tolerance = if percent.is_multiple_of(100) { 0 } else { 95 };
    assert!(elsewhere.abs_diff(percent * 10) <= tolerance, "{elsewhere} of 1,000 calls, and not {percent}%");
}

fn expected_backends(unhealthy: usize, percent: u64) -> &'static [&'static str] {
    &EIGHT_AND_TWO[unhealthy..if percent == 0 { 8 } else { 10 }]
}

async fn calls_spill_over_as_the_sources_mark_backends_unhealthy(kind: ClientKind) {
    let lab = Lab::with(&zoned(&EIGHT_AND_TWO, &[]));
    let _backends = lab.zoned_backends(&EIGHT_AND_TWO).await;
    let serve = lab.serve().await;
    let mut client = AnyClient::start(kind, &lab.grpc_bootstrap(&["--zone", "a"]));
    for (unhealthy, percent) in SPILLS {
        lab.write(&zoned(&EIGHT_AND_TWO, &EIGHT_AND_TWO[..unhealthy]));
        assert_eq!(client.settles_with("api", json!({}), expected_backends(unhealthy, percent)).await, 0);
        let calls = client.call("api", 1000).await;
        assert_spill(
            calls.iter().filter(|(name, _)| name.starts_with('b')).map(|(_, count)| count).sum(),
            percent,
        );
    }
    assert_eq!(serve.metric("steerway_xds_nacks_total").await, 0);
}

async fn envoy_uses_its_own_zone_and_spills_over(flags: &[&str]) {
    let lab = Lab::with(&zoned(&EIGHT_AND_TWO, &[]));
    let _backends = lab.zoned_backends(&EIGHT_AND_TWO).await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(&[flags, &["--zone", "a"]].concat()).await;
    for (unhealthy, percent) in SPILLS {
        lab.write(&zoned(&EIGHT_AND_TWO, &EIGHT_AND_TWO[..unhealthy]));
        lab.settles_on("/", expected_backends(unhealthy, percent)).await;
        let mut elsewhere = 0;
        for _ in 0..25 {
            elsewhere +=
                lab.outcomes("/", &[]).await.iter().filter(|name| name.starts_with('b')).count() as u64;
        }
        assert_spill(elsewhere, percent);
    }
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn the_death_of_a_zone_loses_at_most_two_calls_of_envoy_and_of_the_channel() {
    let lab = Lab::with(&zoned(&ALL, &[]));
    let mut backends = lab.zoned_backends(&ALL).await;
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(&["--zone", "a"]).await;
    let bootstrap = steerway_tonic::Bootstrap::from_json(&lab.grpc_bootstrap(&["--zone", "a"])).unwrap();
    let client = steerway_tonic::Client::builder(bootstrap).build().unwrap();
    let channel = steerway_tonic::Channel::builder("xds:///api").client(client).build().unwrap();
    let through_envoy = Grpc::to(lab.at(8080)).await;
    let direct = || {
        let channel = channel.clone();
        async { Ok(text_grpc::call(channel, "Who", &[], DEADLINE).await.is_ok()) }
    };
    let kill = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(
            backends.iter().map(|backend| backend.requests() > 0).collect::<Vec<_>>(),
            [true, true, false, false]
        );
        backends.drain(..2).for_each(drop);
    };
    let (of_envoy, of_channel, ()) = tokio::join!(
        steadily(5, DEADLINE, || through_envoy.clone().call(&[])),
        steadily(5, DEADLINE, direct),
        kill
    );
    assert!(of_envoy.lost <= 2 && of_channel.lost <= 2, "{of_envoy:?} {of_channel:?}");
}

#[tokio::test]
async fn a_client_without_a_zone_or_without_backends_in_it_uses_all_and_an_agent_lends_its_zone() {
    let lab = Lab::with(&zoned(&ALL, &[]));
    let _backends = lab.zoned_backends(&ALL).await;
    let serve = lab.serve().await;
    let agent = lab.agent(&["--zone", "b"]).await;
    let through_agent = agent.xds.to_string();
    let cases: [(&[&str], &[&str]); 5] = [
        (&[], &ALL),
        (&["--zone", "c"], &ALL),
        (&["--zone", "b", "--node-id", "direct"], &ALL[2..]),
        (&["--server", &through_agent], &ALL[2..]),
        (&["--server", &through_agent, "--zone", "a"], &ALL[..2]),
    ];
    let mut clients = Vec::new();
    for (flags, expected) in cases {
        let mut client = AnyClient::start(ClientKind::Core, &lab.grpc_bootstrap(flags));
        client.settles_on("api", expected).await;
        clients.push(client);
    }
    says(&serve, &["explain", "direct"], &["it is in the zone b"]).await;

    lab.write(&zoned(&ALL, &[]).replace("\"prefer_zone\":true", "\"prefer_zone\":false"));
    for client in &mut clients {
        client.settles_on("api", &ALL).await;
    }
}
