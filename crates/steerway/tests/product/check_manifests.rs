//! `steerway check --manifests`.

use serde_json::{Value, json};

use super::*;

const VARIED: &str = include_str!("kubernetes/manifests.yaml");

const SHOP: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs:
  - name: edge
  rules:
  - backendRefs:
    - name: web
      port: 80
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
";
const CLASS: &str = "---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
";
const ALL_ACCEPTED: &str = "manifests: 4 objects read, 3 accepted\nvalid: 1 service, 2 proxies\n";

struct Checked {
    status: i32,
    output: String,
}

impl Checked {
    #[track_caller]
    fn says(&self, status: i32, words: &[&str]) {
        let is_right = self.status == status && words.iter().all(|word| self.output.contains(word));
        assert!(is_right, "expected {status} and {words:?}, found {}:\n{}", self.status, self.output);
    }
}

/// The first file is also standard input.
fn check_files(files: &[(&str, &[u8])], args: &[&str]) -> Checked {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let stdin = fs::File::open(folder.path().join(files[0].0)).unwrap();
    let output =
        Command::new(STEERWAY).arg("check").args(args).current_dir(&folder).stdin(stdin).output().unwrap();
    Checked {
        status: output.status.code().unwrap(),
        output: stdout(&output) + str::from_utf8(&output.stderr).unwrap(),
    }
}

fn check(manifests: &str, flags: &[&str]) -> Checked {
    check_files(&[("m.yaml", manifests.as_bytes())], &[&["--manifests", "m.yaml"], flags].concat())
}

fn ingress(metadata: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{{metadata}}}\nspec: {{{spec} rules: [{{host: a.test, \
         http: {{paths: [{{path: /, pathType: Prefix, backend: {{service: {{name: web, port: {{number: 80}}}}}}}}]}}}}]}}\n"
    )
}

