//! The list and watch requests for one kind in one scope.

use std::time::Duration;

use bytes::BytesMut;
use http_body_util::BodyExt;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use crate::api::{self, Access, Error, JSON};
use crate::object::{Key, Resource};

/// The API server ends each watch after this long, so a longer silence means a dead connection.
pub(super) const WATCH_PERIOD: Duration = Duration::from_secs(20);
pub(super) const SILENCE: Duration = Duration::from_secs(WATCH_PERIOD.as_secs() + 4);
const ONLY_METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// What a watch reads.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) struct Scope {
    pub(in super::super) namespace: Option<String>,
    pub(in super::super) name: Option<String>,
}

impl Scope {
    pub(in super::super) fn covers(&self, key: &Key) -> bool {
        self.namespace.as_deref().is_none_or(|own| own == &*key.namespace)
            && self.name.as_deref().is_none_or(|own| own == &*key.name)
    }
}

/// Its objects stay JSON, so that each is decoded by itself.
#[derive(Deserialize)]
pub(super) struct Page<'a> {
    pub(super) metadata: PageMeta,
    #[serde(borrow)]
    pub(super) items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PageMeta {
    pub(super) resource_version: String,
    #[serde(rename = "continue")]
    pub(super) next: String,
}

#[derive(Deserialize)]
pub(super) struct WatchEvent<'a> {
    #[serde(rename = "type")]
    pub(super) kind: &'a str,
    #[serde(borrow)]
    pub(super) object: &'a RawValue,
}

#[derive(Clone)]
pub(super) struct Requests {
    access: Access,
    path: String,
    field_selector: String,
}

impl Requests {
    pub(super) fn new(access: Access, resource: Resource, scope: &Scope, fields: Option<&str>) -> Self {
        let by_name = scope.name.as_ref().map(|name| format!("metadata.name={name}"));
        let field_selector = by_name.or(fields.map(Into::into)).unwrap_or_default();
        Self { access, path: resource.collection_path(scope.namespace.as_deref()), field_selector }
    }

    async fn open(&self, query: &[(&str, &str)], accept: &str, limit: Duration) -> Result<Body, Error> {
        let mut query = query.to_vec();
        query.push(("fieldSelector", &self.field_selector));
        query.retain(|(_, value)| !value.is_empty());
        let query = serde_urlencoded::to_string(query).map_err(Error::of)?;
        self.access.open(&format!("{}?{query}", self.path), accept, limit).await
    }

    /// A `Page` in JSON. `limit` bounds each silence, and not the whole.
    pub(super) async fn page(&self, size: usize, next: &str, limit: Duration) -> Result<BytesMut, Error> {
        let body = self.open(&[("limit", &size.to_string()), ("continue", next)], JSON, limit).await?;
        Reader::new(body, limit).all().await
    }

    /// The cluster's resource version at this moment, by a consistent list of at most one object's metadata.
    pub(super) async fn current_version(&self, limit: Duration) -> Result<String, Error> {
        let body = self.open(&[("limit", "1")], ONLY_METADATA, limit).await?;
        let json = Reader::new(body, limit).all().await?;
        Ok(api::decode::<Page<'_>>(&json)?.metadata.resource_version)
    }

    /// Each of its lines is a `WatchEvent`.
    pub(super) async fn watch(&self, version: &str, period: Duration) -> Result<Reader, Error> {
        let query = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", version),
            ("timeoutSeconds", &period.as_secs().to_string()),
        ];
        Ok(Reader::new(self.open(&query, JSON, SILENCE).await?, SILENCE))
    }
}

pub(super) struct Reader {
    body: Body,
    buffer: BytesMut,
    /// How much of the buffer is known to have no line feed.
    searched: usize,
    silence: Duration,
}

impl Reader {
    fn new(body: Body, silence: Duration) -> Self {
        Self { body, buffer: BytesMut::new(), searched: 0, silence }
    }

    /// Returns false at the end.
    async fn fill(&mut self) -> Result<bool, Error> {
        let frame = timeout(self.silence, self.body.frame()).await.or(Err(Error::timeout(self.silence)))?;
        let Some(frame) = frame.transpose().map_err(Error::of)? else { return Ok(false) };
        self.buffer.extend_from_slice(&frame.into_data().unwrap_or_default());
        Ok(true)
    }

    async fn all(mut self) -> Result<BytesMut, Error> {
        while self.fill().await? {}
        Ok(self.buffer)
    }

    /// Safe to cancel.
    pub(super) async fn line(&mut self) -> Result<Option<BytesMut>, Error> {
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
