//! One Lua filter for the policies that Envoy has no filter for.
//!
//! Each such policy is a *step* of one script, which travels with the route table. A route has the settings of its
//! steps in its metadata, so no user's text is ever part of the script, and a route without steps runs no Lua.

use std::sync::{Arc, LazyLock};

use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption, Metadata};
use envoy_types::pb::envoy::config::route::v3::route_action::ClusterSpecifier;
use envoy_types::pb::envoy::config::route::v3::{RouteAction, RouteConfiguration};
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::{Lua, LuaPerRoute, lua_per_route::Override};
use envoy_types::pb::google::protobuf::{self, BoolValue, ListValue, Struct, value::Kind};
use serde_json::Value;
use steerway_model::Route;

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage, fingerprint};
use crate::policies::{
    affinity, attempts, client_identity, concurrency_limit, cookie_rewrite, error_service, forward_auth,
    header_templates, redirects, refusals, response_rewrite,
};
use crate::proto::{any, inline, literal};
use crate::template::Template;

const FILTER: &str = "steerway.script";
pub(crate) const STAGE: FilterStage = FilterStage::Authorization;

/// A Lua module that gets `variables.lua` as its argument, and returns a `Step`.
pub(crate) struct Step {
    pub(crate) name: &'static str,
    pub(crate) source: &'static str,
    /// The keys of the policies that may run it.
    pub(crate) keys: &'static [&'static str],
}

/// Fills in the templates that `format` was called for.
const VALUES: Step = Step { name: "values", source: include_str!("values.lua"), keys: &[] };

/// They run in this order, both for the request and for the response.
const STEPS: [&Step; 12] = [
    &refusals::STEP,
    &client_identity::STEP,
    &concurrency_limit::STEP,
    &response_rewrite::STEP,
    &cookie_rewrite::STEP,
    &error_service::STEP,
    &forward_auth::STEP,
    &VALUES,
    &affinity::STEP,
    &attempts::STEP,
    &redirects::STEP,
    &header_templates::STEP,
];

static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let module = |source: &str| format!("(function(...)\n{source}\nend)");
    let step = |step: &&Step| format!("{{ \"{}\", {}(variables) }},\n", step.name, module(step.source));
    let steps = format!(
        "local variables = {}()\nlocal STEPS = {{\n{}}}",
        module(include_str!("variables.lua")),
        STEPS.iter().map(step).collect::<String>()
    );
    let script = include_str!("main.lua").replacen("local STEPS = {}", &steps, 1);
    let lines = script.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--"));
    lines.collect::<Vec<_>>().join("\n")
});

pub(crate) fn filter() -> ChainFilter {
    // A step that changes a header must not lead to another route, whose guards have not run.
    let config = Lua { clear_route_cache: Some(BoolValue { value: false }), ..Default::default() };
    ChainFilter::disabled(STAGE, FILTER, &config)
}

pub(crate) fn has_steps(route: &Route) -> bool {
    let of_backends = route.backends().iter().flat_map(|backend| backend.policies.entries());
    let entries = route.policies.entries().iter().chain(of_backends);
    let mut keyless = entries.filter(|entry| entry.traits().is_keyless);
    keyless.any(|entry| STEPS.iter().any(|step| step.keys.contains(&entry.key)))
}

pub(crate) fn apply_to_route_table(routes: &[Arc<Route>], has_script: bool, table: &mut RouteConfiguration) {
    if has_script || routes.iter().any(|route| has_steps(route)) {
        let config =
            LuaPerRoute { r#override: inline(&SCRIPT).map(Override::SourceCode), ..Default::default() };
        table.typed_per_filter_config.insert(FILTER.into(), any(&config));
    }
}

impl Step {
    /// `settings` is an object. It is added to what other policies have given this step, and `null` is left out.
    pub(crate) fn run(&self, route: &mut EnvoyRoute<'_>, settings: Value) {
        route.enable_filter(FILTER);
        if self.source.contains("exchange.is_local") {
            add_details_header(route);
        }
        let steps = route.output.metadata.get_or_insert_default().filter_metadata.entry(FILTER.into());
        let all = steps.or_default().fields.entry(self.name.into()).or_default();
        match (&mut all.kind, to_protobuf(settings).kind) {
            (Some(Kind::StructValue(earlier)), Some(Kind::StructValue(more))) => {
                earlier.fields.extend(more.fields)
            }
            (unset, kind) => *unset = kind,
        }
    }
}

/// Lua cannot ask Envoy who made a response. The script reads this header, and removes it.
fn add_details_header(route: &mut EnvoyRoute<'_>) {
    let (key, value) = ("x-steerway-response-details".into(), "=%RESPONSE_CODE_DETAILS%".into());
    let option = HeaderValueOption {
        header: Some(HeaderValue { key, value, ..Default::default() }),
        append_action: HeaderAppendAction::OverwriteIfExistsOrAdd.into(),
        ..Default::default()
    };
    if route.action().is_some() && !route.output.response_headers_to_add.contains(&option) {
        route.output.response_headers_to_add.push(option);
    }
}

/// The key in the dynamic metadata under which the script leaves a template's value.
pub(crate) fn value_key(route: &mut EnvoyRoute<'_>, template: &Template) -> String {
    let key = fingerprint(template);
    VALUES.run(route, Value::from_iter([(key.clone(), template.to_script())]));
    key
}

/// A format string of Envoy that gives a template's value.
pub(crate) fn format(route: &mut EnvoyRoute<'_>, template: &Template) -> String {
    match template.as_text() {
        Some(text) => literal(text),
        None => format!("%DYNAMIC_METADATA({FILTER}:{})%", value_key(route, template)),
    }
}

/// Names a cluster that a step calls, in a field that Envoy ignores. The server then sends the route after the
/// cluster, and removes the cluster after the route.
pub(crate) fn refer_to(route: &mut EnvoyRoute<'_>, step: &Step, cluster: &str) {
    let cluster_specifier = Some(ClusterSpecifier::Cluster(cluster.into()));
    let references = &mut route.output.metadata.get_or_insert_default().typed_filter_metadata;
    references.insert(
        format!("{FILTER}.{}", step.name),
        any(&RouteAction { cluster_specifier, ..Default::default() }),
    );
}

fn to_protobuf(value: Value) -> protobuf::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(flag),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Value::String(text) => Kind::StringValue(text),
        Value::Array(items) => {
            Kind::ListValue(ListValue { values: items.into_iter().map(to_protobuf).collect() })
        }
        Value::Object(entries) => {
            let set = entries.into_iter().filter(|(_, value)| !value.is_null());
            Kind::StructValue(Struct { fields: set.map(|(key, value)| (key, to_protobuf(value))).collect() })
        }
    };
    protobuf::Value { kind: Some(kind) }
}

/// For a variant of a route that does not run the script.
pub(crate) fn remove_steps(metadata: &mut Metadata) {
    metadata.filter_metadata.remove(FILTER);
    metadata.typed_filter_metadata.retain(|name, _| !name.starts_with(FILTER));
}
