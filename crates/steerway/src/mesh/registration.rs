//! Turns what an agent has read from its own Consul into a workload. That shapes only the agent's own view: the service,
//! and so the rules, come from its token.

use std::net::SocketAddr;

use steerway_consul::connect::service_name;
use steerway_model::{Inbound, Name, Origin, Upstream, Workload};
use steerway_util::text::printable;
use steerway_xds::internal::Registration;
use tonic::Status;

pub(super) fn to_workload(
    service: &str,
    identity: &Name,
    registration: &Registration,
) -> Result<Workload, Status> {
    let invalid = |text: &str| {
        Status::invalid_argument(format!("`{}` in the registration is not valid", printable(text)))
    };
    let socket = |text: &str| text.parse::<SocketAddr>().map_err(|_| invalid(text));
    let name =
        |service: &str, datacenter: &str| service_name(service, datacenter).ok_or_else(|| invalid(service));
    let listener = socket(&registration.listener)?;
    let upstreams = registration.upstreams.iter().map(|upstream| {
        Ok(Upstream {
            address: socket(&upstream.address)?,
            service: name(&upstream.service, &upstream.datacenter)?,
        })
    });
    Ok(Workload {
        origin: Origin::object(format!("the registration of {service} in Consul")),
        identity: identity.clone(),
        namespace: "".into(),
        uid: "".into(),
        addresses: Some(listener.ip()).filter(|ip| !ip.is_unspecified()).into_iter().collect(),
        inbound: match &*registration.application {
            "" => Inbound::Proxyless,
            application => Inbound::Proxied { listener, application: socket(application)? },
        },
        ports: [(listener.port(), vec![name(service, "")?])].into(),
        upstreams: upstreams.collect::<Result<_, Status>>()?,
    })
}
