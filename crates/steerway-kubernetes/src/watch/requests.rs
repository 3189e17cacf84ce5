//! The list and watch requests for one kind in one scope.

use std::time::Duration;

use bytes::BytesMut;
use http_body_util::BodyExt;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use crate::api::{self, ApiClient, ApiError, JSON};
use crate::object::{ApiResource, ObjectKey};

/// The API server ends each watch after this long, so a longer silence means a dead connection.
pub(super) const WATCH_PERIOD: Duration = Duration::from_secs(20);
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(WATCH_PERIOD.as_secs() + 4);
const ONLY_METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// What a watch reads.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WatchScope {
    pub(crate) namespace: Option<String>,
    pub(crate) name: Option<String>,
}

impl WatchScope {
    pub(crate) fn covers(&self, key: &ObjectKey) -> bool {
        self.namespace.as_deref().is_none_or(|namespace| namespace == &*key.namespace)
            && self.name.as_deref().is_none_or(|name| name == &*key.name)
    }
}

/// One page of a list. Its objects stay raw JSON, so that each is decoded separately.
#[derive(Deserialize)]
pub(crate) struct ListPage<'a> {
    pub(crate) metadata: PageMeta,
    #[serde(borrow)]
    pub(crate) items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PageMeta {
    pub(super) resource_version: String,
    #[serde(rename = "continue")]
    pub(crate) next: String,
}

#[derive(Deserialize)]
pub(super) struct WatchEvent<'a> {
    #[serde(rename = "type")]
    pub(super) kind: &'a str,
    #[serde(borrow)]
    pub(super) object: &'a RawValue,
}

#[derive(Clone)]
pub(super) struct ListWatchRequests {
    api_client: ApiClient,
    path: String,
    field_selector: String,
}

impl ListWatchRequests {
    pub(super) fn new(
        api_client: ApiClient,
        resource: ApiResource,
        scope: &WatchScope,
        fields: Option<&str>,
    ) -> Self {
        let by_name = scope.name.as_ref().map(|name| format!("metadata.name={name}"));
        let field_selector = by_name.or(fields.map(Into::into)).unwrap_or_default();
        Self { api_client, path: resource.collection_path(scope.namespace.as_deref()), field_selector }
    }

    async fn open(&self, query: &[(&str, &str)], accept: &str, limit: Duration) -> Result<Body, ApiError> {
        let mut query = query.to_vec();
        query.push(("fieldSelector", &self.field_selector));
        query.retain(|(_, value)| !value.is_empty());
        let query = serde_urlencoded::to_string(query).map_err(ApiError::from_cause)?;
        self.api_client.open(&format!("{}?{query}", self.path), accept, limit).await
    }

    /// Returns a `ListPage` in JSON. `limit` is an idle timeout, and does not bound the whole response.
    pub(super) async fn page(&self, size: usize, next: &str, limit: Duration) -> Result<BytesMut, ApiError> {
        let body = self.open(&[("limit", &size.to_string()), ("continue", next)], JSON, limit).await?;
        BodyReader::new(body, limit).all().await
    }

    /// The cluster's resource version at this moment, by a consistent list of at most one object's metadata.
    pub(super) async fn current_version(&self, limit: Duration) -> Result<String, ApiError> {
        let body = self.open(&[("limit", "1")], ONLY_METADATA, limit).await?;
        let json = BodyReader::new(body, limit).all().await?;
        Ok(api::decode::<ListPage<'_>>(&json)?.metadata.resource_version)
    }

    /// Each line of the response is a `WatchEvent`.
    pub(super) async fn watch(&self, version: &str, period: Duration) -> Result<BodyReader, ApiError> {
        let query = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", version),
            ("timeoutSeconds", &period.as_secs().to_string()),
        ];
        Ok(BodyReader::new(self.open(&query, JSON, IDLE_TIMEOUT).await?, IDLE_TIMEOUT))
    }
}

pub(super) struct BodyReader {
    body: Body,
    buffer: BytesMut,
    /// How much of the buffer is known to have no line feed.
    searched: usize,
    idle_timeout: Duration,
}

impl BodyReader {
    fn new(body: Body, idle_timeout: Duration) -> Self {
        Self { body, buffer: BytesMut::new(), searched: 0, idle_timeout }
    }

    /// Returns false at the end.
    async fn fill(&mut self) -> Result<bool, ApiError> {
        let frame = timeout(self.idle_timeout, self.body.frame())
            .await
            .or(Err(ApiError::timeout(self.idle_timeout)))?;
        let Some(frame) = frame.transpose().map_err(ApiError::from_cause)? else { return Ok(false) };
        self.buffer.extend_from_slice(&frame.into_data().unwrap_or_default());
        Ok(true)
    }

    async fn all(mut self) -> Result<BytesMut, ApiError> {
        while self.fill().await? {}
        Ok(self.buffer)
    }

    /// Cancel safe.
    pub(super) async fn line(&mut self) -> Result<Option<BytesMut>, ApiError> {
        loop {
            if let Some(offset) = self.buffer[self.searched..].iter().position(|&byte| byte == b'\n') {
                let length = std::mem::take(&mut self.searched) + offset + 1;
                return Ok(Some(self.buffer.split_to(length)));
            }
            self.searched = self.buffer.len();
            if !self.fill().await? {
                return Ok(None);
            }
        }
    }
}
