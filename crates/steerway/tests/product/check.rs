//! `steerway check`.

use super::*;

/// Returns the exit status and the output.
fn check(lab: &Lab) -> (i32, String) {
    let output = Command::new(STEERWAY).args(["check", "."]).current_dir(lab.folder.path()).output().unwrap();
    (output.status.code().unwrap(), stdout(&output))
}

#[track_caller]
pub(super) fn assert_says(lab: &Lab, status: i32, words: &[&str]) {
    let (actual, output) = check(lab);
    assert!(
        actual == status && words.iter().all(|word| output.contains(word)),
        "expected {words:?} in:\n{output}"
    );
}

pub(super) fn service(settings: &str) -> String {
    format!("services: {{web: {{{settings}}}}}")
}

pub(super) fn listeners(list: &str) -> String {
    format!("services: {{web: {{}}, db: {{protocol: tcp}}}}\nproxies: {{edge: {{listeners: [{list}]}}}}")
}

pub(super) fn route(keys: &str) -> String {
    listeners(&format!("{{address: 0.0.0.0:80, routes: [{{{keys}}}]}}"))
}

fn raw(name: &str, fields: &str) -> String {
    format!(
        "services: {{web: {{}}}}\nproxies: {{edge: {{}}}}\nresources:\n- {{'@type': type.googleapis.com/envoy.{name}, {fields}}}"
    )
}

#[test]
fn the_examples_are_clean() {
    for example in ["quickstart", "shop"] {
        let output =
            steerway(&["check", &format!("{}/../../examples/{example}", env!("CARGO_MANIFEST_DIR"))]);
        assert!(
            stdout(&output).starts_with("valid: ") && !stdout(&output).contains("warning"),
            "{}",
            stdout(&output)
        );
    }
}

#[test]
fn all_errors_are_shown_at_once_each_with_its_line_text_and_fix() {
    let lab = Lab::with(
        "services:
  web:
    balancr: round_robin
    endpoints: [10.0.0.1]
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - to: wbe
",
    );
    let expected = "./main.yaml:3: error: a service has no key `balancr`
     3 |     balancr: round_robin
       |     ^^^^^^^
  fix: did you mean `balancer`?

./main.yaml:4: error: `10.0.0.1` is not an address
     4 |     endpoints: [10.0.0.1]
       |                 ^^^^^^^^
  fix: add the port: write host:port

./main.yaml:10: error: there is no service `wbe`
    10 |           - to: wbe
       |                 ^^^
  fix: did you mean `web`?

not valid: 3 errors, 0 warnings
";
    assert_eq!(check(&lab), (1, expected.into()));
}

