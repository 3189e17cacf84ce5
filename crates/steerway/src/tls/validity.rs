//! How long a client's certificate stays valid after its handshake: until it expires, or its CA is removed.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use steerway_net::{CertificateFiles, LoadedCertificates, crypto_provider};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use steerway_util::certificate::Certificate;
use steerway_util::text::printable;

const REREAD_INTERVAL: Duration = Duration::from_secs(5);
/// The wall clock may jump, and a machine may be suspended.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

type Verifier = Arc<dyn ClientCertVerifier>;
/// `None` until the files have been read.
type Changes = watch::Receiver<Option<Verifier>>;

pub(super) fn verifier(loaded: &LoadedCertificates) -> anyhow::Result<Verifier> {
    Ok(WebPkiClientVerifier::builder_with_provider(loaded.roots(), crypto_provider()).build()?)
}

/// The clients' CAs, as their file changes.
pub(super) struct Authorities {
    current: watch::Sender<Option<Verifier>>,
    _task: AbortOnDropHandle<()>,
}

impl Authorities {
    pub(super) fn follow(files: Arc<CertificateFiles>) -> Self {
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

    pub(super) fn subscribe(&self) -> Changes {
        self.current.subscribe()
    }
}

/// Ends with the cause. `chain` has the leaf first.
pub(super) async fn until_invalid(chain: Vec<CertificateDer<'static>>, mut authorities: Changes) -> String {
    let Some((leaf, intermediates)) = chain.split_first() else {
        return "the client has no certificate".into();
    };
    // A chain may hold an expired certificate that it does not need, so each end is only a time to verify again.
    let mut ends: Vec<_> = chain.iter().filter_map(|der| Some(Certificate::parse(der)?.not_after)).collect();
    loop {
        // A certificate is valid all through its last second.
        let remaining =
            |end: &SystemTime| (*end + Duration::from_secs(1)).duration_since(SystemTime::now()).ok();
        let pause =
            ends.iter().map(|end| remaining(end).unwrap_or_default()).fold(LONGEST_SLEEP, Duration::min);
        tokio::select! {
            Ok(()) = authorities.changed() => {}
            () = sleep(pause) => {
                if ends.extract_if(.., |end| remaining(end).is_none()).count() == 0 {
                    continue;
                }
            }
        }
        let verifier = authorities.borrow().clone();
        if let Some(Err(error)) =
            verifier.map(|ca| ca.verify_client_cert(leaf, intermediates, UnixTime::now()))
        {
            return format!(
                "the client's certificate is no longer valid ({}); connect again with a new one",
                printable(&error.to_string())
            );
        }
    }
}
