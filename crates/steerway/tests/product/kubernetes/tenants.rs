//! What one namespace's Ingresses can do to another's.

use testkit::dns::{Dns, DnsAnswer};
use testkit::kubernetes::HOST;

use super::*;

const HTTPS: SocketAddr = SocketAddr::new(HTTP.ip(), 8443);

/// A Service `web` in the namespace `tenant`, whose backend answers `tenant`.
async fn tenant(cluster: &Kubernetes) -> Backend {
    cluster.api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}").await;
    let backend = Backend::on((pod_ip(1), 0).into(), "tenant", None).await;
    let ports = json!([{"name": "http", "port": backend.address.port()}]);
    cluster
        .api
        .apply(in_namespace("tenant", slice("web", "web", ports, json!([{"addresses": [pod_ip(1)]}]))))
        .await;
    cluster
        .api
        .apply(in_namespace("tenant", service("web", json!({"ports": [{"name": "http", "port": 80}]}))))
        .await;
    backend
}

#[test]
fn a_host_belongs_to_one_namespace_unless_hosts_are_shared() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _backends = [service_with_backend(&cluster, "web").await, tenant(&cluster).await];
        let authority = Authority::named("shop");
        let mut owner =
            ingress("owner", &[["a.shop.test", "Exact", "/", "web"], ["*.wild.test", "Exact", "/", "web"]]);
        owner["spec"]["tls"] = json!([{"hosts": ["*.mine.test", "only-tls.test"], "secretName": "owner"}]);
        api.apply(tls::secret("owner", &authority.issue("*.mine.test"))).await;
        api.apply(owner).await;
        let mut intruder = ingress(
            "intruder",
            &[
                ["a.shop.test", "Prefix", "/login", "web"],
                ["only-tls.test", "Prefix", "/", "web"],
                ["*.shop.test", "Prefix", "/wildcard", "web"],
                ["", "Prefix", "/any", "web"],
                ["own.mine.test", "Exact", "/", "web"],
            ],
        );
        intruder["spec"]["defaultBackend"] = ingress_backend("web");
        intruder["spec"]["tls"] = json!([{"hosts": ["a.shop.test"], "secretName": "intruder"}]);
        api.apply(in_namespace("tenant", tls::secret("intruder", &authority.issue("a.shop.test")))).await;
        api.apply(in_namespace("tenant", intruder)).await;

        for (flags, is_shared) in [(&[][..], false), (&["--ingress-shared-hosts"], true)] {
            let serve = serve(&cluster, flags).await;
            let envoy = ingress_envoy(&serve, DELTA).await;
            let foreign = if is_shared { "tenant" } else { "404" };
            for [host, path, expected] in [
                ["a.shop.test", "/", "web"],
                ["a.shop.test", "/login", foreign],
                ["a.shop.test", "/wildcard", foreign],
                ["a.shop.test", "/any", foreign],
                ["a.shop.test", "/else", foreign],
                ["x.wild.test", "/else", foreign],
                ["only-tls.test", "/", foreign],
                ["b.shop.test", "/wildcard", "tenant"],
                ["own.mine.test", "/else", "tenant"],
                ["x.y.wild.test", "/any", "tenant"],
                ["unnamed.test", "/", "tenant"],
            ] {
                assert_eq!(get(host, path).await, expected, "{host}{path} with {flags:?}");
            }
            let (stream, _) = authority.connect(HTTPS, "x.mine.test").await.unwrap();
            let mut reused = http::Connection::over(stream).await.unwrap();
            for (host, expected) in
                [("a.shop.test", 200), ("own.mine.test", if is_shared { 200 } else { 421 })]
            {
                assert_eq!(reused.get("/", &[("host", host)]).await.unwrap().0, expected, "{host}");
            }
            for host in ["a.shop.test", "own.mine.test"] {
                assert_eq!(authority.connect(HTTPS, host).await.is_ok(), is_shared, "{host}");
            }
            has_event(&cluster, &["intruder: Conflict", "a.shop.test", "belongs to the namespace default"])
                .await;
            has_event(&cluster, &["intruder: Conflict", "own.mine.test has no HTTPS"]).await;
            envoy.assert_no_config_errors().await;
        }
    });
}

