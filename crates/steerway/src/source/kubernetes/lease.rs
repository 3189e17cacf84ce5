//! The election of the one replica that writes. Clocks of different machines are never compared.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, ObjectMeta, PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Reference;
use super::api::{self, Access};

/// Another takes over once it has seen no renewal for this long.
const DURATION: Duration = Duration::from_secs(15);
/// The holder stops writing this long after its last renewal began.
const TERM: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(2);
const ATTEMPT: Duration = Duration::from_secs(4);

pub(super) struct Election {
    access: Access,
    api: Option<Api<Lease>>,
    namespace: String,
    name: String,
    identity: String,
    /// The Lease's version, and since when we have seen it.
    seen: Option<(Option<String>, Instant)>,
    term_ends: Instant,
    last_failure: Option<String>,
    last_holder: Option<String>,
}

impl Election {
    pub(super) fn new(access: Access, lease: Reference) -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        Self {
            namespace: lease.namespace.unwrap_or_else(|| access.own_namespace().into()),
            name: lease.name,
            identity: format!("{host}_{:08x}", fastrand::u32(..)),
            access,
            api: None,
            seen: None,
            term_ends: Instant::now(),
            last_failure: None,
            last_holder: None,
        }
    }

    pub(super) async fn won(&mut self) {
        while self.attempt().await != Some(true) {
            sleep(INTERVAL.mul_f64(1.0 + fastrand::f64() / 4.0)).await;
        }
    }

    pub(super) async fn lost(&mut self) {
        loop {
            let term_ends = self.term_ends;
            let renewal = async {
                sleep(INTERVAL).await;
                self.attempt().await
            };
            if matches!(timeout_at(term_ends, renewal).await, Err(_) | Ok(Some(false))) {
                return;
            }
        }
    }

    /// Whether we hold the Lease, if that could be learnt.
    async fn attempt(&mut self) -> Option<bool> {
        let began = Instant::now();
        let silent = |error| Err(("get", kube::Error::Service(Box::new(error))));
        match timeout(ATTEMPT, self.claim()).await.unwrap_or_else(silent) {
            Ok(is_ours) => {
                (self.term_ends, self.last_failure) = (began + TERM, None);
                Some(is_ours)
            }
            Err((_, error)) if api::has_code(&error, 409) => None,
            Err((verb, error)) => {
                let cause = api::describe(verb, "leases", Some(&self.namespace), &error);
                if self.last_failure.replace(cause.clone()).as_ref() != Some(&cause) {
                    tracing::error!("no status or Event may be written: {cause}");
                }
                self.api = None;
                None
            }
        }
    }

    async fn claim(&mut self) -> Result<bool, (&'static str, kube::Error)> {
        let api = match &self.api {
            Some(api) => api,
            None => self.api.insert(Api::namespaced(
                self.access.client().map_err(|error| ("get", error))?,
                &self.namespace,
            )),
        };
        let now = Some(MicroTime(Timestamp::now()));
        let mut spec = LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(DURATION.as_secs() as i32),
            acquire_time: now.clone(),
            renew_time: now,
            ..Default::default()
        };
        let Some(Lease { metadata, spec: held }) =
            api.get_opt(&self.name).await.map_err(|error| ("get", error))?
        else {
            let lease = Lease {
                metadata: ObjectMeta { name: Some(self.name.clone()), ..Default::default() },
                spec: Some(spec),
            };
            return api
                .create(&PostParams::default(), &lease)
                .await
                .map(|_| true)
                .map_err(|error| ("create", error));
        };
        self.seen.take_if(|(version, _)| *version != metadata.resource_version);
        let (_, since) = self.seen.get_or_insert_with(|| (metadata.resource_version.clone(), Instant::now()));
        let held = held.unwrap_or_default();
        if held.holder_identity == spec.holder_identity {
            spec.acquire_time = held.acquire_time;
        } else if let Some(holder) = held.holder_identity.filter(|holder| !holder.is_empty())
            && since.elapsed() < DURATION
        {
            if self.last_holder.replace(holder.clone()).as_ref() != Some(&holder) {
                tracing::info!(lease = self.name, holder, "another replica writes status and Events");
            }
            return Ok(false);
        }
        // Its version makes this fail if another was quicker.
        let lease = Lease { metadata, spec: Some(spec) };
        api.replace(&self.name, &PostParams::default(), &lease)
            .await
            .map(|_| true)
            .map_err(|error| ("update", error))
    }
}
