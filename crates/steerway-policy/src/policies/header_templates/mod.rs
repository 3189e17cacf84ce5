//! Changes of headers whose values may have variables. They come after those of `request_headers` and
//! `response_headers`, which a route may have too.

use envoy_types::pb::envoy::config::core::v3::HeaderValueOption;
use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed, size_of_parts};
use crate::proto::set_header;
use crate::script::{self, Step};
use crate::template::Template;

pub(crate) const STEP: Step = Step {
    name: HeaderTemplates::KEY,
    source: include_str!("on_success.lua"),
    keys: &[HeaderTemplates::KEY],
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeaderTemplates {
    /// Each replaces the client's header.
    pub request: Vec<HeaderTemplate>,
    pub response: Vec<(ResponseChange, HeaderTemplate)>,
}

/// A value that comes out empty sets nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeaderTemplate {
    /// A valid name in lower case, and not `host`.
    pub name: String,
    pub value: Template,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ResponseChange {
    Replace,
    /// Only on a listener with TLS.
    ReplaceOverTls,
    Add,
    /// Only to a success or a redirect.
    AddOnSuccess,
}

impl Policy for HeaderTemplates {
    const KEY: &'static str = "header_templates";
    const DESCRIPTION: &'static str = "Changes headers, to values that may depend on the request.";
    const NEEDS_BACKEND: bool = false;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    /// A value may be a credential, so only the names are shown.
    fn summary(&self) -> String {
        let request = self.request.iter().map(|header| format!("request {}", header.name));
        listed(request.chain(self.response.iter().map(|(_, header)| format!("response {}", header.name))))
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn changed_request_headers(&self) -> Vec<&str> {
        self.request.iter().map(|header| &*header.name).collect()
    }

    fn size(&self) -> usize {
        let all = self.request.iter().chain(self.response.iter().map(|(_, header)| header));
        size_of_parts(all.map(|header| header.name.len() + header.value.size()))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        for header in &self.request {
            let added = header.to_envoy(route, HeaderAppendAction::OverwriteIfExistsOrAdd);
            route.output.request_headers_to_remove.extend(header.may_be_empty().then(|| header.name.clone()));
            route.output.request_headers_to_add.extend(added);
        }
        let mut on_success = Vec::new();
        for (change, header) in &self.response {
            let added = match change {
                ResponseChange::ReplaceOverTls if !route.is_https => None,
                ResponseChange::Replace | ResponseChange::ReplaceOverTls => {
                    route
                        .output
                        .response_headers_to_remove
                        .extend(header.may_be_empty().then(|| header.name.clone()));
                    header.to_envoy(route, HeaderAppendAction::OverwriteIfExistsOrAdd)
                }
                ResponseChange::Add => header.to_envoy(route, HeaderAppendAction::AppendIfExistsOrAdd),
                ResponseChange::AddOnSuccess => {
                    on_success.push([header.name.clone(), script::value_key(route, &header.value)]);
                    None
                }
            };
            route.output.response_headers_to_add.extend(added);
        }
        if !on_success.is_empty() {
            STEP.run(route, json!({"on_success": on_success}));
        }
    }
}

impl HeaderTemplate {
    fn may_be_empty(&self) -> bool {
        self.value.as_text().is_none_or(str::is_empty)
    }

    fn to_envoy(&self, route: &mut EnvoyRoute<'_>, action: HeaderAppendAction) -> Option<HeaderValueOption> {
        let format = script::format(route, &self.value);
        (!format.is_empty())
            .then(|| HeaderValueOption { append_action: action.into(), ..set_header(&self.name, &format) })
    }
}
