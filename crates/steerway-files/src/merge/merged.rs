use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use steerway_model::config::Diagnostic;
use steerway_model::source::EnabledSources;
use steerway_model::{Name, ProxyPatch, RawResource, ServicePatch, Update};
use steerway_xds::ResourceType;
use steerway_xds::internal::Refers;

use super::index::index;
use super::{proxies, services};
use crate::file::ParsedFile;

/// The patch of a service that the files only refer to. It makes the service exist, without endpoints, until the
/// source that owns the name provides it.
static ONLY_REFERENCED: LazyLock<Arc<ServicePatch>> = LazyLock::new(Arc::default);

#[derive(Debug, Default)]
pub(crate) struct MergedFiles {
    pub(crate) services: BTreeMap<Name, Arc<ServicePatch>>,
    proxies: BTreeMap<Name, Arc<ProxyPatch>>,
    shared_resources: Vec<RawResource>,
    /// The service names that a route or a raw resource uses, or would clash with.
    pub(crate) referenced: HashSet<Name>,
}

impl MergedFiles {
    pub(crate) fn update_since(&self, old: &Self) -> Update {
        let has_resources = !self.shared_resources.is_empty() || !old.shared_resources.is_empty();
        Update {
            certificates: Vec::new(),
            orphaned_endpoints: Vec::new(),
            workloads: Vec::new(),
            services: parsed_since(&old.services, &self.services),
            proxies: parsed_since(&old.proxies, &self.proxies),
            shared_resources: has_resources.then(|| self.shared_resources.clone()),
        }
    }
}

/// Every patch of a file that was parsed again is sent, since even an equal one may have new origins.
fn parsed_since<T>(
    old: &BTreeMap<Name, Arc<T>>,
    new: &BTreeMap<Name, Arc<T>>,
) -> Vec<(Name, Option<Arc<T>>)> {
    let removed = old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name.clone(), None));
    let parsed =
        new.iter().filter(|(name, patch)| !old.get(*name).is_some_and(|old| Arc::ptr_eq(old, patch)));
    removed.chain(parsed.map(|(name, patch)| (name.clone(), Some(patch.clone())))).collect()
}

/// `has_all_files` says that no file is missing from these, so a name that they lack is really unknown.
pub(crate) fn merge(
    files: &[&ParsedFile],
    has_all_files: bool,
    sources: &EnabledSources,
    diagnostics: &mut Vec<Diagnostic>,
) -> MergedFiles {
    let services = index(files, "service", |file| &file.definitions.services, diagnostics);
    let proxies = index(files, "proxy", |file| &file.definitions.proxies, diagnostics);
    if has_all_files && files.iter().all(|file| file.is_complete) {
        services::check_references(files, &services, sources, diagnostics);
    }
    services::check_definitions(files, &services, sources, diagnostics);
    proxies::check(files, &proxies, &services, sources, diagnostics);

    let shared = files.iter().flat_map(|file| &file.definitions.resources);
    let of_proxies = proxies.values().flat_map(|(_, proxy)| &proxy.value.resources);
    let raw = shared.clone().chain(of_proxies).map(|raw| &raw.value.resource);
    let mut referenced: HashSet<Name> =
        files.iter().flat_map(|file| &file.references).map(|reference| reference.service.clone()).collect();
    referenced.extend(raw.clone().flat_map(|raw| raw.references(&ResourceType::CLUSTER)).map(Name::from));

    let mut services: BTreeMap<_, _> = services
        .into_iter()
        .map(|(name, (_, service))| (name.clone(), service.value.patch.clone()))
        .collect();
    for name in referenced.iter().filter(|name| sources.owner_of(name).is_some()) {
        services.entry(name.clone()).or_insert_with(|| ONLY_REFERENCED.clone());
    }
    let clashing = raw.flat_map(|raw| [raw.name(), raw.name().rsplit_once('/').unwrap_or_default().0]);
    referenced.extend(clashing.map(Name::from));
    MergedFiles {
        services,
        proxies: proxies
            .iter()
            .map(|(&name, (_, proxy))| (name.clone(), proxy.value.patch.clone()))
            .collect(),
        shared_resources: shared.map(|raw| raw.value.clone()).collect(),
        referenced,
    }
}
