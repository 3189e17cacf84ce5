//! The task of a channel: it turns resources and the states of backends into what calls read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use steerway_client::Client;
use steerway_client::internal::listener_name;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::Name;
use crate::balance::{Choice, Pool, Weighted};
use crate::dependencies::{Dependencies, Lack};
use crate::resources::{Listener, Routes};
use crate::table::{Cluster, Destination, Published, Routing, Table};

/// How long new routes wait for a first connection to their new clusters, while the old ones serve.
const WARM_UP: Duration = Duration::from_secs(1);

pub(crate) struct Worker {
    client: Client,
    service: String,
    listener: Name,
    published: Arc<Published>,
    dependencies: Dependencies,
    /// The clusters that the present table and the next one name.
    roots: HashMap<Name, Arc<Cluster>>,
    pools: BTreeMap<Name, Pool>,
    /// The table to come, and since when all its resources have been there.
    next: Option<(Table, Option<Instant>)>,
    backend_news: Arc<Notify>,
}

impl Worker {
    pub(crate) fn new(client: Client, service: String, published: Arc<Published>) -> Self {
        let (listener, dependencies) =
            (listener_name(client.bootstrap(), &service).into(), Dependencies::new(&client));
        let (roots, pools, backend_news) = Default::default();
        Self { client, service, listener, published, dependencies, roots, pools, next: None, backend_news }
    }

    pub(crate) async fn run(mut self) {
        loop {
            let now = Instant::now();
            let timer = self.step(now);
            self.published.changed.notify_waiters();
            tokio::select! {
                () = self.dependencies.changed() => {}
                () = self.backend_news.notified() => {}
                () = sleep_until(timer.unwrap_or(now)), if timer.is_some() => {}
            }
            // Lets news that comes in a burst be taken in one step.
            tokio::task::yield_now().await;
        }
    }

    /// Returns when to step again if nothing happens.
    fn step(&mut self, now: Instant) -> Option<Instant> {
        let mut lack = self.follow_routes().err();
        let current = self.published.routing.load_full();
        let tables = match &*current {
            Routing::Ready(table) => Some(table),
            _ => None,
        };
        let is_serving = tables.is_some();
        let named: HashMap<_, _> = (tables.into_iter().chain(self.next.as_ref().map(|(table, _)| table)))
            .flat_map(clusters_of)
            .map(|cluster| (cluster.name.clone(), cluster.clone()))
            .collect();
        for (_, retired) in std::mem::replace(&mut self.roots, named)
            .iter()
            .filter(|(name, _)| !self.roots.contains_key(*name))
        {
            retired.choice.store(Arc::new(Choice::Retired));
        }

        // The clusters in use follow their endpoints even while the next table waits for others.
        let lacking = self.follow_clusters(now);
        let mut timer = self.pools.values().filter_map(Pool::next_timer).min();
        if let Some((table, complete_since)) = &mut self.next {
            lack = clusters_of(table).find_map(|cluster| lacking.get(&cluster.name)).cloned();
            *complete_since = lack.is_none().then(|| complete_since.unwrap_or(now));
            let is_cold =
                clusters_of(table).any(|cluster| matches!(**cluster.choice.load(), Choice::Connecting(_)));
            match complete_since.map(|since| since + WARM_UP) {
                Some(warm) if is_serving && is_cold && now < warm => {
                    timer = Some(timer.map_or(warm, |other| other.min(warm)))
                }
                None if is_serving => {}
                // With nothing to keep, the clusters that are there need not wait for the others.
                _ => {
                    tracing::debug!(service = self.service, "new routes are in use");
                    self.published.routing.store(Arc::new(
                        self.next.take().map(|(table, _)| Routing::Ready(table)).unwrap_or_default(),
                    ));
                    (lack, timer) = (None, Some(now));
                }
            }
        }

        let mut problems = self.dependencies.sweep();
        match lack {
            Some(Lack::Loading(why, _)) if is_serving => {
                problems.push(format!("new routes are not in use yet: {why}"))
            }
            Some(Lack::Loading(why, false)) => self.published.routing.store(Arc::new(Routing::Loading(why))),
            Some(Lack::Loading(why, true) | Lack::Failed(why)) => {
                self.published.routing.store(Arc::new(Routing::Failed(why)));
                // The next step lets go of the clusters of the table that this replaces.
                timer = is_serving.then_some(now).or(timer);
            }
            None => {}
        }
        self.published.problems.store(Arc::new(problems));
        self.published
            .pools
            .store(Arc::new(self.pools.iter().map(|(name, pool)| (name.clone(), pool.members())).collect()));
        timer
    }

    /// Prepares the next table, if the routes have changed.
    fn follow_routes(&mut self) -> Result<(), Lack> {
        let next = self.next.take();
        let (listener, routes) = self.dependencies.routes(&self.listener)?;
        let is_made_of_these =
            |table: &Table| Arc::ptr_eq(&table.listener, &listener) && Arc::ptr_eq(&table.routes, &routes);
        if matches!(&**self.published.routing.load(), Routing::Ready(table) if is_made_of_these(table)) {
            return Ok(());
        }
        self.next = match next.filter(|(table, _)| is_made_of_these(table)) {
            None => Some((self.table(listener, routes)?, None)),
            same => same,
        };
        Ok(())
    }

