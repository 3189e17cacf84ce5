//! After any edits, the store must be what a translation from nothing gives.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use steerway_model::config::{Environment, Fields, FileText, Keys, Reader, yaml};
use steerway_model::source::SourceKind;
use steerway_model::validate::InvalidValue;
use steerway_model::{
    Action, Backend, Balancer, ClientCertificates, ClientValidation, DirectResponse, DownstreamTls, Endpoint,
    FilterChain, HashKey, HostPattern, Identity, ListenerPatch, Match, Name, NetworkFilter, Origin,
    PathMatch, Policies, Protocol, ProxyPatch, Route, RouteList, ServicePatch, TlsCertificate, Update,
    UpstreamOverride,
};
use steerway_policy::Policy;
use steerway_policy::client_address::ProxyProtocol;
use steerway_server::{Resource, ResourceType, Store, View, internal};
use steerway_xds::internal::{EXTENSION_CONFIG, Refers};

use crate::node_class::{XdsTransport, common_layer};
use crate::resolve::Resolver;
use crate::xds::listener;
use crate::xds::services::ServiceView;
use crate::xds::{DnsAnswers, Translator};

static SOURCE: SourceKind = SourceKind::new("test", "Test");
const PROXY: &str = "edge";
const SERVICES: [&str; 3] = ["web", "api", "auth"];
const HOSTS: [&str; 7] =
    ["a.test", "b.test", "c.test", "d.test", "x.shop.test", "y.shop.test", "*.shop.test"];

/// Each reaches beyond its own route: to the table, to other hosts, to a filter slot or to a service's settings.
const POLICIES: [&str; 10] = [
    "{}",
    "{}",
    "{timeout: 5s, mirror: api}",
    "{request_headers: {set: {x_odd: a}}}",
    "{rate_limit: {requests: 10, per: 1s}}",
    "{error_pages: {404: page.html}}",
    "{deny_ips: [10.9.0.0/16], sticky: {cookie: seat}}",
    "{max_request_body: 1KiB, retry: {attempts: 2}}",
    "{external_auth: {to: auth, headers_to_backend: [x-email]}}",
    "{external_auth: {to: auth, headers_to_backend: [x-user]}}",
];

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// The owner of a policy: a tenant's object, or else the files.
struct Owner(Option<Origin>);

impl Environment for Owner {
    fn load(&mut self, reference: &str) -> Result<String, InvalidValue> {
        Ok(reference.into())
    }

    fn service(&mut self, name: &str) -> Result<Name, InvalidValue> {
        Ok(name.into())
    }

    fn tenant(&self) -> Option<(&Origin, &str)> {
        self.0.as_ref().map(|origin| (origin, "shop"))
    }
}

fn policies(rng: &mut Rng) -> Policies {
    let file = Arc::new(FileText { path: Path::new("").into(), content: pick(rng, &POLICIES).into() });
    let parsed = yaml::parse(&file.content);
    let mut owner = Owner((rng.u8(..4) > 0).then(|| Origin::object("a tenant's object")));
    let mut reader = Reader::new(file.clone(), &mut owner);
    let fields = Fields::of(&parsed.documents[0]).unwrap();
    let policies = steerway_policy::RoutePolicies::read_keys(fields, &mut reader);
    assert!(reader.diagnostics.iter().all(|diagnostic| !diagnostic.is_error), "{:?}", reader.diagnostics);
    policies
}

fn backend(rng: &mut Rng) -> Backend {
    let upstream =
        pick(rng, &[UpstreamOverride::None, UpstreamOverride::Grpc, UpstreamOverride::Passthrough]);
    Backend { upstream, ..Backend::new(pick(rng, &SERVICES).into(), 1) }
}

