//! The streams of the workloads on this replica. Their tasks note what has changed, and the control loop translates it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use steerway_model::source::Sources;
use steerway_model::{Changes, Name};
use steerway_server::internal::StreamHandle;
use steerway_server::{Batch, ResourceType};
use steerway_translate::{Member, MemberWorkload, Translator, proxy_of};
use tokio::sync::{Notify, oneshot, watch};
use tonic::Status;

use super::authentication::Caller;
use super::registration;
use crate::replica::Replica;

#[derive(Default)]
pub(crate) struct Members {
    /// Never held while a stream's own state is locked, since a stream reports its events with that lock held.
    state: Mutex<MemberTable>,
    has_work: Notify,
    published: watch::Sender<()>,
}

#[derive(Default)]
struct MemberTable {
    by_stream: HashMap<u64, Arc<MemberStream>>,
    by_pod: HashMap<Name, HashSet<u64>>,
    streams_by_connection: HashMap<Option<SocketAddr>, usize>,
    /// Those that have come, gone or sent a report.
    changed: BTreeSet<u64>,
    acked: BTreeSet<u64>,
    /// Those whose admission waits for their layer.
    joining: HashMap<u64, oneshot::Sender<()>>,
}

struct MemberStream {
    handle: StreamHandle,
    caller: Caller,
    identity: Name,
}

/// Removes a member whose admission fails or is cancelled.
pub(super) struct Joining {
    members: Option<Arc<Members>>,
    stream: u64,
}

impl Joining {
    pub(super) fn keep(mut self) {
        self.members = None;
    }
}

impl Drop for Joining {
    fn drop(&mut self) {
        self.members.iter().for_each(|members| members.remove(self.stream));
    }
}

impl MemberStream {
    fn to_member(&self) -> Result<Member, Status> {
        let report = self.handle.member_report().unwrap_or_default();
        let workload = match (&self.caller, &report.registration) {
            (Caller::Pod(_), _) => MemberWorkload::Named(self.caller.workload_name()),
            (Caller::Consul { service, .. }, Some(registered)) => MemberWorkload::Registered(Arc::new(
                registration::to_workload(service, &self.identity, registered)?,
            )),
            (Caller::Consul { .. }, None) => {
                return Err(Status::invalid_argument("the agent has sent no registration"));
            }
        };
        let destinations = report.destinations.iter().map(|text| text.parse()).collect::<Result<_, _>>();
        Ok(Member {
            workload,
            is_envoy: proxy_of(self.handle.client()).is_some(),
            has_ipv6: report.has_ipv6,
            destinations: destinations
                .map_err(|_| Status::invalid_argument("a destination is not an address"))?,
        })
    }
}

impl Members {
    /// The receiver completes once the member's layer is published.
    pub(super) fn add(
        self: &Arc<Self>,
        handle: StreamHandle,
        caller: Caller,
        identity: Name,
    ) -> Result<(Joining, oneshot::Receiver<()>), Status> {
        let (stream, address) = (handle.client().stream_id(), handle.client().address());
        let member = Arc::new(MemberStream { handle, caller, identity });
        member.to_member()?;
        let members = self.clone();
        member.handle.observe_member_reports(move || members.note(|table| table.changed.insert(stream)));
        let (sender, published) = oneshot::channel();
        self.note(|table| {
            if matches!(member.caller, Caller::Pod(_)) {
                table.by_pod.entry(member.caller.workload_name()).or_default().insert(stream);
            }
            *table.streams_by_connection.entry(address).or_default() += 1;
            table.by_stream.insert(stream, member);
            table.joining.insert(stream, sender);
            table.changed.insert(stream)
        });
        Ok((Joining { members: Some(self.clone()), stream }, published))
    }

    pub(crate) fn remove(&self, stream: u64) {
        self.note(|table| {
            let Some(member) = table.by_stream.remove(&stream) else { return false };
            let (pod, address) = (member.caller.workload_name(), member.handle.client().address());
            if table.by_pod.get_mut(&pod).is_some_and(|streams| streams.remove(&stream) && streams.is_empty())
            {
                table.by_pod.remove(&pod);
            }
            if let Some(count @ 2..) = table.streams_by_connection.remove(&address) {
                table.streams_by_connection.insert(address, count - 1);
            }
            table.joining.remove(&stream);
            table.changed.insert(stream)
        });
    }

    pub(crate) fn handle_ack(&self, stream: u64, resource_type: &ResourceType) {
        if [ResourceType::LISTENER, ResourceType::ROUTES].contains(resource_type) {
            self.note(|table| table.by_stream.contains_key(&stream) && table.acked.insert(stream));
        }
    }

