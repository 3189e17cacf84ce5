//! Call credentials for the streams to xDS servers (gRFC A97).

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::HeaderMap;
use tonic::metadata::MetadataMap;
use tower::BoxError;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TOKEN_BYTES: u64 = 64 << 10;

/// Authenticates the client to its xDS servers. See [`Bootstrap::with_call_credentials`](crate::Bootstrap::with_call_credentials).
pub trait CallCredentials: Send + Sync + 'static {
    /// The metadata for a stream that is about to open, such as `authorization`.
    ///
    /// After an error, or 10 s without an answer, the stream is not opened and is tried again later. The error's text
    /// is logged, so it must hold no secret.
    fn metadata(&self) -> impl Future<Output = Result<MetadataMap, BoxError>> + Send;
}

/// A bearer token in a file, such as a Pod's service account token. The file is read again for each stream.
#[derive(Debug, Clone)]
pub struct TokenFile(PathBuf);

impl TokenFile {
    /// The file need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }
}

impl CallCredentials for TokenFile {
    async fn metadata(&self) -> Result<MetadataMap, BoxError> {
        let path = self.0.clone();
        let token = tokio::task::spawn_blocking(move || read_token(&path)).await?;
        let token = token.map_err(|problem| format!("the token file {:?} {problem}", self.0))?;
        let mut metadata = MetadataMap::new();
        metadata.insert("authorization", format!("Bearer {token}").parse()?);
        Ok(metadata)
    }
}

fn read_token(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_TOKEN_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() as u64 > MAX_TOKEN_BYTES {
        return Err(format!("is over the limit of {MAX_TOKEN_BYTES} bytes"));
    }
    match encoding_rs::UTF_8.decode(&bytes).0.trim() {
        "" => Err("is empty".into()),
        token if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(token.into()),
        _ => Err("must hold only the token, on one line and without \"Bearer\"".into()),
    }
}

type Fetch = dyn Fn() -> BoxFuture<'static, Result<MetadataMap, BoxError>> + Send + Sync;

/// All the call credentials of one entry of `xds_servers`.
#[derive(Clone, Default)]
pub(crate) struct CredentialList(Vec<Arc<Fetch>>);

impl CredentialList {
    pub(crate) fn push(&mut self, credentials: Arc<impl CallCredentials>) {
        self.0.push(Arc::new(move || {
            let credentials = credentials.clone();
            Box::pin(async move { credentials.metadata().await })
        }));
    }

    /// Later credentials replace the keys of earlier ones.
    pub(crate) async fn add_to(&self, mut headers: HeaderMap) -> Result<HeaderMap, String> {
        for fetch in &self.0 {
            let mut added = match tokio::time::timeout(TIMEOUT, fetch()).await {
                Ok(Ok(metadata)) => metadata.into_headers(),
                Ok(Err(error)) => return Err(format!("no call credentials: {error}")),
                Err(_) => return Err(format!("no call credentials within {TIMEOUT:?}")),
            };
            // Keeps the values out of h2's logs, and out of HPACK's table.
            added.values_mut().for_each(|value| value.set_sensitive(true));
            headers.extend(added);
        }
        Ok(headers)
    }
}

impl fmt::Debug for CredentialList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CredentialList").field(&self.0.len()).finish()
    }
}
