//! A route table, from the encodings of its virtual hosts.

use std::collections::BTreeSet;
use std::mem::take;

use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use steerway_model::{RouteTable, VirtualHost};
use steerway_policy::{FilterInstances, InstanceId};
use steerway_server::{InvalidResource, Resource, ResourceType};
use steerway_xds::internal::Part;

use super::reuse::carry_over;
use super::services::ChangingServices;
use super::vhds::VhdsTable;
use crate::xds::guard_headers::GuardHeaders;
use crate::xds::route_facts::RouteFacts;
use crate::xds::routes::{HostBuilder, table_settings};

/// What the route tables of one proxy share while they are translated.
pub(super) struct TableContext<'a> {
    pub(super) services: ChangingServices<'a>,
    pub(super) guard_headers: &'a GuardHeaders,
    pub(super) has_new_guard_headers: bool,
    /// Those of the virtual hosts that were encoded again.
    pub(super) new_instances: FilterInstances,
}

/// A table as one listener has it.
pub(super) struct NamedTable<'a> {
    pub(super) name: String,
    /// That of the requests.
    pub(super) scheme: &'static str,
    pub(super) has_script: bool,
    pub(super) ir: &'a RouteTable,
}

#[derive(Debug, Default)]
pub(super) struct EncodedTable {
    pub(super) facts: RouteFacts,
    pub(super) resource: Option<Resource>,
    pub(super) with_vhds: VhdsTable,
    /// The filter instances that its routes use.
    pub(super) instances: BTreeSet<InstanceId>,
    /// The filters that the table configures, and that each virtual host therefore turns off.
    table_filters: BTreeSet<String>,
    /// One for each virtual host of the IR.
    hosts: Vec<EncodedHost>,
}

#[derive(Debug)]
struct EncodedHost {
    part: Part,
    guard_headers: BTreeSet<String>,
    instances: Vec<InstanceId>,
}

impl EncodedTable {
    /// This must be the encoding of `old`, or else empty. Only `facts` must be those of `new` already.
    pub(super) fn update(
        &mut self,
        old: Option<&NamedTable<'_>>,
        new: &NamedTable<'_>,
        context: &mut TableContext<'_>,
    ) -> Result<(), InvalidResource> {
        let TableContext { services, guard_headers, has_new_guard_headers, .. } = *context;
        let old =
            old.filter(|old| (old.scheme, old.has_script) == (new.scheme, new.has_script)).map(|old| old.ir);
        let is_affected = services.affect(self.facts.clusters());
        if old == Some(new.ir) && !is_affected && !has_new_guard_headers {
            return Ok(());
        }
        let mut settings = RouteConfiguration::default();
        steerway_policy::apply_to_route_table(&new.ir.routes, new.has_script, &mut settings);
        let table_filters = settings.typed_per_filter_config.keys().cloned().collect();
        let old_hosts = match old {
            Some(old) if self.table_filters == table_filters => &old.virtual_hosts[..],
            _ => &[],
        };
        self.table_filters = table_filters;
        self.hosts.truncate(old_hosts.len());

        let hosts = &new.ir.virtual_hosts;
        let carried = carry_over(old_hosts, take(&mut self.hosts), hosts, VirtualHost::name, |a, b| a == b);
        self.hosts.reserve_exact(hosts.len());
        for (carried, host) in carried.into_iter().zip(hosts) {
            let is_current = |earlier: &EncodedHost| {
                !(is_affected && services.affect(host.routes.iter().flat_map(|route| route.clusters()))
                    || has_new_guard_headers && earlier.guard_headers != guard_headers.of_host(host))
            };
            let encoded = match carried.filter(is_current) {
                Some(earlier) => earlier,
                None => self.encode_host(host, new.scheme, context)?,
            };
            self.hosts.push(encoded);
        }

        self.instances = distinct(self.hosts.iter().flat_map(|host| &host.instances));
        let has_guard_headers = self.hosts.iter().any(|host| !host.guard_headers.is_empty());
        // The parts are in the order of their field numbers.
        let mut head = part(&RouteConfiguration { name: new.name.clone(), ..Default::default() })?;
        let settings = table_settings(settings, &self.facts, has_guard_headers, services.view);
        let mut rest = part(&settings)?;
        let hosts = self.hosts.iter_mut().map(|host| &mut host.part);
        let parts = [&mut head].into_iter().chain(hosts).chain([&mut rest]);
        let whole = Part::join(ResourceType::ROUTES, &new.name, parts)?;
        self.with_vhds.update(&whole, settings, &new.ir.routes)?;
        self.resource = Some(whole);
        Ok(())
    }

    fn encode_host(
        &self,
        host: &VirtualHost,
        scheme: &'static str,
        context: &mut TableContext<'_>,
    ) -> Result<EncodedHost, InvalidResource> {
        let guard_headers = context.guard_headers.of_host(host);
        let mut builder = HostBuilder {
            services: context.services.view,
            scheme,
            table_filters: &self.table_filters,
            guard_headers: &guard_headers,
            instances: FilterInstances::new(),
        };
        let virtual_hosts = vec![builder.virtual_host(host)];
        let instances = builder.instances.keys().cloned().collect();
        for (id, instance) in builder.instances {
            context.new_instances.entry(id).or_insert(instance);
        }
        let part = part(&RouteConfiguration { virtual_hosts, ..Default::default() })?;
        Ok(EncodedHost { part, guard_headers, instances })
    }
}

/// Most items come many times, so they are neither all copied nor all sorted.
fn distinct<'a, T: Ord + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> BTreeSet<T> {
    let mut set = BTreeSet::new();
    for item in items {
        if !set.contains(item) {
            set.insert(item.clone());
        }
    }
    set
}

fn part(message: &RouteConfiguration) -> Result<Part, InvalidResource> {
    Part::new(&ResourceType::ROUTES, message)
}
