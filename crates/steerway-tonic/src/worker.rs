//! The task of a channel: it turns resources and the states of backends into what calls read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use steerway_client::Client;
use steerway_client::internal::ResourceName;
use steerway_client::internal::listener_name;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::balance::{ChannelContext, ClusterBalancer, PickerState, Weighted};
use crate::dependencies::Dependencies;
use crate::published::{ClusterHandle, PublishedState, RouteTarget, Routing, RoutingConfig};
use crate::resources::{ListenerUpdate, RouteConfigUpdate};
use crate::watches::Unresolved;

/// How long new routes wait for a first connection to their new clusters, while the old ones serve.
const WARM_UP: Duration = Duration::from_secs(1);

pub(crate) struct ChannelWorker {
    context: Arc<ChannelContext>,
    service: String,
    listener: ResourceName,
    published: Arc<PublishedState>,
    dependencies: Dependencies,
    /// The clusters that the current configuration and the next one name.
    roots: HashMap<ResourceName, Arc<ClusterHandle>>,
    balancers: BTreeMap<ResourceName, ClusterBalancer>,
    /// The next configuration, and since when all its resources have been present.
    next: Option<(RoutingConfig, Option<Instant>)>,
}

impl ChannelWorker {
    pub(crate) fn new(
        client: Client,
        service: String,
        authority: http::uri::Authority,
        published: Arc<PublishedState>,
    ) -> Self {
        let listener = listener_name(client.bootstrap(), &service).into();
        let dependencies = Dependencies::new(&client);
        let target = format!("xds:///{service}").into();
        let queued_calls = published.changed.clone();
        Self {
            context: Arc::new(ChannelContext {
                client,
                target,
                authority,
                worker: Notify::new(),
                queued_calls,
            }),
            service,
            listener,
            published,
            dependencies,
            roots: Default::default(),
            balancers: Default::default(),
            next: None,
        }
    }

    pub(crate) async fn run(mut self) {
        loop {
            let now = Instant::now();
            let timer = self.step(now);
            self.published.changed.notify_waiters();
            tokio::select! {
                () = self.dependencies.changed() => {}
                () = self.context.worker.notified() => {}
                () = sleep_until(timer.unwrap_or(now)), if timer.is_some() => {}
            }
            // Lets a burst of updates be handled in one step.
            tokio::task::yield_now().await;
        }
    }

    /// Returns when to step again if nothing happens.
    fn step(&mut self, now: Instant) -> Option<Instant> {
        let mut unresolved = self.follow_routes().err();
        let current = self.published.routing.load_full();
        let serving = match &*current {
            Routing::Ready(config) => Some(config),
            _ => None,
        };
        let is_serving = serving.is_some();
        let named: HashMap<_, _> = (serving.into_iter().chain(self.next.as_ref().map(|(config, _)| config)))
            .flat_map(clusters_of)
            .map(|cluster| (cluster.name.clone(), cluster.clone()))
            .collect();
        for (_, retired) in std::mem::replace(&mut self.roots, named)
            .iter()
            .filter(|(name, _)| !self.roots.contains_key(*name))
        {
            retired.picker_state.store(Arc::new(PickerState::Retired));
        }

        // The clusters in use follow their endpoints even while the next configuration waits for others.
        let unresolved_clusters = self.follow_clusters(now);
        let mut timer = self.balancers.values().filter_map(ClusterBalancer::next_timer).min();
        if let Some((config, complete_since)) = &mut self.next {
            unresolved =
                clusters_of(config).find_map(|cluster| unresolved_clusters.get(&cluster.name)).cloned();
            *complete_since = unresolved.is_none().then(|| complete_since.unwrap_or(now));
            let is_cold = clusters_of(config)
                .any(|cluster| matches!(**cluster.picker_state.load(), PickerState::Connecting(_)));
            match complete_since.map(|since| since + WARM_UP) {
                Some(warm) if is_serving && is_cold && now < warm => {
                    timer = Some(timer.map_or(warm, |other| other.min(warm)))
                }
                None if is_serving => {}
                // With no configuration to keep, the clusters that have arrived need not wait for the others.
                _ => {
                    tracing::debug!(service = self.service, "new routes are in use");
                    self.published.routing.store(Arc::new(
                        self.next.take().map(|(config, _)| Routing::Ready(config)).unwrap_or_default(),
                    ));
                    unresolved = None;
                    timer = Some(now);
                }
            }
        }

        let mut problems = self.dependencies.sweep();
        match unresolved {
            Some(Unresolved::Loading { why, .. }) if is_serving => {
                problems.push(format!("new routes are not in use yet: {why}"))
            }
            Some(Unresolved::Loading { why, is_outage: false }) => {
                self.published.routing.store(Arc::new(Routing::Loading(why)))
            }
            Some(Unresolved::Loading { why, is_outage: true } | Unresolved::Failed(why)) => {
                self.published.routing.store(Arc::new(Routing::Failed(why)));
                // The next step releases the clusters of the configuration that this replaces.
                timer = is_serving.then_some(now).or(timer);
            }
            None => {}
        }
        self.published.problems.store(Arc::new(problems));
        self.published.balancers.store(Arc::new(
            self.balancers.iter().map(|(name, balancer)| (name.clone(), balancer.subchannels())).collect(),
        ));
        timer
    }

