//! The inputs that each target starts from, most of them those of other tests.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use testkit::auth::{HTPASSWD_APR1, HTPASSWD_BCRYPT};
use testkit::fuzz::{Rng, TYPES, resource};
use testkit::inputs;

use crate::sources::IN_CONFIG_MAP;

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn files_below(folder: &str) -> impl Iterator<Item = (PathBuf, Vec<u8>)> + use<> {
    let entries = walkdir::WalkDir::new(root().join(folder)).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.path().into(), std::fs::read(entry.path()).unwrap()))
}

fn of_golden_cases(name: &str) -> Vec<Vec<u8>> {
    files_below("testing/golden/cases")
        .filter(|(path, _)| path.ends_with(name))
        .map(|(_, text)| text)
        .collect()
}

fn bytes(texts: impl IntoIterator<Item = impl ToString>) -> Vec<Vec<u8>> {
    texts.into_iter().map(|text| text.to_string().into()).collect()
}

pub(crate) fn files() -> Vec<Vec<u8>> {
    of_golden_cases("steerway.yaml")
}

pub(crate) fn manifests() -> Vec<Vec<u8>> {
    of_golden_cases("kubernetes.yaml")
}

pub(crate) fn annotations() -> Vec<Vec<u8>> {
    let cases = files_below("crates/steerway/tests/product/kubernetes/nginx/cases")
        .flat_map(|(_, text)| serde_saphyr::from_slice::<Vec<Value>>(&text).unwrap());
    bytes(cases.map(|case| {
        let entries =
            [("", "annotations"), (IN_CONFIG_MAP, "config")].into_iter().flat_map(|(prefix, field)| {
                let entries = case[field].as_object().into_iter().flatten();
                entries.map(move |(key, value)| {
                    format!("{prefix}{key}={}\0", value.as_str().unwrap_or_default())
                })
            });
        entries.collect::<String>() + "path=/a(/|$)(.*)"
    }))
}

pub(crate) fn guard_files() -> Vec<Vec<u8>> {
    let rsa =
        json!({"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "n": "w".repeat(342), "e": "AQAB"}]});
    bytes([inputs::htpasswd(2) + HTPASSWD_APR1, HTPASSWD_BCRYPT.into(), inputs::key_set(2), rsa.to_string()])
}

pub(crate) fn pods() -> Vec<Vec<u8>> {
    let container = json!({
        "name": "web",
        "ports": [{"name": "http", "containerPort": 80}],
        "env": [{"name": "A", "value": "b"}],
        "lifecycle": {"preStop": {"httpGet": {"port": "http", "path": "/", "httpHeaders": []}}},
    });
    let annotations = json!({
        "steerway/upstreams": "db.svc.shop.ns:1,db.connect.consul:2",
        "steerway/exclude-inbound-ports": "81",
        "steerway/exclude-outbound-cidrs": "10.0.0.0/8",
        "steerway/pre-stop-seconds": "3",
    });
    let spec = json!({"containers": [container], "initContainers": [{"name": "steerway"}], "resources": {"limits": {"cpu": 1}}});
    let of_label = |label| json!({"metadata": {"labels": {"steerway/inject": label}, "annotations": annotations}, "spec": spec});
    bytes([inputs::member_pod(2, 2), of_label("enabled"), of_label("grpc")])
}

pub(crate) fn instances() -> Vec<Vec<u8>> {
    bytes([json!([{
        "Node": {"Node": "a", "Address": "10.0.0.1", "Meta": {"zone": "a"}, "Locality": {"Zone": "a"}},
        "Service": {"ID": "a", "Address": "", "Port": 80, "Tags": ["v1"], "Meta": {}, "Weights": {"Passing": 2, "Warning": 1}},
        "Checks": [{"Status": "warning", "Name": "check", "Output": "slow"}],
    }])])
}

pub(crate) fn regexes() -> Vec<Vec<u8>> {
    bytes([
        r"^/a(/|$)(.*)",
        r"(?i)\Qa.b\E[[:alpha:]\d-]{2,5}?",
        r"(?P<n>\pL+)\x{41}\/\z",
        r"(?<n>[^]a]|\012){,3}",
    ])
}

pub(crate) fn texts() -> Vec<Vec<u8>> {
    let bootstrap = json!({
        "xds_servers": [{"server_uri": "dns:///a.test:1,[::1]:2", "channel_creds": [{"type": "insecure"}]}],
        "node": {"id": "a", "locality": {"zone": "a"}, "metadata": {"a": [1]}},
    });
    let contour = "timeouts: {request-timeout: 1m30s}\npolicy: {request-headers: {set: {a: '%HOSTNAME%'}}}\n";
    bytes([HTPASSWD_BCRYPT, "[::1]:80", "https://a.test:1", "unix:///a", contour, &bootstrap.to_string()])
}

pub(crate) fn resources() -> Vec<Vec<u8>> {
    let mut random = Rng::with_seed(0);
    let mut of_type =
        |kind: u8| [&[kind], resource(&mut random, &TYPES[usize::from(kind % 5)]).as_bytes()].concat();
    (0..20).map(&mut of_type).collect()
}
