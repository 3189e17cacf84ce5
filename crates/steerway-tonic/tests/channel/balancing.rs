//! Which backend of a cluster a call goes to.

use super::*;

scenarios!(
    localities_get_their_weights_and_unhealthy_endpoints_nothing,
    least_request_avoids_a_busy_backend,
    a_ring_moves_only_the_keys_of_a_dead_backend,
    outliers_are_ejected_by_either_rule_and_come_back,
    a_whole_priority_is_ejected_and_comes_back_when_enforcement_ends,
    invalid_resources_are_rejected_and_the_last_good_ones_stay,
);

pub(super) fn policy(name: &str, fields: Value) -> Value {
    json!({"typed_extension_config": {"name": "p", "typed_config": typed(&format!("load_balancing_policies.{name}"), fields)}})
}

async fn localities_get_their_weights_and_unhealthy_endpoints_nothing(mut fixture: ChannelFixture) {
    let mut light = config::locality("b", 0, 1, &fixture.at[1..]);
    light["lb_endpoints"][2]["health_status"] = "DRAINING".into();
    let endpoints = config::assignment(
        "api",
        json!({"endpoints": [config::locality("a", 0, 3, &fixture.at[..1]), light]}),
    );
    fixture.control.put(config::service("api", &[]).into_iter().chain([endpoints])).await;
    fixture.settles_on(&[0, 1, 2]).await;
    let spread = fixture.spread(600).await;
    assert!((385..515).contains(&spread[&0]) && spread[&1].abs_diff(spread[&2]) <= 1, "{spread:?}");

    // Without wrr_locality around it, a listed policy knows no localities.
    let flat = json!({"policies": [policy("maglev.v3.Maglev", json!({})), policy("round_robin.v3.RoundRobin", json!({}))]});
    fixture.control.put([config::cluster("api", json!({"load_balancing_policy": flat}))]).await;
    until("an even spread", async || fixture.spread(60).await == [(0, 20), (1, 20), (2, 20)].into()).await;
}

async fn least_request_avoids_a_busy_backend(mut fixture: ChannelFixture) {
    let inner = json!({"policies": [policy("least_request.v3.LeastRequest", json!({"choice_count": 10}))]});
    let list = json!({"policies": [policy("wrr_locality.v3.WrrLocality", json!({"endpoint_picking_policy": inner}))]});
    fixture.serve(1).await;
    let _busy = tokio::spawn(call(fixture.channel.clone(), &[("x-delay-ms", "100000")], WAIT_LIMIT));
    until("the slow call to start", async || fixture.channel.status().backends[0].active_calls == 1).await;
    for fields in [
        json!({"load_balancing_policy": list}),
        json!({"lb_policy": "LEAST_REQUEST", "least_request_lb_config": {"choice_count": 10}}),
    ] {
        fixture
            .control
            .put([config::cluster("api", fields), config::endpoints("api", &fixture.at[..2])])
            .await;
        fixture.settles_on(&[1]).await;
        fixture.control.put([config::cluster("api", json!({}))]).await;
        fixture.settles_on(&[0, 1]).await;
    }
}

async fn a_ring_moves_only_the_keys_of_a_dead_backend(mut fixture: ChannelFixture) {
    let rewrite = json!({"pattern": {"regex": r"^(\w+)-.*"}, "substitution": r"\1"});
    let hash =
        json!([{"cookie": {"name": "c"}}, {"header": {"header_name": "x-user", "regex_rewrite": rewrite}}]);
    let own = [
        config::cluster("api", json!({"lb_policy": "RING_HASH"})),
        config::route("api", json!({"cluster": "api", "hash_policy": hash})),
    ];
    fixture.control.put(config::service("api", &fixture.at[..3]).into_iter().chain(own)).await;
    let places = async |fixture: &ChannelFixture, suffix: &str| {
        let mut places = Vec::new();
        for user in 0..60 {
            places.push(fixture.call(&[("x-user", &format!("u{user}{suffix}"))]).await.unwrap());
        }
        places
    };
    fixture.settles_on(&[0, 1, 2]).await;
    let before = places(&fixture, "").await;
    assert_eq!(places(&fixture, "-phone").await, before);
    fixture.backends.remove(0);
    fixture.backend_is(0, BackendState::Failed).await;
    assert!(
        before.contains(&0)
            && before.iter().zip(places(&fixture, "").await).all(|(&old, new)| if old == 0 {
                new != 0
            } else {
                new == old
            })
    );
}

