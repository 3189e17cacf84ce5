//! The server's side of TLS. Each handshake uses the files as they are at that moment.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rustls::server::NoServerSessionStorage;
use rustls::sign::SingleCertAndKey;
use rustls::{AlertDescription, ServerConfig};
use steerway_net::{CertificateFiles, Io, LoadedCertificates, crypto_provider};
use steerway_server::internal::{Handshake, PeerIdentity};
use steerway_util::certificate::CertificateInfo;
use steerway_util::text::printable;
use tokio::io::AsyncWriteExt;

use super::validity::{self, ClientCaWatcher};

/// A refused client keeps retrying, so each kind of refusal is logged only this often.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// How long a refused client gets to read the TLS alert. Closing with its data unread would reset the connection.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Acceptor {
    /// The server's certificate, and the clients' CA if there is one.
    files: Arc<CertificateFiles>,
    alpn: &'static [u8],
    /// Present if client certificates are required.
    client_cas: Option<ClientCaWatcher>,
    /// The config, and the certificates that it was built from.
    cached: Mutex<Option<(Arc<LoadedCertificates>, Arc<ServerConfig>)>>,
    last_logged: Mutex<HashMap<&'static str, Instant>>,
}

impl Acceptor {
    pub(crate) fn new(files: Arc<CertificateFiles>) -> Self {
        let client_cas = files.ca.is_some().then(|| ClientCaWatcher::start(files.clone()));
        Self { files, alpn: b"h2", client_cas, cached: Mutex::default(), last_logged: Mutex::default() }
    }

    pub(crate) fn for_http1(self) -> Self {
        Self { alpn: b"http/1.1", ..self }
    }

    async fn config(&self) -> io::Result<Arc<ServerConfig>> {
        let files = self.files.clone();
        let loaded = tokio::task::spawn_blocking(move || files.current()).await?.map_err(io::Error::other)?;
        let mut cached = self.cached.lock();
        if let Some((_, config)) = cached.as_ref().filter(|(source, _)| Arc::ptr_eq(source, &loaded)) {
            return Ok(config.clone());
        }
        let config = Arc::new(self.build(&loaded).map_err(io::Error::other)?);
        if cached.replace((loaded, config.clone())).is_some() {
            tracing::info!("the TLS files have changed, and new connections use them");
        }
        Ok(config)
    }

    fn build(&self, loaded: &LoadedCertificates) -> anyhow::Result<ServerConfig> {
        let builder =
            ServerConfig::builder_with_provider(crypto_provider()).with_safe_default_protocol_versions()?;
        let builder = match self.files.ca {
            Some(_) => builder.with_client_cert_verifier(validity::verifier(loaded)?),
            None => builder.with_no_client_auth(),
        };
        let identity = anyhow::Context::context(loaded.identity.clone(), "there is no certificate")?;
        let mut config = builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        config.alpn_protocols = vec![self.alpn.into()];
        // A resumed session would outlive its certificate.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(config)
    }

    fn log_failure(&self, client: SocketAddr, error: &io::Error) {
        let Some(tls) = error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) else {
            return;
        };
        let problem = match tls {
            rustls::Error::NoCertificatesPresented => {
                "a client has no certificate; give it --tls-cert and --tls-key"
            }
            rustls::Error::InvalidCertificate(_) => {
                "a client's certificate is refused; it must be in date, for client authentication, and from --tls-client-ca"
            }
            rustls::Error::InvalidMessage(_) => "a client does not speak TLS; give it --tls-ca",
            rustls::Error::AlertReceived(alert) if *alert != AlertDescription::CloseNotify => {
                "a client refuses this replica's certificate; `steerway doctor` with the client's flags says why"
            }
            _ => "a TLS handshake failed",
        };
        let mut last_logged = self.last_logged.lock();
        let now = Instant::now();
        if last_logged.get(problem).is_none_or(|&last| now >= last + LOG_INTERVAL) {
            last_logged.insert(problem, now);
            tracing::warn!(%client, cause = printable(&tls.to_string()), "{problem}");
        }
    }
}

impl Handshake for Acceptor {
    fn accept(
        &self,
        socket: Box<dyn Io>,
        peer: SocketAddr,
    ) -> BoxFuture<'_, io::Result<(Box<dyn Io>, PeerIdentity)>> {
        Box::pin(async move {
            // Subscribes before the files are read, so that no change of the CA is missed.
            let client_cas = self.client_cas.as_ref().map(ClientCaWatcher::subscribe);
            let config =
                self.config().await.inspect_err(|error| tracing::error!(%error, "cannot set up TLS"))?;
            match tokio_rustls::TlsAcceptor::from(config).accept(socket).into_fallible().await {
                Ok(stream) => {
                    let chain = stream.get_ref().1.peer_certificates().unwrap_or_default().to_vec();
                    let names =
                        chain.first().and_then(|leaf| CertificateInfo::parse(leaf)).map(|leaf| leaf.names);
                    let invalidated =
                        client_cas.map(|updates| validity::until_invalid(chain, updates).boxed());
                    let identity = PeerIdentity { identities: names.unwrap_or_default().into(), invalidated };
                    Ok((Box::new(stream) as Box<dyn Io>, identity))
                }
                Err((error, mut socket)) => {
                    self.log_failure(peer, &error);
                    let close = async {
                        socket.shutdown().await?;
                        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
                    };
                    let closed = tokio::time::timeout(CLOSE_TIMEOUT, close).await;
                    tracing::trace!(?closed, "a refused connection is closed");
                    Err(error)
                }
            }
        })
    }
}
