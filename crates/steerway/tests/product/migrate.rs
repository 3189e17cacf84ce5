//! `steerway migrate --manifests`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;

pub(crate) const OBJECTS: &str = include_str!("kubernetes/migrate.yaml");
const WEB: &str = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}";

fn migrate(manifests: &str, flags: &[&str]) -> Output {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("all.yaml"), manifests).unwrap();
    fs::write(
        folder.path().join("contour.yaml"),
        "{enableExternalNameService: true, accesslog-format: json}",
    )
    .unwrap();
    let mut command = Command::new(STEERWAY);
    command.args(["migrate", "--manifests", "all.yaml"]).args(flags).current_dir(&folder).output().unwrap()
}

pub(crate) fn report(manifests: &str, flags: &[&str]) -> Value {
    let output = migrate(manifests, &[flags, &["--json"]].concat());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let is_unchanged = report["summary"]["differs"] == 0 && report["summary"]["refused"] == 0;
    assert_eq!(output.status.code(), Some(i32::from(!is_unchanged)));
    report
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    items(list).iter().find(|item| item["name"] == name).unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

/// By the name of each object, with `broken` for one that is refused and was already broken.
fn verdicts(report: &Value) -> BTreeMap<&str, &str> {
    let mut all = BTreeMap::new();
    for object in items(&report["objects"]) {
        let verdict = if object["already_broken"] == true { "broken" } else { text(&object["verdict"]) };
        all.insert(text(&object["name"]), verdict);
    }
    all
}

fn documents(objects: &[Value]) -> String {
    objects.iter().fold(format!("{WEB}\n"), |all, object| all + &format!("---\n{object}\n"))
}

fn ingress(name: &str, annotations: Value) -> Value {
    let path = json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "web", "port": {"number": 80}}}});
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name, "annotations": annotations},
        "spec": {"rules": [{"host": format!("{name}.test"), "http": {"paths": [path]}}]},
    })
}

fn proxy(name: &str) -> Value {
    json!({
        "apiVersion": "projectcontour.io/v1", "kind": "HTTPProxy", "metadata": {"name": name},
        "spec": {"virtualhost": {"fqdn": format!("{name}.test")}, "routes": [{"services": [{"name": "web", "port": 80}]}]},
    })
}

#[test]
fn each_object_is_judged_under_its_own_class() {
    let report = report(OBJECTS, &[]);
    let written: Vec<Value> = serde_saphyr::from_multiple(OBJECTS).unwrap();
    let expected = written.iter().map(|object| &object["metadata"]);
    let expected =
        expected.filter_map(|meta| Some((text(&meta["name"]), meta["labels"]["expected"].as_str()?)));
    assert_eq!(verdicts(&report), expected.collect(), "{report:#}");

    let [contour, nginx] = items(&report["classes"]) else { panic!("{report:#}") };
    assert_eq!(contour["serve_flags"], json!(["--ingress-class=contour", "--ingress-without-class"]));
    let flags = [
        "--ingress-class=public",
        "--ingress-defaults=nginx",
        "--ingress-shared-hosts",
        "--ingress-external-names",
    ];
    assert_eq!(nginx["serve_flags"], json!(flags));
    assert_has(&contour["differences"].to_string(), &["round robin"]);
    assert_has(&nginx["configuration"].to_string(), &["--nginx-configmap"]);

    let counts = |name: &str| {
        let row = named(&report["annotations"], &format!("nginx.ingress.kubernetes.io/{name}"));
        ["unchanged", "differs", "refused"].map(|verdict| row[verdict].as_u64().unwrap())
    };
    assert_eq!(counts("proxy-body-size"), [2, 0, 0]);
    assert_eq!(counts("limit-rate"), [0, 1, 0]);
    assert_eq!(counts("auth-secret"), [1, 0, 1]);

    let line = OBJECTS.lines().position(|line| line.ends_with("- name: gone")).unwrap() + 1;
    assert_eq!(named(&report["objects"], "half")["findings"][0]["at"], format!("all.yaml:{line}"));
}

#[test]
fn the_flags_that_it_names_lift_their_refusals() {
    let before = report(OBJECTS, &[]);
    for name in ["guest", "outside"] {
        let flag = text(&named(&before["objects"], name)["findings"][0]["flag"]);
        let mut expected = verdicts(&before);
        expected.insert(name, "unchanged");
        assert_eq!(verdicts(&report(OBJECTS, &[flag])), expected, "{flag}");
    }
}

#[test]
fn classes_that_are_given_together_compete_for_hosts() {
    let together = report(OBJECTS, &["--ingress-class=public,contour"]);
    assert_eq!(verdicts(&together)["same-host"], "refused");
    let only = report(OBJECTS, &["--only-class=public"]);
    assert!(items(&only["objects"]).iter().all(|object| object["class"] == "public"));
    let misspelt = migrate(OBJECTS, &["--only-class=publik"]);
    assert!(misspelt.status.code() == Some(1) && misspelt.stdout.is_empty(), "{misspelt:?}");
}

