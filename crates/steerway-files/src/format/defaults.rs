//! The `defaults` of a listener or a proxy.

use steerway_model::config::formats::Spanned;
use steerway_model::config::{Config, Fields, Reader, Section};
use steerway_model::{ListenerPatch, Policies, PolicyEntry};
use steerway_policy::DefaultPolicies;

#[derive(Default, Config)]
#[config(id = "defaults", called = "`defaults`", build = Policies)]
pub(super) struct Defaults {
    #[key(flatten = DefaultPolicies)]
    policies: Policies,
}

impl Defaults {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Policies> {
        if reader.context.section == Section::HttpListener {
            return Some(self.policies);
        }
        let is_for_http = |entry: &PolicyEntry| entry.value.is_some() && !entry.traits().is_for_connections;
        for entry in self.policies.entries().iter().filter(|entry| is_for_http(entry)) {
            reader.forbid(fields, entry.key, "is for HTTP", "remove it, or write `protocol: http`");
        }
        Some(self.policies.filtered(|entry| !is_for_http(entry)))
    }
}

/// A TCP or UDP listener would close every connection for an access rule that it cannot enforce.
pub(super) fn check_enforceable(listener: Spanned<&ListenerPatch>, of_proxy: &Policies, reader: &mut Reader) {
    let Spanned { span, value: listener } = listener;
    let mut policies = listener.policies.clone();
    policies.inherit(of_proxy);
    if listener.filter_chains.iter().all(|chain| chain.routes().is_none())
        && let Some(key) = policies.unenforceable_on(listener.socket_protocol())
    {
        let fix = format!("if the listener is to work without it, give it `defaults: {{{key}: false}}`");
        reader.error(span, format!("a listener of this protocol cannot enforce `{key}`"), fix);
    }
}
