//! A cluster with the Services and Secrets that all cases share.

use std::collections::BTreeMap;

use testkit::auth::{HTPASSWD_BCRYPT, HTPASSWD_SHA};
use testkit::certs::Chain;
use testkit::recorder::Recorder;

use super::cases::Case;
use super::*;

/// The names in the certificates of the backends that speak TLS.
const BACKEND_NAMES: &str = "backend.test,secure.default.svc,passthrough.test,passthrough-guarded.test";

pub(super) struct Site {
    pub(super) cluster: Kubernetes,
    /// Each is the backend of the Service with its name.
    pub(super) backends: BTreeMap<&'static str, Recorder>,
    pub(super) authority: Authority,
    /// The clients' certificates by name.
    pub(super) clients: BTreeMap<&'static str, Chain>,
    /// The backend of the Service `stream`.
    pub(super) stream: Backend,
}

pub(super) struct Proxy {
    pub(super) serve: Serve,
    pub(super) envoy: Envoy,
}

fn opaque_secret(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "stringData": data})
}

impl Site {
    pub(super) async fn with(cases: &[Case]) -> Self {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: other}}").await;
        let authority = Authority::named("shop");
        let first = authority.intermediate("first");
        let second = first.intermediate("second");
        let clients = [
            ("ada", authority.chain("ada", &[])),
            ("bo", authority.chain("bo", &[])),
            ("below-one", first.chain("below-one", &[&first])),
            ("below-two", second.chain("below-two", &[&second, &first])),
            ("stranger", Authority::named("elsewhere").chain("ada", &[])),
        ];
        let stream = service_with_backend(&cluster, "stream").await;
        let mut site =
            Self { cluster, backends: BTreeMap::new(), authority, clients: clients.into(), stream };
        for name in ["a", "b", "login", "errors", "pool", "pool", "pool", "growing", "growing"] {
            site.add_endpoint("default", name, None).await;
        }
        for name in ["foreign", "shared"] {
            site.add_endpoint("other", name, None).await;
        }
        let [secure, deep] =
            [site.authority.chain(BACKEND_NAMES, &[]), second.chain(BACKEND_NAMES, &[&second, &first])];
        site.add_endpoint("default", "secure", Some(secure)).await;
        site.add_endpoint("default", "deep", Some(deep)).await;
        site.add_objects(cases).await;
        site
    }

    pub(super) async fn add_endpoint(&mut self, namespace: &str, name: &'static str, tls: Option<Chain>) {
        let backend = self.backends.entry(name).or_insert_with(|| Recorder::new(name));
        let acceptor = tls.map(|chain| self.authority.acceptor_of(chain));
        let address = backend.listen((pod_ip(1), 0).into(), acceptor).await;
        let ports = json!([{"name": "http", "port": address.port()}]);
        let endpoints =
            slice(&format!("{name}-{}", address.port()), name, ports, json!([{"addresses": [address.ip()]}]));
        self.cluster.api.apply(in_namespace(namespace, endpoints)).await;
        let annotations = if name == "shared" { json!({"steerway/auth-service": "true"}) } else { json!({}) };
        let own = service(name, json!({"ports": [{"name": "http", "port": 80}]}));
        self.cluster.api.apply(in_namespace(namespace, annotated(own, annotations))).await;
    }

    async fn add_objects(&self, cases: &[Case]) {
        let api = &self.cluster.api;
        let (ca, proxy) = (self.authority.pem(), self.authority.chain("proxy", &[]).identity);
        for namespace in ["default", "other"] {
            api.apply(opaque_secret(namespace, "users", json!({"auth": HTPASSWD_SHA}))).await;
            api.apply(opaque_secret(namespace, "ca", json!({"ca.crt": ca}))).await;
        }
        let revoked = self.authority.revoke(&[&self.clients["bo"].identity]);
        for (name, data) in [
            ("user-map", json!({"ada": HTPASSWD_SHA.trim().trim_start_matches("ada:")})),
            ("bcrypt", json!({"auth": HTPASSWD_BCRYPT})),
            ("ca-with-crl", json!({"ca.crt": ca, "ca.crl": revoked})),
            ("other-ca", json!({"ca.crt": Authority::named("another").pem()})),
            (
                "proxy",
                json!({"ca.crt": ca, "tls.crt": proxy.cert.pem(), "tls.key": proxy.key.serialize_pem()}),
            ),
        ] {
            api.apply(opaque_secret("default", name, data)).await;
        }
        api.apply(service("down", json!({"ports": [{"name": "http", "port": 80}]}))).await;
        for case in cases {
            if let Some(names) = &case.tls {
                api.apply(tls::secret(&case.name, &self.authority.issue(names))).await;
            }
            for object in case.objects.iter().cloned().chain([case.ingress()]) {
                api.apply(object).await;
            }
        }
    }

    pub(super) async fn start(&self, flags: &[&str]) -> Proxy {
        let serve = serve(&self.cluster, flags).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        Proxy { serve, envoy }
    }

    /// Reports every case that fails.
    pub(super) async fn check(&mut self, proxy: &Proxy, cases: impl Iterator<Item = &Case> + Clone) {
        let mut failures = Vec::new();
        for case in cases.clone() {
            if let Some(data) = &case.config {
                self.configure(proxy, data).await;
                // The ConfigMaps that it names are read after it.
                if data.contains_key("add-headers") {
                    until("their headers", async || {
                        self.mismatches(proxy, case, &case.requests[0]).await.is_empty()
                    })
                    .await;
                }
            }
            for request in &case.requests {
                let mismatches = self.mismatches(proxy, case, request).await;
                failures.extend(
                    mismatches.into_iter().map(|what| format!("{}, {}: {what}", case.name, request.send)),
                );
            }
            if let Some(scenario) = case.scenario {
                scenario.run(self).await;
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        proxy.envoy.assert_no_config_errors().await;
        assert_eq!(proxy.envoy.stat("lua.errors").await, 0);
        self.check_events(cases).await;
    }

    /// Returns once new connections are served by it.
    async fn configure(&self, proxy: &Proxy, data: &BTreeMap<String, String>) {
        let metadata = json!({"name": "controller", "namespace": "other"});
        self.cluster
            .api
            .apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}))
            .await;
        let admin = proxy.serve.admin.to_string();
        let waited = run(&["status", "--wait", "50s", "--admin", &admin]).await;
        assert!(waited.status.success(), "{}{}", stdout(&waited), String::from_utf8_lossy(&waited.stderr));
        proxy.envoy.stat_reaches("total_listeners_warming", 0).await;
    }

    async fn check_events(&self, cases: impl Iterator<Item = &Case> + Clone) {
        for case in cases.clone() {
            for (reason, part) in case.events.iter().map(|event| event.split_once(' ').unwrap()) {
                has_event(&self.cluster, &[&format!("{}: {reason}: ", case.name), part]).await;
            }
        }
        let events = self.cluster.api.events().await;
        // Under a ConfigMap that changes, an Ingress has the Events of all its states.
        for case in cases.filter(|case| case.config.is_none()) {
            let own = events.iter().filter_map(|event| event.strip_prefix(&format!("{}: ", case.name)));
            let is_listed = |event: &&str| {
                case.events.iter().any(|listed| listed.split(' ').next() == event.split(':').next())
            };
            assert_eq!(Vec::from_iter(own.filter(|event| !is_listed(event))), [""; 0], "{}", case.name);
        }
    }
}
