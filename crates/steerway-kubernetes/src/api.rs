//! Requests to the API server, and messages for their errors.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use http::{Method, Request, StatusCode, header};
use kube::client::Body;
use kube::{Client, Config};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use steerway_util::text::printable;
use tokio::time::timeout;

use super::exec::{self, ExecPlugin};

pub(super) const JSON: &str = "application/json";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(24);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);

#[derive(Debug, Clone)]
pub(super) enum ApiError {
    Status { code: u16, message: String, retry_after: Duration },
    Other(String),
}

/// The fields that we use of the API's `Status`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ApiStatus {
    code: u16,
    message: String,
    details: StatusDetails,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StatusDetails {
    retry_after_seconds: u64,
}

impl From<ApiStatus> for ApiError {
    fn from(ApiStatus { code, message, details }: ApiStatus) -> Self {
        let retry_after = Duration::from_secs(details.retry_after_seconds).min(MAX_RETRY_AFTER);
        Self::Status { code, message, retry_after }
    }
}

impl ApiError {
    pub(super) fn from_cause(error: impl std::error::Error + 'static) -> Self {
        Self::Other(anyhow::Chain::new(&error).last().unwrap_or(&error).to_string())
    }

    pub(super) fn timeout(limit: Duration) -> Self {
        Self::Other(format!("no answer within {} s", limit.as_secs()))
    }

    pub(super) fn has_code(&self, wanted: u16) -> bool {
        matches!(self, Self::Status { code, .. } if *code == wanted)
    }

    /// How long the API server has asked us to wait.
    pub(super) fn retry_after(&self) -> Duration {
        match self {
            Self::Status { retry_after, .. } => *retry_after,
            Self::Other(_) => Duration::ZERO,
        }
    }

    /// `resource` is spelt as in a Role.
    pub(super) fn describe(&self, verb: &str, resource: &str, namespace: Option<&str>) -> String {
        let place = namespace.map(|namespace| format!(" in the namespace {namespace}")).unwrap_or_default();
        let cause = match self {
            Self::Status { code: 403, message, .. } => {
                format!("{message}; grant the verb `{verb}` on `{resource}`")
            }
            Self::Status { code: 401, .. } => {
                "the API server does not accept our credentials; renew them".into()
            }
            Self::Status { code, message, .. } => format!("{message} (status {code})"),
            Self::Other(cause) => cause.clone(),
        };
        format!("cannot {verb} {resource}{place}: {}", printable(&cause))
    }
}

/// The error leaves out serde's text, which may quote a Secret.
pub(super) fn decode<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, ApiError> {
    serde_json::from_slice(json).map_err(|_| ApiError::Other("the answer cannot be decoded".into()))
}

type PendingClient = Shared<BoxFuture<'static, Result<Client, ApiError>>>;

/// A client that many tasks share, and its configuration. It is kept until that changes or it is discarded.
#[derive(Default)]
struct ClientCache(Mutex<Option<(Arc<Config>, PendingClient)>>);

impl ClientCache {
    async fn get(&self, config: Arc<Config>) -> Result<Client, ApiError> {
        let pending = {
            let mut cached = self.0.lock();
            cached.take_if(|(cached_config, client)| {
                !Arc::ptr_eq(cached_config, &config) || client.peek().is_some_and(Result::is_err)
            });
            let build = || (config.clone(), Self::build(Config::clone(&config)).boxed().shared());
            cached.get_or_insert_with(build).1.clone()
        };
        pending.await
    }

    /// Building a client blocks: it reads files, and may run the command of an `auth-provider`.
    async fn build(config: Config) -> Result<Client, ApiError> {
        let building =
            tokio::task::spawn_blocking(move || Client::try_from(config).map_err(ApiError::from_cause));
        let message = "the kubeconfig's auth-provider has timed out; run its command by hand to see why";
        timeout(exec::TIMEOUT, building)
            .await
            .map_err(|_| ApiError::Other(message.into()))?
            .map_err(ApiError::from_cause)?
    }

    /// The next request reads its credentials again, and gets new connections.
    fn discard(&self) {
        self.0.lock().take_if(|(_, client)| client.peek().is_some());
    }
}

/// How the API server is reached: by the kubeconfig or the Pod's ServiceAccount, unless a test gives a client.
#[derive(Clone, Default)]
pub struct ApiAccess(Option<Client>);

impl From<Client> for ApiAccess {
    fn from(client: Client) -> Self {
        Self(Some(client))
    }
}

impl std::fmt::Debug for ApiAccess {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ApiAccess").finish_non_exhaustive()
    }
}

impl ApiAccess {
    pub(super) async fn client(&self) -> anyhow::Result<ApiClient> {
        let Some(client) = self.0.clone() else { return ApiClient::infer().await };
        let config = Config::new(http::Uri::from_static("http://kubernetes.invalid"));
        Ok(ApiClient { given: Some(client), ..ApiClient::new(config, None) })
    }
}

