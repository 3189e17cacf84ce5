//! Which names are in use: those that the files name, and those that clients ask for.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use parking_lot::Mutex;
use steerway_model::Name;
use steerway_model::source::OnDemand;
use tokio::sync::Notify;
use tokio::time::Instant;

/// A connection's first names are read before other connections' later ones, which are called bulk names.
const FIRST_NAMES: usize = 100;
const MAX_NAMES_PER_CONNECTION: usize = 5000;
/// An IP address with this many names may add no more bulk names.
const BULK_LIMIT_PER_IP: usize = 20_000;
const MAX_NAMES_PER_IP: usize = 50_000;
const MAX_NAMES: usize = 100_000;
/// Spellings of one name with capital letters, for each IP address. Each is a copy of the service.
const MAX_SPELLINGS: usize = 8;
/// The least time between two evictions for one IP address, since each scans all names.
const EVICTION_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct RequestedNames {
    state: Mutex<NameTable>,
    changed: Notify,
}

#[derive(Debug, Default)]
struct NameTable {
    names: HashMap<Name, RequestedName>,
    /// The names that were added or removed since `take_changes`.
    changes: HashSet<Name>,
    by_connection: HashMap<SocketAddr, usize>,
    by_ip: HashMap<IpAddr, usize>,
    spellings: HashMap<(IpAddr, String), usize>,
    /// When each IP address last caused an eviction.
    evictions: HashMap<IpAddr, Instant>,
}

#[derive(Debug)]
struct RequestedName {
    used: NameUse,
    /// The connection that first asked for the name. The name counts against it until it is dropped.
    client: Option<SocketAddr>,
    is_bulk: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum NameUse {
    Files,
    Clients,
    /// No client was subscribed at the last expiry.
    Idle,
}

fn decrement<K: Eq + Hash>(counts: &mut HashMap<K, usize>, key: K) {
    if let Some(count @ 2..) = counts.remove(&key) {
        counts.insert(key, count - 1);
    }
}

/// The key that a name counts under, unless it is in lower case.
fn spelling_key(name: &str, client: SocketAddr) -> Option<(IpAddr, String)> {
    name.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| (client.ip(), name.to_ascii_lowercase()))
}

impl NameTable {
    /// Counts a name against a connection's limits. Returns whether it is a bulk name.
    fn charge(&mut self, name: &str, client: SocketAddr) -> Result<bool, String> {
        let connection_names = self.by_connection.get(&client).copied().unwrap_or_default();
        let ip_names = self.by_ip.get(&client.ip()).copied().unwrap_or_default();
        let is_bulk = connection_names >= FIRST_NAMES;
        let ip_limit = if is_bulk { BULK_LIMIT_PER_IP } else { MAX_NAMES_PER_IP };
        if connection_names >= MAX_NAMES_PER_CONNECTION {
            return Err(format!("a connection may add at most {MAX_NAMES_PER_CONNECTION} names in Consul"));
        } else if ip_names >= ip_limit {
            return Err(format!("the clients of one address may add at most {ip_limit} names in Consul"));
        } else if self.names.len() >= MAX_NAMES {
            return Err(format!("this replica follows its limit of {MAX_NAMES} names in Consul"));
        }
        if let Some(key) = spelling_key(name, client) {
            let count = self.spellings.entry(key).or_default();
            if *count >= MAX_SPELLINGS {
                return Err(format!(
                    "the clients of one address may spell a name in Consul in {MAX_SPELLINGS} ways; use lower case"
                ));
            }
            *count += 1;
        }
        self.by_connection.insert(client, connection_names + 1);
        self.by_ip.insert(client.ip(), ip_names + 1);
        Ok(is_bulk)
    }

    /// Drops this address's unused names, or everyone's at the total limit. Returns false if it is too soon.
    fn evict(&mut self, ip: IpAddr, is_subscribed: impl Fn(&Name) -> bool) -> bool {
        self.evictions.retain(|_, last| last.elapsed() < EVICTION_INTERVAL);
        if self.evictions.contains_key(&ip) {
            return false;
        }
        let is_full = self.names.len() >= MAX_NAMES;
        self.retain(|name, entry| {
            let is_candidate = is_full || entry.client.is_some_and(|client| client.ip() == ip);
            !is_candidate || entry.used == NameUse::Files || is_subscribed(name)
        });
        self.evictions.insert(ip, Instant::now());
        true
    }

    fn retain(&mut self, mut keep: impl FnMut(&Name, &mut RequestedName) -> bool) {
        for (name, entry) in self.names.extract_if(|name, entry| !keep(name, entry)) {
            if let Some(client) = entry.client {
                decrement(&mut self.by_connection, client);
                decrement(&mut self.by_ip, client.ip());
                if let Some(key) = spelling_key(&name, client) {
                    decrement(&mut self.spellings, key);
                }
            }
            self.changes.insert(name);
        }
    }
}

impl OnDemand for RequestedNames {
    fn request(
        &self,
        name: &str,
        client: Option<SocketAddr>,
        is_subscribed: &dyn Fn(&Name) -> bool,
    ) -> Result<(), String> {
        let mut state = self.state.lock();
        if let Some(entry) = state.names.get_mut(name) {
            if entry.used == NameUse::Idle {
                entry.used = NameUse::Clients;
            }
            return Ok(());
        }
        let charge = |state: &mut NameTable| client.map_or(Ok(false), |client| state.charge(name, client));
        let mut is_bulk = charge(&mut state);
        // The unused names of earlier clients must not lock out new clients.
        if let Some(client) = client
            && is_bulk.is_err()
            && state.evict(client.ip(), is_subscribed)
        {
            self.changed.notify_one();
            is_bulk = charge(&mut state);
        }
        self.add(
            &mut state,
            name.into(),
            RequestedName { used: NameUse::Clients, client, is_bulk: is_bulk? },
        );
        Ok(())
    }

