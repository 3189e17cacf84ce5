//! What has been built for each host. An edit rebuilds only the hosts that depend on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_model::{HostPattern, Name};

use super::host_settings::HostSettings;
use super::index::{HostIndex, HostKey};
use super::lookup::{Lookup, Referents};
use super::output::{Dependency, HostOutput, ServedHost, Usage};
use super::path_claims::PathClaims;
use super::root;
use super::routes::{HostRoutes, WildcardRules};
use super::warnings::Warnings;
use crate::contour::{self, ExtensionService, Report, ReportKey};
use crate::object::ObjectKind;

/// Hosts sort in the order in which their routes are tried.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct RankedHost(Reverse<usize>, HostKey);

impl From<HostKey> for RankedHost {
    fn from(host: HostKey) -> Self {
        Self(Reverse(HostPattern::specificity(host.as_ref())), host)
    }
}

#[derive(Default)]
pub(super) struct BuiltHosts {
    outputs: BTreeMap<RankedHost, HostOutput>,
    outdated: BTreeSet<RankedHost>,
    dependents: BTreeMap<Dependency, BTreeSet<HostKey>>,
    /// The dependencies that have gained their first host or lost their last, until they are taken.
    pub(super) toggled: BTreeSet<Dependency>,
    usage: HashMap<Name, Usage>,
    hosts_over_limit: usize,
    had_rules_without_host: bool,
    /// Whether what is served has changed, until it is taken.
    pub(super) has_changed: bool,
    pub(super) warnings: Warnings,
    /// The objects whose reports may have changed, until they are taken.
    pub(super) outdated_reports: BTreeSet<ReportKey>,
}

impl BuiltHosts {
    /// The objects that name this host have changed.
    pub(super) fn invalidate_host(&mut self, host: HostKey) {
        self.invalidate(&Dependency::Host(host.clone()));
        self.outdated.insert(host.into());
    }

    pub(super) fn invalidate(&mut self, dependency: &Dependency) {
        // What is built for no host has the reports of all ExtensionServices, also of a new one.
        if matches!(dependency, Dependency::ExtensionService(_)) {
            self.outdated.insert(None.into());
        }
        let hosts = self.dependents.get(dependency).into_iter().flatten();
        self.outdated.extend(hosts.cloned().map(RankedHost::from));
    }

    /// Those that sort at or after `first`.
    pub(super) fn dependencies_from(&self, first: Dependency) -> impl Iterator<Item = &Dependency> {
        self.dependents.range(first..).map(|(dependency, _)| dependency)
    }

    /// What each host says of the object.
    pub(super) fn reports<'a>(&'a self, key: &'a ReportKey) -> impl Iterator<Item = &'a Report> {
        let is_extension = key.resource == ExtensionService::RESOURCE;
        let dependency = if is_extension { Dependency::ExtensionService } else { Dependency::HttpProxy };
        let hosts = self.dependents.get(&dependency(key.object.clone())).into_iter().flatten();
        hosts.filter_map(|host| self.outputs.get(&host.clone().into())?.reports.get(key))
    }

    /// In the order in which their routes are tried.
    pub(super) fn served(&self) -> impl Iterator<Item = (&HostKey, &ServedHost)> + Clone {
        self.outputs.iter().map(|(RankedHost(_, host), output)| (host, &output.served))
    }

    pub(super) fn rebuild(&mut self, index: &HostIndex, referents: Referents<'_>) {
        // The hosts that no object names may have routes though no object gives them any.
        if self.outputs.is_empty() {
            self.outdated.insert(None.into());
        }
        if self.outdated.is_empty() {
            return;
        }
        let hostless = PathClaims::new(&None, index, referents, &mut HostOutput::default());
        let has_rules_without_host = !hostless.by_path.is_empty();
        let mut needs_all = self.hosts_over_limit > 0
            || std::mem::replace(&mut self.had_rules_without_host, has_rules_without_host)
                != has_rules_without_host;
        if !needs_all {
            self.rebuild_outdated(index, referents, &hostless);
            needs_all = self.hosts_over_limit > 0;
        }
        // Which hosts a limit refuses must not depend on the order of the edits, or replicas would differ.
        if needs_all {
            self.had_rules_without_host = has_rules_without_host;
            self.outdated.extend(index.hosts().cloned().chain([None]).map(RankedHost::from));
            self.rebuild_outdated(index, referents, &hostless);
        }
    }

