//! Call credentials on the xDS stream.

use serde_json::json;
use steerway_client::{CallCredentials, Tls, TokenFile};
use testkit::backend::Backend;
use testkit::certs::Authority;
use tonic::metadata::MetadataMap;

use super::*;

/// A server that ends every stream, so that the client opens another.
async fn failing_server(folder: Option<&std::path::Path>) -> Backend {
    let authority = Authority::named("test");
    folder.iter().for_each(|folder| std::fs::write(folder.join("ca.crt"), authority.pem()).unwrap());
    let server =
        Backend::on(([127, 0, 0, 1], 0).into(), "", folder.map(|_| authority.acceptor("127.0.0.1"))).await;
    server.answer_before_requests_end();
    server.fail_next(usize::MAX);
    server
}

fn with_token_file(server: &Backend, channel_creds: serde_json::Value, token: &std::path::Path) -> Client {
    let call_creds =
        json!([{"type": "unknown"}, {"type": "jwt_token_file", "config": {"jwt_token_file": token}}]);
    let entry =
        json!({"server_uri": server.address, "channel_creds": [channel_creds], "call_creds": call_creds});
    Client::builder(Bootstrap::from_json(&json!({"xds_servers": [entry]}).to_string()).unwrap())
        .build()
        .unwrap()
}

async fn receives(server: &Backend, name: &str, value: &str) {
    testkit::until(value, async || server.last_header(name).as_deref() == Some(value)).await;
}

#[tokio::test]
async fn a_token_file_is_read_for_each_stream_and_never_shown() {
    let folder = tempfile::TempDir::new().unwrap();
    let log = std::fs::File::create(folder.path().join("log")).unwrap();
    let everything = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(log);
    let _logging = tracing::subscriber::set_default(everything.finish());
    let (server, token) = (failing_server(Some(folder.path())).await, folder.path().join("token"));
    let tls = json!({"type": "tls", "config": {"ca_certificate_file": folder.path().join("ca.crt")}});
    let client = with_token_file(&server, tls, &token);
    let mut watch = client.watch_resource(CDS, "a");
    assert!(problem(&mut watch).await.contains("cannot be read"));

    std::fs::write(&token, "Bearer hunter2").unwrap();
    until(&mut watch, |watch| {
        watch.problem().is_some_and(|problem| problem.to_string().contains("only the token"))
    })
    .await;
    let shown = format!("{:?} {client:?} {:?}", watch.problem(), client.bootstrap());
    assert_eq!(server.requests(), 0);
    for (content, sent) in [("hunter3\n", "Bearer hunter3"), ("\u{feff}hunter4\r\n", "Bearer hunter4")] {
        std::fs::write(&token, content).unwrap();
        receives(&server, "authorization", sent).await;
    }
    let logged = std::fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(logged.contains("TRACE"));
    assert_eq!(logged.lines().chain([&*shown]).find(|line| line.contains("hunter")), None);
}

#[tokio::test]
async fn no_token_goes_over_plain_text() {
    let (server, token) = (failing_server(None).await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&token, "secret").unwrap();
    let client = with_token_file(&server, json!({"type": "insecure"}), token.path());
    problem(&mut client.watch_resource(CDS, "a")).await;
    assert!(server.requests() > 0 && server.last_header("authorization").is_none());

    let error = client.bootstrap().clone().with_call_credentials(TokenFile::new(token.path())).unwrap_err();
    assert!(error.to_string().contains("need TLS"), "{error}");
}

struct ApiKey;

impl CallCredentials for ApiKey {
    async fn metadata(&self) -> Result<MetadataMap, Box<dyn std::error::Error + Send + Sync>> {
        let mut metadata = MetadataMap::new();
        metadata.insert("x-api-key", "k-1".parse()?);
        Ok(metadata)
    }
}

#[tokio::test]
async fn credentials_of_the_users_own_are_sent() {
    let folder = tempfile::TempDir::new().unwrap();
    let server = failing_server(Some(folder.path())).await;
    let bootstrap =
        Bootstrap::builder(server.address.to_string()).tls(Tls::new().ca(folder.path().join("ca.crt")));
    let client =
        Client::builder(bootstrap.build().unwrap().with_call_credentials(ApiKey).unwrap()).build().unwrap();
    let _watch = client.watch_resource(CDS, "a");
    receives(&server, "x-api-key", "k-1").await;
}
