//! Finds the file and line, or the object, that defines an xDS resource.

use std::collections::HashMap;

use steerway_model::resource_names::{service_of_cluster, service_of_grpc_resource};
use steerway_model::{Name, Origin, Proxy};
use steerway_server::ResourceType;
use steerway_xds::internal::VHDS_SUFFIX;

use super::snapshot::IrSnapshot;
use crate::config_state::SharedConfig;

/// Caches its results, since many clients reject the same resource.
pub(super) struct OriginFinder<'a> {
    config: &'a SharedConfig,
    ir: &'a IrSnapshot,
    cache: HashMap<(Option<Name>, ResourceType, Name), Vec<String>>,
}

impl<'a> OriginFinder<'a> {
    pub(super) fn new(config: &'a SharedConfig, ir: &'a IrSnapshot) -> Self {
        Self { config, ir, cache: HashMap::new() }
    }

    pub(super) fn of_resource(
        &mut self,
        proxy: Option<&str>,
        resource_type: &ResourceType,
        name: &Name,
    ) -> Vec<String> {
        let Self { config, ir, cache } = self;
        let find = || {
            let Some(proxy) = proxy else { return service_origins(config, service_of_grpc_resource(name)) };
            // Route tables and certificates are named after their listener, and upstream secrets after their service.
            let base = service_of_cluster(name.strip_suffix(VHDS_SUFFIX).unwrap_or(name));
            let owners = [base, base.rsplit_once('/').unwrap_or_default().0];
            let in_file =
                ir.proxies.get(proxy).and_then(|proxy| file_origin(proxy, resource_type, name, owners));
            match (in_file, owners.into_iter().find(|owner| ir.services.contains_key(*owner))) {
                (Some(origin), _) => vec![origin.to_string()],
                (None, Some(service)) => service_origins(config, service),
                (None, None) => proxy_origins(config, proxy),
            }
        };
        let key = (proxy.map(Into::into), resource_type.clone(), name.clone());
        cache.entry(key).or_insert_with(find).clone()
    }
}

/// The line of the raw resource of that name, or of a listener among `owners`.
fn file_origin<'a>(
    proxy: &'a Proxy,
    resource_type: &ResourceType,
    name: &str,
    owners: [&str; 2],
) -> Option<&'a Origin> {
    let mut raw = proxy.resources.iter();
    let raw = raw.find(|raw| raw.resource.resource_type() == resource_type && raw.resource.name() == name);
    let listener = || proxy.listeners.iter().find(|listener| owners.contains(&&*listener.name));
    let origin = raw.map(|raw| &raw.origin).or_else(|| listener().map(|listener| &listener.origin));
    origin.filter(|origin| matches!(origin, Origin::File { .. }))
}

/// Lists the origin of the lowest precedence first.
fn format_origins<'a>(by_precedence: impl DoubleEndedIterator<Item = &'a Origin>) -> Vec<String> {
    by_precedence.rev().filter(|origin| !matches!(origin, Origin::Generated)).map(Origin::to_string).collect()
}

pub(super) fn service_origins(config: &SharedConfig, name: &str) -> Vec<String> {
    format_origins(config.read().resolver.service_patches(name).iter().map(|sourced| &sourced.patch.origin))
}

pub(super) fn proxy_origins(config: &SharedConfig, name: &str) -> Vec<String> {
    format_origins(config.read().resolver.proxy_patches(name).iter().map(|sourced| &sourced.patch.origin))
}
