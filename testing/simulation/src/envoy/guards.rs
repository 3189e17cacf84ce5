//! Which clients an Envoy lets through a route, by its own reading of the route and of the filter for addresses.

use std::collections::BTreeSet;
use std::net::IpAddr;

use anyhow::{Context, Result, bail};
use envoy_types::pb::envoy::config::core::v3::{
    TypedExtensionConfig, data_source, substitution_format_string::Format,
};
use envoy_types::pb::envoy::config::rbac::v3::{Principal, principal::Identifier, rbac::Action};
use envoy_types::pb::envoy::config::route::v3::Route;
use envoy_types::pb::envoy::extensions::common::matching::v3::ExtensionWithMatcher;
use envoy_types::pb::envoy::extensions::filters::common::set_filter_state::v3::filter_state_value::{
    Key, Value,
};
use envoy_types::pb::envoy::extensions::filters::http::composite::v3::ExecuteFilterAction;
use envoy_types::pb::envoy::extensions::filters::http::fault::v3::HttpFault;
use envoy_types::pb::envoy::extensions::filters::http::rbac::v3::Rbac;
use envoy_types::pb::envoy::extensions::filters::http::set_filter_state::v3::Config as SetFilterState;
use envoy_types::pb::google::protobuf::Any;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::{
    MatcherType, matcher_tree::TreeType, on_match::OnMatch,
};
use prost::{Message, Name};
use steerway_client::Resource;

use crate::desired_config::CLIENTS;

pub(super) const ADDRESS_FILTER: &str = "steerway.addresses";
const SELECTOR: &str = "steerway.select";

fn unpack<M: Message + Default>(any: Option<&Any>) -> Result<M> {
    Ok(M::decode(&*any.context("a filter has no configuration")?.value)?)
}

/// `filter` is the ECDS resource. Without it, the listener is still warming and takes no request.
pub(super) fn admitted_clients(route: &Route, filter: Option<&Resource>) -> Result<BTreeSet<IpAddr>> {
    let Some(filter) = filter else { return Ok([].into()) };
    // The listener has the filter disabled.
    if !route.typed_per_filter_config.contains_key(ADDRESS_FILTER) {
        return Ok(CLIENTS.into());
    }
    let Some(executed) = executed_filter(filter, selected_instance(route)?)? else {
        return Ok(CLIENTS.into());
    };
    if executed.type_url == HttpFault::type_url() {
        return Ok([].into());
    }
    let rules = unpack::<Rbac>(Some(&executed))?.rules.context("the filter has no rules")?;
    let mut admitted = BTreeSet::new();
    for client in CLIENTS {
        let principals = rules.policies.values().flat_map(|policy| &policy.principals);
        let matched = principals.map(|principal| matches(principal, client)).collect::<Result<Vec<_>>>()?;
        if matched.contains(&true) == (rules.action() == Action::Allow) {
            admitted.insert(client);
        }
    }
    Ok(admitted)
}

/// What the route puts into the filter state for the filter.
fn selected_instance(route: &Route) -> Result<Option<String>> {
    let Some(selector) = route.typed_per_filter_config.get(SELECTOR) else { return Ok(None) };
    let mut values = unpack::<SetFilterState>(Some(selector))?.on_request_headers.into_iter();
    let own = values.find(|value| value.key == Some(Key::ObjectKey(ADDRESS_FILTER.into())));
    if let Some(Value::FormatString(text)) = own.and_then(|value| value.value)
        && let Some(Format::TextFormatSource(source)) = text.format
        && let Some(data_source::Specifier::InlineString(name)) = source.specifier
    {
        return Ok(Some(name));
    }
    Ok(None)
}

/// The filter that the composite filter runs for this instance, if any.
fn executed_filter(composite: &Resource, instance: Option<String>) -> Result<Option<Any>> {
    let config = TypedExtensionConfig::decode(composite.as_bytes())?.typed_config;
    let matcher = unpack::<ExtensionWithMatcher>(config.as_ref())?.xds_matcher.unwrap_or_default();
    let mut matched = None;
    if let Some(MatcherType::MatcherTree(tree)) = matcher.matcher_type
        && let Some(TreeType::ExactMatchMap(mut instances)) = tree.tree_type
    {
        matched = instance.and_then(|name| instances.map.remove(&name));
    }
    let Some(OnMatch::Action(action)) =
        matched.or(matcher.on_no_match.map(|other| *other)).and_then(|one| one.on_match)
    else {
        return Ok(None);
    };
    if action.typed_config.as_ref().is_some_and(|any| any.type_url != ExecuteFilterAction::type_url()) {
        return Ok(None);
    }
    Ok(unpack::<ExecuteFilterAction>(action.typed_config.as_ref())?
        .typed_config
        .and_then(|filter| filter.typed_config))
}

fn matches(principal: &Principal, client: IpAddr) -> Result<bool> {
    let each = |ids: &[Principal]| ids.iter().map(|id| matches(id, client)).collect::<Result<Vec<_>>>();
    Ok(match &principal.identifier {
        Some(Identifier::Any(_)) => true,
        Some(Identifier::AndIds(set)) => !each(&set.ids)?.contains(&false),
        Some(Identifier::OrIds(set)) => each(&set.ids)?.contains(&true),
        Some(Identifier::NotId(other)) => !matches(other, client)?,
        // The files name single addresses.
        Some(Identifier::RemoteIp(range)) => range.address_prefix == client.to_string(),
        other => bail!("the model does not know the principal {other:?}"),
    })
}
