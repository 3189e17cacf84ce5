//! Translates the Ingresses and HTTPProxies of our classes into one proxy, host by host.

mod annotated;
pub(crate) mod annotations;
mod claims;
mod host_settings;
mod hosts;
mod index;
pub(crate) mod lookup;
mod objects;
pub(crate) mod output;
mod path_claims;
pub(crate) mod paths;
mod proxy;
mod root;
mod root_order;
mod routes;
pub(crate) mod status;
mod statuses;
mod tls;
mod warnings;

use std::collections::{BTreeSet, HashMap};
use std::mem::discriminant;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Context;
use std::time::Duration;

use steerway_model::source::ObjectError;
use steerway_model::{Host, Update};
use tokio::time::{Sleep, sleep};

use self::hosts::BuiltHosts;
use self::index::HostIndex;
use self::lookup::Referents;
pub(super) use self::lookup::SharedObjects;
pub(super) use self::objects::Ingress;
use self::objects::IngressClass;
use self::output::Dependency;
use self::statuses::Statuses;
use super::config_map::ConfigData;
use super::contour::{ContourObjects, ReportKey};
use super::derived::DerivedService;
use super::gateway::GatewayChanges;
use super::object::{Object, ObjectKey, ObjectKind};
use super::pending_writes::PendingWrites;
use super::reflector::Reflector;
use super::secret::OpaqueSecret;
use super::service::KubeService;
use super::warning::ObjectWarning;
use super::watch::{WatchRegistry, WatchScope};
use super::{IngressSettings, ObjectName, nginx, on_demand};

pub(super) const PROXY: &str = "ingress";
/// How long a change waits for the first list of a Secret or a ConfigMap that it names. Then that counts as missing.
const LIST_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Ingresses {
    settings: IngressSettings,
    scopes: Vec<WatchScope>,
    ingresses: Reflector<Ingress>,
    classes: Reflector<IngressClass>,
    /// The Service in front of the Envoys, if one is named.
    envoy_service: Reflector<KubeService>,
    opaque_secrets: Reflector<OpaqueSecret>,
    config_maps: Reflector<ConfigData>,
    /// The ConfigMap of ingress-nginx's controller, if one is named, and what follows from it and the flags.
    nginx_config_map: Reflector<ConfigData>,
    nginx: nginx::Config,
    contour: ContourObjects,
    list_wait: Option<Pin<Box<Sleep>>>,
    /// The version of each of our Ingresses that is in `index`.
    ours: HashMap<ObjectKey, Arc<Object<Ingress>>>,
    index: HostIndex,
    hosts: BuiltHosts,
    has_published: bool,
    /// Whether an Ingress has become ours or has ceased to be, until that is taken.
    has_new_targets: bool,
    /// The Ingresses whose status must be compared again.
    outdated_statuses: BTreeSet<ObjectKey>,
    statuses: Statuses,
    warnings: Arc<BTreeSet<ObjectWarning>>,
}

impl Ingresses {
    pub(super) fn new(settings: IngressSettings, registry: &WatchRegistry, scopes: &[WatchScope]) -> Self {
        let scope_of = |object: &ObjectName| WatchScope {
            namespace: Some(object.namespace.as_deref().unwrap_or(registry.cluster.own_namespace()).into()),
            name: Some(object.name.clone()),
        };
        let envoy_service = settings.service.as_ref().map(scope_of);
        let nginx_config_map = settings.nginx_config_map.as_ref().map(scope_of);
        // That ConfigMap may name others beside it.
        let beside_it = nginx_config_map.iter().map(|scope| WatchScope { name: None, ..scope.clone() });
        let classes =
            settings.classes.iter().map(|class| WatchScope { namespace: None, name: Some(class.clone()) });
        Self {
            scopes: scopes.iter().cloned().chain(beside_it).collect(),
            ingresses: Reflector::new(registry, scopes),
            classes: Reflector::new(registry, &Vec::from_iter(classes)),
            envoy_service: Reflector::new(registry, envoy_service.as_slice()),
            opaque_secrets: Reflector::new(registry, &[]),
            config_maps: Reflector::new(registry, &[]),
            nginx_config_map: Reflector::new(registry, nginx_config_map.as_slice()),
            nginx: nginx::Config::new(&settings, None),
            contour: ContourObjects::new(&settings, registry, scopes),
            list_wait: None,
            ours: HashMap::new(),
            index: HostIndex::new(settings.shared_hosts),
            hosts: BuiltHosts::default(),
            has_published: false,
            has_new_targets: false,
            outdated_statuses: BTreeSet::new(),
            statuses: Statuses::default(),
            warnings: Arc::default(),
            settings,
        }
    }