    /// Prepares the next configuration, if the routes have changed.
    fn follow_routes(&mut self) -> Result<(), Unresolved> {
        let next = self.next.take();
        let (listener, routes) = self.dependencies.routes(&self.listener)?;
        let is_made_of_these = |config: &RoutingConfig| {
            Arc::ptr_eq(&config.listener, &listener) && Arc::ptr_eq(&config.routes, &routes)
        };
        if matches!(&**self.published.routing.load(), Routing::Ready(config) if is_made_of_these(config)) {
            return Ok(());
        }
        self.next = match next.filter(|(config, _)| is_made_of_these(config)) {
            None => Some((self.config(listener, routes)?, None)),
            same => same,
        };
        Ok(())
    }

    fn config(
        &mut self,
        listener: Arc<ListenerUpdate>,
        routes: Arc<RouteConfigUpdate>,
    ) -> Result<RoutingConfig, Unresolved> {
        let no_host = || {
            Unresolved::Failed(
                format!("the RouteConfiguration {:?} has no virtual host for this name", routes.name).into(),
            )
        };
        let host = routes.host_for(&self.service).ok_or_else(no_host)?;
        let mut destinations = Vec::new();
        for route in &routes.hosts[host].routes {
            destinations.push(Weighted::new(route.targets.iter().map(|target| {
                let cluster = self.roots.entry(target.cluster.clone()).or_insert_with(|| {
                    Arc::new(ClusterHandle {
                        name: target.cluster.clone(),
                        picker_state: ArcSwap::from_pointee(PickerState::Retired),
                    })
                });
                let faults = listener.faults.under(&[
                    &target.overrides,
                    &route.overrides,
                    &routes.hosts[host].overrides,
                    &routes.overrides,
                ]);
                (target.weight, Arc::new(RouteTarget { cluster: cluster.clone(), faults }))
            })));
        }
        Ok(RoutingConfig { listener, routes, host, destinations })
    }

