//! The virtual hosts that come by VHDS. Envoy never asks for them by name, and drops those that come before their
//! route table, so the relay follows its subscription to the tables.

use std::ops::Bound;

use steerway_util::Name;
use steerway_xds::ResourceType;
use steerway_xds::internal::{HOST_TABLE, host_name, uses_vhds};

use super::type_state::RelayTypeState;

pub(super) fn position(types: &[RelayTypeState]) -> Option<usize> {
    types.iter().position(|state| state.resource_type.url() == HOST_TABLE.url())
}

fn accepted_in<'a>(hosts: &'a RelayTypeState, table: &str) -> impl Iterator<Item = &'a Name> + use<'a> {
    let prefix = host_name(table, "");
    let rest = hosts.acks.accepted.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    rest.map(|(name, _)| name).take_while(move |name| name.starts_with(&prefix))
}

/// The client needs all hosts of these tables again.
pub(super) fn mark_uncertain<'a>(types: &mut [RelayTypeState], tables: impl Iterator<Item = &'a str>) {
    let Some(hosts) = position(types).map(|index| &mut types[index]) else { return };
    let names: Vec<_> = tables
        .filter(|table| uses_vhds(table))
        .flat_map(|table| accepted_in(hosts, table))
        .cloned()
        .collect();
    hosts.acks.uncertain.extend(names);
}

/// Whether each route table that the client has accepted has its hosts. Every table has at least one.
pub(super) fn are_complete(types: &[RelayTypeState]) -> bool {
    let routes = types.iter().filter(|state| state.resource_type == ResourceType::ROUTES);
    let mut tables = routes.flat_map(|routes| routes.acks.accepted.keys()).filter(|table| uses_vhds(table));
    tables
        .all(|table| position(types).is_some_and(|index| accepted_in(&types[index], table).next().is_some()))
}
