//! Seeded tests of random route tables, whose tenants share hosts and paths.

use std::cmp::Reverse;

use fastrand::Rng;
use steerway_inspect::{PathMatcher, describe};
use steerway_model::HostPattern;
use steerway_policy::Policy;
use steerway_policy::body_limit::MaxRequestBody;

use super::*;
use crate::config::{Differences, mix, tenant_of_route};
use crate::desired::Desired;
use crate::unstaged;

const SEEDS: u64 = 2000;
const TENANTS: [&str; 3] = ["a", "b", "c"];
const HOSTS: [&str; 3] = ["", "*.test", "x.test"];
const PATHS: [&str; 6] = ["/", "/a", "/a/b", "/a/b/c", "/a/d", "/e"];

fn random_route(random: &mut Rng, has_guards: bool) -> Route {
    let (tenant, path) = (random.choice(TENANTS).unwrap(), random.choice(PATHS).unwrap());
    let mut route = route(tenant, path, &format!("{tenant}{}", random.u8(..3)));
    route
        .matches
        .hosts
        .extend(random.choice(HOSTS).filter(|host| !host.is_empty()).map(|host| HostPattern(host.into())));
    match random.u8(..if has_guards { 12 } else { 1 }) {
        1 => route.matches.path = PathMatch::Regex(format!(".*{}", path)),
        2 => route.matches.path = PathMatch::Exact(path.into()),
        3 => route.action = Action::respond(403),
        _ => {}
    }
    if has_guards && random.u8(..3) == 0 {
        MaxRequestBody(random.u64(1..4)).attach(&mut route.policies);
    }
    route
}

/// Returns the routes before and after a few edits. No two of one side have the same match.
fn random_edit(random: &mut Rng, has_guards: bool) -> [Vec<Route>; 2] {
    let old: Vec<_> = (0..random.usize(..8)).map(|_| random_route(random, has_guards)).collect();
    let mut new = old.clone();
    new.retain(|_| random.u8(..4) > 0);
    for _ in 0..random.usize(..4) {
        new.insert(random.usize(..=new.len()), random_route(random, has_guards));
    }
    [old, new].map(|mut routes| {
        let mut seen = std::collections::HashSet::new();
        routes.retain(|route| seen.insert(route.matches.clone()));
        routes
    })
}

fn requests() -> impl Iterator<Item = (&'static str, &'static str)> {
    ["x.test", "y.test", "other"]
        .into_iter()
        .flat_map(|host| PATHS.into_iter().chain(["/z/a/b"]).map(move |path| (host, path)))
}

fn first_match<'a>(
    proxy: &'a Proxy,
    (host, path): (&str, &str),
    paths: &mut PathMatcher,
) -> Option<&'a Route> {
    let has_host = |hosts: &[HostPattern]| {
        hosts.is_empty() || hosts.iter().any(|own| own.covers(&HostPattern(host.into())))
    };
    routes_of(proxy)
        .iter()
        .map(Arc::as_ref)
        .find(|route| has_host(&route.matches.hosts) && paths.matches(&route.matches.path, path))
}

/// The largest body that reaches a backend.
fn admitted(route: &Route) -> u64 {
    let limit = MaxRequestBody::get(&route.policies).map_or(u64::MAX, |limit| limit.0);
    if route.backends().is_empty() { 0 } else { limit }
}

fn outline(proxy: &Proxy) -> Vec<String> {
    let line = |route: &Arc<Route>| {
        let service = route.backends().first().map(|backend| &backend.service);
        format!(
            "{} {}: {service:?} up to {}",
            tenant_of_route(route),
            describe::matches(&route.matches),
            admitted(route)
        )
    };
    routes_of(proxy).iter().map(line).collect()
}

fn desired(proxy: &Arc<Proxy>) -> Desired {
    Desired::new(proxy, &Ir::default(), &|_| Origin::Generated)
}

#[test]
fn no_request_passes_an_older_table_that_a_current_guard_refuses() {
    let mut paths = PathMatcher::default();
    for seed in 0..SEEDS {
        let [old, new] = random_edit(&mut Rng::with_seed(seed), true).map(|routes| desired(&proxy(routes)));
        let served = unstaged::apply(&old.config, &old.config, &new);
        for request in requests() {
            let [before, served, current] =
                [&old.config, &served, &new.config].map(|side| first_match(side, request, &mut paths));
            if let Some((served, current)) = served.zip(current) {
                assert!(admitted(served) <= admitted(current), "seed {seed}, {request:?}");
            }
            assert!(before.is_none() || served.is_some(), "seed {seed}, {request:?}");
        }
        let again = unstaged::apply(&served, &served, &new);
        assert!(
            again == served,
            "seed {seed}: {:#?}",
            [&old.config, &new.config, &served, &again].map(|side| outline(side))
        );
    }
}