fn route(rng: &mut Rng) -> Arc<Route> {
    let hosts =
        (0..pick(rng, &[0, 1, 1, 1, 1, 1, 2])).map(|_| HostPattern(pick(rng, &HOSTS).into())).collect();
    let path = pick(rng, &[PathMatch::default(), PathMatch::segments("/a"), PathMatch::segments("/b")]);
    let action = match rng.u8(..8) {
        0 => Action::Respond(DirectResponse { status: 200, body: Some("hello".into()) }),
        1 => Action::Redirect(steerway_model::Redirect { port: Some(443), ..Default::default() }),
        _ => Action::Forward(vec![backend(rng)]),
    };
    let matches = Match { hosts, path, ..Match::default() };
    let route = Route::new(format!("r{}", rng.u32(..)).into(), Origin::object("a route"), matches, action);
    Arc::new(Route { policies: policies(rng), ..route })
}

fn tls(rng: &mut Rng, label: &str) -> DownstreamTls {
    let identity = Arc::new(Identity { chain: pick(rng, &["old", "renewed"]).into(), key: "key".into() });
    let validation = ClientValidation::new(pick(rng, &["one", "other"]).into(), ClientCertificates::Required);
    DownstreamTls {
        certificates: vec![TlsCertificate { label: Some(label.into()), identity }],
        parameters: Default::default(),
        client_validation: rng.bool().then_some(ClientValidation { label: Some(label.into()), ..validation }),
    }
}

fn chain(rng: &mut Rng, host: &str) -> Option<FilterChain<()>> {
    let (tls, filter) = match rng.u8(..4) {
        0 => return None,
        1 => (None, NetworkFilter::TcpProxy(vec![backend(rng)])),
        _ => (Some(tls(rng, host)), NetworkFilter::Http(Arc::new(()))),
    };
    Some(FilterChain::new(Some(HostPattern(host.into())), tls, filter))
}

fn service(rng: &mut Rng) -> Option<Arc<ServicePatch>> {
    let endpoint = |priority| Endpoint { priority, ..Endpoint::at("10.0.0.1:80".parse().unwrap()) };
    let by_header = |name: &str| Some(Balancer::RingHash(HashKey::Header(name.into())));
    let patch = ServicePatch {
        endpoints: Some((0..rng.u8(1..3)).map(|priority| endpoint(priority.into())).collect()),
        protocol: pick(rng, &[None, Some(Protocol::Grpc), Some(Protocol::Http2)]),
        balancer: pick(rng, &[None, None, by_header("x-key"), by_header("x_key")]),
        ..ServicePatch::default()
    };
    (rng.u8(..5) > 0).then(|| Arc::new(patch))
}

/// What the source has. The routes that an edit leaves alone keep their addresses.
#[derive(Default)]
struct Configuration {
    services: [Option<Arc<ServicePatch>>; SERVICES.len()],
    /// Those of a plain listener, and of one that reads SNI.
    routes: [Vec<Arc<Route>>; 2],
    chains: [Option<FilterChain<()>>; HOSTS.len()],
    plain_listeners_tls: Option<DownstreamTls>,
    inherited: Policies,
    /// All but the listeners.
    proxy: ProxyPatch,
}

impl Configuration {
    fn edit(&mut self, rng: &mut Rng) {
        let routes = &mut self.routes[rng.usize(..2)];
        let place = rng.usize(..=routes.len());
        let service_name: Name = pick(rng, &SERVICES).into();
        match rng.u8(..20) {
            0..=5 => routes.insert(place, route(rng)),
            6..=8 if place < routes.len() => _ = routes.remove(place),
            9 if place < routes.len() => routes.swap(0, place),
            // Gateways send new copies of all routes.
            10 => routes.iter_mut().for_each(|route| *route = Arc::new(Route::clone(route))),
            11..=13 => {
                let index = rng.usize(..HOSTS.len());
                self.chains[index] = chain(rng, HOSTS[index]);
            }
            14 => {
                self.inherited = if rng.bool() { policies(rng) } else { Policies::default() };
                ProxyProtocol(rng.bool()).attach(&mut self.inherited);
            }
            15 => self.plain_listeners_tls = rng.bool().then(|| tls(rng, "only")),
            16 => self.proxy.upstream_tls = [(service_name, Arc::default())].into(),
            17 => self.proxy.withheld_services = rng.bool().then_some(service_name).into_iter().collect(),
            _ => self.services[rng.usize(..SERVICES.len())] = service(rng),
        }
    }

