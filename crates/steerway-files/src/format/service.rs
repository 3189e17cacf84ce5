//! `services.NAME`.

use std::sync::Arc;
use std::time::Duration;

use steerway_model::config::formats::{
    Choice, HeaderValue, List, NonZeroDuration, Number, OneOf, ServiceName, Spanned, Toggle,
};
use steerway_model::config::{
    Config, Definitions, Diagnostic, Fields, Format, Json, Node, Reader, Section, Value,
};
use steerway_model::{Endpoint, Name, Origin, OutlierDetection, Protocol, Route, ServicePatch};
use steerway_policy::ServiceTraffic;

use super::endpoint::Endpoints;
use super::health::{HealthCheckConfig, OutlierDetectionConfig};
use super::named::SetOrigin;
use super::route::Routes;
use super::tls::UpstreamTlsConfig;

const MAX_FAILOVER: usize = 8;

#[derive(Default, Config)]
#[config(id = "service", called = "a service", prepare, build = ServiceDefinition)]
pub(super) struct ServiceConfig {
    /// What the backends speak. Default: http, which is 1.1.
    #[key(format = OneOf<Protocols>)]
    protocol: Option<Protocol>,
    /// The backends, each `host:port` or a map.
    #[key(format = Endpoints)]
    endpoints: Option<Vec<Endpoint>>,
    /// In place of `endpoints`: up to 8 services, the preferred one first.
    #[key(format = Failover)]
    failover: Vec<Name>,
    /// The zone of the endpoints that have none.
    #[key(format = HeaderValue)]
    zone: Option<String>,
    #[key(flatten = ServiceTraffic)]
    traffic: ServiceTraffic,
    /// The timeout of one connection attempt. Default: 1.2s, or 1.8s with `tls`.
    #[key(format = NonZeroDuration)]
    connect_timeout: Option<Duration>,
    /// The maximum of concurrent requests from one client. Default: no limit in Envoy, 1024 in gRPC.
    #[key(format = Number<1, 1_000_000_000>)]
    max_requests: Option<u32>,
    /// Ejects endpoints that fail. Default: briefly, and only in Envoy.
    #[key(format = Toggle<OutlierDetectionConfig>)]
    outlier_detection: Option<Option<OutlierDetectionConfig>>,
    /// Active health checking by Envoy.
    #[key(format = Toggle<HealthCheckConfig>)]
    health_check: Option<HealthCheckConfig>,
    /// TLS to the backends. Default: plain text.
    #[key(format = UpstreamTlsConfig)]
    tls: Option<UpstreamTlsConfig>,
    /// For gRPC clients that dial `xds:///NAME`, and for sidecars. The first match wins.
    #[key(format = Routes)]
    routes: Vec<Spanned<Route>>,
}

#[derive(Debug, Default)]
pub(crate) struct ServiceDefinition {
    pub(crate) patch: Arc<ServicePatch>,
    /// Warnings that count only if gRPC clients call the service, which other files may decide.
    pub(crate) grpc_warnings: Vec<Diagnostic>,
}

impl SetOrigin for ServiceDefinition {
    fn set_origin(&mut self, origin: Origin) {
        Arc::make_mut(&mut self.patch).origin = origin;
    }
}