    fn pin(&self, name: &Name) {
        let mut state = self.state.lock();
        match state.names.get_mut(name) {
            Some(entry) => {
                entry.used = NameUse::Files;
                entry.is_bulk = false;
            }
            None => self.add(
                &mut state,
                name.clone(),
                RequestedName { used: NameUse::Files, client: None, is_bulk: false },
            ),
        }
    }

    fn unpin(&self, name: &Name) {
        if let Some(entry) = self.state.lock().names.get_mut(name) {
            entry.used = NameUse::Clients;
        }
    }

    fn is_requested(&self, name: &str) -> bool {
        self.state.lock().names.contains_key(name)
    }

    fn expire(&self, is_subscribed: &dyn Fn(&Name) -> bool) {
        self.state.lock().retain(|name, entry| {
            entry.used = match entry.used {
                NameUse::Files => NameUse::Files,
                _ if is_subscribed(name) => NameUse::Clients,
                NameUse::Clients => NameUse::Idle,
                NameUse::Idle => return false,
            };
            true
        });
        self.changed.notify_one();
    }
}

impl RequestedNames {
    fn add(&self, state: &mut NameTable, name: Name, entry: RequestedName) {
        state.names.insert(name.clone(), entry);
        state.changes.insert(name);
        self.changed.notify_one();
    }

    pub(crate) fn is_pinned(&self, name: &str) -> bool {
        self.state.lock().names.get(name).is_some_and(|entry| entry.used == NameUse::Files)
    }

    /// Whether a connection asked for the name after its `FIRST_NAMES`.
    pub(crate) fn is_bulk(&self, name: &str) -> bool {
        self.state.lock().names.get(name).is_some_and(|entry| entry.is_bulk)
    }

    pub(crate) async fn changed(&self) {
        self.changed.notified().await;
    }

    /// The names that were added or removed, each with whether it is in use now.
    pub(crate) fn take_changes(&self) -> Vec<(Name, bool)> {
        let NameTable { names, changes, .. } = &mut *self.state.lock();
        let with_use = |name| {
            let is_used = names.contains_key(&name);
            (name, is_used)
        };
        changes.drain().map(with_use).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unused_name_is_dropped_at_the_second_expiry() {
        let names = RequestedNames::default();
        ["left", "kept"].into_iter().for_each(|name| names.request(name, None, &|_| true).unwrap());
        names.pin(&"routed".into());
        names.take_changes();
        names.expire(&|name| &**name == "kept");
        assert_eq!(names.take_changes(), []);
        names.expire(&|name| &**name == "kept");
        assert_eq!(names.take_changes(), [("left".into(), false)]);
        assert!(names.is_requested("kept") && names.is_requested("routed"));
    }

    #[test]
    fn no_connection_or_address_can_exhaust_the_total_limit() {
        let names = RequestedNames::default();
        let fill = |ip: u8, port: u16| {
            let client = Some(([10, 0, 0, ip], port).into());
            (0..)
                .take_while(|n| names.request(&format!("{ip} {port} {n}"), client, &|_| true).is_ok())
                .count()
        };
        let taken: Vec<_> = (0..400).map(|port| fill(1, port)).collect();
        assert_eq!(taken[..6], [5000, 5000, 5000, 5000, 100, 100]);
        assert_eq!(taken.iter().sum::<usize>(), 50_000);
        assert_eq!(fill(2, 0), 5000);
        (0..2).for_each(|_| names.expire(&|_| false));
        assert_eq!(fill(1, 0), 5000);
    }

    #[test]
    fn unused_names_are_evicted_at_a_limit() {
        let names = RequestedNames::default();
        let client = |port| Some(([10, 0, 0, 1], port).into());
        names.pin(&"routed".into());
        names.request("idle", Some(([10, 0, 0, 2], 1).into()), &|_| true).unwrap();
        for n in 0..50_000_u16 {
            names.request(&n.to_string(), client(n / 100), &|_| true).unwrap();
        }
        names.request("new", client(1000), &|name| &**name == "7").unwrap();
        assert_eq!(
            ["new", "routed", "idle", "7", "8"].map(|name| names.is_requested(name)),
            [true, true, true, true, false]
        );
    }

    #[test]
    fn an_address_has_few_spellings_of_a_name_and_always_lower_case() {
        let names = RequestedNames::default();
        let ask = |name: &str, ip: u8| names.request(name, Some(([10, 0, 0, ip], 1).into()), &|_| true);
        let spell = |n| format!("{}A{}", "a".repeat(n), "a".repeat(19 - n));
        assert_eq!((0..20).filter(|&n| ask(&spell(n), 1).is_ok()).count(), 8);
        assert!(ask(&spell(19), 1).unwrap_err().contains("use lower case"));
        assert_eq!([ask(&"a".repeat(20), 1), ask(&spell(19), 2)], [Ok(()), Ok(())]);
        (0..2).for_each(|_| names.expire(&|_| false));
        assert!(names.state.lock().spellings.is_empty());
    }
}
