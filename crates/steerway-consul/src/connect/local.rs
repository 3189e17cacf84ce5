//! What an agent reads from the Consul agent on its own machine: a registration, and a certificate.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use serde_json::Value;
use steerway_net::Backoff;
use steerway_util::text::printable;
use steerway_xds::internal::{RegisteredUpstream, Registration};
use tokio::sync::watch;
use tokio::time::sleep;

use super::chain::{Roots, consul_structs};
use super::name::is_label;
use crate::client::{ConsulClient, ConsulConnection};
use crate::error::ConsulError;
use crate::query::BlockingQuery;
use crate::{ConsulAccess, ConsulUrl};

const WAIT: Duration = Duration::from_secs(60);
/// The list of an agent's services has no blocking query.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

consul_structs! {
    AgentService { #[serde(rename = "ID")] id: String, kind: String, service: String, address: String, port: u16, proxy: Proxy, connect: Connect }
    Connect { native: bool }
    Proxy {
        destination_service_name: String,
        #[serde(rename = "DestinationServiceID")] destination_service_id: String,
        local_service_address: String,
        local_service_port: u16,
        local_service_socket_path: String,
        config: Value,
        upstreams: Vec<Upstream>,
    }
    Upstream {
        destination_type: String,
        destination_name: String,
        destination_namespace: String,
        destination_partition: String,
        destination_peer: String,
        datacenter: String,
        local_bind_address: String,
        local_bind_port: u16,
    }
    Leaf { #[serde(rename = "CertPEM")] chain: String, #[serde(rename = "PrivateKeyPEM")] key: String }
}

#[derive(Debug, Clone, PartialEq)]
pub struct LocalService {
    pub name: String,
    pub registration: Registration,
    /// The upstreams that are left out, and why.
    ignored: Vec<String>,
}

/// In PEM.
#[derive(Clone, Default, PartialEq)]
pub struct IssuedCertificate {
    pub chain: String,
    pub key: String,
    pub roots: String,
}

impl std::fmt::Debug for IssuedCertificate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IssuedCertificate").finish_non_exhaustive()
    }
}

#[derive(Debug, Clone)]
pub struct LocalConsul {
    pub url: ConsulUrl,
    pub access: Arc<ConsulAccess>,
    pub service_id: String,
    /// Otherwise the service is Connect native.
    pub has_sidecar: bool,
}

impl LocalConsul {
    pub fn token(&self) -> Option<HeaderValue> {
        self.access.token()
    }

    async fn connection(&self) -> Result<ConsulConnection, ConsulError> {
        let client = ConsulClient::new(self.url.clone(), self.access.clone(), Default::default()).await?;
        Ok(ConsulConnection::new(&Arc::new(client)))
    }

    /// Waits until the service is registered, since the two may start in either order.
    pub async fn service(&self) -> LocalService {
        self.retrying("the registration", || async { self.read_service(&mut self.connection().await?).await })
            .await
    }

    /// The last registration stays while Consul has none.
    pub async fn follow_service(
        &self,
        first: LocalService,
        registration: watch::Sender<Registration>,
    ) -> Infallible {
        self.retrying("the registration", || async {
            let mut logged = Vec::new();
            let mut connection = self.connection().await?;
            loop {
                let LocalService { name, registration: new, ignored } =
                    self.read_service(&mut connection).await?;
                if name != first.name {
                    return Err(ConsulError::request(
                        "its ID now belongs to another service; restart the agent",
                    ));
                }
                ignored.iter().filter(|why| !logged.contains(*why)).for_each(|why| tracing::warn!("{why}"));
                logged = ignored;
                registration.send_if_modified(|old| std::mem::replace(old, new.clone()) != new);
                sleep(POLL_INTERVAL).await;
            }
        })
        .await
    }

    /// Consul's agent makes the key, and renews the certificate.
    pub async fn follow_certificate(&self, service: &str, issued: impl Fn(IssuedCertificate)) -> Infallible {
        self.retrying("the certificate", || async {
            let mut of_roots =
                BlockingQuery::new(self.connection().await?, "/v1/agent/connect/ca/roots?".into(), WAIT);
            let mut of_leaf = BlockingQuery::new(
                self.connection().await?,
                format!("/v1/agent/connect/ca/leaf/{service}?"),
                WAIT,
            );
            let current = parking_lot::Mutex::new(IssuedCertificate::default());
            let change = |edit: &dyn Fn(&mut IssuedCertificate)| {
                let mut current = current.lock();
                edit(&mut current);
                if !current.chain.is_empty() && !current.roots.is_empty() {
                    issued(current.clone());
                }
            };
            let roots = async {
                loop {
                    let Roots { roots, .. } = of_roots.next().await?.decode()?;
                    change(&|own| {
                        own.roots = roots.iter().map(|root| format!("{}\n", root.root_cert.trim())).collect()
                    });
                }
            };
            let leaf = async {
                loop {
                    let Leaf { chain, key } = of_leaf.next().await?.decode()?;
                    change(&|own| (own.chain, own.key) = (chain.clone(), key.clone()));
                }
            };
            tokio::select! {
                failed = roots => failed,
                failed = leaf => failed,
            }
        })
        .await
    }