#[test]
fn a_guard_for_all_routes_takes_no_new_backend_with_it() {
    let mut paths = PathMatcher::default();
    for seed in 0..SEEDS {
        let [old, mut new] = random_edit(&mut Rng::with_seed(seed), false);
        // An old route that no current one covers would not get the guard.
        new.push(route("a", "/", "rest"));
        new.iter_mut().for_each(|route| MaxRequestBody(1).attach(&mut route.policies));
        let [old, new] = [old, new].map(|routes| desired(&proxy(routes)));
        let served = unstaged::apply(&old.config, &old.config, &new);
        for request in requests() {
            let [before, served] = [&old.config, &served]
                .map(|side| first_match(side, request, &mut paths).map(|route| &route.action));
            assert_eq!(before, served, "seed {seed}, {request:?}");
        }
    }
}

#[test]
fn a_mix_routes_as_if_only_those_tenants_had_edited_and_leaves_them_nothing_to_stage() {
    let ordered = |mut routes: Vec<Route>| {
        routes.sort_by_key(|route| {
            let Match { hosts, path, .. } = &route.matches;
            (Reverse((HostPattern::specificity(hosts.first()), path.text().len())), route.name.clone())
        });
        desired(&proxy(routes)).config
    };
    let mut paths = PathMatcher::default();
    for seed in 0..SEEDS {
        let [old, new] = random_edit(&mut Rng::with_seed(seed), false);
        let takes = |tenant: &str| tenant == "a" || tenant == "b" && seed % 2 == 0;
        let of_side = |routes: &[Route], is_new| {
            Vec::from_iter(routes.iter().filter(|route| takes(tenant_of_route(route)) == is_new).cloned())
        };
        let expected = ordered([of_side(&old, false), of_side(&new, true)].concat());
        let (old, new) = (ordered(old), ordered(new));
        let mixed = mix(&old, &new, &takes);
        for request in requests() {
            // Which of two tenants wins one match is a matter of their objects' ages.
            let [mixed, expected] = [&mixed, &expected]
                .map(|side| first_match(side, request, &mut paths).map(|route| &route.matches));
            assert_eq!(mixed, expected, "seed {seed}, {request:?}");
        }
        let [to_new, from_old] =
            [(&mixed, &new), (&old, &mixed)].map(|(a, b)| Differences::between(a, b, &BTreeMap::new()));
        assert!(
            TENANTS.iter().all(|tenant| if takes(tenant) {
                !to_new.has(tenant)
            } else {
                !from_old.has(tenant)
            }),
            "seed {seed}"
        );
    }
}

#[test]
fn beside_a_halted_change_the_others_end_and_no_guard_is_lost() {
    let mut paths = PathMatcher::default();
    for seed in 0..SEEDS / 10 {
        let [old, new] = random_edit(&mut Rng::with_seed(seed), true).map(proxy);
        let mut fleet = TestFleet::new(1, 2, &old);
        fleet.edit(&new);
        let is_halted =
            fleet.replicas[0].rollouts.command(Command::Abort, PROXY, Some("a"), "a test", fleet.now).is_ok();
        for _ in 0..5 {
            fleet.run(BAKE / 2);
            for (served, request) in
                fleet.replicas[0].served.values().flat_map(|served| requests().map(move |one| (served, one)))
            {
                let [served, current] =
                    [served, &new].map(|side| first_match(side, request, &mut paths).map(admitted));
                assert!(current.is_none() || served <= current, "seed {seed}, {request:?}");
            }
        }
        let left = fleet.replicas[0].rollouts.statuses(fleet.now);
        assert!(
            left.len() <= is_halted.into() && fleet.replicas[0].halted(fleet.now).len() == left.len(),
            "seed {seed}: {left:?}"
        );
    }
}

#[test]
fn every_edit_ends_with_all_envoys_on_the_sources() {
    for seed in 0..SEEDS / 10 {
        let [old, new] = random_edit(&mut Rng::with_seed(seed), true).map(proxy);
        let mut fleet = TestFleet::new(1, 2, &old);
        fleet.edit(&new);
        fleet.run(3 * BAKE);
        assert!(
            fleet.replicas[0].rollouts.statuses(fleet.now).is_empty(),
            "seed {seed}: {:#?}",
            [&old, &new, &fleet.replicas[0].served[&None]].map(|side| outline(side))
        );
        assert!(
            fleet.replicas[0].served.values().all(|served| routes_of(served) == routes_of(&new)),
            "seed {seed}"
        );
    }
}
