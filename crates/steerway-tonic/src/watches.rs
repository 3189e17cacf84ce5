//! Sets of xDS watches that follow what a configuration refers to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::select_all;
use steerway_client::internal::ResourceName;
use steerway_client::{Client, Decode, State, Watch};

/// Why a resource cannot be used.
#[derive(Debug, Clone)]
pub(crate) enum Unresolved {
    /// The resource may still arrive. During an outage no server can be reached, so calls should not wait for it.
    Loading {
        why: Arc<str>,
        is_outage: bool,
    },
    Failed(Arc<str>),
}

/// The watches of one type. Those that are not used between two sweeps are dropped.
pub(crate) struct Watches<T> {
    client: Client,
    watches: HashMap<ResourceName, Watch<T>>,
    used: HashSet<ResourceName>,
}

impl<T: Decode> Watches<T> {
    pub(crate) fn new(client: &Client) -> Self {
        Self { client: client.clone(), watches: HashMap::new(), used: HashSet::new() }
    }

    pub(crate) fn get(&mut self, name: &ResourceName) -> Result<Arc<T>, Unresolved> {
        self.used.insert(name.clone());
        let watch = self.watches.entry(name.clone()).or_insert_with(|| self.client.watch(name));
        match watch.state() {
            State::Present(value) => Ok(value),
            State::Missing(why) => Err(Unresolved::Failed(why)),
            State::Loading => {
                let why = format!("the {} {name:?} has not arrived", T::resource_type());
                Err(Unresolved::Loading { why: why.into(), is_outage: watch.problem().is_some() })
            }
        }
    }

    pub(crate) fn sweep(&mut self, problems: &mut BTreeSet<Arc<str>>) {
        let used = std::mem::take(&mut self.used);
        self.watches.retain(|name, _| used.contains(name));
        problems.extend(self.watches.values().filter_map(Watch::problem));
    }

    pub(crate) async fn changed(&mut self) {
        if self.watches.is_empty() {
            std::future::pending::<()>().await;
        }
        select_all(self.watches.values_mut().map(|watch| watch.changed().boxed())).await;
    }
}
