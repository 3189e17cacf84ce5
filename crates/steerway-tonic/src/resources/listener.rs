//! A client's listener (gRFCs A27 and A39).

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::{ConfigSource, config_source::ConfigSourceSpecifier};
use envoy_types::pb::envoy::config::listener::v3 as api;
use envoy_types::pb::envoy::extensions::filters::http::{fault::v3::HttpFault, router::v3::Router};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, HttpFilter, http_connection_manager::RouteSpecifier, http_filter::ConfigType,
};
use steerway_client::internal::ResourceName;
use steerway_client::{Bootstrap, Decode, ResourceType};

use super::fault::{FaultInjection, FilterOverrides};
use super::{Result, RouteConfigUpdate, decode, duration, is};

#[derive(Debug)]
pub(crate) struct ListenerUpdate {
    pub(crate) routes: RouteSource,
    /// `max_stream_duration`, for routes that set none.
    pub(crate) timeout: Option<Duration>,
    faults: Vec<(String, Arc<FaultInjection>)>,
}

#[derive(Debug)]
pub(crate) enum RouteSource {
    Named(ResourceName),
    Inline(Arc<RouteConfigUpdate>),
}

impl ListenerUpdate {
    /// Each filter's settings, from the first of these overrides that has any for it.
    pub(crate) fn faults_under(&self, overrides: [&FilterOverrides; 3]) -> Vec<Arc<FaultInjection>> {
        self.faults
            .iter()
            .map(|(name, own)| overrides.iter().find_map(|level| level.get(name)).unwrap_or(own).clone())
            .collect()
    }
}

impl Decode for ListenerUpdate {
    fn resource_type() -> ResourceType {
        ResourceType::LISTENER
    }

    fn decode(bytes: &[u8], _: &Bootstrap) -> Result<Self> {
        let config = decode::<api::Listener>(bytes)?
            .api_listener
            .and_then(|api| api.api_listener)
            .filter(is::<HttpConnectionManager>);
        let manager: HttpConnectionManager =
            decode(&config.ok_or("it has no api_listener with an HttpConnectionManager, so it is for a proxy and not for gRPC")?.value)?;
        let routes = match manager.route_specifier {
            Some(RouteSpecifier::RouteConfig(inline)) => {
                RouteSource::Inline(Arc::new(RouteConfigUpdate::new(inline)?))
            }
            Some(RouteSpecifier::Rds(rds)) => {
                same_server("rds.config_source", rds.config_source)?;
                RouteSource::Named(rds.route_config_name.into())
            }
            _ => return Err("it has neither rds nor route_config".into()),
        };
        let timeout = duration(
            "max_stream_duration",
            manager.common_http_protocol_options.and_then(|options| options.max_stream_duration),
        )?;
        Ok(Self { routes, timeout, faults: filters(manager.http_filters)? })
    }
}

pub(super) fn same_server(field: &str, source: Option<ConfigSource>) -> Result<()> {
    match source.and_then(|source| source.config_source_specifier) {
        Some(ConfigSourceSpecifier::Ads(_) | ConfigSourceSpecifier::Self_(_)) => Ok(()),
        _ => Err(format!("{field} must be ads or self")),
    }
}

fn filters(filters: Vec<HttpFilter>) -> Result<Vec<(String, Arc<FaultInjection>)>> {
    let mut faults = Vec::new();
    let mut names = HashSet::new();
    let mut has_router = false;
    for HttpFilter { name, config_type, is_optional, .. } in filters {
        let config = match config_type {
            Some(ConfigType::TypedConfig(config)) => config,
            _ => Default::default(),
        };
        if !names.insert(name.clone()) {
            return Err(format!("two HTTP filters are named {name:?}"));
        } else if !is::<Router>(&config) && !is::<HttpFault>(&config) {
            if is_optional {
                continue;
            }
            return Err(format!("the HTTP filter {name:?} is not supported, and not marked is_optional"));
        } else if std::mem::replace(&mut has_router, is::<Router>(&config)) {
            return Err(format!("the HTTP filter {name:?} comes after the router"));
        } else if !has_router {
            faults.push((name, FaultInjection::new(&config)?));
        }
    }
    if has_router { Ok(faults) } else { Err("http_filters must end with the router".into()) }
}
