//! The listener by which a sidecar takes calls for its application.
//!
//! The rules are in route tables and in ECDS, so that a change of them closes no connection.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use envoy_types::pb::envoy::config::accesslog::v3::{self as log, access_log_filter::FilterSpecifier};
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::listener::v3::{Filter, FilterChain, FilterChainMatch, Listener, filter};
use envoy_types::pb::envoy::config::rbac::v3 as rules;
use envoy_types::pb::envoy::config::route::v3::{self as route, RouteConfiguration};
use envoy_types::pb::envoy::extensions::access_loggers::grpc::v3 as grpc_log;
use envoy_types::pb::envoy::extensions::filters::http::rbac::v3::{Rbac, RbacPerRoute};
use envoy_types::pb::envoy::extensions::filters::http::router::v3::Router;
use envoy_types::pb::envoy::extensions::filters::listener::tls_inspector::v3::TlsInspector;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, LocalReplyConfig, ResponseMapper, http_connection_manager as manager,
};
use envoy_types::pb::envoy::extensions::filters::network::rbac::v3::Rbac as NetworkRbac;
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::{TcpProxy, tcp_proxy};
use prost::Name as _;
use steerway_model::{Backend, Inbound, ValueMatch, Workload};
use steerway_policy::access::{denying, unauthenticated};
use steerway_policy::access_log;
use steerway_policy::proto::{
    any, duration, grpc_service, header_matcher, http_filter, inline, seconds, set_header, uint,
};
use steerway_server::{InvalidResource, Resource};
use steerway_util::mesh::{INBOUND_PORT, STRICT_RULE};
use steerway_util::names::XDS_CLUSTER;

use super::clusters::{self, APPLICATION};
use super::outbound::{
    UNDELIVERED_HEADER, capturing_listener, socket_listener, tcp_filter, transparent_manager,
};
use super::rules::{MeshSettings, PortRules};
use super::tls::{self, MESH_ALPN};
use crate::node_class::XdsTransport;
use crate::xds::config_source::config_source;
use crate::xds::listener::{ROUTER, listener_filter, network_filter, with_rds};
use crate::xds::services::ServiceView;

const NAME: &str = "inbound";
pub(super) const RBAC_FILTER: &str = "steerway.access";

/// In permissive mode, a caller in plain text that lets the server speak first waits this long.
const FIRST_BYTES_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(1);

pub(super) fn translate(
    workload: &Workload,
    has_ipv6: bool,
    view: ServiceView<'_>,
    mesh: &MeshSettings,
) -> Result<Vec<Resource>, InvalidResource> {
    let settings_of = |name: &str| view.service(name).map(|service| &service.settings);
    let port = |number| Port { number, rules: PortRules::of(workload, number, settings_of, mesh) };
    let (listener, ports, application) = match workload.inbound {
        Inbound::Proxyless => return Ok(Vec::new()),
        Inbound::Proxied { listener, application } => {
            let port = port(Some(listener.port()));
            let is_http2 = workload
                .services()
                .into_iter()
                .filter_map(|name| settings_of(name))
                .any(|own| own.protocol.is_http2());
            let chain = port.mesh_chain(None, if is_http2 { &["h2"] } else { &[] });
            (
                Listener { filter_chains: vec![chain], ..socket_listener(NAME.into(), listener) },
                vec![port],
                Some(application),
            )
        }
        Inbound::Captured { .. } => {
            let numbers = workload.ports.keys().copied().filter(|&number| number != INBOUND_PORT);
            let ports: Vec<_> = numbers.map(Some).chain([None]).map(port).collect();
            (captured(&ports, has_ipv6), ports, None)
        }
    };
    let mut resources = vec![Resource::new(&listener)?, Resource::new(&clusters::application(application))?];
    for port in ports {
        resources.push(if port.rules.is_http {
            Resource::new(&port.routes())
        } else {
            Resource::new(&port.network_rbac())
        }?);
    }
    Ok(resources)
}

fn captured(ports: &[Port], has_ipv6: bool) -> Listener {
    let ipv6 = has_ipv6.then_some(SocketAddr::from((Ipv6Addr::UNSPECIFIED, INBOUND_PORT)));
    let mut listener = capturing_listener(NAME, (Ipv4Addr::UNSPECIFIED, INBOUND_PORT).into(), ipv6);
    listener
        .listener_filters
        .push(listener_filter("envoy.filters.listener.tls_inspector", &TlsInspector::default()));
    listener.listener_filters_timeout = duration(FIRST_BYTES_TIMEOUT);
    listener.continue_on_listener_filters_timeout = true;
    // A connection to the listener's own port would be passed on to that port for ever.
    let own_port = FilterChainMatch { destination_port: uint(INBOUND_PORT.into()), ..Default::default() };
    listener.filter_chains = ports.iter().flat_map(Port::captured_chains).collect();
    listener.filter_chains.push(FilterChain { filter_chain_match: Some(own_port), ..Default::default() });
    listener
}

