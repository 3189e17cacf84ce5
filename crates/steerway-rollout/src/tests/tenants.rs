use super::*;

#[test]
fn of_several_tenants_only_the_one_whose_change_is_rejected_halts() {
    let mut fleet = TestFleet::new(2, 1, &of_tenants(&[("a", "old"), ("b", "old"), ("c", "old")]));
    fleet.edit(&of_tenants(&[("a", "new"), ("b", REJECTED), ("c", "new")]));
    fleet.run(BAKE + Duration::from_secs(4));
    assert_eq!(fleet.services(), ["new old new"; 2]);
    assert_eq!(fleet.replicas[1].halted(fleet.now), ["b"]);
}

#[test]
fn a_steady_flow_of_one_tenants_changes_gets_through_and_delays_no_other() {
    let mut fleet = TestFleet::new(1, 2, &of_tenants(&[("a", "0"), ("b", "old")]));
    let mut promoted = Vec::new();
    for second in 1..=100 {
        fleet.edit(&of_tenants(&[("a", &second.to_string()), ("b", "new")]));
        fleet.run(Duration::from_secs(1));
        let last = routes_of(&fleet.replicas[0].served[&None])
            .iter()
            .map(|route| route.backends()[0].service.to_string());
        let [of_a, of_b]: [_; 2] = Vec::from_iter(last).try_into().unwrap();
        assert_eq!(of_b == "new", second > BAKE.as_secs());
        // Only a version that has had a whole bake time to itself goes to all, and within three.
        let age = second - of_a.parse::<u64>().unwrap();
        assert!(
            of_a == "0" || (BAKE.as_secs() - 1..=3 * BAKE.as_secs()).contains(&age),
            "{of_a} at {second}"
        );
        promoted.push(of_a);
    }
    promoted.dedup();
    assert!(promoted.len() >= 5, "{promoted:?}");
}

#[test]
fn the_settings_of_a_shared_service_are_a_change_of_its_own_namespace() {
    const SHARED: &str = "web.b.svc.cluster.local:80";
    let with = |settings: &[&str]| Proxy {
        service_settings: settings.iter().map(|name| ((*name).into(), Arc::default())).collect(),
        ..Proxy::clone(&of_tenants(&[("a", SHARED), ("b", SHARED), ("c", SHARED)]))
    };
    let owners = crate::config::new_services(&with(&[]), &with(&[SHARED]));
    assert!(owners.keys().map(|tenant| &**tenant).eq(["b"]));
}
