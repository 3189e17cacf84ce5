//! Watches, and the status service.

use envoy_types::pb::envoy::service::status::v3::ClientStatusRequest;
use envoy_types::pb::envoy::service::status::v3::client_status_discovery_service_client::ClientStatusDiscoveryServiceClient;
use testkit::resources::{padded_cluster, secret};

use super::*;

#[tokio::test]
async fn watches_follow_changes_and_restarts_with_either_server_and_variant() {
    for (kind, delta) in
        [(Kind::Steerway, false), (Kind::Steerway, true), (Kind::Go, false), (Kind::Go, true)]
    {
        let mut control = serving(kind, 1).await;
        let mut named = client(control.address, delta).watch_resource(CDS, "a");
        let mut all = client(control.address, delta).watch_all(CDS);
        reaches(&mut named, 1).await;
        control.put([cluster("a", 2), padded_cluster("large", 5 << 20)]).await;
        reaches(&mut named, 2).await;
        until(&mut all, |all| matches!(all.state(), State::Present(all) if all.len() == 2)).await;

        control.kill().await;
        assert!(problem(&mut named).await.contains("Connection refused"));
        control.forget("large");
        control.put([cluster("a", 3)]).await;
        control.restart().await;
        reaches(&mut named, 3).await;
        assert_eq!(named.problem(), None);
        until(&mut all, |all| all.state() == State::Present(vec![cluster("a", 3)].into())).await;
    }
}

#[tokio::test]
async fn the_status_service_shows_each_resource_and_no_secret() {
    let mut control = serving(Kind::Steerway, 1).await;
    control.put([secret("key")]).await;
    let client = client(control.address, false);
    let mut watches = [(CDS, "a"), (CDS, "nope"), (&ResourceType::SECRET, "key")]
        .map(|(of, name)| client.watch_resource(of, name));
    for watch in &mut watches {
        until(watch, |watch| watch.state() != State::Loading).await;
    }

    let (listener, address) = testkit::net::listen().await;
    let incoming = tonic::transport::server::TcpIncoming::from(listener);
    tokio::spawn(
        tonic::transport::Server::builder().add_service(client.csds()).serve_with_incoming(incoming),
    );
    let channel =
        tonic::transport::Endpoint::new(format!("http://{address}")).unwrap().connect().await.unwrap();
    let status = ClientStatusDiscoveryServiceClient::new(channel)
        .fetch_client_status(ClientStatusRequest::default())
        .await;
    let config = status.unwrap().into_inner().config.remove(0);
    let rows: Vec<_> = config
        .generic_xds_configs
        .iter()
        .map(|c| (&*c.name, c.client_status().as_str_name(), c.xds_config.is_some()))
        .collect();
    assert_eq!(rows, [("a", "ACKED", true), ("nope", "RECEIVED_ERROR", false), ("key", "ACKED", false)]);
    assert_eq!(config.node.unwrap().id, "n1");
}
