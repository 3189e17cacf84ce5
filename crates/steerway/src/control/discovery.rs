//! Fetches the discovery documents of the OpenID providers that the files name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use steerway_model::source::ObjectError;
use steerway_model::{Changes, Listener, ProxyStage};
use steerway_net::{Backoff, Io, crypto_provider};
use steerway_policy::Policy;
use steerway_policy::oidc::{Issuer, Oidc, ProviderEndpoints};
use steerway_runtime::http1;
use steerway_translate::Providers;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const REFRESH_INTERVAL: Duration = Duration::from_secs(3600);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

type Outcome = Result<ProviderEndpoints, String>;

pub(super) struct ProviderDiscovery {
    by_proxy: BTreeMap<ProxyStage, BTreeSet<Issuer>>,
    watches: BTreeMap<Issuer, ProviderWatch>,
    sender: mpsc::Sender<(Issuer, Outcome)>,
    outcomes: mpsc::Receiver<(Issuer, Outcome)>,
}

struct ProviderWatch {
    /// The last good document stays while fetching fails.
    endpoints: Option<ProviderEndpoints>,
    error: Option<String>,
    _task: AbortOnDropHandle<()>,
}

impl ProviderDiscovery {
    pub(super) fn new() -> Self {
        let (sender, outcomes) = mpsc::channel(1);
        Self { by_proxy: BTreeMap::new(), watches: BTreeMap::new(), sender, outcomes }
    }

    /// Starts and stops fetching. Returns whether it has started any.
    pub(super) fn update_watches(&mut self, changes: &Changes) -> bool {
        for (name, proxy) in changes.of_envoys() {
            let tables = proxy.iter().flat_map(|proxy| &proxy.listeners).flat_map(Listener::route_tables);
            let policies =
                tables.flat_map(|table| &table.routes).filter_map(|route| Oidc::get(&route.policies));
            let issuers: BTreeSet<_> = policies.filter_map(Oidc::to_discover).cloned().collect();
            self.by_proxy.remove(&name);
            if !issuers.is_empty() {
                self.by_proxy.insert(name, issuers);
            }
        }
        let wanted: BTreeSet<_> = self.by_proxy.values().flatten().collect();
        self.watches.retain(|issuer, _| wanted.contains(issuer));
        let watched = self.watches.len();
        for issuer in wanted {
            self.watches.entry(issuer.clone()).or_insert_with(|| {
                let task = tokio::spawn(keep_fetching(issuer.clone(), self.sender.clone()));
                ProviderWatch { endpoints: None, error: None, _task: AbortOnDropHandle::new(task) }
            });
        }
        self.watches.len() > watched
    }

    /// Returns the proxies whose providers have changed meanwhile.
    pub(super) async fn wait_for_first_answers(&mut self, limit: Duration) -> BTreeSet<ProxyStage> {
        let mut changed = BTreeSet::new();
        let all = async {
            while !self.has_all_answers() {
                changed.extend(self.next_change().await);
            }
        };
        if timeout(limit, all).await.is_err() {
            tracing::debug!("an OpenID provider has not answered yet");
        }
        changed
    }

    pub(super) fn has_all_answers(&self) -> bool {
        self.watches.values().all(|watch| watch.endpoints.is_some() || watch.error.is_some())
    }

    /// Waits for the outcome of a fetch, and returns the proxies that it changes. It is safe to cancel.
    pub(super) async fn next_change(&mut self) -> BTreeSet<ProxyStage> {
        let Some((issuer, outcome)) = self.outcomes.recv().await else { return std::future::pending().await };
        let Some(watch) = self.watches.get_mut(&issuer) else { return BTreeSet::new() };
        match outcome {
            Ok(endpoints) => {
                watch.error = None;
                if watch.endpoints.replace(endpoints.clone()) != Some(endpoints) {
                    return self.users_of(&issuer).cloned().collect();
                }
            }
            Err(cause) if watch.error.as_ref() != Some(&cause) => {
                tracing::warn!(
                    issuer = issuer.url,
                    cause,
                    "cannot fetch an OpenID provider's discovery document"
                );
                watch.error = Some(cause);
            }
            Err(_) => {}
        }
        BTreeSet::new()
    }

    fn users_of(&self, issuer: &Issuer) -> impl Iterator<Item = &ProxyStage> {
        self.by_proxy.iter().filter(move |(_, issuers)| issuers.contains(issuer)).map(|(proxy, _)| proxy)
    }

    pub(super) fn providers(&self) -> Providers {
        self.watches
            .iter()
            .filter_map(|(issuer, watch)| Some((issuer.clone(), watch.endpoints.clone()?)))
            .collect()
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = ObjectError> {
        self.watches.iter().filter_map(|(issuer, watch)| {
            let effect =
                if watch.endpoints.is_some() { "the last one is used" } else { "its routes answer 503" };
            Some(ObjectError {
                object: format!("OpenID provider {}", issuer.url),
                cause: format!(
                    "its discovery document cannot be used, so {effect}: {}",
                    watch.error.as_ref()?
                ),
                fix: Some(
                    "check `issuer` and `ca`, or write `authorization_endpoint` and `token_endpoint`".into(),
                ),
                concerns: self.users_of(issuer).next().map(|users| users.proxy.clone()),
            })
        })
    }
}

async fn keep_fetching(issuer: Issuer, outcomes: mpsc::Sender<(Issuer, Outcome)>) {
    let mut backoff = Backoff::default();
    loop {
        let body =
            timeout(FETCH_TIMEOUT, fetch(&issuer)).await.context("the provider does not answer").flatten();
        let outcome = body.map_err(|error| format!("{error:#}")).and_then(|body| issuer.read_document(&body));
        let delay = if outcome.is_ok() { REFRESH_INTERVAL } else { backoff.next_delay() };
        if outcomes.send((issuer.clone(), outcome)).await.is_err() {
            return;
        }
        sleep(delay).await;
    }
}

async fn fetch(issuer: &Issuer) -> Result<bytes::Bytes> {
    let url = issuer.document_url().map_err(|error| anyhow::anyhow!("{error}"))?;
    let origin = url.origin().context("the issuer has no host")?;
    let socket = TcpStream::connect(origin.address.to_string()).await.context("cannot connect")?;
    let io: Box<dyn Io> = match &origin.ca {
        None => Box::new(socket),
        Some(ca) => {
            let mut roots = rustls::RootCertStore::empty();
            roots.add_parsable_certificates(
                CertificateDer::pem_slice_iter(ca.as_bytes()).collect::<Result<Vec<_>, _>>()?,
            );
            let config = rustls::ClientConfig::builder_with_provider(crypto_provider())
                .with_safe_default_protocol_versions()?;
            let config = Arc::new(config.with_root_certificates(roots).with_no_client_auth());
            let name = ServerName::try_from(origin.address.host.to_string())?;
            Box::new(
                tokio_rustls::TlsConnector::from(config).connect(name, socket).await.context("TLS failed")?,
            )
        }
    };
    let uri: http::Uri = url.text.parse()?;
    let host = uri.authority().map_or("", http::uri::Authority::as_str);
    let request = http::Request::get(uri.path()).header("host", host).header("user-agent", "steerway");
    let (status, body) = http1::send(io, request.body(String::new())?, MAX_DOCUMENT_BYTES).await?;
    ensure!(status.is_success(), "{} answers {status}", url.text);
    Ok(body)
}
