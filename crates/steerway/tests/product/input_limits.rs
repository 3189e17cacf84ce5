//! With little memory and time, an input past its limit is refused by name, and two large ones are not multiplied.

use serde_json::{Value, json};
use testkit::inputs::*;

use super::*;
use crate::limits::limited;

const BASIC_AUTH: [(&str, &str); 2] = [("auth-type", "basic"), ("auth-secret", "users")];

/// What `check` prints in a folder with these files.
fn check(files: &[(&str, &str)], args: &[&str]) -> String {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
    let output = limited().arg("check").args(args).current_dir(&folder).output().unwrap();
    let text = stdout(&output) + &String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0..=2)), "{}: {text}", output.status);
    text
}

fn check_objects(objects: impl IntoIterator<Item = Value>, flags: &[&str]) -> String {
    check(
        &[("m.yaml", &manifests(objects))],
        &[&["--manifests=m.yaml", "--ingress-class=nginx"], flags].concat(),
    )
}

#[track_caller]
fn assert_all_accepted(report: &str) {
    assert!(report.contains("\nvalid: ") && !report.contains("warning"), "{report}");
}

#[test]
fn an_annotation_past_its_limit_is_refused() {
    let aliases = Vec::from_iter((0..100).map(|n| format!("a{n}.test"))).join(",");
    for (key, value, paths, words) in [
        ("upstream-vhost", "a".repeat(4097), 1, "4096"),
        ("ssl-ciphers", "ECDHE-RSA-AES128-GCM-SHA256:".repeat(8000), 1, "4096"),
        ("projectcontour.io/retry-on", "5xx,".repeat(6000), 1, "4096"),
        ("configuration-snippet", "add_header a b;".repeat(3000), 1, "32"),
        ("whitelist-source-range", address_list(10_001), 1, "10000"),
        ("server-alias", aliases, 101, "names times the paths are over 10000"),
    ] {
        assert_has(&check_objects([ingress("web", &[(key, &value)], paths)], &[]), &[key, words]);
    }
}

#[test]
fn a_list_of_addresses_is_not_copied_for_each_route() {
    let list = address_list(10_000);
    assert_all_accepted(&check_objects([ingress("web", &[("whitelist-source-range", &list)], 3000)], &[]));
    let blocked = config_map("controller", json!({"block-cidrs": list}));
    let many = (0..2000).map(|n| ingress(&format!("web-{n}"), &[], 1));
    assert_all_accepted(&check_objects(many.chain([blocked]), &["--nginx-configmap=shop/controller"]));
}

#[test]
fn an_htpasswd_secret_is_read_once_up_to_its_limit() {
    let with = |content: &[u8], paths| {
        check_objects([ingress("web", &BASIC_AUTH, paths), htpasswd_secret("users", content)], &[])
    };
    assert_all_accepted(&with(htpasswd(6000).as_bytes(), 3000));
    assert_has(&with(htpasswd(7000).as_bytes(), 1), &["over 256 KiB of passwords"]);
    let from_windows = format!("\u{feff}# staff\r\n{}", htpasswd(1));
    assert_all_accepted(&with(from_windows.as_bytes(), 1));
    assert_all_accepted(&with(&Vec::from_iter(from_windows.encode_utf16().flat_map(u16::to_le_bytes)), 1));
}

#[test]
fn an_htpasswd_file_or_a_key_set_is_read_once_up_to_its_limit() {
    for (guard, within, past, limit) in [
        ("basic_auth: {users: file}", htpasswd(23_000), htpasswd(25_000), "1024 KiB"),
        ("jwt: {issuer: shop, audiences: [web], jwks: file}", key_set(1600), key_set(1900), "256 KiB"),
    ] {
        let with = |file: &str, routes: usize| {
            let routes: String =
                (0..routes).map(|n| format!("{{match: {{path: /{n}}}, {guard}, to: web}},\n ")).collect();
            let config = one_service("web", "endpoints: [127.0.0.1:1]").replace("{to: web}", &routes);
            format!("\n{}", check(&[("file", file), ("main.yaml", &config)], &["main.yaml"]))
        };
        assert_all_accepted(&with(&within, 1000));
        assert_has(&with(&past, 1), &["error", limit]);
    }
}

#[test]
fn includes_compile_a_regex_once_and_cannot_double_without_end() {
    let header = |n| json!({"header": {"name": format!("x-{n}"), "regex": format!("[a-z]{{900}}{n}")}});
    let route = json!({"conditions": Value::from_iter((0..20).map(header))});
    assert_all_accepted(&check_objects(doubling_includes(10, route), &[]));
    assert_has(&check_objects(doubling_includes(30, json!({})), &[]), &["error", "10000"]);
}

#[test]
fn manifests_or_contours_file_past_a_limit_are_refused() {
    assert_has(&check(&[], &["--manifests=/dev/zero"]), &["over the limit of 64 MiB"]);
    let files = [("m.yaml", &*manifests([])), ("contour.yaml", &"a: b\n---\n".repeat(2000))];
    let report = check(&files, &["--manifests=m.yaml", "--contour-config=contour.yaml"]);
    assert_has(&report, &["over the limit of 1,024 documents"]);
}

#[tokio::test]
async fn the_injector_refuses_a_review_past_its_limits_and_takes_large_ones_in_turn() {
    let lab = Lab::with("");
    let authority = lab.write_certificates();
    let mut command = limited();
    command.current_dir(&lab.folder).args(["injector", "--listen", &lab.at(8443).to_string(), "--image=any"]);
    command.args(["--tls-cert=id.crt", "--tls-key=id.key", "--server-ca=ca.crt", "--", "--servers=any"]);
    let injector = testkit::process::Process::start("the injector", &mut command);
    injector.logs("listening").await;
    let review = async |pod: &Value| {
        let (stream, _) = authority.connect(lab.at(8443), "shop.test").await?;
        http::Connection::over(stream).await?.send("POST", "/inject", &[], admission_review(pod).into()).await
    };
    assert_has(&review(&member_pod(100, 1000)).await.unwrap().1, &["upstreams times its containers"]);
    assert_has(&review(&member_pod(1, 1001)).await.unwrap().1, &["steerway/upstreams", "1000"]);
    let padded = |bytes: usize| {
        let mut pod = member_pod(1, 0);
        pod["status"] = json!(vec![0; bytes / 2]);
        pod
    };
    assert_eq!(review(&padded(4 << 20)).await.unwrap().0, 413);
    // Each takes over 30 MiB once it is parsed.
    let large = padded(2 << 20);
    for answer in futures_util::future::join_all((0..20).map(|_| review(&large))).await {
        // One that has waited too long is refused, perhaps while it is being sent.
        assert!(answer.as_ref().map_or(true, |(status, _)| [200, 503].contains(status)), "{answer:?}");
    }
    assert_has(&review(&member_pod(10, 1000)).await.unwrap().1, &[r#""allowed":true"#]);
}
