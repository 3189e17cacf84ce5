//! Where the model comes from. A source knows nothing of Envoy's types but those a user writes raw.

mod board;
mod checks;
pub(crate) mod files;
pub(crate) mod kubernetes;

pub(crate) use self::board::{Board, Reporter};

/// Which sources there are besides the files.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Others {
    pub(crate) kubernetes: bool,
}

impl Others {
    /// The source that may provide a service of this name, now or later.
    pub(crate) fn owner_of(self, service: &str) -> Option<&'static str> {
        (self.kubernetes && kubernetes::is_service_name(service)).then_some("Kubernetes")
    }

    /// A mend for an unknown name that looks like one of another source.
    fn hint_for(service: &str) -> Option<&'static str> {
        if kubernetes::is_service_name(service) {
            Some("if it is a Service of Kubernetes, add --kubernetes")
        } else {
            service
                .contains(".svc")
                .then_some("a Service of Kubernetes is NAME.NAMESPACE.svc.cluster.local:PORT, in lower case")
        }
    }
}
