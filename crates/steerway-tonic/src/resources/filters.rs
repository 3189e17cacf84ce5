//! HTTP filters, and their overrides on routes (gRFC A39).

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::FilterConfig;
use envoy_types::pb::envoy::extensions::filters::http::{fault::v3::HttpFault, router::v3::Router};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpFilter, http_filter::ConfigType,
};
use envoy_types::pb::google::protobuf::Any;

use super::fault::FaultInjection;
#[cfg(feature = "server")]
use super::rbac::Rbac;
use super::{Result, decode, is};

#[derive(Debug, Clone)]
pub(crate) enum FilterOverride {
    Fault(Arc<FaultInjection>),
    #[cfg(feature = "server")]
    Rbac(Arc<Rbac>),
}

/// `typed_per_filter_config`, by the name of the filter.
pub(crate) type FilterOverrides = HashMap<String, FilterOverride>;

/// The settings of one kind of filter.
pub(crate) trait Filter {
    /// `None` if the message is of another type.
    fn of_listener(config: &Any) -> Option<Result<Arc<Self>>>;
    fn of_override(config: &FilterOverride) -> Option<&Arc<Self>>;
}

impl Filter for FaultInjection {
    fn of_listener(config: &Any) -> Option<Result<Arc<Self>>> {
        is::<HttpFault>(config).then(|| Self::new(config))
    }

    fn of_override(config: &FilterOverride) -> Option<&Arc<Self>> {
        match config {
            FilterOverride::Fault(fault) => Some(fault),
            #[cfg(feature = "server")]
            FilterOverride::Rbac(_) => None,
        }
    }
}

#[cfg(feature = "server")]
impl Filter for Rbac {
    fn of_listener(config: &Any) -> Option<Result<Arc<Self>>> {
        Self::of_filter(config).map(|rbac| rbac.map(Arc::new))
    }

    fn of_override(config: &FilterOverride) -> Option<&Arc<Self>> {
        match config {
            FilterOverride::Rbac(rbac) => Some(rbac),
            FilterOverride::Fault(_) => None,
        }
    }
}

pub(super) fn overrides(configs: HashMap<String, Any>) -> Result<FilterOverrides> {
    let mut overrides = FilterOverrides::new();
    for (name, any) in configs {
        let (config, optional) = match is::<FilterConfig>(&any) {
            true => decode(&any.value)
                .map(|wrapper: FilterConfig| (wrapper.config.unwrap_or_default(), wrapper.is_optional))?,
            false => (any, false),
        };
        #[cfg(feature = "server")]
        if let Some(rbac) = Rbac::of_route(&config) {
            overrides.insert(name, FilterOverride::Rbac(Arc::new(rbac?)));
            continue;
        }
        if let Some(fault) = FaultInjection::of_listener(&config) {
            overrides.insert(name, FilterOverride::Fault(fault?));
        } else if !optional {
            return Err(format!(
                "the override {name:?} is for a filter that is not supported: {:?}",
                config.type_url
            ));
        }
    }
    Ok(overrides)
}

/// A listener's filters before the router, each with its name.
#[derive(Debug)]
pub(crate) struct FilterList<F>(Vec<(String, Arc<F>)>);

impl<F: Filter> FilterList<F> {
    pub(super) fn new(filters: Vec<HttpFilter>) -> Result<Self> {
        let mut supported = Vec::new();
        let mut names = HashSet::new();
        let mut has_router = false;
        for HttpFilter { name, config_type, is_optional, .. } in filters {
            let config = match config_type {
                Some(ConfigType::TypedConfig(config)) => config,
                _ => Default::default(),
            };
            let filter = F::of_listener(&config).transpose()?;
            if !names.insert(name.clone()) {
                return Err(format!("two HTTP filters are named {name:?}"));
            } else if filter.is_none() && !is::<Router>(&config) {
                if is_optional {
                    continue;
                }
                return Err(format!("the HTTP filter {name:?} is not supported, and not marked is_optional"));
            } else if std::mem::replace(&mut has_router, filter.is_none()) {
                return Err(format!("the HTTP filter {name:?} comes after the router"));
            }
            supported.extend(filter.map(|filter| (name, filter)));
        }
        if has_router { Ok(Self(supported)) } else { Err("http_filters must end with the router".into()) }
    }

    /// Each filter's settings, from the first of these overrides that has any for it.
    pub(crate) fn under(&self, overrides: &[&FilterOverrides]) -> Vec<Arc<F>> {
        let settings = |(name, own): &(String, Arc<F>)| {
            overrides.iter().find_map(|level| F::of_override(level.get(name)?)).unwrap_or(own).clone()
        };
        self.0.iter().map(settings).collect()
    }
}
