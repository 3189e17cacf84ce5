//! VHDS: a host table goes to the client as the virtual hosts in which it differs from the last.
//!
//! Envoy applies the hosts of one table in a response together or not at all. It may NACK a response and apply the
//! next, so each response repeats the hosts of those that it has not ACKed.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use steerway_xds::Resource;
use steerway_xds::internal::{EncodedHost, ResourceName, split_host_name};

use super::response::is_version;
use crate::store::{ResourceSet, ResourceSlot, SlotChange};

/// How many responses of one table an ACK is matched against. The ACK of an older one confirms nothing.
const MAX_CARRIERS: usize = 8;

/// What one client may hold besides the host tables that count as sent.
#[derive(Debug, Default)]
pub(super) struct UnconfirmedHosts(HashMap<ResourceName, UnconfirmedTable>);

#[derive(Debug, Default)]
struct UnconfirmedTable {
    /// Each host's key, with the nonce of its last change.
    hosts: BTreeMap<Box<str>, u64>,
    /// All hosts are sent until this response or a later one is ACKed.
    whole_until: Option<u64>,
    /// What a client that resumed holds, but for `hosts`.
    resumed_with: Option<Resource>,
    /// The nonces of the last responses that carried the table.
    carriers: VecDeque<u64>,
}

/// What a response says about one table.
pub(super) struct HostChanges<'a> {
    pub(super) hosts: Vec<EncodedHost<'a>>,
    pub(super) removed: Vec<&'a str>,
}

/// The `initial_resource_versions` of a client, by table and key.
pub(super) fn by_table<'a>(versions: &[(&'a str, &'a str)]) -> BTreeMap<&'a str, HashMap<&'a str, &'a str>> {
    let mut tables: BTreeMap<_, HashMap<_, _>> = BTreeMap::new();
    for &(name, version) in versions {
        if let Some((table, key)) = split_host_name(name) {
            tables.entry(table).or_default().insert(key, version);
        }
    }
    tables
}

impl UnconfirmedHosts {
    /// Returns whether the client has exactly `served`. `has_table` says whether it has the table that the hosts
    /// belong to: it goes on listing the hosts of one that it has dropped.
    pub(super) fn resume(
        &mut self,
        name: &ResourceName,
        mut held: HashMap<&str, &str>,
        served: Option<&Resource>,
        has_table: bool,
    ) -> bool {
        let is_held = |host: &EncodedHost<'_>| {
            held.remove(host.key()).is_some_and(|version| is_version(version, host.version()))
        };
        let (_, differing): (Vec<_>, Vec<_>) =
            served.into_iter().flat_map(EncodedHost::all).partition(is_held);
        let keys = differing.into_iter().map(EncodedHost::key).chain(held.into_keys());
        let hosts: BTreeMap<_, _> = keys.map(|key| (key.into(), 0)).collect();
        let is_current = has_table && hosts.is_empty();
        if !is_current {
            let resumed_with = if has_table { served.cloned() } else { None };
            self.0.insert(name.clone(), UnconfirmedTable { hosts, resumed_with, ..Default::default() });
        }
        is_current
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(|table| table.hosts.keys()).map(|key| &**key)
    }

    /// Records the response from `base` to `target`, where `base` is `sent` but for the tables in `again`. Returns
    /// whether it follows from those two sets alone, so that streams can share it.
    pub(super) fn record(
        &mut self,
        [sent, base, target]: [&ResourceSet; 3],
        again: &[ResourceName],
        nonce: u64,
    ) -> bool {
        let mut is_plain = true;
        for SlotChange { name, old, new } in base.diff(target) {
            is_plain &= old != Some(&ResourceSlot::Outdated) && !self.0.contains_key(name);
            let table = self.0.entry(name.clone()).or_default();
            let last = table.resumed_with.take().or_else(|| sent.resource(name).cloned());
            if last.is_none() || again.contains(name) {
                table.whole_until = Some(nonce);
            }
            if let Some(last) = &last {
                let keys = differing(last, new.and_then(ResourceSlot::resource));
                table.hosts.extend(keys.into_iter().map(|key| (key.into(), nonce)));
            }
            if table.carriers.len() == MAX_CARRIERS {
                table.carriers.pop_front();
            }
            table.carriers.push_back(nonce);
        }
        is_plain
    }

    /// What the response that was last recorded says about a table.
    pub(super) fn changes<'a>(&'a self, name: &str, new: Option<&'a Resource>) -> HostChanges<'a> {
        let mut changes = HostChanges { hosts: Vec::new(), removed: Vec::new() };
        let Some(table) = self.0.get(name) else { return changes };
        let mut removed: BTreeSet<_> = table.hosts.keys().map(|key| &**key).collect();
        for host in new.into_iter().flat_map(EncodedHost::all) {
            if removed.remove(host.key()) || table.whole_until.is_some() {
                changes.hosts.push(host);
            }
        }
        changes.removed.extend(removed);
        changes
    }

    /// Also for a response that turned out empty, and was not sent.
    pub(super) fn handle_ack(&mut self, nonce: u64) {
        self.0.retain(|_, table| {
            if !table.carriers.contains(&nonce) {
                return true;
            }
            table.hosts.retain(|_, changed| *changed > nonce);
            table.whole_until = table.whole_until.filter(|&until| until > nonce);
            table.carriers.retain(|&carrier| carrier > nonce);
            !table.hosts.is_empty() || table.whole_until.is_some()
        });
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.0.remove(name);
    }
}

/// The keys of the hosts that are not the same in both. An edit mostly leaves both ends alone, so those are not hashed.
fn differing<'a>(old: &'a Resource, new: Option<&'a Resource>) -> Vec<&'a str> {
    let old: Vec<_> = EncodedHost::all(old).collect();
    let new: Vec<_> = new.into_iter().flat_map(EncodedHost::all).collect();
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let mut old: HashMap<_, _> = old[head..old.len() - tail].iter().map(|host| (host.key(), host)).collect();
    let changed = new[head..new.len() - tail].iter().filter(|host| old.remove(host.key()) != Some(host));
    let mut keys: Vec<_> = changed.map(|host| host.key()).collect();
    keys.extend(old.into_keys());
    keys
}
