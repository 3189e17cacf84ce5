//! Models of Kubernetes, Consul and DNS, which the replicas read with their real sources.

mod consul;
mod dns;
mod kubernetes;
mod outage;

use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::consul::SimConsul;
pub(crate) use self::dns::SimDns;
pub(crate) use self::kubernetes::{SimKubernetes, Token};
pub(crate) use self::outage::Failure;
use crate::desired_config::{DesiredService, ServiceSource};
use crate::network::{SimHost, SimNetwork};

#[derive(Clone)]
pub(crate) struct SimSources {
    pub(crate) kubernetes: Arc<SimKubernetes>,
    pub(crate) consul: Arc<SimConsul>,
    pub(crate) dns: Arc<SimDns>,
    _servers: Arc<[AbortOnDropHandle<()>; 2]>,
}

impl SimSources {
    pub(crate) fn start(network: &SimNetwork) -> Self {
        let host = |number| SimHost::new(network, [10, 3, 0, number].into());
        let kubernetes = Arc::new(SimKubernetes::new(host(1)));
        let consul = Arc::new(SimConsul::new(host(2)));
        let servers = [kubernetes.clone().serve(), consul.clone().serve()];
        Self { kubernetes, consul, dns: Arc::new(SimDns::new(host(3))), _servers: servers.into() }
    }

    pub(crate) fn hosts(&self) -> [&SimHost; 3] {
        [&self.kubernetes.host, &self.consul.host, &self.dns.host]
    }

    /// Gives the service's endpoints to its source.
    pub(crate) fn register(&self, service: &DesiredService) {
        match service.source {
            ServiceSource::Files => {}
            ServiceSource::Kubernetes => self.kubernetes.put_service(service),
            ServiceSource::Consul => self.consul.set_instances(&service.label, &service.endpoints),
            ServiceSource::Dns => self.dns.set_records(service.dns_name(), &service.endpoints),
        }
    }

    pub(crate) fn deregister(&self, service: &DesiredService) {
        match service.source {
            ServiceSource::Kubernetes => self.kubernetes.delete_service(&service.label),
            _ => self.register(&DesiredService { endpoints: [].into(), ..service.clone() }),
        }
    }
}
