//! Lists routes for `explain`, with all that each does.

use std::collections::HashSet;
use std::ops::Range;

use steerway_inspect::describe::{self, shares};
use steerway_inspect::{Rule, RuleKind};
use steerway_model::{Listener, Name, Proxy, Service};

use super::api::{PolicyDetail, RouteDetail};
use super::search::{MatchRank, Search};
use super::snapshot::IrSnapshot;
use crate::config_state::SharedConfig;

pub(super) const DEFAULT_ROUTES: usize = 1000;

/// Which of a list's routes to describe.
pub(super) struct RoutePage {
    pub(super) range: Range<usize>,
    pub(super) search: Option<Search>,
}

pub(super) struct RouteList {
    /// How many routes match the search.
    pub(super) count: usize,
    pub(super) rows: Vec<RouteDetail>,
    /// Those of the routes on the page.
    pub(super) policies: Vec<PolicyDetail>,
}

/// A route in its place. It is formatted only if it is shown or searched.
struct PlacedRule<'a> {
    entry: Entry<'a>,
    /// Its place among the routes of its entry, from 0.
    position: usize,
    rule: Rule<'a>,
}

/// One way in which a route reaches a service.
struct Way {
    via: Option<String>,
    percent: f64,
    is_through_failover: bool,
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Listener {
        proxy: &'a str,
        listener: &'a Listener,
    },
    /// The name that gRPC clients dial.
    Service(&'a str),
}

impl<'a> PlacedRule<'a> {
    fn of_proxy(name: &'a str, proxy: &'a Proxy) -> impl Iterator<Item = Self> {
        proxy.listeners.iter().flat_map(move |listener| {
            let entry = Entry::Listener { proxy: name, listener };
            Rule::of_listener(listener).enumerate().map(move |(position, rule)| Self {
                entry,
                position,
                rule,
            })
        })
    }

    fn of_service(name: &'a str, service: &'a Service) -> impl Iterator<Item = Self> {
        let rules = service.settings.routes.iter().map(|route| Rule::of_route(route, None));
        rules.enumerate().map(move |(position, rule)| Self { entry: Entry::Service(name), position, rule })
    }

    /// The fields that all rows of the route share.
    fn detail(&self) -> RouteDetail {
        let (proxy, entry) = match self.entry {
            Entry::Listener { proxy, listener } => (Some(proxy.into()), listener.address.to_string()),
            Entry::Service(name) => (None, format!("xds:///{name}")),
        };
        let rule = &self.rule;
        let does = match self.entry {
            Entry::Service(_) => rule.does_for_grpc(),
            Entry::Listener { .. } => rule.does(),
        };
        RouteDetail {
            proxy,
            entry,
            server_name: if let RuleKind::Http { table, .. } = rule.kind {
                table.map(Into::into)
            } else {
                None
            },
            position: self.position,
            name: rule.name.map(Into::into),
            defined: rule.origin.to_string(),
            matches: rule.matches(),
            action: rule.action().into(),
            does,
            service: String::new(),
            percent: 0.0,
            percent_is_maximum: false,
            via: None,
        }
    }

    /// One for each backend, or one without a service.
    fn rows(&self) -> Vec<RouteDetail> {
        let detail = self.detail();
        let valid = shares(self.rule.backends()).filter(|(backend, _)| !backend.is_invalid());
        let rows: Vec<_> = valid
            .map(|(backend, percent)| RouteDetail {
                service: backend.service.to_string(),
                percent,
                ..detail.clone()
            })
            .collect();
        if rows.is_empty() { vec![detail] } else { rows }
    }

    /// Each way in which the route reaches `service`, directly or through one of `failovers`.
    fn ways_to(&self, service: &str, failovers: &HashSet<Name>) -> Vec<Way> {
        let through = |name: &Name| match name {
            _ if &**name == service => Some(None),
            _ => failovers.contains(name).then(|| Some(format!("failover of {name}"))),
        };
        let of_backends = shares(self.rule.backends()).filter_map(|(backend, percent)| {
            let via = through(&backend.service)?;
            Some(Way { is_through_failover: via.is_some(), via, percent })
        });
        let mut ways: Vec<_> = of_backends.collect();
        let policies = self.rule.policies();
        for entry in policies.entries() {
            for cluster in entry.value.iter().flat_map(|value| value.clusters()) {
                let Some(failover) = through(cluster.service) else { continue };
                let is_through_failover = failover.is_some();
                let via = failover.map_or(entry.key.into(), |failover| format!("{}, {failover}", entry.key));
                let percent = describe::percent_of_policy(&policies, cluster);
                ways.push(Way { via: Some(via), percent, is_through_failover });
            }
        }
        ways
    }