/// The calls that a port's sidecar or gRPC server refuses.
pub(super) fn denials(rules: &PortRules) -> rules::Rbac {
    let plain_text = (!rules.takes_plain_text).then(|| (STRICT_RULE.into(), unauthenticated()));
    let of_lists = rules.lists.iter().flat_map(|(service, list, _)| {
        list.denials(rules.is_http)
            .into_iter()
            .map(move |(rule, calls)| (format!("{service}: {rule}"), calls))
    });
    denying(plain_text.into_iter().chain(of_lists))
}

struct Port {
    /// `None` for all ports that no service has.
    number: Option<u16>,
    rules: PortRules,
}

impl Port {
    fn name(&self) -> String {
        self.number.map_or(format!("{NAME}/other"), |number| format!("{NAME}/{number}"))
    }

    fn captured_chains(&self) -> Vec<FilterChain> {
        let matching = |transport: &str, alpn: &[&str]| {
            Some(FilterChainMatch {
                destination_port: self.number.and_then(|number| uint(number.into())),
                transport_protocol: transport.into(),
                application_protocols: alpn.iter().map(|&protocol| protocol.into()).collect(),
                ..Default::default()
            })
        };
        // Where an application may do its own TLS, only ALPN tells that from a member's.
        let other_tls = if self.rules.takes_plain_text && !self.rules.is_http {
            self.plain_chain(matching("tls", &[]))
        } else {
            self.mesh_chain(matching("tls", &[]), &["h2"])
        };
        // No protocol is agreed with another Envoy, so its first bytes tell HTTP/2 from HTTP/1.
        let of_envoys = self.mesh_chain(matching("tls", &[MESH_ALPN]), &[]);
        vec![of_envoys, other_tls, self.plain_chain(matching("raw_buffer", &[]))]
    }

    fn mesh_chain(&self, filter_chain_match: Option<FilterChainMatch>, alpn: &[&str]) -> FilterChain {
        FilterChain {
            filter_chain_match,
            filters: self.filters(false),
            transport_socket: Some(tls::downstream(alpn)),
            transport_socket_connect_timeout: seconds(10),
            ..Default::default()
        }
    }

    fn plain_chain(&self, filter_chain_match: Option<FilterChainMatch>) -> FilterChain {
        FilterChain { filter_chain_match, filters: self.filters(true), ..Default::default() }
    }

    fn filters(&self, is_plain: bool) -> Vec<Filter> {
        let is_http = self.rules.is_http;
        let mut logs = vec![access_log::of_sidecar(is_http, is_http)];
        logs.extend(is_plain.then(|| plain_text_log(is_http)));
        if is_http {
            let manager = HttpConnectionManager { access_log: logs, ..self.connection_manager() };
            return vec![network_filter("envoy.filters.network.http_connection_manager", &manager)];
        }
        // RBAC acts only on the first byte, by when a server may have spoken.
        let is_refused = is_plain && !self.rules.takes_plain_text;
        let cluster = if is_refused { Backend::invalid().service.to_string() } else { APPLICATION.into() };
        let proxy = TcpProxy {
            stat_prefix: self.name().replace('/', "_"),
            cluster_specifier: Some(tcp_proxy::ClusterSpecifier::Cluster(cluster)),
            idle_timeout: seconds(0),
            access_log: logs,
            access_log_options: is_plain.then(|| tcp_proxy::TcpAccessLogOptions {
                flush_access_log_on_connected: true,
                access_log_flush_interval: seconds(300),
                ..Default::default()
            }),
            ..Default::default()
        };
        let source = core::ExtensionConfigSource {
            config_source: config_source(XdsTransport::Ads),
            type_urls: vec![NetworkRbac::type_url()],
            ..Default::default()
        };
        let rbac =
            Filter { name: self.name(), config_type: Some(filter::ConfigType::ConfigDiscovery(source)) };
        vec![rbac, tcp_filter(&proxy)]
    }

    fn network_rbac(&self) -> core::TypedExtensionConfig {
        let stat_prefix = format!("{}.", self.name().replace('/', "_"));
        let rbac = NetworkRbac { rules: Some(denials(&self.rules)), stat_prefix, ..Default::default() };
        core::TypedExtensionConfig { name: self.name(), typed_config: Some(any(&rbac)) }
    }