impl ServiceConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        reader.context.section = Section::GrpcRoutes;
        let is_http = !matches!(Protocols::peek(*fields, "protocol"), Some(Protocol::Tcp | Protocol::Udp));
        ServiceTraffic::prepare(fields, is_http, reader);
        if Protocols::peek(*fields, "protocol") == Some(Protocol::Udp) {
            super::udp::prepare_service(fields, reader);
        }
        let protocol = Protocols::peek(*fields, "protocol");
        reader.context.is_grpc = protocol == Some(Protocol::Grpc);
        // The protocol may be invalid, and get its own error.
        let may_speak_grpc = protocol.map_or(fields.has("protocol"), Protocol::is_http2);
        // Endpoints in the files have no sidecars.
        if fields.has("endpoints") {
            let fix = "remove it: it is for services of Kubernetes and Consul";
            reader.forbid(
                *fields,
                "mutual_tls",
                "does nothing for `endpoints`, which are not in the mesh",
                fix,
            );
            if !may_speak_grpc {
                reader.forbid(
                    *fields,
                    "authorization",
                    "is enforced at `endpoints` only by xDS-enabled gRPC servers",
                    "set `protocol: grpc`, or guard the routes that lead here",
                );
            }
        }
        if fields.has("failover") {
            let fix = "make them a service of their own, and list that";
            reader.forbid(*fields, "endpoints", "cannot be combined with `failover`", fix);
        }
    }

    fn build(self, fields: Fields, reader: &mut Reader) -> Option<ServiceDefinition> {
        let grpc_warnings = self.grpc_warnings(fields, reader);
        let Self {
            protocol,
            endpoints,
            failover,
            zone,
            traffic,
            connect_timeout,
            max_requests,
            outlier_detection,
            health_check,
            tls,
            routes,
        } = self;
        if protocol == Some(Protocol::Tcp) {
            let reason = "are for gRPC clients, and this service speaks tcp";
            reader.forbid(fields, "routes", reason, "set `protocol: grpc`");
        }
        let (balancer, policies) = traffic.into_parts();
        let outlier_detection = outlier_detection.map(|config| match config {
            Some(config) => OutlierDetection::Configured(Arc::new(config.into_ejection())),
            None => OutlierDetection::Off,
        });
        let health_check = health_check.map(|check| {
            check.into_health_check(protocol.unwrap_or_default(), fields.nested("health_check"), reader)
        });
        let tls = tls.zip(fields.nested("tls")).and_then(|(tls, fields)| {
            tls.into_upstream_tls(endpoints.as_deref().unwrap_or_default(), fields, reader)
        });
        let patch = ServicePatch {
            origin: Origin::default(),
            endpoints: endpoints.map(Into::into),
            failover: (!failover.is_empty()).then(|| failover.into()),
            zone: zone.map(Into::into),
            protocol,
            balancer,
            connect_timeout,
            max_requests,
            circuit_breaker: None,
            outlier_detection,
            health_check: health_check.map(Arc::new),
            tls: tls.map(Arc::new),
            routes: (!routes.is_empty()).then(|| routes.into_iter().map(|route| route.value).collect()),
            mesh: None,
            policies,
            remarks: Vec::new(),
            is_placeholder: false,
        };
        Some(ServiceDefinition { patch: Arc::new(patch), grpc_warnings })
    }

    fn grpc_warnings(&self, fields: Fields, reader: &mut Reader) -> Vec<Diagnostic> {
        let others = std::mem::take(&mut reader.diagnostics);
        reader.warn_not_for_grpc(fields, "connect_timeout", "gRPC clients keep their own");
        for key in ["hash_cookie", "hash_client_ip"] {
            reader.warn_not_for_grpc(fields, key, "use `hash_header`: their calls go to any backend");
        }
        for key in ["slow_start", "proxy_protocol", "envoy"] {
            reader.warn_not_for_grpc(fields, key, "let them reach the service through Envoy");
        }
        if self.health_check.is_some() {
            reader.warn_not_for_grpc(
                fields,
                "health_check",
                "add `outlier_detection: true`, unless grpc-java calls the service",
            );
        }
        if let Some(detection) = fields.nested("outlier_detection") {
            reader.warn_not_for_grpc(
                detection,
                "consecutive_failures",
                "gRPC clients eject by `failure_percent`",
            );
        }
        // `authorization` is written for xDS-enabled workloads, which have files of their own.
        if let Some(span) = fields.key_span("tls").filter(|_| !fields.has("authorization")) {
            let fix = "give them xDS channel credentials, and their own files with `steerway bootstrap grpc --backend-ca`";
            reader.warn(span, "gRPC clients are told to use TLS, but cannot be sent the files of `tls`", fix);
        }
        std::mem::replace(&mut reader.diagnostics, others)
    }
}

struct Protocols;

impl Choice for Protocols {
    type Value = Protocol;

    const WHAT: &str = "a protocol";
    const WORDS: &[(&str, Protocol)] = Protocol::NAMES;
}

struct Failover;

impl Format for Failover {
    type Value = Vec<Name>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<Name>> {
        if matches!(&node.value, Value::List(items) if !(1..=MAX_FAILOVER).contains(&items.len())) {
            let problem = format!("`failover` takes from 1 to {MAX_FAILOVER} services");
            reader.error(node.span, problem, "list them, the preferred one first");
        }
        let section = std::mem::replace(&mut reader.context.section, Section::Failover);
        let services = List::<ServiceName>::read(node, reader);
        reader.context.section = section;
        services
    }

    fn schema(definitions: &mut Definitions) -> Json {
        List::<ServiceName>::schema(definitions)
    }
}
