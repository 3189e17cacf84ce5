//! Bootstraps as others write them, and the credentials in them.

use std::fs;

use tempfile::TempDir;
use testkit::certs::Authority;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpStream, UnixListener};

use super::*;

fn json(uri: &str, credentials: &str) -> String {
    format!(r#"{{"xds_servers": [{{"server_uri": "{uri}", "channel_creds": [{credentials}]}}]}}"#)
}

fn watch(json: &str) -> Watch<Resource> {
    Client::builder(Bootstrap::from_json(json).unwrap()).build().unwrap().watch_resource(CDS, "a")
}

const INSECURE: &str = r#"{"type": "google_default"}, {"type": "insecure"}"#;

#[tokio::test]
async fn every_form_of_address_connects_in_plain_text_if_the_credentials_say_so() {
    let control = serving(Kind::Steerway, 1).await;
    let folder = TempDir::new().unwrap();
    let relay = testkit::net::TcpRelay::to(control.address).await;
    let socket = folder.path().join("xds");
    let server = control.address;
    let unix = UnixListener::bind(&socket).unwrap();
    tokio::spawn(async move {
        copy_bidirectional(&mut unix.accept().await?.0, &mut TcpStream::connect(server).await?).await
    });
    let host = format!("localhost:{}", relay.address.port());
    let uris = ["", "dns:///", "http://", "https://"].map(|scheme| format!("{scheme}{host}"));
    for uri in uris.into_iter().chain([format!("unix://{}", socket.display())]) {
        reaches(&mut watch(&json(&uri, INSECURE)), 1).await;
    }
}

#[tokio::test]
async fn tls_verifies_the_server_shows_a_certificate_and_follows_its_rotation() {
    let control = serving(Kind::Steerway, 1).await;
    let folder = TempDir::new().unwrap();
    let authority = Authority::named("real");
    let (listener, address) = testkit::net::listen().await;
    let server = control.address;
    let acceptor = authority.mutual_acceptor("localhost");
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let handshake = acceptor.accept(socket);
            tokio::spawn(async move {
                copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(server).await?).await
            });
        }
    });
    fs::write(folder.path().join("ca.crt"), format!("\u{feff}{}", authority.pem())).unwrap();
    Authority::named("other").issue("me").write(folder.path(), "me");
    let credentials = format!(
        r#"{{"type": "tls", "config": {{"ca_certificate_file": "{0}/ca.crt", "certificate_file": "{0}/me.crt", "private_key_file": "{0}/me.key"}}}}"#,
        folder.path().display()
    );

    assert!(
        problem(&mut watch(&json(&address.to_string(), &credentials))).await.contains("not valid for name")
    );
    let mut right_name = watch(&json(&format!("http://localhost:{}", address.port()), &credentials));
    problem(&mut right_name).await;
    authority.issue("me").write(folder.path(), "me");
    reaches(&mut right_name, 1).await;
}

#[test]
fn istio_agents_bootstrap_is_read_however_it_is_saved() {
    let text = r#"{
      "xds_servers": [{"server_uri": "unix:///etc/istio/proxy/XDS", "channel_creds": [{"type": "insecure"}], "server_features": ["xds_v3"]}],
      "node": {"id": "sidecar~10.0.0.1~a.b~b.svc.cluster.local", "locality": {}, "UserAgentVersionType": null,
               "metadata": {"GENERATOR": "grpc", "LABELS": {"app": "a"}, "PILOT_SAN": ["istiod"], "ENVOY_STATUS_PORT": 15021}},
      "certificate_providers": {"default": {"plugin_name": "file_watcher", "config": {
        "certificate_file": "/not/yet/cert-chain.pem", "private_key_file": "/not/yet/key.pem",
        "ca_certificate_file": "/not/yet/root-cert.pem", "refresh_interval": "900s"}}},
      "server_listener_resource_name_template": "xds.istio.io/grpc/lds/inbound/%s"
    }"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in
        [text.into(), marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        fs::write(&file, bytes).unwrap();
        assert!(Bootstrap::from_file(&file).unwrap().node_id().starts_with("sidecar~"));
    }
}

#[test]
fn a_bad_bootstrap_names_its_field() {
    let good = json("a:1", INSECURE);
    let with = |more: &str| format!("{}, {more}}}", good.trim_end_matches('}'));
    for (text, field) in [
        ("{".into(), "not JSON"),
        ("[]".into(), "the top level"),
        ("{}".into(), "xds_servers"),
        (json("a:b", INSECURE), "xds_servers[0].server_uri"),
        (json("a:1", r#"{"type": "google_default"}"#), "xds_servers[0].channel_creds"),
        (
            json("a:1", r#"{"type": "tls", "config": {"certificate_file": "a"}}"#),
            "xds_servers[0].channel_creds[0].config",
        ),
        (
            json("a:1", r#"{"type": "tls", "config": {"ca_certificate_file": "/nowhere"}}"#),
            "xds_servers[0].channel_creds[0].config",
        ),
        (with(r#""node": {"id": 7}"#), "node.id"),
        (
            with(r#""certificate_providers": {"p": {"plugin_name": "vault"}}"#),
            "certificate_providers.p.plugin_name",
        ),
    ] {
        assert_eq!(Bootstrap::from_json(&text).unwrap_err().field(), field, "{text}");
    }
    assert!(
        Client::builder(Bootstrap::from_json(&good).unwrap()).build().is_err(),
        "there is no runtime here"
    );
}