    pub(super) fn is_listed(&self) -> bool {
        // Contour's CRDs may be installed later, and their first lists then hold up nothing.
        let has_contour = self.has_published || self.contour.is_listed();
        has_contour
            && self.ingresses.is_listed()
            && self.classes.is_listed()
            && self.envoy_service.is_listed()
            && self.nginx_config_map.is_listed()
    }

    /// `services` and `secrets` are those that have changed.
    pub(super) fn apply_events<'a>(
        &mut self,
        cx: &mut Context<'_>,
        services: impl Iterator<Item = &'a ObjectKey>,
        secrets: impl Iterator<Item = &'a ObjectKey>,
    ) {
        let mut changed = self.ingresses.apply_events(cx);
        let review_all = self.classes.apply_events(cx).len() + self.envoy_service.apply_events(cx).len() > 0;
        if review_all {
            changed.extend(self.ingresses.all());
        }
        for key in BTreeSet::from_iter(changed.iter().map(|ingress| &ingress.key)) {
            self.index_ingress(key);
        }
        let is_ours = |class: Option<&str>| serves_class(&self.settings, &self.classes, class);
        let of_contour = self.contour.apply_events(cx, &self.settings, is_ours, review_all);
        for change in of_contour.roots {
            self.index.set_root(&change);
            self.hosts.invalidate_host(Some(change.host));
        }
        of_contour.dependencies.iter().for_each(|dependency| self.hosts.invalidate(dependency));
        self.hosts.outdated_reports.extend(of_contour.statuses);
        let services = services.cloned().map(Dependency::Service);
        for dependency in services.chain(secrets.cloned().map(Dependency::TlsSecret)) {
            self.hosts.invalidate(&dependency);
        }
        self.apply_on_demand_events(cx);
        if !self.nginx_config_map.apply_events(cx).is_empty() {
            self.read_nginx_config_map();
        }
    }

    pub(super) fn handle_endpoints(&mut self, service: &ObjectKey) {
        self.hosts.invalidate(&Dependency::Endpoints(service.clone()));
    }

    fn read_nginx_config_map(&mut self) {
        let new = nginx::Config::new(&self.settings, self.nginx_config_map.all().first().map(Arc::as_ref));
        self.hosts.warnings.replace(&self.nginx.warnings, &new.warnings);
        self.hosts.has_changed |= self.nginx.listener_policies != new.listener_policies;
        self.nginx = new;
        self.index.hosts().cloned().chain([None]).for_each(|host| self.hosts.invalidate_host(host));
    }

    fn apply_on_demand_events(&mut self, cx: &mut Context<'_>) {
        for secret in self.opaque_secrets.apply_events(cx) {
            self.hosts.invalidate(&Dependency::OpaqueSecret(secret.key.clone()));
        }
        for map in self.config_maps.apply_events(cx) {
            self.hosts.invalidate(&Dependency::ConfigMap(map.key.clone()));
        }
    }

    fn index_ingress(&mut self, key: &ObjectKey) {
        self.outdated_statuses.insert(key.clone());
        let new = self
            .ingresses
            .get(key)
            .filter(|ingress| serves_class(&self.settings, &self.classes, ingress.body.class.as_deref()));
        let old = match &new {
            Some(new) => self.ours.insert(key.clone(), new.clone()),
            None => self.ours.remove(key),
        };
        self.has_new_targets |= old.is_none() || new.is_none();
        if old == new {
            return;
        }
        for (ingress, is_present) in
            old.iter().map(|old| (old, false)).chain(new.iter().map(|new| (new, true)))
        {
            self.index.set_ingress(ingress, is_present);
            self.invalidate_ingress(ingress);
        }
        let warnings_of = |ingress: &Arc<Object<Ingress>>| objects::warnings(ingress, self.settings.defaults);
        let [old, new] = [old, new].map(|ingress| ingress.as_ref().map(warnings_of).unwrap_or_default());
        self.hosts.warnings.replace(&old, &new);
    }

    fn invalidate_ingress(&mut self, ingress: &Object<Ingress>) {
        for host in ingress.body.host_keys().into_iter().chain(ingress.body.alias_keys()) {
            if host.is_none() {
                self.hosts.invalidate(&Dependency::RulesWithoutHost(self.index.tenant(&ingress.key).into()));
            }
            self.hosts.invalidate_host(host);
        }
    }

    pub(super) fn handle_new_policies(&mut self, ingress: &ObjectKey) {
        if let Some(ingress) = self.ours.get(ingress).cloned() {
            self.invalidate_ingress(&ingress);
        }
    }

    /// `None` if the Ingress does not exist.
    pub(super) fn is_ours(&self, ingress: &ObjectKey) -> Option<bool> {
        self.ingresses.get(ingress).map(|_| self.ours.contains_key(ingress))
    }

    /// The ports of an ExternalName Service that routes use although it does not list them.
    pub(super) fn unlisted_ports(&self, service: &ObjectKey) -> impl Iterator<Item = u16> {
        self.hosts.dependencies_from(Dependency::UnlistedPort(service.clone(), 0)).map_while(move |next| {
            match next {
                Dependency::UnlistedPort(key, port) if key == service => Some(*port),
                _ => None,
            }
        })
    }

    /// The services that are made from this Service, among others.
    pub(super) fn derived_services(&self, service: &ObjectKey) -> impl Iterator<Item = &DerivedService> {
        self.hosts.dependencies_from(Dependency::Derived(service.clone(), None)).map_while(move |next| {
            match next {
                Dependency::Derived(key, derived) if key == service => derived.as_deref(),
                _ => None,
            }
        })
    }

    /// Rebuilds what is outdated. Returns false while the result lacks objects that are still being listed.
    pub(super) fn build(&mut self, shared: SharedObjects<'_>, cx: &mut Context<'_>) -> bool {
        loop {
            let Self { settings, nginx, opaque_secrets, config_maps, contour, hosts, index, .. } = self;
            hosts.rebuild(index, Referents { settings, nginx, contour, shared, opaque_secrets, config_maps });
            if !self.watch_on_demand() {
                break;
            }
            if self.has_published {
                self.list_wait.get_or_insert_with(|| Box::pin(sleep(LIST_WAIT)));
            }
            // Offline, the lists are there at once.
            self.apply_on_demand_events(cx);
        }
        let is_listed = self.opaque_secrets.is_listed() && self.config_maps.is_listed();
        let has_waited = self.has_published
            && self.list_wait.as_mut().is_none_or(|wait| wait.as_mut().poll(cx).is_ready());
        if is_listed || has_waited {
            self.list_wait = None;
        }
        is_listed || has_waited
    }

    /// Returns whether it has started a watch.
    fn watch_on_demand(&mut self) -> bool {
        if self.hosts.toggled.extract_if(.., |dependency| dependency.object().is_some()).count() == 0 {
            return false;
        }
        watch(&mut self.opaque_secrets, Dependency::OpaqueSecret, &mut self.hosts, &self.scopes)
            | watch(&mut self.config_maps, Dependency::ConfigMap, &mut self.hosts, &self.scopes)
    }

    /// Adds what `build` has changed to the update, and the Services to build again to `dirty_services`.
    pub(super) fn publish(
        &mut self,
        update: &mut Update,
        dirty_services: &mut BTreeSet<ObjectKey>,
    ) -> GatewayChanges {
        let is_first = !std::mem::replace(&mut self.has_published, true);
        if std::mem::take(&mut self.hosts.has_changed) || is_first {
            update.proxies.push((
                PROXY.into(),
                Some(Arc::new(proxy::assemble(&self.hosts, &self.settings, &self.nginx))),
            ));
        }
        for dependency in std::mem::take(&mut self.hosts.toggled) {
            if let Dependency::UnlistedPort(service, _) | Dependency::Derived(service, _) = dependency {
                dirty_services.insert(service);
            }
        }
        self.update_statuses();
        let mut changes = std::mem::take(&mut self.statuses.changes);
        // The first writes start the election, even if there are none yet.
        if self.hosts.warnings.publish(&mut self.warnings) || is_first {
            changes = GatewayChanges { has_new_writes: true, has_new_errors: true };
        }
        changes
    }

    pub(super) fn take_new_targets(&mut self) -> bool {
        std::mem::take(&mut self.has_new_targets)
    }

    fn addresses(&self) -> Vec<Host> {
        let of_service =
            self.envoy_service.all().into_iter().flat_map(|service| service.body.addresses.clone());
        self.settings.addresses.iter().cloned().chain(of_service).collect()
    }

    fn update_statuses(&mut self) {
        if self.outdated_statuses.is_empty() && self.hosts.outdated_reports.is_empty() {
            return;
        }
        let addresses = self.addresses();
        for key in std::mem::take(&mut self.outdated_statuses) {
            let is_ours = self.ours.contains_key(&key);
            let write = self
                .ingresses
                .get(&key)
                .and_then(|ingress| status::of_ingress(&ingress, is_ours, &addresses));
            self.statuses.set_write(ReportKey { resource: Ingress::RESOURCE, object: key }, write);
        }
        for key in std::mem::take(&mut self.hosts.outdated_reports) {
            let status = self.contour.status(&key, self.hosts.reports(&key), &self.settings, &addresses);
            self.statuses.set(key, status);
        }
    }

    pub(super) fn add_pending_writes(&self, pending_writes: &mut PendingWrites) {
        if self.settings.writes_status {
            pending_writes.statuses.extend(self.statuses.writes());
        }
        pending_writes.warnings = self.warnings.clone();
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = ObjectError> {
        self.warnings.iter().map(|warning| warning.to_object_error(PROXY)).chain(self.statuses.errors())
    }
}

