use std::net::IpAddr;
use std::sync::Arc;

use steerway_model::{
    Action, Address, Changes, Endpoint, FilterChain, Host, Listener, Name, NetworkFilter, Origin, Proxy,
    Route, RouteTable, Service, resource_names,
};
use steerway_server::ResourceType;
use steerway_server::{Store, View};

use super::services::{Topology, TranslatedService};
use super::{DnsAnswers, Translator};
use crate::node_class::{NodeClass, common_layer};

/// A lookup stands for any step that may panic.
struct BrokenDns;

impl DnsAnswers for BrokenDns {
    fn addresses(&self, _: &str) -> Option<&[IpAddr]> {
        unreachable!()
    }

    fn is_pending(&self, _: &str) -> bool {
        false
    }
}

fn service(host: &str) -> Option<Arc<Service>> {
    let endpoint = Endpoint::at(Address { host: host.parse::<Host>().unwrap(), port: 80 });
    Some(Arc::new(Service { endpoints: [endpoint].into(), ..Service::default() }))
}

/// With one table for each port.
fn proxy(ports: &[u16], services: &[&str]) -> Option<Arc<Proxy>> {
    let route = |&name: &&str| {
        Route::new(name.into(), Origin::Generated, Default::default(), Action::to(name.into()))
    };
    let routes = services.iter().map(route).map(Arc::new).collect();
    let table = Arc::new(RouteTable { routes, ..RouteTable::default() });
    let listener = |&port| {
        let address = ([127, 0, 0, 1], port).into();
        Listener {
            name: resource_names::listener("edge", address, steerway_model::SocketProtocol::Tcp),
            origin: Origin::Generated,
            address,
            inspects_tls: false,
            has_script: false,
            filter_chains: vec![FilterChain::new(None, None, NetworkFilter::Http(table.clone()))],
        }
    };
    Some(Arc::new(Proxy { listeners: ports.iter().map(listener).collect(), ..Proxy::default() }))
}

#[test]
fn a_service_that_fails_keeps_its_last_good_state_and_holds_up_no_other() {
    let (mut translator, store) = (Translator::default(), Store::new());
    let mut apply = |services: &[(&str, &str)]| {
        let services = services.iter().map(|&(name, host)| (name.into(), service(host))).collect();
        store.publish(translator.apply(&Changes { services, ..Changes::default() }, &BrokenDns));
        let served = store.everything(&NodeClass::Grpc.view(), &ResourceType::ENDPOINTS).unwrap();
        (served, translator.errors().keys().map(|subject| subject.parts().1.to_string()).collect::<Vec<_>>())
    };
    let (before, _) = apply(&[("a", "10.0.0.1"), ("b", "10.0.0.2")]);
    let (after, errors) = apply(&[("*", "10.0.0.3"), ("a", "a.test"), ("b", "10.0.0.4")]);
    assert_eq!(errors, ["*", "a"]);
    assert!(after.len() == 2 && after[0] == before[0] && after[1] != before[1]);
    let (fixed, errors) = apply(&[("a", "10.0.0.5")]);
    assert_eq!(errors, ["*"]);
    assert_ne!(fixed[0], before[0]);
}

#[test]
fn a_proxy_that_fails_keeps_its_last_good_state_and_holds_up_no_other() {
    let (mut translator, store) = (Translator::default(), Store::new());
    // A cluster of this name cannot be made, so a proxy fails after its listeners have been translated.
    let unnamed = TranslatedService { service: Arc::default(), topology: Topology::default() };
    translator.services.insert("*".into(), unnamed);
    let mut apply = |proxies: Vec<(Name, _)>| {
        store.publish(translator.apply(&Changes { proxies, ..Changes::default() }, &BrokenDns));
        let tables =
            |name| store.everything(&View::new([common_layer(name)]), &ResourceType::ROUTES).unwrap().len();
        (tables("a"), tables("b"), translator.errors().len())
    };
    assert_eq!(apply(vec![("a".into(), proxy(&[1], &[])), ("b".into(), proxy(&[1], &[]))]), (1, 1, 0));
    assert_eq!(
        apply(vec![("a".into(), proxy(&[1, 2], &["*"])), ("b".into(), proxy(&[1, 2], &[]))]),
        (1, 2, 1)
    );
    assert_eq!(apply(vec![("a".into(), None)]), (0, 2, 0));
}
