//! The election of the one replica that writes. Clocks of different machines are never compared.

use std::time::Duration;

use http::Method;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Reference;
use super::api::{Access, Error, JSON};
use super::object::{Key, Meta, Resource};

const LEASES: Resource = Resource::new("coordination.k8s.io/v1", "Lease", "leases");
/// Another takes over once it has seen no renewal for this long.
const DURATION: Duration = Duration::from_secs(15);
/// The holder stops writing this long after its last renewal began.
const TERM: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(2);
const ATTEMPT: Duration = Duration::from_secs(4);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lease {
    metadata: Meta,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    holder_identity: String,
    acquire_time: Option<String>,
}

/// With the verb that failed.
type Failure = (&'static str, Error);

pub(super) struct Election {
    access: Access,
    key: Key,
    identity: String,
    /// The Lease's version, and since when we have seen it.
    seen: Option<(String, Instant)>,
    /// Whether we have asked for it since we last saw another hold it.
    may_hold: bool,
    term_ends: Instant,
    retry_after: Duration,
    last_failure: Option<String>,
    last_holder: Option<String>,
}

impl Election {
    pub(super) fn new(access: Access, lease: Reference) -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        Self {
            key: Key::new(lease.namespace.as_deref().unwrap_or(access.own_namespace()), &lease.name),
            identity: format!("{host}_{:08x}", fastrand::u32(..)),
            access,
            seen: None,
            may_hold: false,
            term_ends: Instant::now(),
            retry_after: Duration::ZERO,
            last_failure: None,
            last_holder: None,
        }
    }

    pub(super) async fn won(&mut self) {
        while self.attempt().await != Some(true) {
            sleep(INTERVAL.mul_f64(1.0 + fastrand::f64() / 4.0).max(self.retry_after)).await;
        }
    }

    pub(super) async fn lost(&mut self) {
        loop {
            let term_ends = self.term_ends;
            let renewal = async {
                sleep(INTERVAL.max(self.retry_after)).await;
                self.attempt().await
            };
            if matches!(timeout_at(term_ends, renewal).await, Err(_) | Ok(Some(false))) {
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
            && let Err((verb, error)) = self.within_attempt(release).await
        {
            tracing::warn!("the Lease is not released: {}", error.describe(verb, "leases", self.key.place()));
        }
    }

    async fn within_attempt<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        timeout(ATTEMPT, work).await.unwrap_or_else(|_| {
            self.access.discard_connections();
            Err(("get", Error::timeout(ATTEMPT)))
        })
    }

    /// Whether we hold the Lease, if that could be learnt.
    async fn attempt(&mut self) -> Option<bool> {
        let began = Instant::now();
        let outcome = self.claim().await;
        self.retry_after = outcome.as_ref().map_or_else(|(_, error)| error.retry_after(), |_| Duration::ZERO);
        match outcome {
            Ok(is_ours) => {
                (self.term_ends, self.last_failure) = (began + TERM, None);
                Some(is_ours)
            }
            Err((_, error)) if error.has_code(409) => None,
            Err((verb, error)) => {
                let cause = error.describe(verb, "leases", self.key.place());
                if self.last_failure.replace(cause.clone()).as_ref() != Some(&cause) {
                    tracing::error!("no status or Event may be written: {cause}");
                }
                None
            }
        }
    }

    async fn claim(&mut self) -> Result<bool, Failure> {
        let now = MicroTime(Timestamp::now());
        let mut spec = json!({
            "holderIdentity": self.identity, "leaseDurationSeconds": DURATION.as_secs(),
            "acquireTime": now, "renewTime": now,
        });
        let Some(lease) = self.within_attempt(self.read()).await? else {
            self.may_hold = true;
            return self.within_attempt(self.create(spec)).await.map(|()| true);
        };
        let (version, holder) = (&lease.metadata.resource_version, &lease.spec.holder_identity);
        self.seen.take_if(|(seen, _)| seen != version);
        let (_, since) = self.seen.get_or_insert_with(|| (version.clone(), Instant::now()));
        self.may_hold = *holder == self.identity || holder.is_empty() || since.elapsed() >= DURATION;
        if !self.may_hold {
            if self.last_holder.replace(holder.clone()).as_ref() != Some(holder) {
                tracing::info!(lease = &*self.key.name, holder, "another replica writes status and Events");
            }
            return Ok(false);
        }
        if *holder == self.identity {
            spec["acquireTime"] = json!(lease.spec.acquire_time);
        }
        self.within_attempt(self.update(&lease, spec)).await.map(|()| true)
    }

    async fn read(&self) -> Result<Option<Lease>, Failure> {
        self.access.get(&LEASES.path(&self.key)).await.map_err(|error| ("get", error))
    }

    async fn create(&self, spec: Value) -> Result<(), Failure> {
        let lease = json!({"metadata": {"name": self.key.name}, "spec": spec});
        let path = LEASES.collection_path(self.key.place());
        let created = self.access.call(Method::POST, &path, JSON, lease.to_string()).await;
        created.map(drop).map_err(|error| ("create", error))
    }

    /// The version makes this fail if another was quicker.
    async fn update(&self, old: &Lease, spec: Value) -> Result<(), Failure> {
        let Meta { resource_version, labels, annotations, .. } = &old.metadata;
        let metadata = json!({
            "name": self.key.name, "resourceVersion": resource_version,
            "labels": labels, "annotations": annotations,
        });
        let lease = json!({"metadata": metadata, "spec": spec});
        let updated = self.access.call(Method::PUT, &LEASES.path(&self.key), JSON, lease.to_string()).await;
        updated.map(drop).map_err(|error| ("update", error))
    }
}