#[test]
fn an_external_name_needs_the_flag_and_is_verified_and_resolved_without_search_domains() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let trusted = Authority::named("trusted");
        let files = Lab::with("");
        let mut backends = Vec::new();
        for (port, name, acceptor) in [
            (1, "good", trusted.acceptor("*.example.com")),
            (2, "misnamed", trusted.acceptor("other.test")),
            (3, "untrusted", Authority::named("other").acceptor("api.example.com")),
        ] {
            backends.push(Backend::on((pod_ip(1), port).into(), name, Some(acceptor)).await);
            let ports = json!([{"name": "https", "port": port, "appProtocol": "https"}]);
            cluster
                .api
                .apply(service(
                    name,
                    json!({"type": "ExternalName", "externalName": "api.example.com", "ports": ports}),
                ))
                .await;
            let mut object = ingress(name, &[[name, "Prefix", "/", name]]);
            object["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"]["number"] =
                json!(port);
            cluster.api.apply(object).await;
        }
        let _private = Backend::on((pod_ip(1), 80).into(), "private", None).await;
        cluster
            .api
            .apply(service("short", json!({"type": "ExternalName", "externalName": "db.private"})))
            .await;
        cluster.api.apply(ingress("short", &[["short", "Prefix", "/", "short"]])).await;
        let names =
            ["api.example.com", "db.private.svc.cluster.local"].map(|name| (name.into(), vec![pod_ip(1)]));
        let _dns = Dns::on((HOST, 53).into(), DnsAnswer::ByName(names.into())).await;
        fs::write(
            files.path("resolv.conf"),
            format!("nameserver {HOST}\nsearch svc.cluster.local\noptions ndots:5\n"),
        )
        .unwrap();
        fs::write(files.path("roots.pem"), trusted.pem()).unwrap();

        for (flags, good) in [(&[][..], "503"), (&["--ingress-external-names"], "good")] {
            let mut command = Command::new("unshare");
            command.args(["--mount", "sh", "-c", r#"mount --bind "$0" /etc/resolv.conf && exec "$@""#]);
            command.arg(files.path("resolv.conf")).args([STEERWAY, "serve", "--kubernetes"]).args(flags);
            command.env("KUBECONFIG", cluster.kubeconfig()).env("SSL_CERT_FILE", files.path("roots.pem"));
            let serve = Serve::run(&mut command).await;
            status::wait_until_synced(&serve).await;
            let _envoy = ingress_envoy(&serve, DELTA).await;
            for (host, expected) in
                [("good", good), ("misnamed", "503"), ("untrusted", "503"), ("short", "503")]
            {
                assert_eq!(get(host, "/").await, expected, "{host} with {flags:?}");
            }
            has_event(&cluster, &["good: InvalidBackend", "--ingress-external-names"]).await;
        }
    });
}

#[test]
fn copies_of_wildcard_rules_are_limited_for_each_namespace() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _backends = [service_with_backend(&cluster, "web").await, tenant(&cluster).await];
        let paths: Vec<_> = (0..1500).map(|n| format!("/{n}")).collect();
        let rules: Vec<_> = paths.iter().map(|path| ["*.many.test", "Exact", path, "web"]).collect();
        let mut large = ingress("large", &rules);
        large["spec"]["rules"]
            .as_array_mut()
            .unwrap()
            .extend((0..1500).map(|n| json!({"host": format!("h{n}.many.test")})));
        cluster.api.create(in_namespace("tenant", large)).await;
        cluster
            .api
            .apply(ingress(
                "web",
                &[["*.z.test", "Prefix", "/", "web"], ["a.z.test", "Exact", "/own", "web"]],
            ))
            .await;
        let serve = serve(&cluster, &[]).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        for (host, expected) in [("h0.many.test", "tenant"), ("h999.many.test", "500"), ("a.z.test", "web")] {
            assert_eq!(get(host, "/7").await, expected, "{host}");
        }
        has_event(&cluster, &["large: InvalidPath", "may be copied 20000 times"]).await;
    });
}
