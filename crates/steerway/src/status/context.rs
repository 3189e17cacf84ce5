//! The state that status handlers share.

use std::net::SocketAddr;
use std::sync::Arc;

use steerway_model::source::{SourceRegistry, Sources};
use steerway_net::CertificateFiles;
use steerway_runtime::users::KeyRecipients;
use steerway_server::Store;

use super::error::QueryError;
use super::limiter::QueryLimiter;
use crate::config_state::SharedConfig;
use crate::dns::DnsCache;
use crate::load::LoadTable;
use crate::metrics::Metrics;
use crate::replica::Replica;
use crate::rollout::SharedRollouts;

pub(crate) struct StatusContext {
    pub(crate) replica: Arc<Replica>,
    pub(crate) store: Store,
    pub(crate) config: SharedConfig,
    pub(crate) sources: Sources,
    pub(crate) dns: DnsCache,
    pub(crate) registry: SourceRegistry,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) load: Arc<LoadTable>,
    /// The address of the xDS port.
    pub(crate) address: SocketAddr,
    pub(crate) certificate: Option<Arc<CertificateFiles>>,
    pub(crate) mesh: steerway_translate::MeshSettings,
    pub(crate) authority: Option<Arc<crate::mesh::Authority>>,
    pub(crate) rollouts: Arc<SharedRollouts>,
    pub(crate) key_recipients: Arc<KeyRecipients>,
    pub(crate) limiter: QueryLimiter,
}

impl StatusContext {
    /// Before the first load, the IR would pass for an empty configuration.
    pub(super) fn check_loaded(&self) -> Result<(), QueryError> {
        if self.store.is_loaded() {
            return Ok(());
        }
        Err(QueryError::Unavailable(
            "the replica has not loaded its sources yet; see `steerway status`".into(),
        ))
    }

    pub(super) async fn run_limited<T: Send + 'static>(
        self: &Arc<Self>,
        query: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, QueryError> {
        let context = self.clone();
        self.limiter.run(move || query(&context)).await
    }
}