    fn rebuild_outdated<'a>(
        &mut self,
        index: &'a HostIndex,
        referents: Referents<'a>,
        hostless: &PathClaims<'a>,
    ) {
        let outdated = std::mem::take(&mut self.outdated);
        for old in outdated.iter().filter_map(|host| self.outputs.get(host)) {
            self.hosts_over_limit -= usize::from(old.is_over_limit);
            if let Some(usage) = self.usage.get_mut(&old.namespace) {
                *usage -= &old.usage;
            }
        }
        let mut wildcard_rules = WildcardRules::new();
        for host in outdated {
            let new = self.build(&host.1, index, referents, hostless, &mut wildcard_rules);
            self.replace(host, new);
        }
    }

    fn build<'a>(
        &mut self,
        host: &HostKey,
        owners: &'a HostIndex,
        referents: Referents<'a>,
        hostless: &PathClaims<'a>,
        wildcard_rules: &mut WildcardRules,
    ) -> Option<HostOutput> {
        let owner = owners.owner(host);
        if owner.is_none() && host.is_some() {
            return None;
        }
        let namespace = owner.map(|owner| owner.key.namespace.clone()).unwrap_or_default();
        let used = self.usage.entry(namespace.clone()).or_default();
        let mut lookup = Lookup { used: std::mem::take(used), ..Lookup::new(referents) };
        lookup.output.namespace = namespace;
        lookup.output.served.tenant = owner.map_or("", |owner| owners.tenant(owner.key)).into();
        let settings = HostSettings::with_chain(host, owners, &mut lookup);
        let mut routes =
            HostRoutes { lookup: &mut lookup, owners, hostless, settings: &settings, wildcard_rules };
        if let Some((name, proxy)) = host.as_ref().zip(owners.root(host)) {
            root::add_host(name, proxy, &mut routes);
        } else {
            match host.as_ref().zip(owner) {
                Some((host, owner)) => routes.add_named(host, owner),
                None => routes.add_other_hosts(),
            }
            settings.bind_routes_to_chain(host, &mut lookup.output.served);
            let policies = contour::root::ingress_policies(&mut lookup);
            root::inherit(&mut lookup.output.served, &policies);
        }
        root::refuse_others(host, owners, &mut lookup);
        root::warn_under_wildcard(host, owners, &mut lookup);
        if host.is_none() {
            contour::report_extensions(&mut lookup);
        }
        lookup.output.assign_host(host, referents.settings.shared_hosts);
        *used = lookup.used;
        *used += &lookup.output.usage;
        self.hosts_over_limit += usize::from(lookup.output.is_over_limit);
        Some(lookup.output)
    }

    fn replace(&mut self, ranked: RankedHost, new: Option<HostOutput>) {
        let exists = new.is_some();
        let mut new = new.unwrap_or_default();
        let old = self.outputs.remove(&ranked).unwrap_or_default();
        let host = &ranked.1;
        for dependency in new.dependencies.difference(&old.dependencies) {
            let hosts = self.dependents.entry(dependency.clone()).or_default();
            if hosts.is_empty() {
                self.toggled.insert(dependency.clone());
            }
            hosts.insert(host.clone());
        }
        for dependency in old.dependencies.difference(&new.dependencies) {
            if self.dependents.get_mut(dependency).is_some_and(|hosts| hosts.remove(host) && hosts.is_empty())
            {
                self.dependents.remove(dependency);
                self.toggled.insert(dependency.clone());
            }
        }
        let keys = old.reports.keys().chain(new.reports.keys());
        self.outdated_reports
            .extend(keys.filter(|key| old.reports.get(key) != new.reports.get(key)).cloned());
        self.warnings.replace(&old.warnings, &new.warnings);
        if self.usage.get(&old.namespace) == Some(&Usage::default()) {
            self.usage.remove(&old.namespace);
        }
        if new.served == old.served {
            // Later stages know an unchanged route by its address.
            new.served = old.served;
        } else {
            self.has_changed = true;
        }
        if exists {
            self.outputs.insert(ranked, new);
        }
    }
}
