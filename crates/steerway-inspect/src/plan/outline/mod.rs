//! A configuration reduced to what `plan` compares. Where a value may be secret, it has only a digest.

mod proxy;
mod route;
mod service;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_model::source::EnabledSources;
use steerway_model::{Guard, Origin, PolicyEntry};
use steerway_translate::resolve::Resolver;
use steerway_util::digest;

pub(super) use self::proxy::{ListenerOutline, ProxyOutline};
pub use self::route::MatchOutline;
pub(super) use self::route::{Condition, PathOutline, RouteOutline};
pub(super) use self::service::{Endpoints, ServiceOutline};
use crate::describe;

/// It changes when an outline of the same configuration would.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "/3");

#[derive(Debug, Serialize, Deserialize)]
pub struct Outline {
    format: String,
    pub(super) services: BTreeMap<String, ServiceOutline>,
    pub(super) proxies: BTreeMap<String, ProxyOutline>,
}

pub(super) type Settings = BTreeMap<String, Setting>;

/// A policy, or another part that is compared as a whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Setting {
    pub(super) summary: String,
    pub(super) digest: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) defined: String,
}

impl Setting {
    fn new(summary: impl Into<String>, value: &impl Debug) -> Self {
        Self { summary: summary.into(), digest: digest(format!("{value:?}")), defined: String::new() }
    }

    /// For a value of which the summary leaves nothing out.
    fn plain(summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self { digest: digest(&summary), summary, defined: String::new() }
    }
}

impl Outline {
    /// `sources` tell which services are another source's to provide, and `locate` may add the file and line to an
    /// origin. The error is that of a translation.
    pub fn of(
        resolver: &Resolver,
        sources: &EnabledSources,
        locate: &dyn Fn(String) -> String,
    ) -> Result<Self, String> {
        let mut builder = Builder { resolver, sources, locate, digests: HashMap::new() };
        let services = resolver
            .services()
            .iter()
            .map(|(name, service)| (name.to_string(), builder.service(name, service)));
        let services = services.collect();
        let proxies = resolver
            .proxies()
            .iter()
            .map(|(name, proxy)| Ok((name.to_string(), builder.proxy(name, proxy)?)));
        Ok(Self { format: FORMAT.into(), services, proxies: proxies.collect::<Result<_, String>>()? })
    }

    /// Whether it was made by a program that outlines a configuration as this one does.
    pub fn is_comparable(&self) -> bool {
        self.format == FORMAT
    }
}

struct Builder<'a> {
    resolver: &'a Resolver,
    sources: &'a EnabledSources,
    locate: &'a dyn Fn(String) -> String,
    /// By the address of a policy's value, since thousands of routes may share a large one.
    digests: HashMap<*const (), u64>,
}

impl Builder<'_> {
    fn policies<'e>(
        &mut self,
        entries: impl IntoIterator<Item = &'e PolicyEntry>,
        of_node: &Origin,
    ) -> Settings {
        let mut settings = Settings::new();
        for entry in entries {
            let digest = entry.value.as_ref().map_or(0, |value| {
                *self.digests.entry(Arc::as_ptr(value).cast()).or_insert_with(|| digest(value.comparable()))
            });
            let policy = describe::policy(entry, of_node);
            let defined = policy.defined.into_iter().map(self.locate).collect::<Vec<_>>().join(" and ");
            let setting = Setting { summary: policy.value, digest, defined };
            settings.entry(policy.key).or_insert(setting);
        }
        settings
    }
}

fn guard_keys<'e>(entries: impl IntoIterator<Item = &'e PolicyEntry>) -> Vec<String> {
    let guards = entries.into_iter().filter(|entry| entry.traits().guard != Guard::No && !entry.is_failure());
    guards.map(|entry| entry.key.into()).collect()
}