/// The client of the API server. Clones share their connections and credentials.
#[derive(Clone)]
pub(super) struct ApiClient {
    config: Arc<Config>,
    /// Takes the place of the clients that `config` would give.
    given: Option<Client>,
    plugin: Option<Arc<ExecPlugin>>,
    /// For lists and watches. It keeps no idle connection, which could be silently dead.
    unpooled: Arc<ClientCache>,
    pooled: Arc<ClientCache>,
}

impl ApiClient {
    pub(super) async fn infer() -> anyhow::Result<Self> {
        let failed =
            "cannot find a cluster; set KUBECONFIG, or run in a Pod that has a ServiceAccount's token";
        let mut config = Config::infer().await.map_err(|error| anyhow::anyhow!("{error}")).context(failed)?;
        // `HTTPS_PROXY` is often set for other purposes, and kube would refuse to start with it.
        if config.proxy_url.take().is_some() {
            tracing::warn!("a proxy is set, but the API server is dialled directly");
        }
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        // Each request has its own timeout.
        config.read_timeout = None;
        config.write_timeout = None;
        // kube's retries would hide an outage for minutes.
        config.default_retry = false;
        let plugin = ExecPlugin::start(&mut config);
        // A provider may be slow or fail for a while, so the watches report its errors.
        if config.auth_info.auth_provider.is_none() {
            Client::try_from(config.clone()).context("the cluster's credentials are not usable")?;
        }
        Ok(Self::new(config, plugin))
    }

    fn new(config: Config, plugin: Option<Arc<ExecPlugin>>) -> Self {
        Self {
            config: Arc::new(config),
            given: None,
            plugin,
            unpooled: Arc::default(),
            pooled: Arc::default(),
        }
    }

    async fn client(&self, cache: &ClientCache) -> Result<Client, ApiError> {
        match (&self.given, &self.plugin) {
            (Some(client), _) => Ok(client.clone()),
            (None, Some(plugin)) => cache.get(plugin.config().await.map_err(ApiError::Other)?).await,
            (None, None) => cache.get(self.config.clone()).await,
        }
    }

    fn handle_unauthorized(&self, cache: &ClientCache) {
        cache.discard();
        if let Some(plugin) = &self.plugin {
            plugin.handle_unauthorized();
        }
    }

    pub(super) fn server(&self) -> &http::Uri {
        &self.config.cluster_url
    }

    pub(super) fn own_namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// Starts a list or a watch on a new connection. `limit` is for the response's headers.
    pub(super) async fn open(&self, path: &str, accept: &str, limit: Duration) -> Result<Body, ApiError> {
        let request = Request::get(path).header(header::ACCEPT, accept).header(header::CONNECTION, "close");
        let request = request.body(Body::empty()).map_err(ApiError::from_cause)?;
        let client = self.client(&self.unpooled).await?;
        let outcome = timeout(limit, send(&client, request)).await.unwrap_or(Err(ApiError::timeout(limit)));
        if outcome.as_ref().is_err_and(|error| error.has_code(401)) {
            self.handle_unauthorized(&self.unpooled);
        }
        outcome
    }

    /// `None` if there is no such object.
    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, ApiError> {
        match self.call(Method::GET, path, JSON, String::new()).await {
            Ok(body) => decode(&body).map(Some),
            Err(error) if error.has_code(404) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn call(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: String,
    ) -> Result<Bytes, ApiError> {
        let request = Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, content_type);
        let request = request.body(Body::from(body.into_bytes())).map_err(ApiError::from_cause)?;
        let client = self.client(&self.pooled).await?;
        let exchange =
            async { send(&client, request).await?.collect_bytes().await.map_err(ApiError::from_cause) };
        match timeout(CALL_TIMEOUT, exchange).await {
            Ok(Err(error)) if error.has_code(401) => {
                self.handle_unauthorized(&self.pooled);
                Err(error)
            }
            Ok(outcome) => outcome,
            Err(_) => {
                self.discard_connections();
                Err(ApiError::timeout(CALL_TIMEOUT))
            }
        }
    }

    /// After a call has timed out, the idle connections may be dead too.
    pub(super) fn discard_connections(&self) {
        self.pooled.discard();
    }
}

async fn send(client: &Client, request: Request<Body>) -> Result<Body, ApiError> {
    let (head, body) = client.send(request).await.map_err(ApiError::from_cause)?.into_parts();
    if head.status.is_success() {
        return Ok(body);
    }
    let body = body.collect_bytes().await.map_err(ApiError::from_cause)?;
    // A proxy in between may answer with a body that is no `Status`.
    let mut status: ApiStatus = decode(&body).unwrap_or_default();
    status.code = head.status.as_u16();
    if status.message.is_empty() {
        status.message = StatusCode::canonical_reason(&head.status).unwrap_or_default().into();
    }
    let seconds = head.headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    status.details.retry_after_seconds = seconds.unwrap_or(status.details.retry_after_seconds);
    Err(status.into())
}