    async fn retrying<T, F: Future<Output = Result<T, ConsulError>>>(
        &self,
        what: &str,
        attempt: impl Fn() -> F,
    ) -> T {
        let mut backoff = Backoff::default();
        let mut logged = None;
        loop {
            let began = tokio::time::Instant::now();
            let cause = match attempt().await {
                Ok(value) => return value,
                Err(error) if error.status == Some(403) => {
                    "access is denied; use a token with service:write on the service".into()
                }
                Err(error) => error.cause,
            };
            if began.elapsed() >= Backoff::STABLE {
                (backoff, logged) = Default::default();
            }
            if logged.replace(cause.clone()).as_ref() != Some(&cause) {
                tracing::error!("cannot read {what} from Consul at {}: {cause}", self.url);
            }
            sleep(backoff.next_delay().min(5 * POLL_INTERVAL)).await;
        }
    }

    async fn read_service(&self, connection: &mut ConsulConnection) -> Result<LocalService, ConsulError> {
        let response = connection.get("/v1/agent/services?", Duration::ZERO).await?;
        let services: BTreeMap<String, AgentService> = response.decode()?;
        let id = &self.service_id;
        let is_wanted = |service: &&AgentService| match self.has_sidecar {
            true => {
                service.kind == "connect-proxy"
                    && service.proxy.destination_service_id.eq_ignore_ascii_case(id)
            }
            false => service.connect.native && service.id.eq_ignore_ascii_case(id),
        };
        let problem = match (&services.values().filter(is_wanted).collect::<Vec<_>>()[..], self.has_sidecar) {
            ([only], _) => return only.to_local().map_err(ConsulError::request),
            ([], true) => "has no sidecar for the service; register it with `connect { sidecar_service {} }`",
            ([], false) => {
                "has no such service that is Connect native; register it with `connect { native = true }`"
            }
            _ => "has several sidecars for the service; deregister all but one",
        };
        Err(ConsulError::request(format!(
            "for the ID {}, this Consul agent {problem}. With ACLs, it shows a service only to a token that may read it, so check CONSUL_HTTP_TOKEN",
            printable(id)
        )))
    }
}

impl AgentService {
    fn to_local(&self) -> Result<LocalService, String> {
        let socket = |host: &str, default: Ipv4Addr, port: u16| match host {
            "" => Ok(SocketAddr::new(default.into(), port).to_string()),
            "localhost" => Ok(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port).to_string()),
            _ => (host.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, port).to_string()))
                .map_err(|_| format!("`{}` in the registration is not an IP address", printable(host))),
        };
        let Proxy { config, upstreams, local_service_address, local_service_port, .. } = &self.proxy;
        let is_sidecar = !self.connect.native;
        let name = if is_sidecar { &self.proxy.destination_service_name } else { &self.service };
        if !is_label(name) {
            return Err("a service's name may have only letters, digits, `-` and `_`".into());
        }
        if !self.proxy.local_service_socket_path.is_empty() {
            return Err("local_service_socket_path is not supported; use local_service_port".into());
        }
        // An address that is a DNS name cannot be bound.
        let host = config["bind_address"]
            .as_str()
            .or(Some(&*self.address).filter(|own| own.parse::<IpAddr>().is_ok()));
        let port = config["bind_port"].as_u64().and_then(|port| port.try_into().ok()).unwrap_or(self.port);
        let mut registration = Registration {
            listener: socket(host.unwrap_or_default(), Ipv4Addr::UNSPECIFIED, port)?,
            ..Registration::default()
        };
        if is_sidecar {
            registration.application =
                socket(local_service_address, Ipv4Addr::LOCALHOST, *local_service_port)?;
        }
        let mut ignored = Vec::new();
        for upstream in upstreams {
            let why = match &*upstream.destination_type {
                "prepared_query" => "prepared queries are not supported",
                _ if !upstream.destination_peer.is_empty() => "peers are not supported",
                _ if [&upstream.destination_namespace, &upstream.destination_partition]
                    .iter()
                    .any(|scope| !matches!(scope.as_str(), "" | "default")) =>
                {
                    "other namespaces and partitions are not supported"
                }
                _ if upstream.local_bind_port == 0 => "it has no local_bind_port",
                _ if super::service_name(&upstream.destination_name, &upstream.datacenter).is_none() => {
                    "its name is not valid in DNS"
                }
                _ => {
                    registration.upstreams.push(RegisteredUpstream {
                        address: socket(
                            &upstream.local_bind_address,
                            Ipv4Addr::LOCALHOST,
                            upstream.local_bind_port,
                        )?,
                        service: upstream.destination_name.clone(),
                        datacenter: upstream.datacenter.clone(),
                    });
                    continue;
                }
            };
            ignored
                .push(format!("the upstream {} is left out: {why}", printable(&upstream.destination_name)));
        }
        Ok(LocalService { name: name.clone(), registration, ignored })
    }
}