    fn table(&mut self, listener: Arc<Listener>, routes: Arc<Routes>) -> Result<Table, Lack> {
        let no_host = || {
            Lack::Failed(
                format!("the RouteConfiguration {:?} has no virtual host for this name", routes.name).into(),
            )
        };
        let host = routes.host_for(&self.service).ok_or_else(no_host)?;
        let mut destinations = Vec::new();
        for route in &routes.hosts[host].routes {
            destinations.push(Weighted::new(route.targets.iter().map(|target| {
                let cluster = self.roots.entry(target.cluster.clone()).or_insert_with(|| {
                    Arc::new(Cluster {
                        name: target.cluster.clone(),
                        choice: ArcSwap::from_pointee(Choice::Retired),
                    })
                });
                let faults = listener.faults_under([
                    &target.overrides,
                    &route.overrides,
                    &routes.hosts[host].overrides,
                ]);
                (target.weight, Arc::new(Destination { cluster: cluster.clone(), faults }))
            })));
        }
        Ok(Table { listener, routes, host, destinations })
    }

    /// Updates the pools and each cluster's choice. Returns the clusters that still wait for a resource.
    fn follow_clusters(&mut self, now: Instant) -> HashMap<Name, Lack> {
        let (mut earlier, mut lacking) = (std::mem::take(&mut self.pools), HashMap::new());
        let mut choices = Vec::new();
        for (name, root) in &self.roots {
            let mut outcome = Outcome::default();
            for leaf in self.dependencies.leaves(name) {
                let pool = self.pools.remove(&leaf).or_else(|| earlier.remove(&leaf));
                let pool = match (self.dependencies.leaf(&leaf), pool) {
                    (Ok((cluster, endpoints)), pool) => {
                        let mut pool = pool.unwrap_or_else(|| {
                            Pool::new(leaf.clone(), &cluster, &self.client, &self.backend_news)
                        });
                        pool.update(cluster, endpoints, now);
                        pool
                    }
                    // Its endpoints have a new name: the old ones serve until those arrive.
                    (Err(Lack::Loading(..)), Some(pool)) => pool,
                    (Err(lack), _) => {
                        outcome.consider(Arc::new(match lack.clone() {
                            Lack::Loading(why, false) => Choice::Connecting(why),
                            Lack::Loading(why, true) | Lack::Failed(why) => Choice::Failed(why),
                        }));
                        lacking.extend(matches!(lack, Lack::Loading(..)).then(|| (name.clone(), lack)));
                        continue;
                    }
                };
                let pool = self.pools.entry(leaf).or_insert(pool);
                pool.handle_time(now);
                if outcome.decided.is_none() {
                    outcome.consider(pool.choose(now));
                }
            }
            choices.push((root, outcome.into_choice(name)));
        }

        // A cluster may be emptied by the change that moves its routes. Its calls wait for the new ones.
        let is_on_its_way = !lacking.values().any(|lack| matches!(lack, Lack::Loading(_, true)));
        let staying: Option<HashSet<_>> = (self.next.as_ref().filter(|_| is_on_its_way))
            .map(|(table, _)| clusters_of(table).map(|cluster| &cluster.name).collect());
        for (root, choice) in choices {
            let is_leaving = staying.as_ref().is_some_and(|names| !names.contains(&root.name));
            root.choice.store(match &*choice {
                Choice::Failed(why) if is_leaving => Arc::new(Choice::Connecting(why.clone())),
                _ => choice,
            });
        }
        lacking
    }
}

impl Drop for Worker {
    /// If the runtime ends under a channel that is still in use, its calls must not wait for this task.
    fn drop(&mut self) {
        self.published.routing.store(Arc::new(Routing::Failed(
            "the tokio runtime that built the channel has shut down".into(),
        )));
        self.roots.values().for_each(|root| root.choice.store(Arc::new(Choice::Retired)));
        self.published.changed.notify_waiters();
    }
}

fn clusters_of(table: &Table) -> impl Iterator<Item = &Arc<Cluster>> {
    table.destinations.iter().flat_map(Weighted::items).map(|destination| &destination.cluster)
}

/// The choice of an aggregate cluster: that of its first member that is ready or worth waiting for.
#[derive(Default)]
struct Outcome {
    decided: Option<Arc<Choice>>,
    passed: Vec<Arc<Choice>>,
}

impl Outcome {
    fn consider(&mut self, choice: Arc<Choice>) {
        match *choice {
            Choice::Ready(_) | Choice::Connecting(_) => drop(self.decided.get_or_insert(choice)),
            _ => self.passed.push(choice),
        }
    }

    fn into_choice(self, name: &str) -> Arc<Choice> {
        self.decided.unwrap_or_else(|| {
            let causes: Vec<_> = self.passed.iter().map(|choice| choice.why()).collect();
            let why = if causes.is_empty() {
                format!("the aggregate cluster {name:?} has no members")
            } else {
                causes.join("; ")
            };
            let may_recover = self.passed.iter().any(|choice| matches!(**choice, Choice::Stalled(_)));
            Arc::new(if may_recover { Choice::Stalled(why.into()) } else { Choice::Failed(why.into()) })
        })
    }
}
