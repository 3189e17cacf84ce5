//! Single reads of Consul's mesh.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use steerway_model::{Name, Origin, Policies};
use steerway_policy::Policy;
use steerway_policy::intentions::Intentions;

use super::chain::{Chain, ChainResponse, Roots};
use super::intentions::{self, Intention, IntentionCheck};
use super::name::ConnectName;
use crate::client::{ConsulClient, ConsulConnection, ConsulResponse};
use crate::error::ConsulError;
use crate::instance::ServiceInstances;

pub(super) const ROOTS: &str = "/v1/connect/ca/roots?";
/// No service has this name, so only Consul's default and its wildcards apply to it.
pub(super) const STRANGER: &str = "steerway--no-such-service";
const CONCURRENT_READS: usize = 4;

pub(super) async fn own_datacenter(connection: &mut ConsulConnection) -> Result<String, ConsulError> {
    match connection.get("/v1/discovery-chain/consul?", Duration::ZERO).await {
        Ok(response) => Ok(response.decode::<ChainResponse>()?.chain.datacenter),
        Err(error) if error.status == Some(403) => Err(ConsulError::unavailable(
            "access is denied; give the server's token service:read on the service `consul` too",
        )),
        Err(error) => Err(error),
    }
}

/// An error of one request is that key's. Any other ends the run.
pub(super) async fn each<K: Clone, T, F: Future<Output = Result<T, ConsulError>>>(
    keys: BTreeSet<K>,
    read: impl Fn(K) -> F,
) -> Result<Vec<(K, Result<T, ConsulError>)>, ConsulError> {
    let reads: Vec<_> = keys.into_iter().map(|key| (key.clone(), read(key))).collect();
    let outcomes = stream::iter(reads.into_iter().map(sort_out).collect::<Vec<_>>());
    outcomes.buffer_unordered(CONCURRENT_READS).try_collect().await
}

async fn sort_out<K, T>(
    (key, read): (K, impl Future<Output = Result<T, ConsulError>>),
) -> Result<(K, Result<T, ConsulError>), ConsulError> {
    match read.await {
        Ok(value) => Ok((key, Ok(value))),
        Err(error) if error.is_of_one_request() => Ok((key, Err(error))),
        Err(error) => Err(error),
    }
}

pub(super) struct Reader {
    pub(super) client: Arc<ConsulClient>,
    idle: Mutex<Vec<ConsulConnection>>,
}

impl Reader {
    pub(super) fn new(client: Arc<ConsulClient>) -> Self {
        Self { client, idle: Mutex::default() }
    }

    async fn respond(&self, path: &str) -> Result<ConsulResponse, ConsulError> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.unwrap_or_else(|| ConsulConnection::new(&self.client));
        let response = connection.get(path, Duration::ZERO).await;
        self.idle.lock().push(connection);
        response
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ConsulError> {
        self.respond(path).await?.decode()
    }

    /// `None` if Consul has no CA.
    pub(super) async fn trust_domain(&self) -> Result<Option<String>, ConsulError> {
        match self.get::<Roots>(ROOTS).await {
            Ok(roots) => Ok(Some(roots.trust_domain).filter(|domain| !domain.is_empty())),
            Err(error) if error.cause.contains("Connect must be enabled") => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn chain(&self, name: Name) -> Result<Chain, ConsulError> {
        let Some(ConnectName { service, datacenter, .. }) = ConnectName::parse(&name) else {
            return Ok(Chain::default());
        };
        let path = format!("/v1/discovery-chain/{service}?compile-dc={}", datacenter.unwrap_or_default());
        Ok(self.get::<ChainResponse>(&path).await?.chain)
    }

    pub(super) async fn instances(&self, path: String) -> Result<ServiceInstances, ConsulError> {
        Ok(ServiceInstances::of_mesh(&self.get::<Vec<Value>>(&path).await?))
    }

    /// Unlike the list of all intentions, a match fails where the token may not read them.
    pub(super) async fn guards(&self, name: Name, trust_domain: &str) -> Result<Policies, ConsulError> {
        let service = ConnectName::parse(&name).map_or("", |parsed| parsed.service);
        let response =
            self.respond(&format!("/v1/connect/intentions/match?by=destination&name={service}")).await;
        let response = response.map_err(|error| match error.status {
            Some(403) => ConsulError::request(
                "access to its intentions is denied; give the server's token `intentions = \"read\"` on it",
            ),
            _ => error,
        })?;
        let by_name: HashMap<String, Option<Vec<Intention>>> = response.decode()?;
        let intentions: Vec<_> = by_name.into_values().flatten().flatten().collect();
        // A wildcard for this service hides the default, which its permissions may still need.
        let (of_all, of_own): (Vec<_>, Vec<_>) = intentions
            .iter()
            .filter(|own| own.is_for_any_caller())
            .partition(|own| own.destination_name == "*");
        let destination = if of_own.is_empty() { service } else { STRANGER };
        let path = format!("/v1/connect/intentions/check?source={STRANGER}&destination={destination}");
        // With `* => *`, no request shows the default.
        let allows_by_default = of_all.is_empty()
            && match self.get::<IntentionCheck>(&path).await {
                Ok(check) => check.allowed,
                Err(error) if !of_own.is_empty() && error.status == Some(403) => false,
                Err(error) => return Err(error),
            };
        let list =
            intentions::to_list(intentions, trust_domain, allows_by_default).map_err(ConsulError::request)?;
        let mut policies = Policies::default();
        Intentions(list).attach_from(Origin::object("Consul's intentions"), &mut policies);
        Ok(policies)
    }
}
