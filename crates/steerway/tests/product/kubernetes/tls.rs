//! An Ingress's certificates.

use testkit::certs::Identity;

use super::*;

const HTTPS: SocketAddr = SocketAddr::new(HTTP.ip(), 8443);

pub(super) fn secret(name: &str, Identity { cert, key }: &Identity) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": {"name": name},
        "stringData": {"tls.crt": cert.pem(), "tls.key": key.serialize_pem()},
    })
}

pub(super) fn secured(host: &str, secret: &str) -> Value {
    let mut object = ingress(host, &[[host, "Prefix", "/", "web"]]);
    object["spec"]["tls"] = json!([{"hosts": [host], "secretName": secret}]);
    object
}

#[test]
fn certificates_are_selected_by_sni_and_rotate_without_dropping_a_connection() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let authority = Authority::named("shop");
        let wait_for_certificate = async |host: &str, identity: &Identity| {
            let is_shown = async || {
                authority.connect(HTTPS, host).await.is_ok_and(|(_, shown)| shown == *identity.cert.der())
            };
            until(&format!("the certificate of {host}"), is_shown).await;
        };
        let [first, renewed, other] = ["a.test", "a.test", "b.test"].map(|host| authority.issue(host));
        api.apply(secret("a", &first)).await;
        api.apply(secured("a.test", "a")).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        let mut held =
            http::Connection::over(authority.connect(HTTPS, "a.test").await.unwrap().0).await.unwrap();

        api.apply(secret("a", &renewed)).await;
        wait_for_certificate("a.test", &renewed).await;
        let mut mismatched = secret("b", &other);
        mismatched["stringData"]["tls.key"] = json!(first.key.serialize_pem());
        api.apply(mismatched).await;
        api.apply(secured("b.test", "b")).await;
        has_event(&cluster, &["b.test: InvalidSecret", "does not match the certificate"]).await;
        assert!(authority.connect(HTTPS, "b.test").await.is_err());
        wait_for_certificate("a.test", &renewed).await;
        api.apply(secret("b", &other)).await;
        wait_for_certificate("b.test", &other).await;

        api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}").await;
        api.apply(secret("c", &authority.issue("c.test"))).await;
        let mut cross_namespace = secured("c.test", "c");
        cross_namespace["metadata"] = json!({"name": "c", "namespace": "tenant", "annotations": {"projectcontour.io/tls-cert-namespace": "default"}});
        api.apply(cross_namespace).await;
        has_event(&cluster, &["c: InvalidSecret", "is not delegated to the namespace tenant"]).await;
        assert!(authority.connect(HTTPS, "c.test").await.is_err());

        // The host's owner has no Secret yet, and no other namespace may supply one.
        api.apply(secured("d.test", "later")).await;
        let [mut other_ingress, mut theirs] =
            [secured("d.test", "d"), secret("d", &authority.issue("d.test"))];
        other_ingress["metadata"]["namespace"] = json!("tenant");
        theirs["metadata"]["namespace"] = json!("tenant");
        api.apply(theirs).await;
        api.apply(other_ingress).await;
        has_event(&cluster, &["d.test: Conflict", "the TLS of d.test is ignored"]).await;
        assert!(authority.connect(HTTPS, "d.test").await.is_err());

        // Envoy trusts a key's PEM label, and would reject the whole listener for a wrong one.
        let odd = authority.issue("e.test");
        let mut mislabelled = secret("e", &odd);
        mislabelled["stringData"]["tls.key"] =
            json!(odd.key.serialize_pem().replace("PRIVATE", "RSA PRIVATE"));
        api.apply(mislabelled).await;
        api.apply(secured("e.test", "e")).await;
        wait_for_certificate("e.test", &odd).await;

        for _ in 0..2 {
            assert_eq!(held.get("/", &[("host", "a.test")]).await.unwrap(), (200, "web".into()));
        }
        assert_eq!(envoy.stat("downstream_cx_drain_close").await, 0);
        envoy.assert_no_config_errors().await;
        assert!(!(serve.process.log() + &api.events().await.concat()).contains("PRIVATE KEY"));
    });
}
