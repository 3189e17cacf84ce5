//! The system's CAs in a BackendTLSPolicy, and a Gateway's client certificate.

use super::*;
use crate::kubernetes::tls::secret;

fn policy(service: &str, hostname: &str, well_known: &str) -> Value {
    let target = json!({"group": "", "kind": "Service", "name": service});
    let validation = json!({"hostname": hostname, "wellKnownCACertificates": well_known});
    object("BackendTLSPolicy", service, json!({"targetRefs": [target], "validation": validation}))
}

#[test]
fn the_systems_cas_verify_backends_and_a_missing_client_certificate_fails_closed() {
    in_own_network(async {
        let cluster = Kubernetes::with_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let [public, private] = ["public", "private"].map(Authority::named);
        let folder = TempDir::new().unwrap();
        let roots = folder.path().join("roots.pem");
        fs::write(&roots, public.pem()).unwrap();
        let mut command = Command::new(STEERWAY);
        command.args(["serve", "--kubernetes"]).env("KUBECONFIG", cluster.kubeconfig());
        let serve = Serve::run(command.env("SSL_CERT_FILE", roots)).await;
        serve.ready().await;
        let envoy = start_gateway(&cluster, &serve).await;
        let mut backends = Vec::new();
        for (name, authority, hostname, well_known, expected) in [
            ("good", &public, "web.test", "System", "good"),
            ("misnamed", &public, "other.test", "System", "503"),
            ("untrusted", &private, "web.test", "System", "503"),
            ("unknown", &public, "web.test", "example.com/other", "500"),
        ] {
            let server = Backend::on((pod_ip(1), 0).into(), name, Some(authority.acceptor("web.test"))).await;
            point_to(&cluster, name, server.address).await;
            let policy = api.apply(policy(name, hostname, well_known)).await;
            api.apply(route("HTTPRoute", name, json!([{"backendRefs": [backend(name)]}]))).await;
            let accepted = if well_known == "System" { "True Accepted" } else { "False Invalid" };
            until(&format!("the policy {name} to be {accepted}"), async || {
                let status = api.reread(&policy).await["status"].take();
                let conditions = status["ancestors"][0]["conditions"].as_array().cloned().unwrap_or_default();
                conditions.iter().any(|one| {
                    one["type"] == "Accepted"
                        && accepted
                            .split(' ')
                            .eq([&one["status"], &one["reason"]].map(|text| text.as_str().unwrap()))
                })
            })
            .await;
            settles_on(&format!("{name}.test"), "/", expected).await;
            assert_eq!(server.requests() > 0, name == "good");
            backends.push(server);
        }

        // The backend asks for no certificate, so only the Gateway can refuse.
        let _plain = service_with_backend(&cluster, "plain").await;
        let mirror = json!({"type": "RequestMirror", "requestMirror": {"backendRef": backend("good")}});
        let edge = gateway("edge", json!([]));
        api.patch(&edge, json!({"spec": {"tls": {"backend": {"clientCertificateRef": {"name": "client"}}}}}))
            .await;
        wait_for_condition(&cluster, &edge, "ResolvedRefs", "False InvalidClientCertificateRef").await;
        settles_on("good.test", "/", "500").await;
        let served = backends[0].requests();
        api.apply(route(
            "HTTPRoute",
            "plain",
            json!([{"filters": [mirror], "backendRefs": [backend("plain")]}]),
        ))
        .await;
        settles_on("plain.test", "/", "plain").await;
        until("the mirror's handshake to fail", async || envoy.stat("/mirror.ssl.fail_verify_san").await > 0)
            .await;
        assert_eq!(backends[0].requests(), served);

        api.apply(secret("client", &private.issue("edge.test"))).await;
        settles_on("good.test", "/", "good").await;
        envoy.assert_no_config_errors().await;
    });
}
