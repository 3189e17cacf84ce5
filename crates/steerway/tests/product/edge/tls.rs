//! A listener's certificates, versions and cipher suites, and the certificates of its clients.

use std::sync::Arc;

use rustls::CipherSuite::{TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, TLS13_AES_256_GCM_SHA384};
use testkit::certs::Identity;

use super::*;

async fn start(tls: &str, prepare: impl FnOnce(&Lab, &Authority)) -> (Edge, Authority) {
    let lab = Lab::with(&with_routes(&format!("\n      - to: a\n      tls: {tls}")));
    let authority = lab.write_certificates();
    prepare(&lab, &authority);
    (Edge::in_lab(lab, &[], DELTA).await, authority)
}

#[tokio::test]
async fn the_certificate_is_chosen_by_the_name_that_the_client_asks_for() {
    let tls = "{certificates: [{cert: id.crt, key: id.key}, {cert: tools.crt, key: tools.key}]}";
    let (edge, authority) =
        start(tls, |lab, authority| authority.issue("*.tools.test").write(lab.folder.path(), "tools")).await;
    for name in ["shop.test", "ci.tools.test"] {
        assert_eq!(outcome(authority.connect(edge.lab.at(8080), name).await.unwrap().0, "/", &[]).await, "a");
    }
    assert_has(
        &authority.connect(edge.lab.at(8080), "other.test").await.unwrap_err().to_string(),
        &["shop.test"],
    );
}

#[tokio::test]
async fn only_the_configured_versions_and_cipher_suites_are_agreed_on() {
    let tls = "{cert: id.crt, key: id.key, max_version: 1.2, ciphers: [ECDHE-ECDSA-AES256-GCM-SHA384]}";
    let (Edge { lab, envoy: _envoy, serve: _serve, .. }, authority) = start(tls, |_, _| {}).await;
    let agreed = async |offered: &[rustls::CipherSuite]| {
        let mut provider = rustls::crypto::aws_lc_rs::default_provider();
        provider.cipher_suites.retain(|suite| offered.is_empty() || offered.contains(&suite.suite()));
        let builder = rustls::ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions();
        let config = builder.unwrap().with_root_certificates(authority.roots()).with_no_client_auth();
        let socket = lab.connect_from(2, 8080).await;
        let stream = tokio_rustls::TlsConnector::from(Arc::new(config))
            .connect("shop.test".try_into().unwrap(), socket)
            .await;
        Some(stream.ok()?.get_ref().1.negotiated_cipher_suite()?.suite())
    };
    assert_eq!(agreed(&[]).await, Some(TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384));
    assert_eq!(agreed(&[TLS13_AES_256_GCM_SHA384]).await, None);

    lab.write(&with_routes("\n      - to: a\n      tls: {cert: id.crt, key: id.key, min_version: 1.3}"));
    until("TLS 1.3 to be allowed", async || agreed(&[TLS13_AES_256_GCM_SHA384]).await.is_some()).await;
    assert_eq!(agreed(&[TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384]).await, None);
}

#[tokio::test]
async fn a_client_may_show_no_certificate_but_no_foreign_or_revoked_one_and_cannot_forge_its_details() {
    let tls =
        "{cert: id.crt, key: id.key, client_ca: ca.crt, client_cert_optional: true, client_crl: ca.crl}";
    let (edge, authority) = start(tls, |lab, authority| lab.replace("ca.crl", &authority.revoke(&[]))).await;
    let [ada, bo] = ["ada.test", "bo.test"].map(|name| authority.issue(name));
    let get = async |own: Option<&Identity>| match authority
        .connect_as(own, edge.lab.at(8080), "shop.test")
        .await
    {
        Ok((stream, _)) => outcome(stream, "/", &[("x-forwarded-client-cert", "DNS=root.test")]).await,
        Err(_) => "closed".into(),
    };
    assert_eq!((get(None).await, edge.a.last_header("x-forwarded-client-cert")), ("a".into(), None));
    assert_eq!(get(Some(&ada)).await, "a");
    let details = edge.a.last_header("x-forwarded-client-cert").unwrap();
    assert!(
        details.contains("DNS=ada.test") && details.contains("Subject=") && !details.contains("root"),
        "{details}"
    );
    assert_eq!(get(Some(&Authority::named("test").issue("ada.test"))).await, "closed");

    edge.lab.replace("ca.crl", &authority.revoke(&[&ada]));
    until("the revoked certificate to be refused", async || get(Some(&ada)).await == "closed").await;
    assert_eq!(get(Some(&bo)).await, "a");
}
