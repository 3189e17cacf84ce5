//! Changes to the headers of requests and responses.

use std::collections::HashSet;

use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption};
use serde::{Deserialize, Serialize};
use steerway_model::Route;
use steerway_model::config::formats::{List, MapOf, Spanned, Text, WithSpan};
use steerway_model::config::{Config, Fields, Reader, quoted};

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::policy::{Policy, Scope, listed, size_of_parts};
use crate::proto::literal;

/// The limit for one `request_headers` or `response_headers`. Envoy refuses a whole route table at 1,000.
pub const MAX_EDITS: usize = 100;
const MAX_NAME_BYTES: usize = 256;
const MAX_VALUE_BYTES: usize = 4096;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestHeaders(pub Vec<HeaderEdit>);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResponseHeaders(pub Vec<HeaderEdit>);

/// Removals take effect first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeaderEdit {
    /// In lower case.
    name: String,
    change: HeaderChange,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum HeaderChange {
    Set(String),
    /// Sets the value of a format string of Envoy. A user's text in it must have gone through `proto::literal`.
    SetFormat(String),
    Add(String),
    Remove,
}

impl HeaderEdit {
    /// Refuses what would make Envoy reject the whole route table. The error says how to fix it.
    pub fn new(name: &str, change: HeaderChange) -> Result<Self, &'static str> {
        if name.len() > MAX_NAME_BYTES {
            return Err("write a header's name in at most 256 bytes");
        }
        let name =
            http::HeaderName::try_from(name).or(Err("write a header's name in letters, digits and `-`"))?;
        if name == http::header::HOST {
            return Err("rewrite the host instead of changing the header `Host`");
        }
        if let HeaderChange::Set(value) | HeaderChange::SetFormat(value) | HeaderChange::Add(value) = &change
            && (value.len() > MAX_VALUE_BYTES || http::HeaderValue::from_bytes(value.as_bytes()).is_err())
        {
            return Err("write a header's value in at most 4096 bytes, without control characters");
        }
        Ok(Self { name: name.as_str().into(), change })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn is_add(&self) -> bool {
        matches!(self.change, HeaderChange::Add(_))
    }
}

impl Policy for RequestHeaders {
    const KEY: &'static str = "request_headers";
    const DESCRIPTION: &'static str = "Changes the headers that the backend gets.";
    const SCOPES: &'static [Scope] = &[Scope::Route, Scope::Defaults, Scope::Backend];

    type Format = HeaderEditsConfig;

    fn summary(&self) -> String {
        summary(&self.0)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
        check_order(route, |policy: &Self| &policy.0, fields, reader);
    }

    fn changed_request_headers(&self) -> Vec<&str> {
        self.0.iter().map(|edit| &*edit.name).collect()
    }

    fn size(&self) -> usize {
        size(&self.0)
    }

    fn apply_to_envoy_route(&self, EnvoyRoute { output, .. }: &mut EnvoyRoute<'_>) {
        apply(&self.0, &mut output.request_headers_to_add, &mut output.request_headers_to_remove);
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let Target::Backend(cluster) = target else { return };
        apply(&self.0, &mut cluster.request_headers_to_add, &mut cluster.request_headers_to_remove);
    }
}

impl Policy for ResponseHeaders {
    const KEY: &'static str = "response_headers";
    const DESCRIPTION: &'static str = "Changes the headers that the client gets.";
    const SCOPES: &'static [Scope] = &[Scope::Route, Scope::Defaults, Scope::Backend];
    const NEEDS_BACKEND: bool = false;

    type Format = HeaderEditsConfig;

    fn summary(&self) -> String {
        summary(&self.0)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
        check_order(route, |policy: &Self| &policy.0, fields, reader);
    }

    fn size(&self) -> usize {
        size(&self.0)
    }

    fn apply_to_envoy_route(&self, EnvoyRoute { output, .. }: &mut EnvoyRoute<'_>) {
        apply(&self.0, &mut output.response_headers_to_add, &mut output.response_headers_to_remove);
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let Target::Backend(cluster) = target else { return };
        apply(&self.0, &mut cluster.response_headers_to_add, &mut cluster.response_headers_to_remove);
    }
}

impl From<Vec<HeaderEdit>> for RequestHeaders {
    fn from(edits: Vec<HeaderEdit>) -> Self {
        Self(edits)
    }
}

impl From<Vec<HeaderEdit>> for ResponseHeaders {
    fn from(edits: Vec<HeaderEdit>) -> Self {
        Self(edits)
    }
}