#[test]
fn each_invalid_config_gets_its_own_error() {
    let lab = Lab::with("");
    let two = |a: &str, b: &str| {
        listeners(&format!("{{address: '{a}', routes: []}}, {{address: '{b}', routes: []}}"))
    };
    let regex = |regex: &str| route(&format!("to: web, match: {{path_regex: '{regex}'}}"));
    for (config, words) in [
        ("".into(), "write `services: {}`"),
        ("version: 1".into(), "write `services: {}`"),
        (service("endpoints: [[::1]:80]"), "\"[::1]:80\""),
        (regex(r"(?P<user.id>a)"), "group's name"),
        ("version: 2".into(), "format version 1"),
        ("- a".into(), "expected a map, found a list"),
        ("services:\n\tweb: {}".into(), "indent with spaces"),
        ("services: {a: {}, a: {}}".into(), "defined twice"),
        (
            "services: {a: {}}\n---\nservices: {a: {}}".into(),
            "main.yaml:3: error: the service `a` is defined twice: here and at ./main.yaml:1",
        ),
        ("services: {'a b': {}}".into(), "cannot be a name"),
        ("services: {steerway_xds: {}}".into(), "rename the service"),
        ("services: {web/tcp: {}}".into(), "rename the service"),
        ("services:\n  web:\n    protocol:\u{a0}http\n    balancer: round_robin".into(), "no-break space"),
        ("{\n  // note\n  \"services\": {\"web\": {}}\n}".into(), "starts with `#`"),
        ("// note\n{\n  \"services\": {\"web\": {}}\n}".into(), "starts with `#`"),
        ("services: !include other.yaml".into(), "tags are not supported"),
        ("services:\n  web:\n    endpoints:\n    - [::1]:80".into(), "\"[::1]:80\""),
        (service("endpoints: ['::1:80']"), "in brackets"),
        (service("endpoints: ['http://a:80']"), "leave out the scheme"),
        (service("endpoints: [10.0.0.256:80]"), "four numbers"),
        (service("endpoints: [a:70000]"), "up to 65535"),
        (service("endpoints: [{address: a:1, weight: 0}]"), "health: draining"),
        (service("connect_timeout: 5"), "with its unit"),
        (service("balancer: ring_hash"), "has nothing to hash"),
        (service("hash_header: x"), "add `balancer: ring_hash`"),
        (service("tls: {ca: nowhere.pem, server_name: a}"), "cannot read `nowhere.pem`"),
        (route("to: db"), "speaks tcp"),
        (
            "services: {db: {protocol: tcp}, either: {failover: [db]}, a: {routes: [{to: either}]}}".into(),
            "speaks tcp",
        ),
        (route("to: {web: 0}"), "add up to 0"),
        (route("to: web, match: {path: a}"), "start it with `/`"),
        (route("to: web, match: {path: /a, path_prefix: /b}"), "cannot be combined with"),
        (route("to: web, match: {hosts: [*.example.com]}"), "put quotes around"),
        (route("to: web, match: {hosts: ['a.com:80']}"), "no scheme, port or path"),
        (route("to: web, retry: {codes: [not_found]}"), "not a code that can be retried"),
        (regex("/[--+]"), "at the start of a class"),
        (regex("(?P<a²>x)"), "group's name"),
        (regex("/a("), "unclosed group"),
        (regex("/(?=a)"), "look-around"),
        (regex("a**"), "repetition of a repetition"),
        (regex("(a{100}){11}"), "counts above 1000"),
        (regex("(?x)a"), "flags other than"),
        (regex(r"\p{Letter}"), "Unicode class"),
        (two("127.0.0.2:80", "127.0.0.2:80"), "two listeners on port 80"),
        (two("127.0.0.2:80", "0.0.0.0:80"), "two listeners on port 80"),
        (listeners("{address: localhost:80, routes: []}"), "listens on IP addresses"),
        (listeners("{address: 0.0.0.0:80, to: web}"), "is for tcp and udp listeners"),
        (raw("config.cluster.v3.Clustr", "name: a"), "did you mean `envoy.config.cluster.v3.Cluster`?"),
        (raw("config.cluster.v3.Cluster", "name: a, conect_timeout: 1s"), "did you mean `connect_timeout`?"),
        (raw("config.cluster.v3.Cluster", "name: a, connect_timeout: 0s"), "`connect_timeout` is above 0"),
        (raw("config.cluster.v3.Cluster", "name: a, connect_timeout: 250ms"), "Envoy takes no other unit"),
        (raw("config.cluster.v3.Cluster", "name: a, lb_policy: ROUNDROBIN"), "did you mean `ROUND_ROBIN`?"),
        (raw("config.cluster.v3.Cluster", "name: web"), "the Cluster `web` is defined twice"),
        (
            raw("config.listener.v3.Listener", "name: a, address: {socket_address: {address: '::'}}"),
            "one of `port_value`",
        ),
        (raw("config.route.v3.RouteConfiguration", "name: a, virtual_hosts: [{name: v}]"), "has `domains`"),
        (raw("config.cluster.v3.Cluster", "name: web/tcp"), "the Cluster `web/tcp` is defined twice"),
        (raw("config.core.v3.Locality", "zone: a"), "not a resource of its own"),
    ] {
        lab.write(&config);
        assert_says(&lab, 1, &[words]);
    }
    for valid in [two("0.0.0.0:80", "[::]:80"), regex("/[^/]{1,255}/.{1,1000}")] {
        lab.write(&valid);
        assert_says(&lab, 0, &[]);
    }
}

#[test]
fn what_grpc_cannot_honour_is_a_warning() {
    for (settings, words) in [
        ("connect_timeout: 1s", "cannot honour `connect_timeout`"),
        ("routes: [{to: web, timeout: 500ms}]", "take 1 to 2 s off"),
        ("health_check: true", "cannot honour `health_check`"),
        ("outlier_detection: {consecutive_failures: 2}", "cannot honour `consecutive_failures`"),
        ("routes: [{to: web, match: {hosts: [a.com]}}]", "cannot honour `hosts`"),
        ("routes: [{to: web, retry: {codes: [503]}}]", "cannot retry on HTTP codes"),
        ("routes: [{to: web, retry: {attempts: 9, codes: [internal]}}]", "at most 5 attempts"),
    ] {
        assert_says(
            &Lab::with(&service(&format!("protocol: grpc, {settings}"))),
            0,
            &["warning: gRPC clients", words],
        );
    }
    let routed_to = Lab::with("services: {a: {routes: [{to: b}]}, b: {connect_timeout: 1s}}");
    assert_says(&routed_to, 0, &["cannot honour `connect_timeout`"]);
    assert_eq!(
        check(&Lab::with(&service("connect_timeout: 1s, health_check: true"))).1,
        "valid: 1 service, 0 proxies\n"
    );
}

