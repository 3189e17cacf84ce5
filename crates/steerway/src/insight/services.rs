//! Services: which of their endpoints are served, and why.

use std::collections::{BTreeMap, BTreeSet};

use steerway_server::{ResourceType, internal};

use super::api::{
    Change, EndpointDetail, Holders, Problem, ProxySummary, ServiceDetail, ServiceSummary, Services,
};
use super::clients::Row;
use super::{Insight, Kind, Model, routes};
use crate::dns::Outcome;
use steerway_model::{Balancer, Endpoint, Health, Host, Listener, Name, Service, is_on_own_machine};
use steerway_translate::NodeClass;
use steerway_util::text::count;

const PROXIES: usize = 100;

impl Insight {
    pub(super) fn list_services(&self, search: &str, (offset, limit): (usize, usize)) -> Services {
        let (model, search) = (self.model(), search.to_lowercase());
        let reach: BTreeMap<_, BTreeSet<_>> = (model.proxies.iter())
            .map(|(name, proxy)| (name, proxy.listeners.iter().flat_map(Listener::services).collect()))
            .collect();
        let mut found: Vec<_> =
            model.services.iter().filter(|(name, _)| name.to_lowercase().contains(&search)).collect();
        found.sort_by_cached_key(|(name, service)| !self.is_wanted_in_vain(name, service));
        let summary = |&(name, service): &(&Name, &std::sync::Arc<Service>)| {
            let sources = self
                .config
                .read()
                .resolver
                .service_patches(name)
                .iter()
                .map(|sourced| sourced.source.name.into())
                .collect();
            ServiceSummary {
                name: name.to_string(),
                sources,
                endpoints: service.endpoints.len(),
                served: service.endpoints.iter().filter(|endpoint| self.obstacle(endpoint).is_none()).count(),
                proxies: reach
                    .iter()
                    .filter(|(_, reach)| reach.contains(name))
                    .map(|(proxy, _)| proxy.to_string())
                    .collect(),
                asked_for: self.replica.is_asked_for(name),
            }
        };
        let proxies = model.proxies.iter().zip(reach.values()).take(PROXIES).map(|((name, proxy), reach)| {
            ProxySummary {
                name: name.to_string(),
                listeners: proxy.listeners.iter().map(|listener| listener.address.to_string()).collect(),
                services: reach.len(),
            }
        });
        Services {
            matching: found.len(),
            services: found.iter().skip(offset).take(limit).map(summary).collect(),
            proxies: proxies.collect(),
        }
    }

    pub(super) fn describe_service(
        &self,
        model: &Model,
        name: &str,
        holders: Vec<Holders>,
        changes: Vec<Change>,
    ) -> Option<ServiceDetail> {
        let service = model.services.get(name)?;
        let first_priority =
            service.endpoints.iter().filter(|one| self.obstacle(one).is_none()).map(|one| one.priority).min();
        let published =
            self.store.named(&NodeClass::Grpc.view(), &ResourceType::ENDPOINTS, [name]).unwrap_or_default();
        Some(ServiceDetail {
            defined: self.origins_of_service(name),
            protocol: format!("{:?}", service.settings.protocol).to_lowercase(),
            balancer: match service.settings.balancer {
                Some(Balancer::RoundRobin) => "round_robin",
                Some(Balancer::LeastRequest) | None => "least_request",
                Some(Balancer::RingHash { .. }) => "ring_hash",
            }
            .into(),
            remarks: self.remarks(model, name, service),
            version: published.first().map(|resource| resource.version().to_string()),
            endpoints: service
                .endpoints
                .iter()
                .map(|endpoint| self.describe_endpoint(endpoint, first_priority))
                .collect(),
            routes: routes::to_service(model, name).take(routes::MOST).collect(),
            holders,
            changes,
        })
    }

    fn remarks(&self, model: &Model, name: &str, service: &Service) -> Vec<String> {
        let missing_from = self.config.read().resolver.missing_from(name).map(|source| source.title);
        let absence = missing_from.map(|source| {
            let guess = model
                .nearest_service(name)
                .map(|name| format!("; did you mean `{name}`?"))
                .unwrap_or_default();
            format!("the files name it, but {source} does not have it{guess}")
        });
        absence.into_iter().chain(service.remarks.iter().cloned()).collect()
    }

