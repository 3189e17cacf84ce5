//! Checks of a service that a UDP listener sends to. It may have any protocol, since DNS and QUIC servers take TCP too.

use steerway_model::ServicePatch;
use steerway_model::config::{Diagnostic, FileSpan, quoted};

use super::index::Index;
use crate::format::ServiceDefinition;

pub(super) fn check_backend(
    name: &str,
    patch: &ServicePatch,
    services: &Index<ServiceDefinition>,
    here: FileSpan,
) -> Option<Diagnostic> {
    let mut members =
        patch.failover.iter().flat_map(|names| names.iter()).filter_map(|name| services.get(name));
    if patch.tls.is_some() || members.any(|(_, member)| member.value.patch.tls.is_some()) {
        let problem = format!("{} needs TLS, which Envoy cannot add to datagrams", quoted(name));
        return Some(Diagnostic::error(here, problem, "send them to a service of their own, without `tls`"));
    }
    (patch.health_check.is_some() && patch.protocol.is_none()).then(|| {
        let problem = format!(
            "the health check of {} uses TCP, so a backend that serves only UDP gets nothing",
            quoted(name)
        );
        Diagnostic::warning(
            here,
            problem,
            "remove `health_check`, or confirm it with the service's `protocol`",
        )
    })
}
