//! What has been built for each host. An edit rebuilds only the hosts that depend on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_model::{HostPattern, Name};

use super::claims::PathClaims;
use super::index::{HostIndex, HostKey};
use super::lookup::{Lookup, Referents};
use super::output::{Dependency, HostOutput, ServedHost, Usage};
use super::routes;
use super::warnings::Warnings;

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
}

impl BuiltHosts {
    /// The objects that name this host have changed.
    pub(super) fn invalidate_host(&mut self, host: HostKey) {
        self.invalidate(&Dependency::Host(host.clone()));
        self.outdated.insert(host.into());
    }

    pub(super) fn invalidate(&mut self, dependency: &Dependency) {
        let hosts = self.dependents.get(dependency).into_iter().flatten();
        self.outdated.extend(hosts.cloned().map(RankedHost::from));
    }

    /// Those that sort at or after `first`.
    pub(super) fn dependencies_from(&self, first: Dependency) -> impl Iterator<Item = &Dependency> {
        self.dependents.range(first..).map(|(dependency, _)| dependency)
    }

    /// In the order in which their routes are tried.
    pub(super) fn served(&self) -> impl Iterator<Item = (&HostKey, &ServedHost)> + Clone {
        self.outputs.iter().map(|(RankedHost(_, host), output)| (host, &output.served))
    }

    pub(super) fn rebuild(&mut self, index: &HostIndex, referents: Referents<'_>) {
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
            self.outdated.extend(index.hosts().cloned().map(RankedHost::from));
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
                *usage -= old.usage;
            }
        }
        for host in outdated {
            let new = self.build(&host.1, index, referents, hostless);
            self.replace(host, new);
        }
    }

    fn build<'a>(
        &mut self,
        host: &HostKey,
        owners: &'a HostIndex,
        referents: Referents<'a>,
        hostless: &PathClaims<'a>,
    ) -> Option<HostOutput> {
        let owner = owners.owner(host)?;
        let used = self.usage.entry(owner.key.namespace.clone()).or_default();
        let mut lookup = Lookup { used: *used, ..Lookup::new(referents) };
        lookup.output.namespace = owner.key.namespace.clone();
        lookup.output.served.tenant = owners.tenant(owner.key).into();
        routes::build_host(host, owner, owners, hostless, &mut lookup);
        *used += lookup.output.usage;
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
