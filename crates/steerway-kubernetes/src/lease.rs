//! Leader election by a Lease: only the leader writes. Clocks of different machines are never compared.

use std::time::Duration;

use http::Method;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::ObjectName;
use super::api::{ApiClient, ApiError, JSON};
use super::object::{ApiResource, ObjectKey, ObjectMeta};

const LEASES: ApiResource = ApiResource::new("coordination.k8s.io/v1", "Lease", "leases");
/// Another replica takes over once it has seen no renewal for this long.
const LEASE_DURATION: Duration = Duration::from_secs(15);
/// The leader stops writing this long after its last renewal began.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RETRY_PERIOD: Duration = Duration::from_secs(2);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lease {
    metadata: ObjectMeta,
    spec: LeaseSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LeaseSpec {
    holder_identity: String,
    acquire_time: Option<String>,
}

struct LeaseError {
    /// The verb of the request that failed.
    verb: &'static str,
    error: ApiError,
}

pub(super) struct LeaderElection {
    api_client: ApiClient,
    key: ObjectKey,
    identity: String,
    /// The Lease's version, and since when we have seen it.
    seen: Option<(String, Instant)>,
    /// Whether we have tried to acquire the Lease since we last saw another replica hold it.
    may_hold: bool,
    renew_deadline: Instant,
    retry_after: Duration,
    last_failure: Option<String>,
    last_holder: Option<String>,
}

impl LeaderElection {
    pub(super) fn new(api_client: ApiClient, lease: ObjectName) -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        Self {
            key: ObjectKey::new(
                lease.namespace.as_deref().unwrap_or(api_client.own_namespace()),
                &lease.name,
            ),
            identity: format!("{host}_{:08x}", fastrand::u32(..)),
            api_client,
            seen: None,
            may_hold: false,
            renew_deadline: Instant::now(),
            retry_after: Duration::ZERO,
            last_failure: None,
            last_holder: None,
        }
    }

    pub(super) async fn won(&mut self) {
        while self.attempt().await != Some(true) {
            sleep(RETRY_PERIOD.mul_f64(1.0 + fastrand::f64() / 4.0).max(self.retry_after)).await;
        }
    }

    pub(super) async fn lost(&mut self) {
        loop {
            let renew_deadline = self.renew_deadline;
            let renewal = async {
                sleep(RETRY_PERIOD.max(self.retry_after)).await;
                self.attempt().await
            };
            if matches!(timeout_at(renew_deadline, renewal).await, Err(_) | Ok(Some(false))) {
                return;
            }
        }
    }

    /// Lets another replica take over at its next attempt.
    pub(super) async fn release(self) {
        let release = async {
            match self.read().await? {
                Some(lease) if lease.spec.holder_identity == self.identity => {
                    self.update(&lease, json!({"leaseDurationSeconds": 1})).await
                }
                _ => Ok(()),
            }
        };
        if self.may_hold
            && let Err(LeaseError { verb, error }) = self.with_timeout(release).await
        {
            tracing::warn!(
                "the Lease is not released: {}",
                error.describe(verb, "leases", self.key.namespace())
            );
        }
    }

    async fn with_timeout<T>(
        &self,
        work: impl Future<Output = Result<T, LeaseError>>,
    ) -> Result<T, LeaseError> {
        timeout(REQUEST_TIMEOUT, work).await.unwrap_or_else(|_| {
            self.api_client.discard_connections();
            Err(LeaseError { verb: "get", error: ApiError::timeout(REQUEST_TIMEOUT) })
        })
    }

    /// Returns whether we hold the Lease, or `None` after an error.
    async fn attempt(&mut self) -> Option<bool> {
        let began = Instant::now();
        let outcome = self.acquire_or_renew().await;
        self.retry_after =
            outcome.as_ref().map_or_else(|failure| failure.error.retry_after(), |_| Duration::ZERO);
        match outcome {
            Ok(is_ours) => {
                self.renew_deadline = began + RENEW_DEADLINE;
                self.last_failure = None;
                Some(is_ours)
            }
            Err(failure) if failure.error.has_code(409) => None,
            Err(LeaseError { verb, error }) => {
                let cause = error.describe(verb, "leases", self.key.namespace());
                if self.last_failure.replace(cause.clone()).as_ref() != Some(&cause) {
                    tracing::error!("no status or Event may be written: {cause}");
                }
                None
            }
        }
    }

    async fn acquire_or_renew(&mut self) -> Result<bool, LeaseError> {
        let now = MicroTime(Timestamp::now());
        let mut spec = json!({
            "holderIdentity": self.identity, "leaseDurationSeconds": LEASE_DURATION.as_secs(),
            "acquireTime": now, "renewTime": now,
        });
        let Some(lease) = self.with_timeout(self.read()).await? else {
            self.may_hold = true;
            return self.with_timeout(self.create(spec)).await.map(|()| true);
        };
        let version = &lease.metadata.resource_version;
        let holder = &lease.spec.holder_identity;
        self.seen.take_if(|(seen, _)| seen != version);
        let (_, since) = self.seen.get_or_insert_with(|| (version.clone(), Instant::now()));
        self.may_hold = *holder == self.identity || holder.is_empty() || since.elapsed() >= LEASE_DURATION;
        if !self.may_hold {
            if self.last_holder.replace(holder.clone()).as_ref() != Some(holder) {
                tracing::info!(lease = &*self.key.name, holder, "another replica writes status and Events");
            }
            return Ok(false);
        }
        if *holder == self.identity {
            spec["acquireTime"] = json!(lease.spec.acquire_time);
        }
        self.with_timeout(self.update(&lease, spec)).await.map(|()| true)
    }

    async fn read(&self) -> Result<Option<Lease>, LeaseError> {
        self.api_client.get(&LEASES.path(&self.key)).await.map_err(|error| LeaseError { verb: "get", error })
    }

    async fn create(&self, spec: Value) -> Result<(), LeaseError> {
        let lease = json!({"metadata": {"name": self.key.name}, "spec": spec});
        let path = LEASES.collection_path(self.key.namespace());
        let created = self.api_client.call(Method::POST, &path, JSON, lease.to_string()).await;
        created.map(drop).map_err(|error| LeaseError { verb: "create", error })
    }

    /// The resource version makes this fail if another replica wrote first.
    async fn update(&self, old: &Lease, spec: Value) -> Result<(), LeaseError> {
        let ObjectMeta { resource_version, labels, annotations, .. } = &old.metadata;
        let metadata = json!({
            "name": self.key.name, "resourceVersion": resource_version,
            "labels": labels, "annotations": annotations,
        });
        let lease = json!({"metadata": metadata, "spec": spec});
        let updated =
            self.api_client.call(Method::PUT, &LEASES.path(&self.key), JSON, lease.to_string()).await;
        updated.map(drop).map_err(|error| LeaseError { verb: "update", error })
    }
}
