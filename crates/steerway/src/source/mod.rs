//! Where the model comes from. A source knows nothing of Envoy's types but those a user writes raw.

mod board;
mod checks;
pub(crate) mod consul;
pub(crate) mod files;
pub(crate) mod kubernetes;

pub(crate) use self::board::{Board, Line, ObjectFault, Reporter};

/// Which sources there are besides the files.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Others {
    pub(crate) kubernetes: bool,
    pub(crate) consul: bool,
}

impl Others {
    /// The source that may provide a service of this name, now or later.
    pub(crate) fn owner_of(self, service: &str) -> Option<&'static str> {
        let in_kubernetes = (self.kubernetes && kubernetes::is_service_name(service)).then_some("Kubernetes");
        in_kubernetes.or((self.consul && consul::is_service_name(service)).then_some("Consul"))
    }

    /// A mend for an unknown name that looks like one of another source.
    pub(crate) fn hint_for(service: &str) -> Option<&'static str> {
        if kubernetes::is_service_name(service) {
            Some("if it is a Service of Kubernetes, add --kubernetes")
        } else if consul::is_service_name(service) {
            Some("if it is a service of Consul, add --consul")
        } else if service.contains(".consul") {
            Some(
                "a service of Consul is NAME.service.consul, with no port; its datacenter is --consul-datacenter",
            )
        } else {
            service
                .contains(".svc")
                .then_some("a Service of Kubernetes is NAME.NAMESPACE.svc.cluster.local:PORT, in lower case")
        }
    }
}
