//! The zones of clients that name none, as far as a source knows them by their addresses.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::RwLock;
use steerway_util::Name;
use tokio::sync::{Notify, watch};

/// Clones share the zones.
#[derive(Debug, Clone, Default)]
pub struct ClientZones(Arc<SharedZones>);

#[derive(Debug, Default)]
struct SharedZones {
    is_wanted: watch::Sender<bool>,
    by_address: RwLock<HashMap<IpAddr, Name>>,
    changed: Notify,
}

impl ClientZones {
    /// A source looks for zones only while some service prefers them, since that costs it watches.
    pub fn set_wanted(&self, is_wanted: bool) {
        self.0.is_wanted.send_if_modified(|before| std::mem::replace(before, is_wanted) != is_wanted);
    }

    pub async fn until_wanted(&self, is_wanted: bool) {
        drop(self.0.is_wanted.subscribe().wait_for(|now| *now == is_wanted).await);
    }

    pub fn get(&self, address: IpAddr) -> Option<Name> {
        self.0.by_address.read().get(&address.to_canonical()).cloned()
    }

    pub fn set(&self, address: IpAddr, zone: Option<Name>) {
        let Some(zone) = zone else { return drop(self.0.by_address.write().remove(&address)) };
        if self.0.by_address.write().insert(address, zone.clone()) != Some(zone) {
            self.0.changed.notify_one();
        }
    }

    pub fn clear(&self) {
        *self.0.by_address.write() = HashMap::new();
    }

    /// Ends when some address has got a zone, or another. It is for one waiter.
    pub async fn changed(&self) {
        self.0.changed.notified().await;
    }
}
