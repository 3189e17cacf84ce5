//! How long a client's certificate stays valid after its handshake: until it expires, or its CA is removed.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use steerway_net::{CertificateFiles, LoadedCertificates, crypto_provider};
use steerway_util::certificate::CertificateInfo;
use steerway_util::text::printable;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

const REREAD_INTERVAL: Duration = Duration::from_secs(5);
/// The wall clock may jump, and a machine may be suspended.
const MAX_SLEEP: Duration = Duration::from_secs(60);

type Verifier = Arc<dyn ClientCertVerifier>;
/// `None` until the files have been read.
type VerifierUpdates = watch::Receiver<Option<Verifier>>;

pub(super) fn verifier(loaded: &LoadedCertificates) -> anyhow::Result<Verifier> {
    Ok(WebPkiClientVerifier::builder_with_provider(loaded.roots(), crypto_provider()).build()?)
}

/// Rereads the clients' CA file, and publishes a verifier whenever it changes.
pub(super) struct ClientCaWatcher {
    current: watch::Sender<Option<Verifier>>,
    _task: AbortOnDropHandle<()>,
}

impl ClientCaWatcher {
    pub(super) fn start(files: Arc<CertificateFiles>) -> Self {
        let current = watch::Sender::new(None);
        let sender = current.clone();
        let task = tokio::spawn(async move {
            let mut known = Vec::new();
            loop {
                let files = files.clone();
                // `current` logs its own errors, and keeps the last good files.
                if let Ok(Ok(loaded)) = tokio::task::spawn_blocking(move || files.current()).await
                    && loaded.authorities != known
                    && let Ok(verifier) = verifier(&loaded)
                {
                    known.clone_from(&loaded.authorities);
                    sender.send_replace(Some(verifier));
                }
                sleep(REREAD_INTERVAL).await;
            }
        });
        Self { current, _task: AbortOnDropHandle::new(task) }
    }

    pub(super) fn subscribe(&self) -> VerifierUpdates {
        self.current.subscribe()
    }
}

/// Returns the cause once the chain is no longer valid. `chain` has the leaf first.
pub(super) async fn until_invalid(
    chain: Vec<CertificateDer<'static>>,
    mut verifiers: VerifierUpdates,
) -> String {
    let Some((leaf, intermediates)) = chain.split_first() else {
        return "the client has no certificate".into();
    };
    // A chain may hold an expired certificate that it does not need, so each expiry is only a time to verify again.
    let mut expiries: Vec<_> =
        chain.iter().filter_map(|der| Some(CertificateInfo::parse(der)?.not_after)).collect();
    loop {
        // A certificate is valid all through its last second.
        let remaining =
            |expiry: &SystemTime| (*expiry + Duration::from_secs(1)).duration_since(SystemTime::now()).ok();
        let pause = expiries
            .iter()
            .map(|expiry| remaining(expiry).unwrap_or_default())
            .fold(MAX_SLEEP, Duration::min);
        tokio::select! {
            Ok(()) = verifiers.changed() => {}
            () = sleep(pause) => {
                if expiries.extract_if(.., |expiry| remaining(expiry).is_none()).count() == 0 {
                    continue;
                }
            }
        }
        let verifier = verifiers.borrow().clone();
        if let Some(Err(error)) =
            verifier.map(|verifier| verifier.verify_client_cert(leaf, intermediates, UnixTime::now()))
        {
            return format!(
                "the client's certificate is no longer valid ({}); connect again with a new one",
                printable(&error.to_string())
            );
        }
    }
}