/// Has the reflector watch the objects that hosts have this kind of dependency on. Returns whether it started a watch.
fn watch<T: ObjectKind>(
    reflector: &mut Reflector<T>,
    kind: fn(ObjectKey) -> Dependency,
    hosts: &mut BuiltHosts,
    allowed: &[WatchScope],
) -> bool {
    let first = kind(ObjectKey::new("", ""));
    let of_kind =
        hosts.dependencies_from(first.clone()).take_while(|next| discriminant(*next) == discriminant(&first));
    let wanted: Vec<_> = of_kind.filter_map(Dependency::object).cloned().collect();
    let known: Vec<_> = wanted.iter().filter(|key| reflector.get(key).is_some()).cloned().collect();
    let has_started = reflector.set_scopes(on_demand::scopes(wanted.iter(), allowed));
    // An object whose watch is replaced goes without an event.
    known.into_iter().filter(|key| reflector.get(key).is_none()).for_each(|key| hosts.invalidate(&kind(key)));
    has_started
}

fn serves_class(settings: &IngressSettings, classes: &Reflector<IngressClass>, class: Option<&str>) -> bool {
    match class {
        Some(class) => settings.classes.iter().any(|own| own == class),
        None => settings.without_class || classes.all().iter().any(|class| class.body.is_default),
    }
}
