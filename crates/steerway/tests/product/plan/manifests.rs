use super::*;

const WEB: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}";
const TO_WEB: &str = "backendRefs: [{name: web, port: 80}]";

fn object(version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!("{{apiVersion: {version}, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}")
}

fn gateway_object(kind: &str, name: &str, spec: &str) -> String {
    object("gateway.networking.k8s.io/v1", kind, name, spec)
}

/// Each listener is a name, a protocol and a host.
fn gateway(listeners: &[(&str, &str, &str)]) -> String {
    let listener = |(name, protocol, host): &(&str, &str, &str)| {
        let port = if *protocol == "HTTP" { "80" } else { "443, tls: {certificateRefs: [{name: cert}]}" };
        format!("{{name: {name}, protocol: {protocol}, hostname: '{host}', port: {port}}}")
    };
    let listeners: Vec<_> = listeners.iter().map(listener).collect();
    gateway_object(
        "Gateway",
        "edge",
        &format!("gatewayClassName: steerway, listeners: [{}]", listeners.join(", ")),
    )
}

fn route(paths: &[&str]) -> String {
    let rules: Vec<_> =
        paths.iter().map(|path| format!("{{matches: [{{path: {{value: {path}}}}}], {TO_WEB}}}")).collect();
    gateway_object(
        "HTTPRoute",
        "web",
        &format!("parentRefs: [{{name: edge}}], rules: [{}]", rules.join(", ")),
    )
}

fn policy(target: &str, keys: &str) -> String {
    object(
        "policy.steerway/v1alpha1",
        "RoutePolicy",
        "p",
        &format!("targetRefs: [{{group: gateway.networking.k8s.io, {target}}}], {keys}"),
    )
}

fn on_listener(name: &str, keys: &str) -> String {
    policy(&format!("kind: Gateway, name: edge, sectionName: {name}"), keys)
}

async fn output(old: &[&str], new: &[&str]) -> Output {
    let identity = Authority::named("test").issue("*.test");
    let data = json!({"tls.crt": identity.cert.pem(), "tls.key": identity.key.serialize_pem()});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": "cert"}, "stringData": data});
    let [old, new] = [old, new].map(|objects| match objects {
        [] => Lab::with("{apiVersion: v1, kind: List, items: []}"),
        _ => Lab::with(&[objects, &[WEB, &secret.to_string()]].concat().join("\n---\n")),
    });
    run(&["plan", "--json", "--manifests", folder(&new), "--from-manifests", folder(&old)]).await
}

