//! The zone that each stream is served for: its node's, or else the one that a source knows for its address.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use steerway_model::Name;
use steerway_model::source::ClientZones;
use steerway_server::internal::StreamHandle;
use steerway_translate::{proxy_of, zone_overlay};
use steerway_util::names::MAX_ZONE_BYTES;
use steerway_xds::internal::zone_of_node;

use super::Replica;

/// Pods come and go all day, and each pass visits every stream.
const UPDATE_INTERVAL: Duration = Duration::from_millis(200);

/// A zone that is not valid counts as none, since no endpoint could be in it.
pub(crate) fn named_zone(node: &[u8]) -> Option<Name> {
    zone_of_node(node).ok().filter(|zone| (1..=MAX_ZONE_BYTES).contains(&zone.len())).map(Name::from)
}

pub(crate) struct StreamZone {
    named: Option<Name>,
    current: Mutex<Option<Name>>,
}

impl StreamZone {
    pub(super) fn of_node(node: &[u8]) -> Self {
        Self { named: named_zone(node), current: Mutex::default() }
    }

    pub(crate) fn get(&self) -> Option<Name> {
        self.current.lock().clone()
    }

    /// A stream keeps its zone when its Pod is deleted, since that is still running.
    pub(super) fn update(&self, stream: &StreamHandle, zones: &ClientZones) {
        let client = stream.client();
        let mut current = self.current.lock();
        if let Some(zone) = self.named.clone().or_else(|| zones.get(client.address()?.ip()))
            && current.as_ref() != Some(&zone)
        {
            stream.set_overlay(zone_overlay(&zone, proxy_of(client).is_some()));
            *current = Some(zone);
        }
    }
}

/// A client may connect before its Pod's address is known.
pub(crate) async fn follow_zones(replica: Arc<Replica>) -> Infallible {
    loop {
        replica.client_zones.changed().await;
        for stream in replica.streams() {
            stream.zone.update(&stream.handle, &replica.client_zones);
        }
        tokio::time::sleep(UPDATE_INTERVAL).await;
    }
}