/// Envoy applies a route's changes last, where anyone would expect its backend's to win.
fn check_order<P: Policy>(
    route: &Route,
    edits: fn(&P) -> &[HeaderEdit],
    fields: Fields,
    reader: &mut Reader,
) {
    let of_route = P::get(&route.policies).map(edits).unwrap_or_default();
    for edit in route.backends().iter().filter_map(|backend| P::get(&backend.policies)).flat_map(edits) {
        if of_route.iter().any(|other| other.name == edit.name && !(edit.is_add() && other.is_add())) {
            let problem = format!("both the route and a service change {}", quoted(&edit.name));
            let span = fields.key_span("to").unwrap_or(fields.span);
            reader.error(span, problem, "move the route's change to each service that needs it");
        }
    }
}

/// A value may be a credential, so only the names are shown.
fn summary(edits: &[HeaderEdit]) -> String {
    listed(edits.iter().map(|HeaderEdit { name, change }| match change {
        HeaderChange::Set(_) | HeaderChange::SetFormat(_) => format!("set {name}"),
        HeaderChange::Add(_) => format!("add {name}"),
        HeaderChange::Remove => format!("remove {name}"),
    }))
}

fn size(edits: &[HeaderEdit]) -> usize {
    size_of_parts(edits.iter().map(|HeaderEdit { name, change }| match change {
        HeaderChange::Set(value) | HeaderChange::SetFormat(value) | HeaderChange::Add(value) => {
            name.len() + value.len()
        }
        HeaderChange::Remove => name.len(),
    }))
}

fn apply(edits: &[HeaderEdit], to_add: &mut Vec<HeaderValueOption>, to_remove: &mut Vec<String>) {
    for HeaderEdit { name, change } in edits {
        let (action, value) = match change {
            HeaderChange::Set(value) => (HeaderAppendAction::OverwriteIfExistsOrAdd, literal(value)),
            HeaderChange::SetFormat(format) => {
                // Envoy sets nothing where the value comes out empty, which would let the sender's own pass.
                if !format.to_ascii_lowercase().contains(&format!("({name})")) {
                    to_remove.push(name.clone());
                }
                (HeaderAppendAction::OverwriteIfExistsOrAdd, format.clone())
            }
            HeaderChange::Add(value) => (HeaderAppendAction::AppendIfExistsOrAdd, literal(value)),
            HeaderChange::Remove => {
                to_remove.push(name.clone());
                continue;
            }
        };
        let keep_empty_value = value.is_empty();
        let header = HeaderValue { key: name.clone(), value, ..Default::default() };
        to_add.push(HeaderValueOption {
            header: Some(header),
            append_action: action.into(),
            keep_empty_value,
            ..Default::default()
        });
    }
}

#[derive(Debug, Default, Config)]
#[config(id = "header_edits", called = "a change of headers", build = Vec<HeaderEdit>)]
pub struct HeaderEditsConfig {
    /// Header values that overwrite any existing ones.
    #[key(format = MapOf<WithSpan<Text>, Text>)]
    set: Vec<(Spanned<String>, String)>,
    /// Header values to append to any existing ones.
    #[key(format = MapOf<WithSpan<Text>, Text>)]
    add: Vec<(Spanned<String>, String)>,
    /// Headers to remove, before any are set or added.
    #[key(format = List<WithSpan<Text>>)]
    remove: Vec<Spanned<String>>,
}

impl HeaderEditsConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Vec<HeaderEdit>> {
        let Self { set, add, remove } = self;
        if set.len() + add.len() + remove.len() > MAX_EDITS {
            let problem = format!("more than the limit of {MAX_EDITS} changes");
            return reader.refuse(fields.span, problem, "leave some to the backend");
        }
        let set = set.into_iter().map(|(name, value)| (name, HeaderChange::Set(value)));
        let add = add.into_iter().map(|(name, value)| (name, HeaderChange::Add(value)));
        let remove = remove.into_iter().map(|name| (name, HeaderChange::Remove));
        let mut edits = Vec::new();
        let mut already_set = HashSet::new();
        for (name, change) in set.chain(add).chain(remove) {
            let Some(edit) = checked_edit(&name, change, reader) else { continue };
            if matches!(edit.change, HeaderChange::Set(_)) && !already_set.insert(edit.name.clone()) {
                reader.error(
                    name.span,
                    "this header is set twice; letter case makes no difference",
                    "keep one",
                );
            }
            edits.push(edit);
        }
        Some(edits)
    }
}

fn checked_edit(name: &Spanned<String>, change: HeaderChange, reader: &mut Reader) -> Option<HeaderEdit> {
    let fix = match HeaderEdit::new(&name.value, change) {
        Ok(edit) => return Some(edit),
        Err(fix) => fix,
    };
    reader.refuse(name.span, format!("the header {} cannot be changed like this", quoted(&name.value)), fix)
}
