//! A route table that is new for some hosts and old for the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_xds::internal::{EncodedHost, Refers, append_host, without_hosts};
use steerway_xds::{Resource, ResourceType};

struct DomainIndex<'a> {
    hosts: Vec<EncodedHost<'a>>,
    by_domain: HashMap<&'a str, usize>,
}

impl<'a> DomainIndex<'a> {
    fn new(table: &'a Resource) -> Self {
        let hosts: Vec<_> = EncodedHost::all(table).collect();
        let domains =
            (0..).zip(&hosts).flat_map(|(index, host)| host.domains().map(move |name| (name, index)));
        Self { by_domain: domains.collect(), hosts }
    }

    /// The virtual host that takes a domain, in Envoy's order: exact, longest suffix, longest prefix, any.
    fn host_of(&self, domain: &str) -> Option<usize> {
        let cuts = || domain.char_indices().skip(1).map(|(cut, _)| cut);
        let suffixes = cuts().map(|cut| format!("*{}", &domain[cut..]));
        let prefixes = cuts().collect::<Vec<_>>().into_iter().rev().map(|cut| format!("{}*", &domain[..cut]));
        let mut patterns =
            [domain.to_owned()].into_iter().chain(suffixes).chain(prefixes).chain(["*".into()]);
        patterns.find_map(|pattern| self.by_domain.get(&*pattern).copied())
    }
}

/// `new`, but a domain whose routes there lead to one of `clusters` keeps all its routes of `old`.
/// `None` if that leaves nothing of `new`'s hosts, or if the table itself names one of `clusters`.
pub(super) fn without_clusters(
    new: &Resource,
    old: &Resource,
    clusters: &BTreeSet<String>,
) -> Option<Resource> {
    let table = |bytes| Resource::from_encoded(ResourceType::ROUTES, new.name(), bytes).ok();
    let needs_one =
        |table: &Resource| table.references(&ResourceType::CLUSTER).any(|name| clusters.contains(name));
    let new_table = DomainIndex::new(new);
    let old_table = DomainIndex::new(old);

    let mut out = without_hosts(new).ok()?;
    let mut blocked = BTreeSet::new();
    for (index, host) in new_table.hosts.iter().enumerate() {
        let mut alone = Vec::new();
        host.append_to(&mut alone);
        if needs_one(&table(alone.clone())?) {
            blocked.insert(index);
        } else {
            out.extend(alone);
        }
    }
    if blocked.len() == new_table.hosts.len() {
        return None;
    }
    let mut kept: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for &domain in new_table.by_domain.keys().chain(old_table.by_domain.keys()) {
        if new_table.host_of(domain).is_some_and(|index| blocked.contains(&index)) {
            kept.entry(old_table.host_of(domain)).or_default().insert(domain);
        }
    }
    for (index, domains) in kept {
        // A domain that had no host gets one with no routes, so that it does not fall to a wider host now.
        let old_host = index.map(|index| old_table.hosts[index]);
        append_host(&mut out, old_host, &Vec::from_iter(domains)).ok()?;
    }
    // The table itself may name a cluster too, as a mirror.
    table(out).filter(|mixed| !needs_one(mixed))
}
