//! Which names are in use: those that the files name, and those that clients ask for.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use steerway_model::Name;
use steerway_model::source::OnDemand;

/// A connection's first names are read before others' later ones, and its address's lower limit spares them.
const FIRST_NAMES: usize = 100;
const MAX_NAMES_OF_A_CONNECTION: usize = 5000;
/// The lower limit, and the one for any name.
const MAX_NAMES_OF_AN_IP: (usize, usize) = (20_000, 50_000);
const MAX_NAMES: usize = 100_000;
/// Of one name by one IP address, apart from lower case. Each is a copy of the service.
const MAX_SPELLINGS: usize = 8;
/// Between two early drops of unused names for one address, each of which looks at all names.
const EVICTION_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Demand {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    names: HashMap<Name, Entry>,
    /// Those that came or went since the source last looked.
    touched: HashSet<Name>,
    by_connection: HashMap<SocketAddr, usize>,
    by_ip: HashMap<IpAddr, usize>,
    spellings: HashMap<(IpAddr, String), usize>,
    /// The addresses that have lately reached a limit, and when.
    evictions: HashMap<IpAddr, Instant>,
}

struct Entry {
    used: Use,
    /// The connection that brought it. It counts for that one until it is dropped.
    asker: Option<SocketAddr>,
    is_bulk: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Files,
    Clients,
    /// No client asked for it at the last look.
    Fading,
}

fn decrement<K: Eq + Hash>(counts: &mut HashMap<K, usize>, key: K) {
    if let Some(count @ 2..) = counts.remove(&key) {
        counts.insert(key, count - 1);
    }
}

/// The key that a name counts under, unless it is in lower case.
fn spelling(name: &str, asker: SocketAddr) -> Option<(IpAddr, String)> {
    name.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| (asker.ip(), name.to_ascii_lowercase()))
}

impl State {
    /// Counts one more name for a connection. Returns whether it is past its first ones.
    fn charge(&mut self, name: &str, asker: SocketAddr) -> Result<bool, String> {
        let own = self.by_connection.get(&asker).copied().unwrap_or_default();
        let of_ip = self.by_ip.get(&asker.ip()).copied().unwrap_or_default();
        let is_bulk = own >= FIRST_NAMES;
        let ip_limit = if is_bulk { MAX_NAMES_OF_AN_IP.0 } else { MAX_NAMES_OF_AN_IP.1 };
        if own >= MAX_NAMES_OF_A_CONNECTION {
            return Err(format!("a connection may add at most {MAX_NAMES_OF_A_CONNECTION} names in Consul"));
        } else if of_ip >= ip_limit {
            return Err(format!("the clients of one address may add at most {ip_limit} names in Consul"));
        } else if self.names.len() >= MAX_NAMES {
            return Err(format!("this replica follows its limit of {MAX_NAMES} names in Consul"));
        }
        if let Some(key) = spelling(name, asker) {
            let count = self.spellings.entry(key).or_default();
            if *count >= MAX_SPELLINGS {
                return Err(format!(
                    "the clients of one address may spell a name in Consul in {MAX_SPELLINGS} ways; use lower case"
                ));
            }
            *count += 1;
        }
        self.by_connection.insert(asker, own + 1);
        self.by_ip.insert(asker.ip(), of_ip + 1);
        Ok(is_bulk)
    }

    /// Drops the unused names of this address, or of all at the limit of all. Returns whether it was time to.
    fn evict(&mut self, ip: IpAddr, is_asked_for: impl Fn(&Name) -> bool) -> bool {
        self.evictions.retain(|_, last| last.elapsed() < EVICTION_PAUSE);
        if self.evictions.contains_key(&ip) {
            return false;
        }
        let is_full = self.names.len() >= MAX_NAMES;
        self.retain(|name, entry| {
            let is_concerned = is_full || entry.asker.is_some_and(|asker| asker.ip() == ip);
            !is_concerned || entry.used == Use::Files || is_asked_for(name)
        });
        self.evictions.insert(ip, Instant::now());
        true
    }

    fn retain(&mut self, mut keep: impl FnMut(&Name, &mut Entry) -> bool) {
        for (name, entry) in self.names.extract_if(|name, entry| !keep(name, entry)) {
            if let Some(asker) = entry.asker {
                decrement(&mut self.by_connection, asker);
                decrement(&mut self.by_ip, asker.ip());
                spelling(&name, asker).into_iter().for_each(|key| decrement(&mut self.spellings, key));
            }
            self.touched.insert(name);
        }
    }
}

impl OnDemand for Demand {
    fn request(
        &self,
        name: &str,
        asker: Option<SocketAddr>,
        is_asked_for: &dyn Fn(&Name) -> bool,
    ) -> Result<(), String> {
        let mut state = self.state.lock();
        if let Some(entry) = state.names.get_mut(name) {
            if entry.used == Use::Fading {
                entry.used = Use::Clients;
            }
            return Ok(());
        }
        let charge = |state: &mut State| asker.map_or(Ok(false), |asker| state.charge(name, asker));
        let mut is_bulk = charge(&mut state);
        // What clients have left behind must not keep out those who come after them.
        if asker.is_some_and(|asker| is_bulk.is_err() && state.evict(asker.ip(), is_asked_for)) {
            self.changed.notify_one();
            is_bulk = charge(&mut state);
        }
        self.add(&mut state, name.into(), Entry { used: Use::Clients, asker, is_bulk: is_bulk? });
        Ok(())
    }

