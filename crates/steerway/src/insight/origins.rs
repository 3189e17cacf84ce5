//! From the name of a resource to the file and line, or the object, that is behind it.

use std::collections::HashMap;

use steerway_model::resource_names::MIRROR_SUFFIX;
use steerway_model::{Name, Origin, Proxy};
use steerway_server::ResourceType;
use steerway_util::text::nearest;

use super::{Insight, Model};

/// Caches its answers, since many clients reject the same resource.
pub(super) struct OriginFinder<'a> {
    insight: &'a Insight,
    model: &'a Model,
    known: HashMap<(Option<Name>, ResourceType, Name), Vec<String>>,
}

impl<'a> OriginFinder<'a> {
    pub(super) fn new(insight: &'a Insight, model: &'a Model) -> Self {
        Self { insight, model, known: HashMap::new() }
    }

    /// How to fix a name that no source defines, if it looks like one of some source's.
    pub(super) fn fix_for_unknown(&self, service: &str) -> Option<&'static str> {
        self.insight.config.read().resolver.sources().fix_for_unknown(service)
    }

    pub(super) fn of_resource(
        &mut self,
        proxy: Option<&str>,
        resource_type: &ResourceType,
        name: &Name,
    ) -> Vec<String> {
        let (insight, model) = (self.insight, self.model);
        let find = || {
            let Some(proxy) = proxy else { return insight.origins_of_service(name) };
            // Route tables and certificates are named after their listener, and upstream secrets after their service.
            let base = name.strip_suffix(MIRROR_SUFFIX).unwrap_or(name);
            let owners = [base, base.rsplit_once('/').unwrap_or_default().0];
            let in_a_file =
                model.proxies.get(proxy).and_then(|ir| line_in_proxy(ir, resource_type, name, owners));
            match (in_a_file, owners.into_iter().find(|owner| model.services.contains_key(*owner))) {
                (Some(origin), _) => vec![origin.to_string()],
                (None, Some(service)) => insight.origins_of_service(service),
                (None, None) => insight.origins_of_proxy(proxy),
            }
        };
        let key = (proxy.map(Into::into), resource_type.clone(), name.clone());
        self.known.entry(key).or_insert_with(find).clone()
    }
}

/// The line of the raw resource of that name, or of a listener among `owners`.
fn line_in_proxy<'a>(
    proxy: &'a Proxy,
    resource_type: &ResourceType,
    name: &str,
    owners: [&str; 2],
) -> Option<&'a Origin> {
    let mut raw = proxy.resources.iter();
    let raw = raw.find(|raw| raw.resource.resource_type() == resource_type && raw.resource.name() == name);
    let listener = || proxy.listeners.iter().find(|listener| owners.contains(&&*listener.name));
    let origin = raw.map(|raw| &raw.origin).or_else(|| listener().map(|listener| &listener.origin));
    origin.filter(|origin| matches!(origin, Origin::File { .. }))
}

/// The patch of the lowest precedence comes first.
fn in_words<'a>(by_precedence: impl DoubleEndedIterator<Item = &'a Origin>) -> Vec<String> {
    by_precedence.rev().filter(|origin| !matches!(origin, Origin::Generated)).map(Origin::to_string).collect()
}

impl Insight {
    pub(super) fn origins_of_service(&self, name: &str) -> Vec<String> {
        in_words(
            self.config.read().resolver.service_patches(name).iter().map(|sourced| &sourced.patch.origin),
        )
    }

    pub(super) fn origins_of_proxy(&self, name: &str) -> Vec<String> {
        in_words(self.config.read().resolver.proxy_patches(name).iter().map(|sourced| &sourced.patch.origin))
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