#[test]
fn a_controllers_configuration_holds_only_for_its_own_classes() {
    let configured = report(OBJECTS, &["--contour-config=contour.yaml", "--nginx-configmap=default/nginx"]);
    assert_eq!(verdicts(&configured), verdicts(&report(OBJECTS, &[])));
    assert_has(&configured["classes"][0].to_string(), &["accesslog-format", "--contour-config=contour.yaml"]);
    assert_has(
        &configured["classes"][1].to_string(),
        &["worker-processes", "--nginx-configmap=default/nginx"],
    );

    let with_firewall = OBJECTS.replace("worker-processes: \"4\"", "enable-modsecurity: \"true\"");
    for (manifests, flag) in
        [(&*with_firewall, "--nginx-configmap=default/nginx"), (OBJECTS, "--nginx-configmap=missing")]
    {
        let closed = report(manifests, &[flag]);
        assert_eq!(
            ["plain", "same-host"].map(|name| verdicts(&closed)[name]),
            ["refused", "unchanged"],
            "{flag}"
        );
    }
}

#[test]
fn an_object_without_a_class_goes_with_the_default_class_or_with_its_controller() {
    let default = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "spec": {"controller": "k8s.io/ingress-nginx"},
        "metadata": {"name": "edge", "annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}},
    });
    let bare = ingress("bare", json!({}));
    let for_nginx = ingress("bare", json!({"nginx.ingress.kubernetes.io/ssl-redirect": "false"}));
    for (objects, classes) in [
        (vec![bare.clone()], &["steerway"][..]),
        (vec![for_nginx], &["nginx"]),
        (vec![bare.clone(), proxy("root")], &["contour", "contour"]),
        (vec![bare, proxy("root"), default], &["contour", "edge"]),
    ] {
        let report = report(&documents(&objects), &[]);
        assert_eq!(
            Vec::from_iter(items(&report["objects"]).iter().map(|object| text(&object["class"]))),
            classes
        );
        assert_eq!(report["summary"]["unchanged"], classes.len());
    }
}

#[test]
fn an_invalid_policy_or_manifest_refuses_its_object() {
    let policy = json!({
        "apiVersion": "policy.steerway/v1alpha1", "kind": "RoutePolicy", "metadata": {"name": "office"},
        "spec": {"targetRefs": [{"group": "networking.k8s.io", "kind": "Ingress", "name": "guarded"}], "allow_ips": ["nonsense"]},
    });
    let mut invalid = proxy("invalid");
    invalid["spec"]["routes"][0]["services"][0]["port"] = json!(0);
    let report = report(&documents(&[ingress("guarded", json!({})), policy, invalid]), &[]);
    assert_eq!(verdicts(&report), [("guarded", "refused"), ("invalid", "broken")].into());
}

#[test]
fn the_text_has_each_verdict_and_neither_a_secret_nor_a_control_character() {
    let odd = ingress("odd", json!({"kubernetes.io/ingress.class": "a\u{1b}[2J\nSummary; reboot"}));
    let output = migrate(&format!("{OBJECTS}---\n{odd}"), &[]);
    let printed = stdout(&output);
    assert_eq!(output.status.code(), Some(1));
    assert_has(
        &printed,
        &[
            "Ingress default/plain works unchanged",
            "Ingress default/slowed differs",
            "Ingress default/odd is refused",
            "already broken: the Service default/missing does not exist",
            "steerway serve --kubernetes --ingress-class=contour --ingress-without-class\n",
        ],
    );
    assert_eq!(printed.matches("\nSummary").count(), 1, "{printed}");
    assert!(!printed.contains('\u{1b}') && !printed.contains("--ingress-class=a"), "{printed}");
    for all in [printed, report(OBJECTS, &[]).to_string()] {
        assert!(!all.contains("not-to-be-printed") && !all.contains("W6ph5"), "{all}");
    }
    assert_eq!(migrate("", &[]).status.code(), Some(1));
    assert_eq!(migrate(OBJECTS, &["--no-ingress"]).status.code(), Some(2));
}

#[test]
fn five_thousand_objects_are_judged() {
    let annotations =
        json!({"kubernetes.io/ingress.class": "nginx", "nginx.ingress.kubernetes.io/enable-cors": "true"});
    let pair = |index| [ingress(&format!("i{index}"), annotations.clone()), proxy(&format!("p{index}"))];
    let report = report(&documents(&Vec::from_iter((0..2500).flat_map(pair))), &[]);
    assert_eq!(report["summary"], json!({"unchanged": 5000, "differs": 0, "refused": 0}));
}