    /// Updates the balancers and each cluster's picker. Returns the clusters that still wait for a resource.
    fn follow_clusters(&mut self, now: Instant) -> HashMap<ResourceName, Unresolved> {
        let mut earlier = std::mem::take(&mut self.balancers);
        let mut unresolved_clusters = HashMap::new();
        let mut picker_states = Vec::new();
        for (name, root) in &self.roots {
            let mut outcome = AggregateState::default();
            for leaf in self.dependencies.leaves(name) {
                let balancer = self.balancers.remove(&leaf).or_else(|| earlier.remove(&leaf));
                let balancer = match (self.dependencies.leaf(&leaf), balancer) {
                    (Ok((cluster, endpoints)), balancer) => {
                        let mut balancer = balancer
                            .unwrap_or_else(|| ClusterBalancer::new(leaf.clone(), &cluster, &self.context));
                        balancer.update(cluster, endpoints, now);
                        balancer
                    }
                    // The cluster has a new EDS name: the old endpoints serve until the new ones arrive.
                    (Err(Unresolved::Loading { .. }), Some(balancer)) => balancer,
                    (Err(unresolved), _) => {
                        outcome.consider(Arc::new(match unresolved.clone() {
                            Unresolved::Loading { why, is_outage: false } => PickerState::Connecting(why),
                            Unresolved::Loading { why, is_outage: true } | Unresolved::Failed(why) => {
                                PickerState::Failed(why)
                            }
                        }));
                        unresolved_clusters.extend(
                            matches!(unresolved, Unresolved::Loading { .. })
                                .then(|| (name.clone(), unresolved)),
                        );
                        continue;
                    }
                };
                let balancer = self.balancers.entry(leaf).or_insert(balancer);
                balancer.handle_time(now);
                if outcome.decided.is_none() {
                    outcome.consider(balancer.update_picker(now));
                }
            }
            picker_states.push((root, outcome.into_picker_state(name)));
        }

        // A cluster may be emptied by the change that moves its routes. Its calls wait for the new ones.
        let is_on_its_way = !unresolved_clusters
            .values()
            .any(|unresolved| matches!(unresolved, Unresolved::Loading { is_outage: true, .. }));
        let staying: Option<HashSet<_>> = match &self.next {
            Some((config, _)) if is_on_its_way => {
                Some(clusters_of(config).map(|cluster| &cluster.name).collect())
            }
            _ => None,
        };
        for (root, picker_state) in picker_states {
            let is_leaving = staying.as_ref().is_some_and(|names| !names.contains(&root.name));
            root.picker_state.store(match &*picker_state {
                PickerState::Failed(why) if is_leaving => Arc::new(PickerState::Connecting(why.clone())),
                _ => picker_state,
            });
        }
        unresolved_clusters
    }
}

impl Drop for ChannelWorker {
    /// If the runtime ends under a channel that is still in use, its calls must not wait for this task.
    fn drop(&mut self) {
        self.published.routing.store(Arc::new(Routing::Failed(
            "the tokio runtime that built the channel has shut down".into(),
        )));
        self.roots.values().for_each(|root| root.picker_state.store(Arc::new(PickerState::Retired)));
        self.published.changed.notify_waiters();
    }
}

fn clusters_of(config: &RoutingConfig) -> impl Iterator<Item = &Arc<ClusterHandle>> {
    config.destinations.iter().flat_map(Weighted::items).map(|destination| &destination.cluster)
}

/// The picker state of an aggregate cluster: that of its first member that is ready or connecting.
#[derive(Default)]
struct AggregateState {
    decided: Option<Arc<PickerState>>,
    passed: Vec<Arc<PickerState>>,
}

impl AggregateState {
    fn consider(&mut self, picker_state: Arc<PickerState>) {
        match *picker_state {
            PickerState::Ready(_) | PickerState::Connecting(_) => {
                self.decided.get_or_insert(picker_state);
            }
            _ => self.passed.push(picker_state),
        }
    }

    fn into_picker_state(self, name: &str) -> Arc<PickerState> {
        self.decided.unwrap_or_else(|| {
            let causes: Vec<_> = self.passed.iter().map(|picker_state| picker_state.why()).collect();
            let why = if causes.is_empty() {
                format!("the aggregate cluster {name:?} has no members")
            } else {
                causes.join("; ")
            };
            let may_recover =
                self.passed.iter().any(|picker_state| matches!(**picker_state, PickerState::Stalled(_)));
            Arc::new(if may_recover {
                PickerState::Stalled(why.into())
            } else {
                PickerState::Failed(why.into())
            })
        })
    }
}