async fn between(old: &[&str], new: &[&str]) -> Value {
    let output = output(old, new).await;
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[tokio::test]
async fn a_path_of_an_ingress_is_one_change_on_both_listeners() {
    let ingress = |paths: &[(&str, &str)]| {
        let path = |(path, service): &(&str, &str)| {
            format!(
                "{{path: {path}, pathType: Prefix, backend: {{service: {{name: {service}, port: {{number: 80}}}}}}}}"
            )
        };
        let rules = format!(
            "[{{host: shop.test, http: {{paths: [{}]}}}}]",
            paths.iter().map(path).collect::<Vec<_>>().join(", ")
        );
        object(
            "networking.k8s.io/v1",
            "Ingress",
            "shop",
            &format!("ingressClassName: steerway, rules: {rules}"),
        )
    };
    let old = ingress(&[("/a", "web"), ("/b", "web"), ("/c", "web")]);
    let plan = between(&[&old], &[&ingress(&[("/b", "web"), ("/c", "wbe")])]).await;
    assert_eq!(changes(&plan), ["removed route ingress/default/shop", "changed route ingress/default/shop"]);
    assert_eq!(lines(&plan["risks"], &["kind"]), ["not_served", "route_fails"]);
    assert_has(&plan.to_string(), &["main.yaml:1", "the Service default/wbe does not exist"]);
    assert_eq!(
        changes(&between(&[], &[&old]).await)
            .iter()
            .filter(|change| change.starts_with("added route"))
            .count(),
        3
    );
}

#[tokio::test]
async fn one_edit_is_one_change_however_many_listeners_and_rules_have_it() {
    let (a, b) = (("a", "HTTP", "a.test"), ("b", "HTTP", "b.test"));
    let (edge, three) = (gateway(&[a, b, ("c", "HTTPS", "c.test")]), route(&["/a", "/bb", "/ccc"]));
    let on_route = policy("kind: HTTPRoute, name: web", "timeout: 1s");
    let on_gateway = policy("kind: Gateway, name: edge", "timeout: 1s");
    for (new, expected) in [
        (&[&*edge, &route(&["/bb", "/ccc"])][..], "removed route httproute/default/web/rule/0"),
        (&[&edge, &route(&["/aaaaa", "/bb", "/ccc"])], "changed route httproute/default/web/rule/0"),
        (&[&edge, &three, &on_route], "added policy timeout"),
        (&[&edge, &three, &on_gateway], "added policy timeout"),
    ] {
        assert_eq!(changes(&between(&[&edge, &three], new).await), [expected]);
    }
    let old = [&*gateway(&[a, b]), &three, &on_listener("a", "timeout: 1s")];
    assert!(changes(&between(&old, &[&gateway(&[b, a]), old[1], old[2]]).await).is_empty());
    let retargeted = between(&old, &[old[0], old[1], &on_listener("b", "timeout: 1s")]).await;
    assert_eq!(changes(&retargeted), ["removed policy timeout", "added policy timeout"]);
}

#[tokio::test]
async fn a_host_that_comes_to_another_listener_may_lose_its_guard() {
    let web = route(&["/"]);
    for protocol in ["HTTP", "HTTPS"] {
        let (wide, exact) = (("wide", protocol, "*.test"), ("exact", protocol, "admin.test"));
        for (old, new, guarded, is_lost) in [
            (&[wide][..], &[wide, exact][..], "wide", true),
            (&[wide, exact], &[wide], "exact", true),
            (&[exact], &[wide, exact], "exact", false),
            (&[wide, exact], &[wide], "wide", false),
        ] {
            let guard = on_listener(guarded, "allow_ips: [10.0.0.0/8]");
            let plan = between(&[&gateway(old), &web, &guard], &[&gateway(new), &web, &guard]).await;
            let has_risk = risks(&plan).iter().any(|risk| risk.starts_with("guard_removed"));
            assert_eq!(has_risk, is_lost, "{old:?} to {new:?}, with a guard on {guarded}: {plan}");
        }
    }
}

#[tokio::test]
async fn a_backend_tls_policy_is_a_guard_and_a_refused_object_gives_no_plan() {
    let (edge, web) = (gateway(&[("a", "HTTP", "a.test")]), route(&["/"]));
    let spec = "targetRefs: [{group: '', kind: Service, name: web}], validation: {hostname: web.test, wellKnownCACertificates: System}";
    let plan =
        between(&[&edge, &web, &gateway_object("BackendTLSPolicy", "web", spec)], &[&edge, &web]).await;
    assert_eq!(risks(&plan), ["guard_removed web.default.svc.cluster.local:80"]);
    let refused = output(&[&edge, &web], &[&edge, &web.replace("matches", "mathces")]).await;
    assert_eq!(refused.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&refused.stderr),
        &["main.yaml:3", "would refuse HTTPRoute default/web"],
    );
}

#[tokio::test]
async fn a_header_value_that_is_no_valid_regex_is_not_shown() {
    let edge = gateway(&[("a", "HTTP", "a.test")]);
    let by_header = "headers: [{name: x-key, type: RegularExpression, value: 'hunter2('}], path:";
    let plan = between(&[&edge], &[&edge, &route(&["/"]).replace("path:", by_header)]).await.to_string();
    assert!(
        plan.contains("the value of `x-key` is not a valid regex") && !plan.contains("hunter2"),
        "{plan}"
    );
}
