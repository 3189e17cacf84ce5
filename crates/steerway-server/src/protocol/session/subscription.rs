//! Applies a request's change of subscription.

use std::time::Instant;

use steerway_xds::ResourceType;
use steerway_xds::internal::{HOST_TABLE, uses_vhds};
use tonic::Status;

use super::XdsSession;
use crate::Event;
use crate::protocol::message_log::LoggedMessage;
use crate::protocol::request::RequestRef;
use crate::protocol::type_state::{TypeState, TypeStates};
use crate::protocol::vhds;

/// A request for more new names than this is checked against its quota before it holds the store's lock.
const MANY_NAMES: usize = 10_000;

impl XdsSession {
    /// Returns whether the request has changed the subscription.
    pub(super) fn subscribe(
        &mut self,
        index: usize,
        request: &RequestRef<'_>,
        now: Instant,
    ) -> Result<bool, Status> {
        let type_state = &mut self.types[index];
        let Some(subscription_change) = type_state.subscription_change(request)? else { return Ok(false) };
        let first = type_state.group.is_none();
        self.unknown.unsubscribe(type_state.number, &subscription_change.remove)?;
        if subscription_change.add.len() > MANY_NAMES {
            let unknown =
                self.store.unknown(&self.view, type_state.resource_type(), &subscription_change.add);
            self.unknown.check_room(unknown.into_iter())?;
        }
        let mut unseen = None;
        self.store.read(type_state.group.map(|group| (group, ())).into_iter(), |(), current| {
            if current.set != type_state.desired.set {
                unseen = self.signal.behind_since();
            }
        });
        let (group, desired) = self.store.resubscribe(
            &self.view,
            type_state.resource_type(),
            type_state.group,
            &self.signal,
            &subscription_change,
        );
        // The new desired state hides a change that the stream has not seen yet.
        if let Some(published) = unseen {
            type_state.unsent.add(published);
        }
        type_state.resubscribed(request, &subscription_change, group, desired);
        if first && subscription_change.wildcard {
            let held = request.initial_versions.iter().map(|&(name, _)| name);
            self.unknown
                .hold(type_state.number, held.filter(|name| type_state.desired.set.get(name).is_none()))?;
        }
        type_state.subscribed_at = Some(now);
        type_state.unsent.add_subscription(now);
        self.message_log.note(
            now,
            type_state.number,
            LoggedMessage::Subscribed { names: type_state.desired.names.len() as u32 },
        );
        for name in
            subscription_change.add.iter().filter(|name| type_state.desired.set.resource(name).is_none())
        {
            if let Some(shared) = type_state.desired.names.get(*name) {
                self.unknown.subscribe(type_state.number, shared)?;
            }
            (self.settings.observer)(
                &self.client,
                Event::NotFound { resource_type: type_state.resource_type(), name },
            );
        }
        if first && type_state.resumed {
            self.resume(index, now);
        }
        Ok(true)
    }

    /// Envoy names no virtual host, and wants those of its route tables. So only its first request counts.
    pub(super) fn subscribe_to_hosts(
        &mut self,
        index: usize,
        request: &RequestRef<'_>,
        now: Instant,
    ) -> Result<bool, Status> {
        if self.types[index].group.is_some() {
            return Ok(false);
        }
        let held = vhds::by_table(&request.initial_versions);
        let routes = TypeStates(&self.types).of(&ResourceType::ROUTES);
        let subscribed = routes.map(|routes| routes.desired.names.clone());
        let held_routes = routes.and_then(|routes| routes.baseline.clone());
        let names = match &subscribed {
            Some(names) => names.iter().map(|name| &**name).filter(|name| uses_vhds(name)).collect(),
            None => held.keys().copied().collect(),
        };
        let initial_versions = held.keys().map(|&table| (table, "unknown")).collect();
        self.subscribe(index, &RequestRef { names, initial_versions, ..RequestRef::default() }, now)?;

        let TypeState { hosts: Some(hosts), desired, acks, baseline, number, .. } = &mut self.types[index]
        else {
            return Ok(true);
        };
        for (table, versions) in held {
            let Some((name, slot)) = desired.set.name(table).zip(desired.set.get(table)) else { continue };
            let has_table = held_routes.as_ref().is_none_or(|routes| routes.get(table).is_some());
            if hosts.resume(name, versions, slot.resource(), has_table) {
                acks.assume(name, slot.clone());
            }
        }
        *baseline = Some(acks.sent.clone());
        self.unknown.hold(*number, hosts.keys())?;
        Ok(true)
    }

    /// Makes the same change to the subscription to host tables as `request` has made to that to route tables.
    pub(super) fn follow_route_tables(
        &mut self,
        request: &RequestRef<'_>,
        now: Instant,
    ) -> Result<(), Status> {
        let index = self.types.iter().position(|type_state| *type_state.resource_type() == HOST_TABLE);
        let Some((index, routes)) = index.zip(TypeStates(&self.types).of(&ResourceType::ROUTES)) else {
            return Ok(());
        };
        let followed = self.types[index].desired.names.clone();
        let unsubscribe = followed
            .iter()
            .filter(|name| !routes.desired.names.contains(*name))
            .map(|name| &**name)
            .collect();
        let names = request.names.iter().copied().filter(|name| uses_vhds(name)).collect();
        self.subscribe(index, &RequestRef { names, unsubscribe, ..RequestRef::default() }, now).map(drop)
    }
}
