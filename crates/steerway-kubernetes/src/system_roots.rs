//! The CAs that verify the hosts of ExternalName Services, and the backends whose BackendTLSPolicy asks for them.

use std::sync::{Arc, OnceLock};

use steerway_model::validate::pem::system_roots;

pub(super) struct SystemRoots(OnceLock<Option<Arc<str>>>);

impl SystemRoots {
    /// Without `pem`, the system's CAs, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, are read on first use.
    pub(super) fn new(pem: Option<Arc<str>>) -> Self {
        Self(pem.map_or_else(OnceLock::new, |pem| OnceLock::from(Some(pem))))
    }

    /// The CAs in PEM, if there are any.
    pub(super) fn get(&self) -> Option<Arc<str>> {
        self.0.get_or_init(system_roots).clone()
    }
}