#[test]
fn every_form_of_the_same_objects_is_accepted() {
    let yaml = format!("{SHOP}{CLASS}");
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&yaml).unwrap();
    for object in &mut objects {
        object["status"] = json!({"conditions": [{"type": "Accepted", "status": "False"}]});
        object["metadata"]["managedFields"] = json!([{"fieldsV1": {"f:spec": {".": {}}}}]);
        object["metadata"]["creationTimestamp"] = json!("2025-01-01T00:00:00Z");
    }
    let list =
        json!({"apiVersion": "v1", "kind": "List", "items": objects, "metadata": {"resourceVersion": ""}});
    let typed_list = "kind: ServiceList\nitems:\n- metadata: {name: web}\n  spec:";
    let forms: [Vec<u8>; 10] = [
        yaml.clone().into(),
        format!("\u{feff}{}", yaml.replace('\n', "\r\n")).into(),
        format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("---\n# Source: empty.yaml\n---\n{yaml}---\n...\n").into(),
        format!("{yaml}---\n{yaml}").into(),
        yaml.replace("k8s.io/v1", "k8s.io/v1beta1").into(),
        yaml.replacen("{name: web}", "{name: &name web, namespace: null}", 1)
            .replace("- name: web", "- name: *name")
            .into(),
        yaml.replace("kind: Service\nmetadata: {name: web}\nspec:", typed_list).into(),
        format!("{list:#}").into(),
        serde_saphyr::to_string(&list).unwrap().into(),
    ];
    for form in forms {
        let checked = check_files(&[("m", &form)], &["--manifests", "-"]);
        assert_eq!(
            (checked.status, &*checked.output),
            (0, ALL_ACCEPTED),
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn a_folder_is_read_to_any_depth_and_what_is_ignored_is_counted() {
    let others = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, labels: {a: b, a: b}}\n---\n\
                  apiVersion: networking.istio.io/v1\nkind: Gateway\nmetadata: {name: edge}";
    let files = [
        ("app/base/shop.yml", SHOP),
        ("app/class.yaml", CLASS),
        ("app/others.yaml", others),
        ("app/Chart.yaml", "apiVersion: v2\nname: shop"),
        ("app/values.yaml", "kind: Deployment\nimage: !custom web"),
        ("app/kustomization.yaml", "resources: [base]"),
        ("app/.git/broken.yaml", "["),
        ("app/README.md", "["),
    ];
    check_files(&files.map(|(name, text)| (name, text.as_bytes())), &["--manifests", "app"]).says(
        0,
        &[
            "app/kustomization.yaml: warning: this kustomization is not applied",
            "4 objects read, 3 accepted\nignored: 1 Deployment, 1 Gateway, 3 documents without",
        ],
    );
}

#[test]
fn a_verdict_is_at_the_line_of_its_field() {
    let output = check(VARIED, &[]).output;
    let lines: Vec<_> = VARIED.lines().collect();
    for (verdict, source) in [
        ("HTTPRoute default/no-service", "{name: nowhere, port: 80}"),
        ("HTTPRoute default/bad-rule", "RegularExpression"),
        ("HTTPRoute default/wrong-section, parent Gateway default/edge (htp)", "sectionName: htp"),
        ("Gateway default/faulty, listener bad-secret", "name: bad-secret"),
        ("Ingress default/no-port", "number: 81"),
        ("Ingress default/bad-secret", "secretName: broken"),
        ("Ingress default/guarded", "auth-url"),
        ("Ingress default/bad-regex", "/a["),
        ("RoutePolicy default/misspelt", "alow_ips"),
    ] {
        let found = output.lines().find(|line| line.contains(&format!(": error: {verdict}"))).expect(verdict);
        let number: usize = found.split(':').nth(1).unwrap().parse().unwrap();
        assert!(lines[number - 1].contains(source), "{found}");
    }
}

#[test]
fn mistakes_are_errors_with_their_line_and_fix() {
    for (from, to, words) in [
        (
            "- name: web",
            "- name: wbe",
            "m.yaml:9: error: HTTPRoute default/web, parent Gateway default/edge: the Service default/wbe does not exist [ResolvedRefs=False BackendNotFound]",
        ),
        (
            "- name: edge",
            "- name: egde",
            "m.yaml:6: error: HTTPRoute default/web: its parent, the Gateway default/egde, is not in the manifests",
        ),
        (
            "backendRefs",
            "backendRef",
            "m.yaml:8: error: HTTPRoute default/web: the API server would refuse it: `spec.rules[0]` has no field `backendRef`",
        ),
        ("backendRefs", "backendRef", "did you mean `backendRefs`?"),
        (
            "      port: 80",
            "      port: '80'",
            "m.yaml:10: error: HTTPRoute default/web: the API server would refuse it: `spec.rules[0].backendRefs[0].port` must be a number",
        ),
        ("{name: web}", "{name: Web}", "`metadata.name` must be a name of lower-case letters"),
        ("{name: web}", "{name: web, annotations: {a: yes}}", "put quotes around it"),
        (", protocol: HTTP", "", "its parent, the Gateway default/edge, would be refused"),
        ("kind: HTTPRoute", "kind: HttpRoute", "m.yaml:2: error: the API server has no kind `HttpRoute`"),
        ("k8s.io/v1", "k8s.io/v1alpha2", "write it for `gateway.networking.k8s.io/v1`"),
        ("apiVersion: v1\n", "", "m.yaml:20: error: this object has no `apiVersion`"),
        ("---\n", "", "put a line `---` between two objects"),
        ("  rules:", "  rules: ]", "m.yaml:7: error: not valid YAML"),
        ("- name: edge", "- {name: web, kind: Service}", "add `group: \"\"` to the reference"),
        (
            "- name: edge",
            "- {name: wbe, kind: Service, group: ''}",
            "m.yaml:2: error: HTTPRoute default/web: the Service default/wbe does not exist",
        ),
        ("  rules:", "  {{- if .Values.rules }}\n  rules:", "helm template"),
    ] {
        check(&SHOP.replacen(from, to, 1), &[]).says(1, &[words, "not valid: "]);
    }
    let without_type = ingress("name: web", "").replace("pathType: Prefix, ", "");
    check(&without_type, &[]).says(1, &["`spec.rules[0].http.paths[0]` lacks `pathType`", "1 refused"]);
}

#[test]
fn input_without_objects_or_beyond_a_limit_is_refused() {
    check("# nothing\n", &[]).says(1, &["m.yaml: error: there is no Kubernetes object here"]);
    check(SHOP, &["--manifests", "missing"]).says(1, &["missing: error: cannot read this"]);
    check_files(&[("m", b"kind: \xe9")], &["--manifests", "-"]).says(1, &["<stdin>: error:", "not UTF-8"]);
    check(&"#".repeat((64 << 20) + 1), &[]).says(1, &["over the limit of 64 MiB"]);
    check(&format!("{}a", "- ".repeat(200)), &[]).says(1, &["limit of 128"]);
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(10));
    check(&format!("a0: &a0 text\n{}", (0..12).map(level).collect::<String>()), &[])
        .says(1, &["aliases expand"]);
    check_files(&[("m", b"")], &[]).says(2, &["required"]);
}

