//! From a name to the file and line, or the object, that is behind it.

use std::collections::HashMap;

use steerway_server::ResourceType;

use super::{Insight, Model};
use crate::model::{MIRROR_ENDING, Name};
use crate::source::files::Thing;
use crate::source::{consul, kubernetes};
use steerway_util::text::nearest;

/// Remembers its answers, since many clients reject the same thing.
pub(super) struct Places<'a> {
    insight: &'a Insight,
    model: &'a Model,
    known: HashMap<(Option<Name>, ResourceType, Name), Vec<String>>,
}

impl<'a> Places<'a> {
    pub(super) fn new(insight: &'a Insight, model: &'a Model) -> Self {
        Self { insight, model, known: HashMap::new() }
    }

    pub(super) fn of_resource(
        &mut self,
        proxy: Option<&str>,
        resource_type: &ResourceType,
        name: &Name,
    ) -> Vec<String> {
        let (insight, model) = (self.insight, self.model);
        let find = || {
            let Some(proxy) = proxy else { return insight.places_of_service(name) };
            let raw = [Some(proxy.into()), None]
                .map(|owner| Thing::Raw(owner, resource_type.clone(), name.clone()));
            // Route tables and certificates are named after their listener, and backends' keys after their service.
            let name = name.strip_suffix(MIRROR_ENDING).unwrap_or(name);
            let owners = [name, name.rsplit_once('/').unwrap_or_default().0];
            let listeners = owners.map(|owner| Thing::Listener(owner.into()));
            match raw.iter().chain(&listeners).find_map(|thing| insight.origins.find(thing)) {
                Some(place) => vec![place],
                None => match owners.into_iter().find(|owner| model.services.contains_key(*owner)) {
                    Some(service) => insight.places_of_service(service),
                    None => insight.places_of_proxy(proxy),
                },
            }
        };
        self.known
            .entry((proxy.map(Into::into), resource_type.clone(), name.clone()))
            .or_insert_with(find)
            .clone()
    }
}

impl Insight {
    pub(super) fn places_of_service(&self, name: &str) -> Vec<String> {
        let (_, is_provided) = self.catalog.read().services.sources(name);
        let object =
            kubernetes::object_of(name).or(consul::is_service_name(name).then(|| "Consul's catalog".into()));
        object
            .filter(|_| is_provided)
            .into_iter()
            .chain(self.origins.find(&Thing::Service(name.into())))
            .collect()
    }

    pub(super) fn places_of_proxy(&self, name: &str) -> Vec<String> {
        let (_, is_provided) = self.catalog.read().proxies.sources(name);
        let objects = is_provided.then(|| match name.contains('/') {
            true => format!("Gateway {name}, and its routes"),
            false => "the Ingresses of Steerway's class".into(),
        });
        objects.into_iter().chain(self.origins.find(&Thing::Proxy(name.into()))).collect()
    }

    pub(super) fn nearest_of_all(&self, model: &Model, typed: &str) -> Option<String> {
        let members = self.replica.members();
        let nodes = members.iter().map(|member| member.handle.client().node_id());
        let others = || nearest(typed, model.proxies.keys().map(|name| &**name).chain(nodes));
        model.nearest_service(typed).or_else(others).map(Into::into)
    }
}

impl Model {
    /// One that is a slip away, or that the text is the short name of.
    pub(super) fn nearest_service(&self, typed: &str) -> Option<&str> {
        let names = || self.services.keys().map(|name| &**name).filter(|name| *name != typed);
        let stem = typed.split(':').next().unwrap_or(typed);
        let is_longer_form = |name: &&str| {
            name.strip_prefix(stem).is_some_and(|rest| rest.starts_with(['.', ':']) || rest.is_empty())
        };
        names().find(is_longer_form).or_else(|| nearest(typed, names()))
    }
}
