//! A route table that is new for some hosts and old for the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_xds::internal::{Refers, WireFields, put_bytes, text, without};
use steerway_xds::{Resource, ResourceType};

/// Field numbers: of `RouteConfiguration`, and of `VirtualHost`.
const VIRTUAL_HOSTS: u32 = 2;
const NAME: u32 = 1;
const DOMAINS: u32 = 2;

struct DomainIndex<'a> {
    hosts: Vec<&'a [u8]>,
    by_domain: HashMap<&'a str, usize>,
}

impl<'a> DomainIndex<'a> {
    fn read(table: &'a Resource) -> Option<Self> {
        let hosts = all(table.as_bytes(), VIRTUAL_HOSTS)?;
        let mut by_domain = HashMap::new();
        for (index, host) in hosts.iter().enumerate() {
            for domain in all(host, DOMAINS)? {
                by_domain.insert(text(domain).ok()?, index);
            }
        }
        Some(Self { hosts, by_domain })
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

fn all(message: &[u8], number: u32) -> Option<Vec<&[u8]>> {
    let fields: Vec<_> = WireFields(message).collect::<Result<_, _>>().ok()?;
    Some(fields.into_iter().filter(|(this, _)| *this == number).map(|(_, content)| content).collect())
}

/// `new`, but a domain whose routes there lead to one of `clusters` keeps all its routes of `old`.
/// `None` if that leaves nothing of `new`'s hosts, or if the tables cannot be taken apart.
pub(super) fn without_clusters(
    new: &Resource,
    old: &Resource,
    clusters: &BTreeSet<String>,
) -> Option<Resource> {
    let table = |bytes| Resource::from_encoded(ResourceType::ROUTES, new.name(), bytes).ok();
    let needs_one =
        |table: &Resource| table.references(&ResourceType::CLUSTER).any(|name| clusters.contains(name));
    let new_table = DomainIndex::read(new)?;
    let old_table = DomainIndex::read(old)?;

    let mut out = without(new.as_bytes(), VIRTUAL_HOSTS).ok()?;
    let mut blocked = BTreeSet::new();
    for (index, host) in new_table.hosts.iter().enumerate() {
        let mut alone = Vec::new();
        put_bytes(&mut alone, VIRTUAL_HOSTS, host);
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
        let mut host = Vec::new();
        match index {
            Some(index) => host = without(old_table.hosts[index], DOMAINS).ok()?,
            // The domain had no route, and must not fall to a wider host now.
            None => put_bytes(&mut host, NAME, domains.first()?.as_bytes()),
        }
        domains.iter().for_each(|domain| put_bytes(&mut host, DOMAINS, domain.as_bytes()));
        put_bytes(&mut out, VIRTUAL_HOSTS, &host);
    }
    // The table itself may name a cluster too, as a mirror.
    table(out).filter(|mixed| !needs_one(mixed))
}
