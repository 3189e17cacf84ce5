//! The server's side of TLS. Each handshake uses the files as they are then.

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
use tokio::io::AsyncWriteExt;

use super::validity::{self, Authorities};
use steerway_util::certificate::Certificate;
use steerway_util::text::printable;

/// A refused client tries again and again, so each kind of refusal is logged only this often.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// For a refused client to read why. Closing with its data unread would reset the connection.
const PARTING: Duration = Duration::from_secs(1);

pub(crate) struct Acceptor {
    /// Its CA, if it has one, is the one for clients.
    files: Arc<CertificateFiles>,
    /// Those of `files`, if it has any.
    authorities: Option<Authorities>,
    built: Mutex<Option<(Arc<LoadedCertificates>, Arc<ServerConfig>)>>,
    logged: Mutex<HashMap<&'static str, Instant>>,
}

impl Acceptor {
    pub(crate) fn new(files: Arc<CertificateFiles>) -> Self {
        let authorities = files.ca.is_some().then(|| Authorities::follow(files.clone()));
        Self { files, authorities, built: Mutex::default(), logged: Mutex::default() }
    }

    async fn config(&self) -> io::Result<Arc<ServerConfig>> {
        let files = self.files.clone();
        let loaded = tokio::task::spawn_blocking(move || files.current()).await?.map_err(io::Error::other)?;
        let mut built = self.built.lock();
        if let Some((_, config)) = built.as_ref().filter(|(source, _)| Arc::ptr_eq(source, &loaded)) {
            return Ok(config.clone());
        }
        let config = Arc::new(self.build(&loaded).map_err(io::Error::other)?);
        if built.replace((loaded, config.clone())).is_some() {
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
        config.alpn_protocols = vec![b"h2".into()];
        // A resumed session would outlive its certificate.
        (config.session_storage, config.send_tls13_tickets) = (Arc::new(NoServerSessionStorage {}), 0);
        Ok(config)
    }

    fn log(&self, client: SocketAddr, error: &io::Error) {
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
        let (mut logged, now) = (self.logged.lock(), Instant::now());
        if logged.get(problem).is_none_or(|&last| now >= last + LOG_INTERVAL) {
            logged.insert(problem, now);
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
            // First, so that no change falls between the handshake's files and this.
            let authorities = self.authorities.as_ref().map(Authorities::subscribe);
            let config =
                self.config().await.inspect_err(|error| tracing::error!(%error, "cannot set up TLS"))?;
            match tokio_rustls::TlsAcceptor::from(config).accept(socket).into_fallible().await {
                Ok(stream) => {
                    let chain = stream.get_ref().1.peer_certificates().unwrap_or_default().to_vec();
                    let names =
                        chain.first().and_then(|leaf| Certificate::parse(leaf)).map(|leaf| leaf.names);
                    let invalidated =
                        authorities.map(|changes| validity::until_invalid(chain, changes).boxed());
                    let proved = PeerIdentity { identities: names.unwrap_or_default().into(), invalidated };
                    Ok((Box::new(stream) as Box<dyn Io>, proved))
                }
                Err((error, mut socket)) => {
                    self.log(peer, &error);
                    let part = async {
                        socket.shutdown().await?;
                        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await
                    };
                    let parted = tokio::time::timeout(PARTING, part).await;
                    tracing::trace!(?parted, "a refused connection is closed");
                    Err(error)
                }
            }
        })
    }
}