#[test]
fn a_secret_is_never_shown() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n";
    let in_one_line = json!({"apiVersion": "v1", "kind": "List", "items": [
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"db": "hunter2"}},
        {"oops": 1, "apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}},
    ]});
    for text in [
        format!("{secret}data:\n  db: hunter2!"),
        format!("{secret}data:\n  db: |\n    hunter2!\n"),
        format!("{secret}stringData:\n  db: \"hunter2"),
        format!("{secret}stringData:\n  db: *hunter2"),
        format!("{secret}stringData:\n  db: !hunter2"),
        format!("{secret}stringData:\n  db: hunter2: x"),
        format!("{secret}stringData:\n  db: [hunter2]"),
        format!("{secret}stringData:\n  db:hunter2"),
        format!("{secret}stringData: {{db:hunter2}}"),
        format!("{secret}stringData:\ndb: hunter2"),
        format!("{secret}stringData:\ndb=hunter2:"),
        format!("{secret}stringData: {{db: hunter2, db: hunter2}}"),
        "{apiVersion: v1, kind: secret, metadata: {name: db}, stringData: {db: hunter2}}".into(),
        in_one_line.to_string(),
    ] {
        let checked = check(&text, &[]);
        checked.says(1, &["m.yaml:"]);
        assert!(!checked.output.contains("hunter2"), "{}", checked.output);
    }
}

#[test]
fn what_is_assumed_or_not_ours_is_a_warning() {
    check(SHOP, &[])
        .says(0, &["m.yaml:16: warning:", "GatewayClass steerway is not in the manifests", "2 accepted"]);
    check(&SHOP.replace("steerway", "istio"), &[])
        .says(0, &["its GatewayClass istio is not in", "2 not Steerway's"]);
    check(SHOP, &["--no-gateway"]).says(0, &["--no-gateway leaves it out"]);
    check(SHOP, &["--namespace", "shop"]).says(0, &["--namespace leaves it out", "valid: 0 services"]);

    let shop = format!("{SHOP}{CLASS}");
    let of_nginx = shop.clone() + &ingress("name: web", "ingressClassName: nginx,");
    check(&of_nginx, &[]).says(0, &["Ingress default/web: Steerway would not handle it", "3 accepted"]);
    check(&of_nginx, &["--ingress-class", "nginx"]).says(0, &["4 accepted"]);

    let tls = "ingressClassName: steerway, tls: [{hosts: [a.test], secretName: cert}],";
    let without_secret = shop.clone() + &ingress("name: web", tls);
    check(&without_secret, &[]).says(1, &["[Event InvalidSecret]"]);
    let annotated = shop + &ingress("name: web, annotations: {cert-manager.io/issuer: ca}", tls);
    check(&annotated, &[]).says(0, &["it is assumed that cert-manager issues it", "4 accepted"]);
    let certificate = "---\napiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: a}\nspec: {secretName: cert}";
    check(&(without_secret + certificate), &[]).says(0, &["its Certificate yields", "4 accepted"]);
}

#[test]
fn a_namespace_that_the_manifests_lack_has_its_name_as_a_label() {
    let selector = "HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: default}}}}}";
    check(&(SHOP.replace("HTTP}", selector) + CLASS), &[]).says(0, &[ALL_ACCEPTED]);
}

