//! A client's listener (gRFCs A27 and A39).

use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::{ConfigSource, config_source::ConfigSourceSpecifier};
use envoy_types::pb::envoy::config::listener::v3 as api;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, http_connection_manager::RouteSpecifier,
};
use steerway_client::internal::ResourceName;
use steerway_client::{Bootstrap, Decode, ResourceType};

use super::fault::FaultInjection;
use super::filters::FilterList;
use super::{Result, RouteConfigUpdate, decode, duration, is};

#[derive(Debug)]
pub(crate) struct ListenerUpdate {
    pub(crate) routes: RouteSource,
    /// `max_stream_duration`, for routes that set none.
    pub(crate) timeout: Option<Duration>,
    pub(crate) faults: FilterList<FaultInjection>,
}

#[derive(Debug)]
pub(crate) enum RouteSource {
    Named(ResourceName),
    Inline(Arc<RouteConfigUpdate>),
}

impl RouteSource {
    pub(super) fn new(specifier: Option<RouteSpecifier>) -> Result<Self> {
        match specifier {
            Some(RouteSpecifier::RouteConfig(inline)) => {
                Ok(Self::Inline(Arc::new(RouteConfigUpdate::new(inline)?)))
            }
            Some(RouteSpecifier::Rds(rds)) => {
                same_server("rds.config_source", rds.config_source)?;
                Ok(Self::Named(rds.route_config_name.into()))
            }
            _ => Err("it has neither rds nor route_config".into()),
        }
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
        let routes = RouteSource::new(manager.route_specifier)?;
        let timeout = duration(
            "max_stream_duration",
            manager.common_http_protocol_options.and_then(|options| options.max_stream_duration),
        )?;
        Ok(Self { routes, timeout, faults: FilterList::new(manager.http_filters)? })
    }
}

pub(super) fn same_server(field: &str, source: Option<ConfigSource>) -> Result<()> {
    match source.and_then(|source| source.config_source_specifier) {
        Some(ConfigSourceSpecifier::Ads(_) | ConfigSourceSpecifier::Self_(_)) => Ok(()),
        _ => Err(format!("{field} must be ads or self")),
    }
}
