//! The format of the files in `cases/`.

use std::collections::BTreeMap;

use serde::Deserialize;
use steerway_kubernetes::nginx::PREFIX;

use super::scenarios::Scenario;
use super::*;

/// By name, what a value must be: this text, a regex after `~`, or `null` for none.
pub(super) type Expected = BTreeMap<String, Option<String>>;

/// An Ingress for the host `NAME.test`, and what its requests get.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub(super) name: String,
    /// Without their prefix.
    #[serde(default)]
    annotations: BTreeMap<String, String>,
    /// Each is a path's type, the path and a Service, with spaces between them.
    #[serde(default = "whole_host")]
    paths: Vec<String>,
    host: Option<String>,
    namespace: Option<String>,
    /// The names in its certificate, which `tls` lists for its host alone.
    pub(super) tls: Option<String>,
    /// Other objects that it needs.
    #[serde(default)]
    pub(super) objects: Vec<Value>,
    /// What the controller's ConfigMap becomes before its requests are sent.
    pub(super) config: Option<BTreeMap<String, String>>,
    /// Whether it holds only under ingress-nginx's defaults.
    #[serde(default)]
    pub(super) needs_defaults: bool,
    #[serde(default)]
    pub(super) requests: Vec<Request>,
    pub(super) scenario: Option<Scenario>,
    /// Each is a reason and a part of the message. The Ingress must have no Event with another reason.
    #[serde(default)]
    pub(super) events: Vec<String>,
}

fn whole_host() -> Vec<String> {
    vec!["Prefix / a".into()]
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Request {
    /// Perhaps a method, and then a path or a whole URL.
    pub(super) send: String,
    pub(super) with: BTreeMap<String, String>,
    /// The length of the body.
    pub(super) upload: usize,
    /// The last byte of the client's address.
    pub(super) from: Option<u8>,
    /// The name of the client's certificate.
    pub(super) certificate: Option<String>,
    pub(super) only_tls_1_2: bool,
    /// What a PROXY header gives as the client's address.
    pub(super) proxied_for: Option<String>,
    /// It is sent this often, each time with the cookies that it has got.
    pub(super) times: Option<usize>,
    pub(super) forgets_cookies: bool,
    /// For each time: the status, and after a space the backend that has answered, or else `closed`. With `, ` between them.
    pub(super) gets: String,
    /// Of the first response. `:body` and `:cipher` are among them.
    pub(super) headers: Expected,
    /// By backend, of its last request. `:count` is how many it got, and `:peers` and `:ports` how many those had.
    pub(super) saw: BTreeMap<String, Expected>,
}

impl Case {
    pub(super) fn in_file(name: &str) -> Vec<Self> {
        let path = format!("{}/tests/product/kubernetes/nginx/cases/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        Self::read(&fs::read_to_string(path).unwrap())
    }

    pub(super) fn read(text: &str) -> Vec<Self> {
        serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}"))
    }

    pub(super) fn annotation_names(&self) -> impl Iterator<Item = &str> {
        self.annotations.keys().map(String::as_str)
    }

    pub(super) fn host(&self) -> String {
        self.host.clone().unwrap_or_else(|| format!("{}.test", self.name))
    }

    pub(super) fn ingress(&self) -> Value {
        let host = self.host();
        let paths: Vec<Vec<_>> = self.paths.iter().map(|path| path.split(' ').collect()).collect();
        let rules: Vec<_> = paths.iter().map(|words| [&*host, words[0], words[1], words[2]]).collect();
        let annotations =
            self.annotations.iter().map(|(name, value)| (format!("{PREFIX}{name}"), json!(value)));
        let mut object = annotated(ingress(&self.name, &rules), annotations.collect());
        object["spec"]["ingressClassName"] = json!("nginx");
        if self.tls.is_some() {
            object["spec"]["tls"] = json!([{"hosts": [host], "secretName": self.name}]);
        }
        in_namespace(self.namespace.as_deref().unwrap_or("default"), object)
    }
}

pub(super) fn is_expected(expected: Option<&str>, actual: Option<&str>) -> bool {
    match expected.and_then(|text| text.strip_prefix('~')).zip(actual) {
        Some((regex, actual)) => regex::Regex::new(regex).unwrap().is_match(actual),
        None => expected == actual,
    }
}