#[test]
fn age_follows_the_timestamp_and_then_the_order() {
    let of = |metadata| ingress(metadata, "ingressClassName: steerway,");
    let loser = |first, second| {
        let output = check(&format!("{SHOP}{}{}", of(first), of(second)), &[]).output;
        let conflict = output.lines().find(|line| line.contains("[Event Conflict]")).unwrap();
        conflict.split(": ").nth(2).unwrap().to_owned()
    };
    assert_eq!(loser("name: z", "name: a"), "Ingress default/a");
    assert_eq!(loser("name: a", "name: z, creationTimestamp: 2025-01-01T00:00:00Z"), "Ingress default/a");
}

#[test]
fn a_later_definition_replaces_an_earlier_one() {
    let later = "---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: 81}]}";
    check(&format!("{SHOP}{later}"), &[])
        .says(1, &["has no TCP port 80", "m.yaml:26: warning:", "definition at m.yaml:21"]);
}

#[test]
fn files_and_manifests_are_checked_together() {
    let with_files = |files: &str| {
        let manifests = format!("{SHOP}{CLASS}");
        check_files(
            &[("m.yaml", manifests.as_bytes()), ("f.yaml", files.as_bytes())],
            &["--manifests", "m.yaml", "f.yaml"],
        )
    };
    let listener = |port, service| {
        format!(
            "proxies:\n  default/edge:\n    listeners:\n    - {{address: '0.0.0.0:{port}', routes: [{{to: '{service}.default.svc.cluster.local:80'}}]}}"
        )
    };
    with_files(&listener(81, "web")).says(0, &[ALL_ACCEPTED]);
    with_files(&listener(81, "wbe"))
        .says(0, &["f.yaml:4: warning: the files name wbe.default.svc.cluster.local:80, but"]);
    with_files(&listener(80, "web"))
        .says(1, &["f.yaml:4: error: the proxy default/edge: the listener 0.0.0.0:80"]);
    with_files("servces: {}").says(1, &["f.yaml:1: error:", "3 accepted"]);
}

#[test]
fn a_listener_that_cannot_enforce_its_policy_is_an_error() {
    let policy = "---\napiVersion: policy.steerway/v1alpha1\nkind: RoutePolicy\nmetadata: {name: login}\n\
                  spec: {targetRefs: [{kind: Gateway, name: edge}], basic_auth: {users: users/all}}\n---\n\
                  apiVersion: v1\nkind: Secret\nmetadata: {name: users}\ntype: steerway/policy\n\
                  stringData: {all: 'ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g='}";
    let tcp = SHOP.replace("HTTPRoute", "TCPRoute").replace("HTTP}", "TCP}");
    check(&(tcp + policy), &[])
        .says(1, &["m.yaml:13: error: Gateway default/edge", "it forwards nothing", "1 not wholly served"]);
}

#[test]
fn serve_still_takes_a_namespace_only_with_kubernetes() {
    let output = steerway(&["serve", "steerway.yaml", "--namespace", "shop"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--kubernetes"));
}

#[test]
fn contours_kinds_get_verdicts_at_their_lines() {
    const CONTOUR: &str = include_str!("kubernetes/manifests-contour.yaml");
    let at = |words: &str| {
        format!("m.yaml:{}:", CONTOUR.lines().position(|line| line.contains(words)).unwrap() + 1)
    };
    check(CONTOUR, &[])
        .says(0, &["4 accepted", &at("certs/shop"), "its Certificate yields a valid certificate"]);
    check(CONTOUR, &["--no-httpproxy"]).says(0, &["4 not Steerway's", "--no-httpproxy leaves it out"]);
    check(CONTOUR, &["--ingress-class=other"]).says(0, &["4 not Steerway's"]);
    for (old, new, line, words) in [
        (
            "- name: web # of the child",
            "- name: wbe",
            "# of the child",
            "[Valid=False ServiceUnresolvedReference]",
        ),
        ("- name: child", "- name: chlid", "- name: child", "IncludeNotFound"),
        ("targetNamespaces: [default]", "targetNamespaces: [blog]", "certs/shop", "DelegationNotPermitted"),
        ("enableWebsockets:", "enableWebSockets:", "enableWebsockets", "UnknownField"),
        ("response: 1m30s", "response: soon", "1m30s", "the API server would refuse it"),
        ("projectcontour.io/v1alpha1", "projectcontour.io/v1", "v1alpha1", "write it for"),
    ] {
        check(&CONTOUR.replace(old, new), &[]).says(1, &[&format!("{} error", at(line)), words]);
    }
}