    fn to_update(&self) -> Update {
        let [plain, secure] = self.routes.clone().map(|routes| Arc::new(RouteList { label: None, routes }));
        let plain =
            vec![FilterChain::new(None, self.plain_listeners_tls.clone(), NetworkFilter::Http(plain))];
        let chains = self.chains.iter().flatten().cloned();
        let secure: Vec<_> = chains.map(|chain| chain.map_routes(|_| secure.clone())).collect();
        let listener = |(port, chains): (u16, Vec<_>)| ListenerPatch {
            policies: self.inherited.clone(),
            ..ListenerPatch::new(Origin::Generated, ([0, 0, 0, 0], port).into(), port == 443, chains)
        };
        let listeners = [(80, plain), (443, secure)].into_iter().filter(|(_, chains)| !chains.is_empty());
        let proxy = ProxyPatch { listeners: listeners.map(listener).collect(), ..self.proxy.clone() };
        Update {
            certificates: Vec::new(),
            orphaned_endpoints: Vec::new(),
            workloads: Vec::new(),
            services: SERVICES.into_iter().map(Name::from).zip(self.services.clone()).collect(),
            proxies: vec![(PROXY.into(), Some(Arc::new(proxy)))],
            shared_resources: None,
        }
    }
}

struct NoDns;

impl DnsAnswers for NoDns {
    fn addresses(&self, _: &str) -> Option<&[IpAddr]> {
        None
    }

    fn is_pending(&self, _: &str) -> bool {
        false
    }
}

#[derive(Default)]
struct Replica {
    resolver: Resolver,
    translator: Translator,
    store: Store,
}

impl Replica {
    fn load(&mut self, configuration: &Configuration) {
        self.resolver.apply(&SOURCE, configuration.to_update());
        self.store.publish(self.translator.apply(&self.resolver.resolve(), &NoDns));
        assert!(self.translator.errors().is_empty());
        while self.translator.has_unused_filters() {
            self.store.publish(self.translator.expire_filters());
        }
    }

    fn served(&self, resource_type: &ResourceType) -> Vec<Resource> {
        let view = View::new([XdsTransport::Ads.layer(PROXY), common_layer(PROXY)]);
        self.store.everything(&view, resource_type).unwrap()
    }

    /// Each as it is when it is encoded in one piece.
    fn whole_listeners_and_tables(&self) -> Vec<Resource> {
        let proxy = &self.resolver.proxies()[PROXY];
        let view = ServiceView::for_proxy(&self.translator.services, PROXY, proxy);
        let mut whole: Vec<_> = (proxy.listeners.iter())
            .map(|ir| Resource::new(&listener::for_envoy(ir, XdsTransport::Ads, view)).unwrap())
            .collect();
        whole.sort_by(|a, b| a.name().cmp(b.name()));
        let encode_again = |table: Resource| {
            Resource::from_encoded(ResourceType::ROUTES, table.name(), table.as_bytes().to_vec()).unwrap()
        };
        whole.extend(self.served(&ResourceType::ROUTES).into_iter().map(encode_again));
        whole
    }
}

fn references(resource: &Resource) -> Vec<Vec<&str>> {
    let targets = [ResourceType::CLUSTER, ResourceType::ROUTES, ResourceType::SECRET, EXTENSION_CONFIG];
    targets.iter().map(|target| resource.references(target).collect()).collect()
}

#[test]
fn any_edits_end_in_what_a_fresh_translation_gives() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut configuration = Configuration::default();
        let mut edited = Replica::default();
        for step in 0..40 {
            (0..rng.u8(1..4)).for_each(|_| configuration.edit(&mut rng));
            edited.load(&configuration);
            let mut fresh = Replica::default();
            fresh.load(&configuration);

            let at = format!("seed {seed}, step {step}");
            let joined = [ResourceType::LISTENER, ResourceType::ROUTES].map(|of| edited.served(&of)).concat();
            let whole = fresh.whole_listeners_and_tables();
            assert_eq!(joined, whole, "{at}");
            assert!(joined.iter().map(references).eq(whole.iter().map(references)), "{at}");
            // The hash covers every layer.
            assert_eq!(internal::state(&edited.store), internal::state(&fresh.store), "{at}");
        }
    }
}