    fn pin(&self, name: &Name) {
        let mut state = self.state.lock();
        match state.names.get_mut(name) {
            Some(entry) => (entry.used, entry.is_bulk) = (Use::Files, false),
            None => {
                self.add(&mut state, name.clone(), Entry { used: Use::Files, asker: None, is_bulk: false })
            }
        }
    }

    fn unpin(&self, name: &Name) {
        if let Some(entry) = self.state.lock().names.get_mut(name) {
            entry.used = Use::Clients;
        }
    }

    fn is_requested(&self, name: &str) -> bool {
        self.state.lock().names.contains_key(name)
    }

    fn expire(&self, is_asked_for: &dyn Fn(&Name) -> bool) {
        self.state.lock().retain(|name, entry| {
            entry.used = match entry.used {
                Use::Files => Use::Files,
                _ if is_asked_for(name) => Use::Clients,
                Use::Clients => Use::Fading,
                Use::Fading => return false,
            };
            true
        });
        self.changed.notify_one();
    }
}

impl Demand {
    fn add(&self, state: &mut State, name: Name, entry: Entry) {
        state.names.insert(name.clone(), entry);
        state.touched.insert(name);
        self.changed.notify_one();
    }

    pub(super) fn is_pinned(&self, name: &str) -> bool {
        self.state.lock().names.get(name).is_some_and(|entry| entry.used == Use::Files)
    }

    /// Whether a connection brought it after its first names.
    pub(super) fn is_bulk(&self, name: &str) -> bool {
        self.state.lock().names.get(name).is_some_and(|entry| entry.is_bulk)
    }

    pub(super) async fn changes(&self) {
        self.changed.notified().await;
    }

    /// Each with whether it is in use now.
    pub(super) fn take_touched(&self) -> Vec<(Name, bool)> {
        let State { names, touched, .. } = &mut *self.state.lock();
        let judge = |name| {
            let is_used = names.contains_key(&name);
            (name, is_used)
        };
        touched.drain().map(judge).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_goes_only_after_two_looks_that_found_no_use() {
        let demand = Demand::default();
        ["left", "kept"].into_iter().for_each(|name| demand.request(name, None, &|_| true).unwrap());
        demand.pin(&"routed".into());
        demand.take_touched();
        demand.expire(&|name| &**name == "kept");
        assert_eq!(demand.take_touched(), []);
        demand.expire(&|name| &**name == "kept");
        assert_eq!(demand.take_touched(), [("left".into(), false)]);
        assert!(demand.is_requested("kept") && demand.is_requested("routed"));
    }

    #[test]
    fn no_connection_and_no_address_can_use_up_the_names_of_all() {
        let demand = Demand::default();
        let fill = |ip: u8, port: u16| {
            let asker = Some(([10, 0, 0, ip], port).into());
            (0..)
                .take_while(|n| demand.request(&format!("{ip} {port} {n}"), asker, &|_| true).is_ok())
                .count()
        };
        let taken: Vec<_> = (0..400).map(|port| fill(1, port)).collect();
        assert_eq!(taken[..6], [5000, 5000, 5000, 5000, 100, 100]);
        assert_eq!(taken.iter().sum::<usize>(), 50_000);
        assert_eq!(fill(2, 0), 5000);
        (0..2).for_each(|_| demand.expire(&|_| false));
        assert_eq!(fill(1, 0), 5000);
    }

    #[test]
    fn names_that_were_left_behind_make_room_at_a_limit() {
        let (demand, client) = (Demand::default(), |port| Some(([10, 0, 0, 1], port).into()));
        demand.pin(&"routed".into());
        demand.request("idle", Some(([10, 0, 0, 2], 1).into()), &|_| true).unwrap();
        for n in 0..50_000_u16 {
            demand.request(&n.to_string(), client(n / 100), &|_| true).unwrap();
        }
        demand.request("new", client(1000), &|name| &**name == "7").unwrap();
        assert_eq!(
            ["new", "routed", "idle", "7", "8"].map(|name| demand.is_requested(name)),
            [true, true, true, true, false]
        );
    }

    #[test]
    fn an_address_has_few_spellings_of_a_name_and_always_lower_case() {
        let demand = Demand::default();
        let ask = |name: &str, ip: u8| demand.request(name, Some(([10, 0, 0, ip], 1).into()), &|_| true);
        let spell = |n| format!("{}A{}", "a".repeat(n), "a".repeat(19 - n));
        assert_eq!((0..20).filter(|&n| ask(&spell(n), 1).is_ok()).count(), 8);
        assert!(ask(&spell(19), 1).unwrap_err().contains("use lower case"));
        assert_eq!([ask(&"a".repeat(20), 1), ask(&spell(19), 2)], [Ok(()), Ok(())]);
        (0..2).for_each(|_| demand.expire(&|_| false));
        assert!(demand.state.lock().spellings.is_empty());
    }
}
