//! What is at each address of the cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use ipnet::IpNet;
use steerway_model::{Name, Service, Workload};

/// A sidecar asks about the addresses in the ranges that have a service or a member, and passes all others through.
/// The ranges are wide, so that they are few and seldom change.
const IPV4_PREFIX: u8 = 16;
const IPV6_PREFIX: u8 = 48;

/// What a part of a member's configuration was made from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Service(Name),
    Workload(Name),
    Address(IpAddr),
    Ranges,
}

#[derive(Debug, Default)]
pub(super) struct Directory {
    /// An address that is used again may belong to two for a moment.
    services: BTreeSet<(SocketAddr, Name)>,
    workloads_at: BTreeSet<(IpAddr, Name)>,
    workloads: HashMap<Name, Arc<Workload>>,
    /// How many addresses each has.
    ranges: BTreeMap<IpNet, usize>,
}

impl Directory {
    /// Adds what has changed to `changed`.
    pub(super) fn replace_service(
        &mut self,
        name: &Name,
        old: Option<&Service>,
        new: Option<&Service>,
        changed: &mut Vec<Input>,
    ) {
        let [old, new] = [old, new].map(|service| {
            let mesh = service.and_then(|service| service.settings.mesh.as_ref());
            mesh.iter().flat_map(|mesh| mesh.addresses.iter().copied()).collect::<BTreeSet<_>>()
        });
        for &address in new.difference(&old) {
            self.services.insert((address, name.clone()));
            self.count(address.ip(), 1, changed);
        }
        for &address in old.difference(&new) {
            self.services.remove(&(address, name.clone()));
            self.count(address.ip(), -1, changed);
        }
    }

    pub(super) fn replace_workload(
        &mut self,
        name: &Name,
        new: Option<&Arc<Workload>>,
        changed: &mut Vec<Input>,
    ) {
        changed.push(Input::Workload(name.clone()));
        let old = self.workloads.remove(name);
        let addresses =
            |workload: Option<&Arc<Workload>>| workload.map(|own| own.addresses.clone()).unwrap_or_default();
        // The new addresses are counted first, so that a range which stays is never empty.
        addresses(new).into_iter().for_each(|address| self.count(address, 1, changed));
        for address in addresses(old.as_ref()) {
            self.workloads_at.remove(&(address, name.clone()));
            self.count(address, -1, changed);
        }
        self.workloads_at.extend(addresses(new).into_iter().map(|address| (address, name.clone())));
        self.workloads.extend(new.map(|new| (name.clone(), new.clone())));
    }

    fn count(&mut self, address: IpAddr, step: isize, changed: &mut Vec<Input>) {
        changed.push(Input::Address(address));
        let range =
            IpNet::new_assert(address, if address.is_ipv4() { IPV4_PREFIX } else { IPV6_PREFIX }).trunc();
        let before = self.ranges.remove(&range).unwrap_or_default();
        let after = before.saturating_add_signed(step);
        if after > 0 {
            self.ranges.insert(range, after);
        }
        if before == 0 || after == 0 {
            changed.push(Input::Ranges);
        }
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = &IpNet> {
        self.ranges.keys()
    }

    pub(super) fn workload(&self, name: &str) -> Option<&Arc<Workload>> {
        self.workloads.get(name)
    }

    pub(super) fn service_at(&self, address: SocketAddr) -> Option<&Name> {
        let first = self.services.range((address, Name::default())..).next();
        first.filter(|(own, _)| *own == address).map(|(_, name)| name)
    }

    /// Those of the members that take mutual TLS there.
    pub(super) fn identities_at(&self, address: SocketAddr) -> BTreeSet<&Name> {
        let from_address = self.workloads_at.range((address.ip(), Name::default())..);
        let names = from_address.take_while(|(own, _)| *own == address.ip());
        let workloads = names.filter_map(|(_, name)| self.workloads.get(name));
        workloads
            .filter(|workload| workload.takes_mutual_tls(address.port()))
            .map(|own| &own.identity)
            .collect()
    }
}