    fn connection_manager(&self) -> HttpConnectionManager {
        // Without its route table, the filter allows nothing.
        let deny_all = Rbac { rules: Some(rules::Rbac::default()), ..Default::default() };
        let router = Router { suppress_envoy_headers: true, ..Default::default() };
        let routing = HttpConnectionManager {
            http_filters: vec![http_filter(RBAC_FILTER, &deny_all), http_filter(ROUTER, &router)],
            ..with_rds(&self.name(), config_source(XdsTransport::Ads))
        };
        let details = manager::SetCurrentClientCertDetails { uri: true, ..Default::default() };
        HttpConnectionManager {
            forward_client_cert_details: manager::ForwardClientCertDetails::SanitizeSet.into(),
            set_current_client_cert_details: Some(details),
            // The caller's side sets the limits.
            stream_idle_timeout: seconds(0),
            local_reply_config: Some(local_replies()),
            ..transparent_manager(&self.name(), routing)
        }
    }

    fn routes(&self) -> RouteConfiguration {
        let forward = route::RouteAction {
            cluster_specifier: Some(route::route_action::ClusterSpecifier::Cluster(APPLICATION.into())),
            timeout: seconds(0),
            retry_policy: Some(route::RetryPolicy {
                retry_on: "reset-before-request".into(),
                ..Default::default()
            }),
            ..Default::default()
        };
        one_route(self.name(), route::route::Action::Route(forward), &self.rules)
    }
}

/// A table that gives every request this action, once it has passed the rules.
pub(super) fn one_route(name: String, action: route::route::Action, rules: &PortRules) -> RouteConfiguration {
    let rbac = Some(Rbac { rules: Some(denials(rules)), ..Default::default() });
    let path_specifier = Some(route::route_match::PathSpecifier::Prefix(String::new()));
    let every_request = route::Route {
        r#match: Some(route::RouteMatch { path_specifier, ..Default::default() }),
        action: Some(action),
        typed_per_filter_config: [(RBAC_FILTER.into(), any(&RbacPerRoute { rbac }))].into(),
        ..Default::default()
    };
    let host = route::VirtualHost {
        name: NAME.into(),
        domains: vec!["*".into()],
        routes: vec![every_request],
        ..Default::default()
    };
    RouteConfiguration { name, virtual_hosts: vec![host], ..Default::default() }
}

/// A refusal names its rule. A request that the application cannot have acted on is marked, so that the caller tries
/// another backend, as it would have if it had dialled the application itself.
fn local_replies() -> LocalReplyConfig {
    let filter = |specifier| log::AccessLogFilter { filter_specifier: Some(specifier) };
    let flagged = |flag: &str| {
        filter(FilterSpecifier::ResponseFlagFilter(log::ResponseFlagFilter { flags: vec![flag.into()] }))
    };
    let header = Some(header_matcher(":method", &ValueMatch::Regex("GET|HEAD|OPTIONS".into())));
    let is_safe = filter(FilterSpecifier::HeaderFilter(log::HeaderFilter { header }));
    let was_reset =
        filter(FilterSpecifier::AndFilter(log::AndFilter { filters: vec![flagged("UC"), is_safe] }));
    let undelivered = ResponseMapper {
        filter: Some(filter(FilterSpecifier::OrFilter(log::OrFilter {
            filters: vec![flagged("UF"), was_reset],
        }))),
        headers_to_add: vec![set_header(UNDELIVERED_HEADER, "true")],
        ..Default::default()
    };
    let format =
        inline("%RESPONSE_CODE_DETAILS%\n").map(core::substitution_format_string::Format::TextFormatSource);
    let denied = ResponseMapper {
        filter: Some(access_log::has_status(403)),
        body_format_override: Some(core::SubstitutionFormatString { format, ..Default::default() }),
        ..Default::default()
    };
    LocalReplyConfig { mappers: vec![undelivered, denied], ..Default::default() }
}

/// Tells the agent who calls in plain text.
fn plain_text_log(is_http: bool) -> log::AccessLog {
    let common_config = Some(grpc_log::CommonGrpcAccessLogConfig {
        log_name: "plain text".into(),
        grpc_service: Some(grpc_service(XDS_CLUSTER.into())),
        transport_api_version: core::ApiVersion::V3.into(),
        ..Default::default()
    });
    let (name, config) = if is_http {
        ("http_grpc", any(&grpc_log::HttpGrpcAccessLogConfig { common_config, ..Default::default() }))
    } else {
        ("tcp_grpc", any(&grpc_log::TcpGrpcAccessLogConfig { common_config }))
    };
    log::AccessLog {
        name: format!("envoy.access_loggers.{name}"),
        filter: None,
        config_type: Some(log::access_log::ConfigType::TypedConfig(config)),
    }
}
