//! What the xDS port tells of clients: a survey to peers, and CSDS.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::routing::post;
use bytes::Bytes;
use futures_util::stream::try_unfold;
use serde::Serialize;
use serde::de::DeserializeOwned;
use steerway_net::{DialTarget, PeerAddress};
use steerway_server::internal::{Inbound, identities};
use steerway_xds::internal::{WireFields, put_bytes};
use tonic::Status;

use super::{Insight, Refusal};
use crate::replica::is_same_name;
use steerway_runtime::grpc;
use steerway_util::certificate::Certificate;

/// Its messages are JSON, in field 1.
pub(super) const SURVEY_PATH: &str = "/steerway.v1.Replica/Survey";
const CSDS: &str = "/envoy.service.status.v3.ClientStatusDiscoveryService";
const IDLE: Duration = Duration::from_secs(600);

pub(super) fn wrap_json(value: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut message = Vec::new();
    put_bytes(&mut message, 1, &serde_json::to_vec(value).map_err(|error| error.to_string())?);
    Ok(message)
}

pub(super) fn unwrap_json<T: DeserializeOwned>(message: &[u8]) -> Result<T, String> {
    let json = WireFields(message).get(1).map_err(|error| error.to_string())?;
    serde_json::from_slice(json).map_err(|error| format!("a replica's message cannot be read: {error}"))
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid(why) => Self::invalid_argument(why),
            Refusal::Unavailable(why) => Self::unavailable(why),
        }
    }
}

impl Insight {
    pub(crate) fn extend(self: &Arc<Self>, router: Router) -> Router {
        router
            .route(SURVEY_PATH, self.method(Self::survey_for_peer))
            .route(&format!("{CSDS}/FetchClientStatus"), self.method(Self::client_status))
            .route(&format!("{CSDS}/StreamClientStatus"), self.method(Self::client_status))
    }

    async fn survey_for_peer(self: Arc<Self>, request: Bytes) -> Result<Vec<u8>, Status> {
        let question = unwrap_json(&request).map_err(Status::invalid_argument)?;
        wrap_json(&self.survey(question).await?).map_err(Status::internal)
    }

    /// Answers each message of a call, which serves unary and streaming methods alike.
    fn method<F>(self: &Arc<Self>, answer: fn(Arc<Self>, Bytes) -> F) -> axum::routing::MethodRouter
    where
        F: Future<Output = Result<Vec<u8>, Status>> + Send + 'static,
    {
        let insight = self.clone();
        post(async move |request: Request| {
            let shown = identities(request.extensions()).to_vec();
            if let Err(denial) = insight.check_caller(shown).await {
                return denial.into_http();
            }
            grpc::stream(try_unfold(
                (insight, Inbound::of(request)),
                move |(insight, mut inbound)| async move {
                    let idle = |_| Status::deadline_exceeded(format!("no request within {IDLE:?}"));
                    let request = tokio::time::timeout(IDLE, inbound.next()).await.map_err(idle)??;
                    Ok(Some((
                        answer(insight.clone(), request.ok_or(Status::ok(""))?).await?,
                        (insight, inbound),
                    )))
                },
            ))
        })
    }

    /// Where clients have certificates, only that of a replica may learn of the others.
    async fn check_caller(&self, shown: Vec<String>) -> Result<(), Status> {
        if !self.replica.checks_identities() {
            return Ok(());
        }
        let files = self.certificate.clone();
        let own = tokio::task::spawn_blocking(move || files?.current().ok()).await;
        let own = own.map_err(|error| Status::internal(error.to_string()))?;
        let own = own.and_then(|loaded| Certificate::parse(loaded.identity.as_ref()?.cert.first()?));
        let contacts = self.replica.contacts().unwrap_or_default();
        let peers = contacts.peers.iter().filter_map(|peer| match &peer.server.target {
            DialTarget::Dns { host, .. } => Some(host.to_string()),
            DialTarget::Fixed(PeerAddress::Tcp(address)) => Some(address.ip().to_string()),
            DialTarget::Fixed(PeerAddress::Unix(_)) => None,
        });
        let mut of_replicas = own.into_iter().flat_map(|own| own.names).chain(peers);
        match of_replicas.any(|listed| shown.iter().any(|shown| is_same_name(shown, &listed))) {
            true => Ok(()),
            false => Err(Status::permission_denied(
                "only a replica may ask about clients: show a certificate that has a name of this server's own, or a host of its --peers",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::super::survey::{Question, Survey};
    use super::*;

    fn holds_all_of(new: &Value, old: &Value) -> bool {
        match old {
            Value::Object(fields) => fields.iter().all(|(key, old)| holds_all_of(&new[key], old)),
            Value::Array(items) => {
                items.iter().enumerate().all(|(index, old)| holds_all_of(&new[index], old))
            }
            _ => new == old,
        }
    }

    fn passed_through<T: Serialize + DeserializeOwned>(old: &Value) -> Value {
        serde_json::to_value(unwrap_json::<T>(&wrap_json(old).unwrap()).unwrap()).unwrap()
    }

    #[test]
    fn a_survey_of_format_1_is_still_read_and_written_whole() {
        let old: Value = serde_json::from_str(include_str!("../../tests/fixtures/survey-1.json")).unwrap();
        assert_eq!(old["path"], SURVEY_PATH);
        assert!(holds_all_of(&passed_through::<Question>(&old["question"]), &old["question"]));
        assert!(holds_all_of(&passed_through::<Survey>(&old["survey"]), &old["survey"]));
    }
}
