//! Ingresses with the annotations and the ConfigMap of ingress-nginx. Most checks are in the files of `cases/`.

mod auth_servers;
mod cases;
mod locations;
mod login;
mod requests;
mod scenarios;
mod site;

use steerway_kubernetes::nginx::{ANNOTATIONS, CONFIG_KEYS};

use self::cases::Case;
use self::site::Site;
use super::*;

const ROUTING: &str = "routing";
const ACCESS: &str = "access";
const BACKENDS: &str = "backends";
const SAFETY: &str = "safety";
const CONFIG_MAP: &str = "config-map";

const NGINX: &[&str] = &["--ingress-class", "nginx"];

/// Checks the cases under ingress-nginx's defaults, and then those that do not need them under Steerway's.
async fn check_under_both_defaults(files: &[&str]) {
    let cases: Vec<_> = files.iter().flat_map(|file| Case::in_file(file)).collect();
    let mut site = Site::with(&cases).await;
    let proxy = site.start(NGINX).await;
    site.check(&proxy, cases.iter()).await;
    drop(proxy);
    let proxy = site.start(&[NGINX, &["--ingress-defaults", "steerway"]].concat()).await;
    site.check(&proxy, cases.iter().filter(|case| !case.needs_defaults && case.scenario.is_none())).await;
}

#[test]
fn annotations_route_redirect_and_reach_backends_as_under_ingress_nginx() {
    in_own_network(async { check_under_both_defaults(&[ROUTING, BACKENDS]).await });
}

#[test]
fn annotations_guard_routes_and_give_a_tenant_nothing_of_others() {
    in_own_network(async { check_under_both_defaults(&[ACCESS, SAFETY]).await });
}

#[test]
fn the_config_map_applies_to_every_ingress_as_it_changes() {
    in_own_network(async {
        let cases = Case::in_file(CONFIG_MAP);
        let mut site = Site::with(&cases).await;
        let proxy = site.start(&[NGINX, &["--nginx-configmap", "other/controller"]].concat()).await;
        assert_eq!(get("first.test", "/").await, "500");
        has_event(&site.cluster, &["first: UnsupportedAccessRule", "--nginx-configmap", "does not exist"])
            .await;
        site.check(&proxy, cases.iter()).await;
    });
}

#[test]
fn every_supported_annotation_and_key_has_a_case() {
    let cases = [ROUTING, ACCESS, BACKENDS, CONFIG_MAP].map(Case::in_file);
    let checked =
        || cases.iter().flatten().filter(|case| !case.requests.is_empty() || case.scenario.is_some());
    let annotations: BTreeSet<_> = checked().flat_map(Case::annotation_names).collect();
    let keys: BTreeSet<_> =
        checked().flat_map(|case| case.config.iter().flatten()).map(|(key, _)| &**key).collect();
    for (table, tested) in [(ANNOTATIONS, annotations), (CONFIG_KEYS, keys)] {
        let supported = table.iter().filter(|entry| entry.support.is_supported()).map(|entry| entry.name);
        assert_eq!(Vec::from_iter(supported.filter(|name| !tested.contains(name))), [""; 0]);
    }
    assert!(ANNOTATIONS.iter().filter(|entry| entry.support.is_supported()).count() >= 90);
}
