//! A listener for each transport, with its secrets and TCP proxies, from the encodings of its filter chains.

use std::mem::take;

use envoy_types::pb::envoy::config::listener::v3 as api;
use steerway_model::{FilterChain, Listener, NetworkFilter, RouteTable, resource_names};
use steerway_server::{InvalidResource, Resource, ResourceType};
use steerway_util::keys::placeholder;
use steerway_xds::internal::Part;

use super::reuse::carry_over;
use super::services::ChangingServices;
use crate::node_class::XdsTransport;
use crate::xds::listener::{self, ChainBuilder};
use crate::xds::services::ServiceView;
use crate::xds::{tls, udp_proxy};

#[derive(Debug, Default)]
pub(super) struct EncodedListener {
    /// In the order of `XdsTransport::ALL`, and last the one with VHDS.
    pub(super) resources: Vec<Resource>,
    /// One for each chain of the IR.
    pub(super) chains: Vec<EncodedChain>,
}

#[derive(Debug)]
pub(super) struct EncodedChain {
    /// One for each of the listener's resources.
    parts: Vec<Part>,
    /// Its TCP proxy, and the CA of its clients.
    pub(super) common: Vec<Resource>,
    pub(super) keys: Vec<Resource>,
    pub(super) placeholders: Vec<Resource>,
}

impl EncodedListener {
    /// This must be the encoding of `old`, or else empty. Returns whether anything was encoded again.
    pub(super) fn update(
        &mut self,
        old: Option<&Listener>,
        new: &Listener,
        services: ChangingServices<'_>,
    ) -> Result<bool, InvalidResource> {
        let is_same = |a: &FilterChain<RouteTable>, b: &FilterChain<RouteTable>| {
            a.equals_but_for_routes(b) && !services.affect(b.clusters())
        };
        let old = old.filter(|old| old.address == new.address && old.inspects_tls == new.inspects_tls);
        let old_chains = old.map_or(&[][..], |old| &old.filter_chains);
        if old_chains.len() == new.filter_chains.len()
            && old_chains.iter().zip(&new.filter_chains).all(|(a, b)| is_same(a, b))
        {
            return Ok(false);
        }
        self.chains.truncate(old_chains.len());
        let carried = carry_over(
            old_chains,
            take(&mut self.chains),
            &new.filter_chains,
            |chain| &chain.server_name,
            is_same,
        );
        let view = services.view;
        let mut builders = XdsTransport::ALL
            .map(|transport| ChainBuilder::new(new, transport, view))
            .into_iter()
            .collect::<Vec<_>>();
        builders.push(ChainBuilder::with_vhds(new, view));
        let chains = carried.into_iter().zip(&new.filter_chains);
        self.chains = chains
            .map(|(carried, chain)| {
                carried.map_or_else(|| EncodedChain::new(new, chain, &builders, view), Ok)
            })
            .collect::<Result<_, _>>()?;
        self.resources =
            (0..builders.len()).map(|index| self.join(new, index, view)).collect::<Result<_, _>>()?;
        Ok(true)
    }

    fn join(
        &mut self,
        ir: &Listener,
        transport_index: usize,
        view: ServiceView<'_>,
    ) -> Result<Resource, InvalidResource> {
        if let Some(proxy) = ir.udp_proxy() {
            return Resource::new(&udp_proxy::listener(ir, proxy, view));
        }
        // The parts are in the order of their field numbers.
        let mut rest = listener::without_chains(ir, view);
        let head =
            api::Listener { name: take(&mut rest.name), address: rest.address.take(), ..Default::default() };
        let (mut head, mut rest) = (part(&head)?, part(&rest)?);
        let chains = self.chains.iter_mut().map(|chain| &mut chain.parts[transport_index]);
        Part::join(ResourceType::LISTENER, &ir.name, [&mut head].into_iter().chain(chains).chain([&mut rest]))
    }
}

impl EncodedChain {
    fn new(
        ir: &Listener,
        chain: &FilterChain<RouteTable>,
        builders: &[ChainBuilder<'_>],
        view: ServiceView<'_>,
    ) -> Result<Self, InvalidResource> {
        let parts = builders.iter().map(|builder| {
            part(&api::Listener { filter_chains: builder.chains(chain), ..Default::default() })
        });
        let mut encoded = Self {
            parts: parts.collect::<Result<_, _>>()?,
            common: Vec::new(),
            keys: Vec::new(),
            placeholders: Vec::new(),
        };
        if let NetworkFilter::TcpProxy(backends) = &chain.filter {
            encoded.common.push(Resource::new(&listener::tcp_proxy(ir, chain, backends, view))?);
        }
        for validation in chain.tls.iter().flat_map(|tls| &tls.client_validation) {
            encoded.common.push(Resource::new(&tls::client_ca_secret(&ir.name, validation))?);
        }
        for certificate in chain.tls.iter().flat_map(|tls| &tls.certificates) {
            let name = resource_names::labelled(&ir.name, certificate.label.as_deref());
            encoded.placeholders.push(Resource::new(&placeholder(&name))?);
            encoded.keys.push(Resource::new(&tls::identity_secret(name, &certificate.identity))?);
        }
        Ok(encoded)
    }
}

fn part(message: &api::Listener) -> Result<Part, InvalidResource> {
    Part::new(&ResourceType::LISTENER, message)
}