    /// Why an endpoint gets no requests.
    fn obstacle<'a>(&self, endpoint: &'a Endpoint) -> Option<&'a str> {
        let is_barred = |ip| endpoint.is_untrusted && is_on_own_machine(ip);
        let barred = "it leads to the caller's own machine";
        match (endpoint.health, &endpoint.address.host) {
            (Health::Unhealthy, _) => Some(endpoint.remark.as_deref().unwrap_or("it is marked unhealthy")),
            (Health::Draining, _) => Some(endpoint.remark.as_deref().unwrap_or("it is marked draining")),
            (_, Host::Ip(ip)) => is_barred(*ip).then_some(barred),
            (_, Host::Dns(host)) => match self.dns.outcome(host) {
                Outcome { addresses: None, error: None } => Some("its name has not been looked up yet"),
                Outcome { addresses: None, .. } => Some("the lookup of its name fails"),
                Outcome { addresses: Some(ips), .. } if ips.is_empty() => {
                    Some("DNS gives no address for its name")
                }
                Outcome { addresses: Some(ips), .. } => ips.into_iter().all(is_barred).then_some(barred),
            },
        }
    }

    fn describe_endpoint(&self, endpoint: &Endpoint, first_priority: Option<u32>) -> EndpointDetail {
        let obstacle = self.obstacle(endpoint);
        let mut why = vec![obstacle.or(endpoint.remark.as_deref()).unwrap_or("it is healthy").to_owned()];
        if let (None, Host::Dns(host)) = (obstacle, &endpoint.address.host) {
            let ips: Vec<_> =
                self.dns.outcome(host).addresses.iter().flatten().map(ToString::to_string).collect();
            why.push(format!("at {}", ips.join(", ")));
        }
        if obstacle.is_none() && first_priority != Some(endpoint.priority) {
            why.push("and stands by for those of a lower priority number".into());
        }
        EndpointDetail {
            address: endpoint.address.to_string(),
            instance: endpoint.instance.as_deref().map(Into::into),
            zone: endpoint.zone.as_deref().map(Into::into),
            weight: endpoint.weight,
            priority: endpoint.priority,
            served: obstacle.is_none(),
            why: why.join(", "),
        }
    }

    fn is_empty(&self, service: &Service) -> bool {
        service.endpoints.iter().all(|endpoint| self.obstacle(endpoint).is_some())
    }

    fn is_wanted_in_vain(&self, name: &Name, service: &Service) -> bool {
        self.is_empty(service) && internal::is_asked_for(&self.store, &ResourceType::ENDPOINTS, name)
    }

    /// One for each service with a DNS name whose lookup fails.
    pub(super) fn failed_lookups<'a>(
        &'a self,
        model: &'a Model,
        focus: Option<&'a str>,
    ) -> impl Iterator<Item = Problem> {
        let services = self.dns.has_failures().then_some(&model.services).into_iter().flatten();
        services.filter(move |(name, _)| focus.is_none_or(|focus| focus == &***name)).filter_map(
            |(name, service)| {
                let (host, error) =
                    service.dns_names().find_map(|host| Some((host, self.dns.outcome(host).error?)))?;
                Some(Kind::DnsFailure.of(
                    name,
                    format!("the DNS lookup of `{host}` fails: {error}"),
                    "fix DNS, or set --dns-server; until then clients keep the addresses that they have",
                ))
            },
        )
    }

    /// Those that some client wants, or that the `focus` is or wants.
    pub(super) fn empty_services<'a>(
        &'a self,
        model: &'a Model,
        rows: &'a [Row],
        focus: Option<&'a str>,
    ) -> impl Iterator<Item = Problem> {
        let in_focus = rows
            .iter()
            .filter(|row| focus.is_some() && (focus == Some(row.node()) || focus == row.first.proxy()));
        let wanted: Vec<_> = in_focus
            .flat_map(|row| &row.standings)
            .filter(|standing| standing.resource_type == ResourceType::ENDPOINTS)
            .collect();
        let matters = move |name: &Name, service| match focus {
            None => self.is_wanted_in_vain(name, service),
            Some(focus) => {
                self.is_empty(service)
                    && (focus == &**name || wanted.iter().any(|standing| standing.resource(name).is_some()))
            }
        };
        // Its clients keep their endpoints, and `failed_lookups` says so.
        let is_unresolved = |service: &Service| {
            service
                .dns_names()
                .map(|host| self.dns.outcome(host))
                .any(|host| host.addresses.is_none() && host.error.is_some())
        };
        model
            .services
            .iter()
            .filter(move |(name, service)| matters(name, service) && !is_unresolved(service))
            .map(|(name, service)| {
                let mut obstacles = BTreeMap::<_, usize>::new();
                service
                    .endpoints
                    .iter()
                    .filter_map(|one| self.obstacle(one))
                    .for_each(|why| *obstacles.entry(why).or_default() += 1);
                let mut causes = self.remarks(model, name, service);
                causes.extend(
                    obstacles
                        .iter()
                        .take(3)
                        .map(|(why, number)| format!("{}: {why}", count(*number, "endpoint"))),
                );
                if causes.is_empty() {
                    causes.push("none is listed".into());
                }
                let mend = match &self.origins_of_service(name)[..] {
                    [] => "create it, or correct the name".into(),
                    places => format!("give it a working backend; see {}", places.join(" and ")),
                };
                Kind::NoEndpoints.of(
                    name,
                    format!("it has no endpoint that can take a request: {}", causes.join("; ")),
                    mend,
                )
            })
    }
}
