//! Which names are in use: those that the files name, and those that clients ask for.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::net::{IpAddr, SocketAddr};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::model::Name;

/// A connection's first names are read before others' later ones, and its address's lower limit spares them.
const FIRST_NAMES: usize = 100;
const MAX_NAMES_OF_A_CONNECTION: usize = 5000;
/// The lower limit, and the one for any name.
const MAX_NAMES_OF_AN_IP: (usize, usize) = (20_000, 50_000);
const MAX_NAMES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Demand {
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

impl State {
    /// Counts one more name for a connection. Returns whether it is past its first ones.
    fn charge(&mut self, asker: SocketAddr) -> Result<bool, String> {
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
        self.by_connection.insert(asker, own + 1);
        self.by_ip.insert(asker.ip(), of_ip + 1);
        Ok(is_bulk)
    }
}

impl Demand {
    /// Past a limit it fails with the cause. `asker` is the client's address.
    pub(crate) fn ask(&self, name: &str, asker: Option<SocketAddr>) -> Result<(), String> {
        let mut state = self.state.lock();
        match state.names.get_mut(name) {
            Some(Entry { used: Use::Files, .. }) => {}
            Some(entry) => entry.used = Use::Clients,
            None => {
                let is_bulk = asker.map(|asker| state.charge(asker)).transpose()?.unwrap_or_default();
                self.add(&mut state, name.into(), Entry { used: Use::Clients, asker, is_bulk });
            }
        }
        Ok(())
    }

    pub(crate) fn pin(&self, name: &Name) {
        let mut state = self.state.lock();
        match state.names.get_mut(name) {
            Some(entry) => (entry.used, entry.is_bulk) = (Use::Files, false),
            None => {
                self.add(&mut state, name.clone(), Entry { used: Use::Files, asker: None, is_bulk: false })
            }
        }
    }

    pub(crate) fn unpin(&self, name: &Name) {
        if let Some(entry) = self.state.lock().names.get_mut(name) {
            entry.used = Use::Clients;
        }
    }

    fn add(&self, state: &mut State, name: Name, entry: Entry) {
        state.names.insert(name.clone(), entry);
        state.touched.insert(name);
        self.changed.notify_one();
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.state.lock().names.contains_key(name)
    }

    pub(super) fn is_pinned(&self, name: &str) -> bool {
        self.state.lock().names.get(name).is_some_and(|entry| entry.used == Use::Files)
    }

    /// Whether a connection brought it after its first names.
    pub(super) fn is_bulk(&self, name: &str) -> bool {
        self.state.lock().names.get(name).is_some_and(|entry| entry.is_bulk)
    }

    /// Drops the names that no client asked for, now or at the last call.
    pub(crate) fn expire(&self, is_asked_for: impl Fn(&Name) -> bool) {
        let State { names, touched, by_connection, by_ip } = &mut *self.state.lock();
        names.retain(|name, entry| {
            entry.used = match entry.used {
                Use::Files => Use::Files,
                _ if is_asked_for(name) => Use::Clients,
                Use::Clients => Use::Fading,
                Use::Fading => {
                    if let Some(asker) = entry.asker {
                        decrement(by_connection, asker);
                        decrement(by_ip, asker.ip());
                    }
                    touched.insert(name.clone());
                    return false;
                }
            };
            true
        });
        self.changed.notify_one();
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
        ["left", "kept"].into_iter().for_each(|name| demand.ask(name, None).unwrap());
        demand.pin(&"routed".into());
        demand.take_touched();
        demand.expire(|name| &**name == "kept");
        assert_eq!(demand.take_touched(), []);
        demand.expire(|name| &**name == "kept");
        assert_eq!(demand.take_touched(), [("left".into(), false)]);
        assert!(demand.contains("kept") && demand.contains("routed"));
    }

    #[test]
    fn no_connection_and_no_address_can_use_up_the_names_of_all() {
        let demand = Demand::default();
        let fill = |ip: u8, port: u16| {
            let asker = Some(([10, 0, 0, ip], port).into());
            (0..).take_while(|n| demand.ask(&format!("{ip} {port} {n}"), asker).is_ok()).count()
        };
        let taken: Vec<_> = (0..400).map(|port| fill(1, port)).collect();
        assert_eq!(taken[..6], [5000, 5000, 5000, 5000, 100, 100]);
        assert_eq!(taken.iter().sum::<usize>(), 50_000);
        assert_eq!(fill(2, 0), 5000);
        (0..2).for_each(|_| demand.expire(|_| false));
        assert_eq!(fill(1, 0), 5000);
    }
}