    /// `change` returns whether the control loop has something new to do.
    fn note(&self, change: impl FnOnce(&mut MemberTable) -> bool) {
        if change(&mut self.state.lock()) {
            self.has_work.notify_one();
        }
    }

    fn get(&self, stream: u64) -> Option<Arc<MemberStream>> {
        self.state.lock().by_stream.get(&stream).cloned()
    }

    pub(crate) fn contains(&self, stream: u64) -> bool {
        self.get(stream).is_some()
    }

    pub(super) fn has_connection(&self, address: SocketAddr) -> bool {
        self.state.lock().streams_by_connection.contains_key(&Some(address))
    }

    pub(super) fn namespace_of(&self, stream: u64) -> String {
        match self.get(stream).as_deref() {
            Some(MemberStream { caller: Caller::Pod(pod), .. }) => pod.namespace.clone(),
            _ => String::new(),
        }
    }

    /// Tries `condition` after each change of the configuration.
    pub(super) async fn until_published(&self, condition: impl Fn() -> bool) {
        let mut published = self.published.subscribe();
        while !condition() && published.changed().await.is_ok() {}
    }

    /// It is safe to cancel.
    pub(crate) async fn until_work(&self) {
        self.has_work.notified().await;
    }

    /// Adds the members' layers to a batch, and publishes that by `publish`. `changes` are those that the translator
    /// has just been given.
    pub(crate) fn publish<T>(
        &self,
        (translator, replica, sources): (&mut Translator, &Replica, &Sources),
        changes: &Changes,
        mut batch: Batch,
        publish: impl FnOnce(Batch) -> T,
    ) -> T {
        self.end_streams_of_removed_pods(changes);
        self.update(translator);
        let translated =
            translator.translate_members(&|stream, name| self.has_listener(stream, name), &mut batch);
        let outcome = publish(batch);
        for (stream, member) in translated.into_iter().filter_map(|stream| Some((stream, self.get(stream)?)))
        {
            let is_used = |name: &Name| replica.has_subscribers(name) || translator.is_used_by_members(name);
            let mut is_loaded = true;
            for name in translator.unknown_services_of(stream) {
                let Some((_, on_demand)) = sources.on_demand_owner(name) else { continue };
                is_loaded = false;
                if let Err(cause) = on_demand.request(name, member.handle.client().address(), &is_used) {
                    member.handle.end(Status::out_of_range(cause));
                }
            }
            if is_loaded && let Some(joining) = self.state.lock().joining.remove(&stream) {
                // The member may have stopped waiting.
                joining.send(()).unwrap_or_default();
            }
        }
        if !changes.workloads.is_empty() {
            self.published.send_replace(());
        }
        outcome
    }

    fn update(&self, translator: &mut Translator) {
        let (changed, acked) = {
            let mut table = self.state.lock();
            (std::mem::take(&mut table.changed), std::mem::take(&mut table.acked))
        };
        for stream in changed {
            match self.get(stream).map(|member| (member.to_member(), member)) {
                None => translator.set_member(stream, None),
                Some((Ok(member), _)) => translator.set_member(stream, Some(member)),
                Some((Err(status), member)) => member.handle.end(status),
            }
        }
        acked.into_iter().for_each(|stream| translator.handle_member_ack(stream));
    }

    /// A Pod of the same name is another workload, with perhaps another service account.
    fn end_streams_of_removed_pods(&self, changes: &Changes) {
        for (name, workload) in &changes.workloads {
            let streams = self.state.lock().by_pod.get(name).cloned().unwrap_or_default();
            for member in streams.into_iter().filter_map(|stream| self.get(stream)) {
                if !matches!((&member.caller, workload), (Caller::Pod(pod), Some(workload)) if *pod.uid == *workload.uid)
                {
                    member.handle.end(Status::unavailable("the member's Pod is gone"));
                }
            }
        }
    }

    /// A stream that has not started may be one that reconnects, whose clusters must stay.
    fn has_listener(&self, stream: u64, name: &str) -> bool {
        let statuses = self.get(stream).map(|member| member.handle.sync_statuses()).unwrap_or_default();
        let has = |resource_type: ResourceType| {
            let mut of_type = statuses.iter().filter(|status| status.resource_type == resource_type);
            of_type.any(|status| status.resource(name).is_some_and(|resource| resource.accepted.is_some()))
        };
        statuses.is_empty() || has(ResourceType::LISTENER) && has(ResourceType::ROUTES)
    }
}