#[test]
fn certificates_and_keys_are_checked_against_each_other() {
    let lab = Lab::with(&listeners("{address: 0.0.0.0:443, routes: [], tls: {cert: id.crt, key: id.key}}"));
    let authority = lab.write_certificates();
    assert_says(&lab, 0, &[]);
    fs::write(lab.path("id.key"), authority.issue("shop.test").key.serialize_pem()).unwrap();
    assert_says(&lab, 1, &["main.yaml:2", "does not match the certificate"]);
    fs::copy(lab.path("id.crt"), lab.path("id.key")).unwrap();
    assert_says(&lab, 1, &["holds no private key"]);
    authority.issue_until("shop.test", 2001).write(lab.folder.path(), "id");
    assert_says(&lab, 0, &["warning", "renew it"]);
}

#[test]
fn a_diagnostic_shows_neither_a_key_nor_a_control_character() {
    let key = Authority::named("test").issue("a").key.serialize_pem().replace('\n', "\\n");
    let secret = format!(
        "name: s, tls_certificate: {{privatekey: {{inline_string: \"{key}\"}}, password: \"{key}\"}}"
    );
    let lab =
        Lab::with(&format!("{}\n\"\\e[2J\": 1", raw("extensions.transport_sockets.tls.v3.Secret", &secret)));
    let (status, output) = check(&lab);
    assert!(status == 1 && !output.contains(&key[30..50]) && !output.contains('\u{1b}'), "{output}");
}

#[test]
fn a_folder_is_merged_without_its_hidden_files_and_subfolders() {
    let lab = Lab::with("---\n---\nservices: {a: {routes: [{to: b}]}}\n...\n");
    fs::write(lab.path("b.JSON"), "{\n\t\"services\":{\"b\":{\"endpoints\":[\"a:1\"]}}\n}").unwrap();
    fs::write(lab.path("comments.yml"), "# nothing yet\n").unwrap();
    fs::create_dir(lab.path("old.yaml")).unwrap();
    for ignored in [".hidden.yaml", "main.yaml.bak", "old.yaml/x.yaml"] {
        fs::write(lab.path(ignored), "{{{").unwrap();
    }
    assert_eq!(check(&lab), (0, "valid: 2 services, 0 proxies\n".into()));
    fs::write(lab.path("twin.yaml"), "\nservices: {b: {}}").unwrap();
    assert_says(&lab, 1, &["twin.yaml:2", "b.JSON:2"]);
}

#[tokio::test]
async fn encoding_and_spelling_do_not_change_what_is_served() {
    let clean = "services:\n  a: {protocol: grpc, balancer: least_request, endpoints: [{address: 127.0.0.2:1, weight: 2}]}\n";
    let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        clean.into(),
        format!("\u{feff}{}", clean.replace('\n', " \r\n")).into_bytes(),
        utf16,
        clean
            .replace("grpc", "gRPC")
            .replace("least_request", "Least-Request")
            .replace(": 2", ": '2'")
            .into(),
        clean.replace("protocol: grpc", "<<: [&base {protocol: grpc, balancer: ring_hash}, *base]").into(),
    ];
    let lab = Lab::with("");
    let mut served = Vec::new();
    for form in forms {
        fs::write(lab.path("main.yaml"), form).unwrap();
        let _serve = lab.serve().await;
        let mut client = lab.scripted_client("grpc", "").await;
        served.push([client.fetch(CDS, &["a"]).await.version, client.fetch(EDS, &["a"]).await.version]);
    }
    assert!(served.iter().all(|versions| *versions == served[0]));
    fs::write(lab.path("main.yaml"), b"services: {caf\xe9: {}}").unwrap();
    assert_says(&lab, 1, &["not UTF-8"]);
}

#[test]
fn input_over_a_limit_is_refused_and_the_error_names_the_limit() {
    let lab = Lab::with(&format!("services: {}", "[".repeat(200)));
    assert_says(&lab, 1, &["error"]);
    lab.write(&format!("services: {}{}", "[".repeat(200), "]".repeat(200)));
    assert_says(&lab, 1, &["limit of 128"]);
    let levels = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    lab.write(&format!("- &a0 x\n{}", levels.collect::<String>()));
    assert_says(&lab, 1, &["aliases expand the file past the limit"]);
    fs::File::create(lab.path("main.yaml")).unwrap().set_len(65 << 20).unwrap();
    assert_says(&lab, 1, &["limit of 64 MiB"]);
}
