//! The gRPC services, and the sizes that they carry.

use envoy_types::pb::envoy::service::discovery::v3::DiscoveryRequest;
use envoy_types::pb::envoy::service::discovery::v3::aggregated_discovery_service_client::AggregatedDiscoveryServiceClient;
use testkit::resources::{cluster, endpoints, http_listener, padded_cluster, routes, secret};
use testkit::script::VARIANTS;
use testkit::xds::path;
use tokio::net::TcpStream;
use tonic::Code;
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

use super::*;

async fn channel(server: &TestServer) -> Channel {
    Endpoint::new(format!("http://{}", server.address)).unwrap().connect().await.unwrap()
}

#[tokio::test]
async fn each_type_has_a_service_of_its_own() {
    let services = [
        ("cluster.v3.Cluster", "Clusters", cluster("a", 0)),
        ("endpoint.v3.Endpoint", "Endpoints", endpoints("a", [1])),
        ("listener.v3.Listener", "Listeners", http_listener("a", "a", 0)),
        ("route.v3.Route", "Routes", routes("a", &["a"])),
        ("secret.v3.Secret", "Secrets", secret("a")),
    ];
    let server = TestServer::with(services.iter().map(|(.., resource)| resource.clone())).await;
    for variant in VARIANTS {
        for (service, method, resource) in &services {
            let path = path(&format!("envoy.service.{service}DiscoveryService"), method, variant);
            let mut client =
                Client::open(TcpStream::connect(server.address).await.unwrap(), &path, script("n", variant))
                    .await;
            assert_eq!(
                client.fetch(resource.resource_type(), &["a"]).await.resources,
                std::slice::from_ref(resource)
            );
            client.subscribe(&ResourceType::from_url("another"), &["a"]).await;
            assert_eq!(client.receive().await.unwrap_err().code(), Code::InvalidArgument);
        }
    }
}

#[tokio::test]
async fn a_generated_client_that_asks_once_gets_its_answer_and_a_clean_end() {
    let server = TestServer::with([cluster("a", 0)]).await;
    let request = DiscoveryRequest { type_url: CDS.url().into(), ..Default::default() };
    let mut ads = AggregatedDiscoveryServiceClient::new(channel(&server).await);
    let mut responses =
        ads.stream_aggregated_resources(tokio_stream::once(request)).await.unwrap().into_inner();
    assert_eq!(responses.message().await.unwrap().unwrap().resources[0].value, cluster("a", 0).as_bytes());
    assert_eq!(responses.message().await.unwrap(), None);
}

#[tokio::test]
async fn health_follows_the_store() {
    let server = TestServer::unloaded(|builder| builder).await;
    let mut health = HealthClient::new(channel(&server).await);
    let mut states = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(states.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    server.put([]);
    assert_eq!(states.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    server.shutdown.notify_one();
    assert_eq!(states.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
}

#[tokio::test]
async fn reflection_lists_and_describes_the_services() {
    let server = TestServer::with([]).await;
    let ads = "envoy.service.discovery.v3.AggregatedDiscoveryService";
    let requests =
        [MessageRequest::ListServices(String::new()), MessageRequest::FileContainingSymbol(ads.into())]
            .map(|request| ServerReflectionRequest { host: String::new(), message_request: Some(request) });
    let mut reflection = ServerReflectionClient::new(channel(&server).await);
    let mut answers =
        reflection.server_reflection_info(tokio_stream::iter(requests)).await.unwrap().into_inner();
    assert!(format!("{:?}", answers.message().await.unwrap().unwrap().message_response).contains(ads));
    assert!(
        format!("{:?}", answers.message().await.unwrap().unwrap().message_response)
            .contains("FileDescriptorResponse")
    );
}

#[tokio::test]
async fn messages_above_four_mebibytes_pass_both_ways() {
    let large = padded_cluster("large", 6 << 20);
    let server = TestServer::with([large.clone()]).await;
    for variant in VARIANTS {
        let mut client = server.client("n", variant).await;
        let names: Vec<_> = (0..3000).map(|n| format!("{n:02000}")).chain(["large".into()]).collect();
        assert_eq!(client.fetch(CDS, &names).await.resources, std::slice::from_ref(&large));
    }
}

#[tokio::test]
async fn a_request_over_the_limit_is_not_mistaken_for_a_full_server() {
    let server = TestServer::with([]).await;
    let mut client = server.client("n", Variant::Sotw).await;
    client.send(vec![0; 65 << 20]).await;
    let refusal = client.receive().await.unwrap_err();
    assert_eq!(refusal.code(), Code::OutOfRange);
    assert!(refusal.message().contains("limit of 67108864"), "{refusal}");
}
