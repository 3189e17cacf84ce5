//! The gRPC services, by path.

use std::sync::{Arc, LazyLock};

use axum::extract::Request;
use axum::routing::post;
use steerway_xds::ResourceType;
use steerway_xds::internal::DESCRIPTORS;
use tonic::Status;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tower::ServiceExt;

use super::server_state::ServerState;
use super::stream::{DiscoveryMethod, open};
use crate::limits::SMALL_REQUEST_BYTES;

/// The service, its methods' name after `RequestReader` and `Delta`, and its type, unless it is ADS.
const DISCOVERY: &[(&str, &str, Option<&str>)] = &[
    ("envoy.service.discovery.v3.AggregatedDiscoveryService", "AggregatedResources", None),
    ("envoy.service.cluster.v3.ClusterDiscoveryService", "Clusters", Some("envoy.config.cluster.v3.Cluster")),
    (
        "envoy.service.endpoint.v3.EndpointDiscoveryService",
        "Endpoints",
        Some("envoy.config.endpoint.v3.ClusterLoadAssignment"),
    ),
    (
        "envoy.service.extension.v3.ExtensionConfigDiscoveryService",
        "ExtensionConfigs",
        Some("envoy.config.core.v3.TypedExtensionConfig"),
    ),
    (
        "envoy.service.listener.v3.ListenerDiscoveryService",
        "Listeners",
        Some("envoy.config.listener.v3.Listener"),
    ),
    (
        "envoy.service.route.v3.RouteDiscoveryService",
        "Routes",
        Some("envoy.config.route.v3.RouteConfiguration"),
    ),
    (
        "envoy.service.route.v3.ScopedRoutesDiscoveryService",
        "ScopedRoutes",
        Some("envoy.config.route.v3.ScopedRouteConfiguration"),
    ),
    ("envoy.service.runtime.v3.RuntimeDiscoveryService", "Runtime", Some("envoy.service.runtime.v3.Runtime")),
    (
        "envoy.service.secret.v3.SecretDiscoveryService",
        "Secrets",
        Some("envoy.extensions.transport_sockets.tls.v3.Secret"),
    ),
];

pub(crate) fn discovery_routes(server: &Arc<ServerState>) -> Routes {
    let mut router = Routes::default().into_axum_router();
    for &(service, method, message) in DISCOVERY {
        let only = message.map(|message| ResourceType::from_url(&format!("type.googleapis.com/{message}")));
        for (prefix, delta) in [("Stream", false), ("Delta", true)] {
            let server = server.clone();
            let called = DiscoveryMethod { delta, only: only.clone() };
            let handler = move |request: Request| std::future::ready(open(&server, called, request));
            router = router.route(&format!("/{service}/{prefix}{method}"), post(handler));
        }
    }
    router.into()
}

/// Discovery, health and reflection.
pub(super) fn all_routes(server: &Arc<ServerState>) -> (axum::Router, HealthReporter) {
    let (reporter, health) = tonic_health::server::health_reporter();
    let mut router = discovery_routes(server)
        .add_service(health.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .into_axum_router();
    for version in ["v1", "v1alpha"] {
        router =
            router.route(&format!("/grpc.reflection.{version}.ServerReflection/{{method}}"), post(reflect));
    }
    (Routes::from(router).prepare().into_axum_router(), reporter)
}

pub(super) async fn report_health(reporter: &HealthReporter, status: ServingStatus) {
    for service in DISCOVERY.iter().map(|(service, ..)| *service).chain([""]) {
        reporter.set_service_status(service, status).await;
    }
}

async fn reflect(request: Request) -> http::Response<tonic::body::Body> {
    /// Built on first use: it takes megabytes, and most servers are never asked.
    static REFLECTION: LazyLock<Result<Routes, tonic_reflection::server::Error>> = LazyLock::new(|| {
        let builder = || {
            let services = DISCOVERY.iter().map(|(service, ..)| *service).chain(["grpc.health.v1.Health"]);
            services
                .fold(tonic_reflection::server::Builder::configure(), |builder, name| {
                    builder.with_service_name(name)
                })
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let v1 = builder().build_v1()?.max_decoding_message_size(SMALL_REQUEST_BYTES);
        Ok(Routes::new(v1)
            .add_service(builder().build_v1alpha()?.max_decoding_message_size(SMALL_REQUEST_BYTES)))
    });
    match &*REFLECTION {
        Ok(routes) => routes.clone().oneshot(request).await.unwrap_or_else(|never| match never {}),
        Err(error) => Status::internal(format!("reflection is broken: {error}")).into_http(),
    }
}
