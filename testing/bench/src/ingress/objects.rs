//! HTTPProxies and annotated Ingresses that each have a host of their own. Every other one has TLS.

use serde_json::{Value, json};
use testkit::certs::Authority;

pub(super) const CLASS: &str = "nginx";

#[derive(Debug, Clone, Copy)]
pub(super) enum Kind {
    HttpProxy,
    Ingress,
}

/// The object number `n`, and its host.
#[derive(Clone, Copy)]
pub(super) struct Site(pub(super) usize);

impl Site {
    fn name(self) -> String {
        format!("r{}", self.0)
    }

    pub(super) fn host(self) -> String {
        format!("{}.bench.test", self.name())
    }

    pub(super) fn has_tls(self) -> bool {
        self.0 % 2 == 1
    }

    /// Ten sites share a Service.
    pub(super) fn service(self) -> usize {
        self.0 / 10
    }

    pub(super) fn secret(self, kind: Kind, authority: &Authority) -> Value {
        let identity = authority.issue(&self.host());
        json!({
            "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls",
            "metadata": {"namespace": kind.namespace(), "name": self.name()},
            "stringData": {"tls.crt": identity.cert.pem(), "tls.key": identity.key.serialize_pem()},
        })
    }

    /// Which of five sets of features it has. Each set comes with and without TLS.
    fn variant(self) -> usize {
        self.0 % 5
    }

    /// One of 20 lists, which all admit the benchmark.
    fn source_ranges(self) -> [String; 2] {
        ["127.0.0.0/8".into(), format!("10.{}.0.0/16", self.service() % 20)]
    }

    fn http_proxy(self, service: &str) -> Value {
        let mut host = json!({"fqdn": self.host()});
        let mut route = json!({"services": [{"name": service, "port": 80}]});
        match self.variant() {
            0 => {
                route["conditions"] = json!([{"prefix": "/app"}]);
                route["pathRewritePolicy"] = json!({"replacePrefix": [{"replacement": "/"}]});
            }
            1 => host["corsPolicy"] = json!({"allowOrigin": ["https://shop.test"], "allowMethods": ["GET"]}),
            2 => {
                let ranges = self.source_ranges().map(|cidr| json!({"source": "Peer", "cidr": cidr}));
                route["ipAllowPolicy"] = json!(ranges);
            }
            3 => route["requestHeadersPolicy"] = json!({"set": [{"name": "x-site", "value": self.name()}]}),
            _ => route["timeoutPolicy"] = json!({"response": "30s"}),
        }
        if self.has_tls() {
            host["tls"] = json!({"secretName": self.name()});
        }
        json!({
            "apiVersion": "projectcontour.io/v1", "kind": "HTTPProxy", "metadata": {"name": self.name()},
            "spec": {"ingressClassName": CLASS, "virtualhost": host, "routes": [route]},
        })
    }

    fn ingress(self, service: &str) -> Value {
        let ranges = self.source_ranges().join(",");
        let (path, annotations): (_, &[_]) = match self.variant() {
            0 => ("/app(/|$)(.*)", &[("use-regex", "true"), ("rewrite-target", "/$2")]),
            1 => ("/", &[("enable-cors", "true"), ("cors-allow-origin", "https://shop.test")]),
            2 => ("/", &[("whitelist-source-range", ranges.as_str())]),
            3 => ("/", &[("proxy-body-size", "8m")]),
            _ => ("/", &[("proxy-read-timeout", "30")]),
        };
        let annotations =
            annotations.iter().map(|(key, value)| (format!("nginx.ingress.kubernetes.io/{key}"), *value));
        let backend = json!({"service": {"name": service, "port": {"number": 80}}});
        let path = json!({"path": path, "pathType": "ImplementationSpecific", "backend": backend});
        let mut spec =
            json!({"ingressClassName": CLASS, "rules": [{"host": self.host(), "http": {"paths": [path]}}]});
        if self.has_tls() {
            spec["tls"] = json!([{"hosts": [self.host()], "secretName": self.name()}]);
        }
        json!({
            "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
            "metadata": {"name": self.name(), "annotations": Value::from_iter(annotations)}, "spec": spec,
        })
    }
}

impl Kind {
    pub(super) fn plural(self) -> &'static str {
        match self {
            Self::HttpProxy => "HTTPProxies",
            Self::Ingress => "Ingresses",
        }
    }

    pub(super) fn namespace(self) -> &'static str {
        match self {
            Self::HttpProxy => "contour",
            Self::Ingress => "nginx",
        }
    }

    pub(super) fn path(self) -> &'static str {
        match self {
            Self::HttpProxy => "/apis/projectcontour.io/v1/httpproxies",
            Self::Ingress => "/apis/networking.k8s.io/v1/ingresses",
        }
    }

    pub(super) fn object(self, site: Site, service: usize) -> Value {
        let service = format!("s{service}");
        let mut object = match self {
            Self::HttpProxy => site.http_proxy(&service),
            Self::Ingress => site.ingress(&service),
        };
        object["metadata"]["namespace"] = self.namespace().into();
        object
    }

    pub(super) fn has_status(self, object: &Value) -> bool {
        let status = &object["status"];
        match self {
            Self::HttpProxy => {
                status["currentStatus"] == "valid"
                    && status["conditions"][0]["observedGeneration"] == object["metadata"]["generation"]
            }
            Self::Ingress => status["loadBalancer"]["ingress"].is_array(),
        }
    }
}