    fn policies(&self) -> Vec<PolicyDetail> {
        let rule = &self.rule;
        let of_backends = rule.backends().iter().flat_map(|backend| {
            describe::policies(&backend.policies, rule.origin)
                .into_iter()
                .map(|policy| (Some(backend.service.to_string()), policy))
        });
        let own = describe::policies(&rule.policies(), rule.origin).into_iter().map(|policy| (None, policy));
        let policies: Vec<_> = own.chain(of_backends).collect();
        if policies.is_empty() {
            return Vec::new();
        }
        let route = self.detail();
        let place = |(backend, policy)| PolicyDetail {
            proxy: route.proxy.clone(),
            entry: Some(route.entry.clone()),
            position: Some(route.position),
            route: route.name.clone(),
            matches: Some(route.matches.clone()),
            backend,
            ..PolicyDetail::from(policy)
        };
        policies.into_iter().map(place).collect()
    }
}

impl RoutePage {
    /// A route with exactly the searched name comes first. The others stay in order.
    fn list<'a>(
        &self,
        rules: impl Iterator<Item = PlacedRule<'a>>,
        rows: impl Fn(&PlacedRule<'a>) -> Vec<RouteDetail>,
    ) -> RouteList {
        let mut rules: Vec<_> = rules.collect();
        if let Some(search) = &self.search {
            rules.retain(|placed| {
                let RouteDetail { proxy, entry, name, defined, matches, does, .. } = placed.detail();
                let mut fields = [entry, defined, matches, does].into_iter().chain(name).chain(proxy);
                fields.any(|field| search.rank(&field).is_some())
            });
            rules.sort_by_cached_key(|placed| {
                let rank = placed.rule.name.and_then(|name| search.rank(name));
                rank.map_or(MatchRank::Prefix, |rank| rank.min(MatchRank::Prefix))
            });
        }
        let page = || rules.iter().skip(self.range.start).take(self.range.len());
        RouteList {
            count: rules.len(),
            rows: page().flat_map(rows).collect(),
            policies: page().flat_map(PlacedRule::policies).collect(),
        }
    }

    /// The listeners' own policies come before those of the routes.
    pub(super) fn of_proxy(&self, name: &str, proxy: &Proxy) -> RouteList {
        let mut list = self.list(PlacedRule::of_proxy(name, proxy), PlacedRule::rows);
        let of_listeners = proxy.listeners.iter().flat_map(|listener| {
            let place = |policy| PolicyDetail {
                proxy: Some(name.into()),
                entry: Some(listener.address.to_string()),
                ..PolicyDetail::from(policy)
            };
            describe::listener_policies(listener).into_iter().map(place)
        });
        list.policies.splice(..0, of_listeners);
        list
    }

    /// The routes for the gRPC clients that dial the service.
    pub(super) fn of_service(&self, name: &str, service: &Service) -> RouteList {
        self.list(PlacedRule::of_service(name, service), PlacedRule::rows)
    }

    pub(super) fn to_service(&self, config: &SharedConfig, ir: &IrSnapshot, name: &Name) -> RouteList {
        let failovers = HashSet::from_iter(failovers_to(config, name));
        let of_proxies = ir.proxies.iter().flat_map(|(name, proxy)| PlacedRule::of_proxy(name, proxy));
        let of_services =
            ir.services.iter().flat_map(|(name, service)| PlacedRule::of_service(name, service));
        let rules =
            of_proxies.chain(of_services).filter(|placed| !placed.ways_to(name, &failovers).is_empty());
        self.list(rules, |placed| {
            let row = |Way { via, percent, is_through_failover }| RouteDetail {
                service: name.to_string(),
                percent,
                percent_is_maximum: is_through_failover,
                via,
                ..placed.detail()
            };
            placed.ways_to(name, &failovers).into_iter().map(row).collect()
        })
    }
}

/// The services that list this one in their `failover`.
pub(super) fn failovers_to(config: &SharedConfig, name: &Name) -> Vec<Name> {
    config.read().resolver.failovers_to(name).cloned().collect()
}

/// What else sends to a service: the failovers that list it, and the settings of listeners, such as `tracing`.
pub(super) fn other_uses(config: &SharedConfig, ir: &IrSnapshot, name: &Name) -> Vec<String> {
    let mut uses: Vec<_> =
        failovers_to(config, name).iter().map(|user| format!("the failover of the service {user}")).collect();
    for (proxy, listener) in ir
        .proxies
        .iter()
        .flat_map(|(name, proxy)| proxy.listeners.iter().map(move |listener| (name, listener)))
    {
        let own = listener.policies().entries().iter().filter(|entry| !entry.traits().is_for_routes);
        let sending = own.filter(|entry| {
            entry.value.iter().flat_map(|value| value.clusters()).any(|cluster| cluster.service == name)
        });
        uses.extend(sending.map(|entry| {
            format!("the `{}` of the listener {} of the proxy {proxy}", entry.key, listener.address)
        }));
    }
    uses
}
