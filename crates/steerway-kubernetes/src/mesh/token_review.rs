//! Asks the API server whose a service account's token is.

use http::Method;
use serde_json::{Value, json};
use steerway_util::mesh::TOKEN_AUDIENCE;
use steerway_util::text::printable;

use crate::api::{ApiAccess, ApiClient, JSON, decode};

const PATH: &str = "/apis/authentication.k8s.io/v1/tokenreviews";

#[derive(Debug, Clone)]
pub struct PodIdentity {
    pub namespace: String,
    pub service_account: String,
    pub pod: String,
    pub uid: String,
}

#[derive(Debug)]
pub enum TokenError {
    Refused(String),
    Unavailable(String),
}

pub struct TokenReviewer(ApiClient);

impl std::fmt::Debug for TokenReviewer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("TokenReviewer").field(self.0.server()).finish()
    }
}

impl TokenReviewer {
    pub async fn new(api: &ApiAccess) -> anyhow::Result<Self> {
        api.client().await.map(Self)
    }

    /// Only a token for our audience that is bound to a Pod will do: a server that gets any other could replay it.
    pub async fn review(&self, token: &str) -> Result<PodIdentity, TokenError> {
        let spec = json!({"token": token, "audiences": [TOKEN_AUDIENCE]});
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": spec});
        let answer = self
            .0
            .call(Method::POST, PATH, JSON, review.to_string())
            .await
            .and_then(|body| decode::<Value>(&body));
        let answer = answer
            .map_err(|error| TokenError::Unavailable(error.describe("create", "tokenreviews", None)))?;
        let status = &answer["status"];
        let fix = format!("use a projected token with the audience {TOKEN_AUDIENCE}");
        let has_audience =
            status["audiences"].as_array().is_some_and(|all| all.contains(&json!(TOKEN_AUDIENCE)));
        if status["authenticated"] != true || !has_audience {
            let cause =
                printable(status["error"].as_str().unwrap_or("it is not valid")).replace(token, "[token]");
            return Err(TokenError::Refused(format!("Kubernetes does not accept the token: {cause}; {fix}")));
        }
        let user = &status["user"];
        let account = user["username"]
            .as_str()
            .and_then(|name| name.strip_prefix("system:serviceaccount:")?.split_once(':'));
        let extra = |key: &str| user["extra"][format!("authentication.kubernetes.io/{key}")][0].as_str();
        match (account, extra("pod-name"), extra("pod-uid")) {
            (Some((namespace, account)), Some(pod), Some(uid)) => Ok(PodIdentity {
                namespace: namespace.into(),
                service_account: account.into(),
                pod: pod.into(),
                uid: uid.into(),
            }),
            _ => Err(TokenError::Refused(format!("the token is not bound to a Pod; {fix}"))),
        }
    }
}