async fn outliers_are_ejected_by_either_rule_and_come_back(mut fixture: ChannelFixture) {
    fixture.serve(4).await;
    for mut rule in [
        json!({"success_rate_minimum_hosts": 4, "success_rate_request_volume": 2, "success_rate_stdev_factor": 1000}),
        json!({"enforcing_success_rate": 0, "enforcing_failure_percentage": 100, "failure_percentage_minimum_hosts": 4, "failure_percentage_request_volume": 2}),
    ] {
        rule["interval"] = "0.2s".into();
        rule["base_ejection_time"] = "0.5s".into();
        fixture.control.put([config::cluster("api", json!({"outlier_detection": rule}))]).await;
        fixture.backends[0].fail_next(usize::MAX);
        fixture.settles_on(&[1, 2, 3]).await;
        fixture.backends[0].fail_next(0);
        fixture.settles_on(&[0, 1, 2, 3]).await;
    }
}

async fn a_whole_priority_is_ejected_and_comes_back_when_enforcement_ends(mut fixture: ChannelFixture) {
    fixture.serve(2).await;
    let enforced = |percent| {
        let rule = json!({
            "interval": "0.2s", "base_ejection_time": "300s", "max_ejection_percent": 50, "enforcing_success_rate": 0,
            "enforcing_failure_percentage": percent, "failure_percentage_minimum_hosts": 1, "failure_percentage_request_volume": 2,
        });
        config::cluster("api", json!({"outlier_detection": rule}))
    };
    let priorities =
        [config::locality("a", 0, 1, &fixture.at[..2]), config::locality("b", 1, 1, &fixture.at[2..])];
    fixture.control.put([enforced(100), config::assignment("api", json!({"endpoints": priorities}))]).await;
    fixture.backends[..2].iter().for_each(|backend| backend.fail_next(usize::MAX));
    fixture.settles_on(&[2, 3]).await;
    fixture.backends[..2].iter().for_each(|backend| backend.fail_next(0));
    fixture.control.put([enforced(0)]).await;
    fixture.settles_on(&[0, 1]).await;
}

async fn invalid_resources_are_rejected_and_the_last_good_ones_stay(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let one = |zone, priority| config::locality(zone, priority, 1, &fixture.at[1..2]);
    let endpoints = |localities| config::assignment("api", json!({"endpoints": localities}));
    let cors = json!({"name": "cors", "typed_config": typed("filters.http.cors.v3.Cors", json!({}))});
    for (resource, words) in [
        (endpoints(json!([one("a", 0), one("b", 0)])), "stands twice"),
        (endpoints(json!([one("a", 1)])), "priority 0 is missing"),
        (config::cluster("api", json!({"type": "STATIC"})), "must be EDS"),
        (config::cluster("api", json!({"outlier_detection": {"max_ejection_percent": 101}})), "above 100"),
        (config::route("api", json!({"cluster": "api", "retry_policy": {"num_retries": 0}})), "num_retries"),
        (config::routes("api", json!([{"match": {"safe_regex": {"regex": "a)|(b"}}}])), "regex"),
        (config::listener("api", vec![cors]), "not marked is_optional"),
    ] {
        fixture.control.put(config::service("api", &fixture.at[..1]).into_iter().chain([resource])).await;
        until(words, async || {
            fixture.channel.status().problems.iter().any(|problem| problem.contains(words))
        })
        .await;
        assert_eq!(fixture.call(&[]).await.unwrap(), 0);
    }
}
