//! The `routes` of a listener or of a service.

use std::collections::HashMap;

use steerway_model::config::formats::{Boolean, Choice, Identifier, List, Spanned};
use steerway_model::config::{
    Config, Definitions, Fields, Format, Json, Node, Reader, Section, TextFormat, Value, quoted,
};
use steerway_model::validate::InvalidValue;
use steerway_model::{Action, Backend, DirectResponse, Match, Name, Policies, Redirect, Route};
use steerway_policy::RoutePolicies;
use steerway_policy::rewrite::NewPath;

use super::backends::Backends;
use super::matching::{MatchConfig, exclude_http_keys};
use super::redirect::RedirectConfig;
use super::respond::Respond;

#[derive(Default, Config)]
#[config(id = "route", called = "a route", prepare, build = Route)]
struct RouteConfig {
    /// What logs, traces and `explain` call the route. Default: `route/` and its place in the list, from 0.
    #[key(format = RouteName)]
    name: Option<Name>,
    /// The requests that the route matches. Default: all.
    #[key(format = MatchConfig)]
    r#match: Option<Match>,
    /// A service, or a map of services to weights.
    #[key(format = Backends)]
    to: Option<Vec<Backend>>,
    /// In place of `to`: sends the client elsewhere.
    #[key(format = RedirectConfig)]
    redirect: Option<Redirect>,
    /// In place of `to`: answers with this status, or with `{status, body}`.
    #[key(format = Respond)]
    respond: Option<DirectResponse>,
    #[key(flatten = RoutePolicies)]
    policies: Policies,
}

impl RouteConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        exclude_http_keys::<Self>(&["name", "match", "to"], fields, reader);
        let Some(action @ ("redirect" | "respond")) = reader.one_of(fields, &["to", "redirect", "respond"])
        else {
            reader.require(*fields, "to", "SERVICE");
            return;
        };
        let is_off = |key| fields.get(key).and_then(Node::scalar).and_then(Boolean::find) == Some(false);
        for key in RoutePolicies::keys_that_need_a_backend().filter(|key| !is_off(key)) {
            reader.forbid(
                *fields,
                key,
                &format!("does nothing beside `{action}`"),
                "remove it: no backend is asked",
            );
        }
        if reader.context.section == Section::GrpcRoutes {
            let problem =
                format!("gRPC clients cannot honour `{action}`: such a call fails with UNAVAILABLE");
            reader.warn(fields.value_span(action), problem, "to send it elsewhere, write `to`");
        }
    }

    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Route> {
        let Self { name, r#match: matches, to, redirect, respond, policies } = self;
        let has_invalid_match = matches.is_none() && fields.has("match");
        let action =
            to.map(Action::Forward).or(redirect.map(Action::Redirect)).or(respond.map(Action::Respond));
        let is_valid = action.is_some() && !has_invalid_match;
        // An invalid route is put together too, so that its other keys are checked in the same run.
        let route = Route {
            name: name.unwrap_or_default(),
            origin: reader.origin(fields.span),
            matches: matches.unwrap_or_default(),
            action: action.unwrap_or(Action::FAIL_CLOSED),
            policies,
        };
        NewPath::validate_for_match(&route.matches.path, fields.nested("redirect"), reader);
        steerway_policy::validate_on_route(&route, fields, reader);
        is_valid.then_some(route)
    }
}

struct RouteName;

impl TextFormat for RouteName {
    type Value = Name;

    fn parse(name: &str) -> Result<Name, InvalidValue> {
        if name.contains('/') {
            return Err(InvalidValue::new(
                "only the names that Steerway gives to routes have a `/`",
                "use `-` or `.`",
            ));
        }
        Identifier::parse(name)
    }
}

/// Numbers the routes of each host apart, so that a new host renames no route and Envoy is sent no other host.
#[derive(Default)]
struct DefaultNames(HashMap<String, usize>);

impl DefaultNames {
    fn next(&mut self, route: &Node) -> Name {
        let hosts = Fields::of(route).and_then(|fields| fields.nested("match")?.get("hosts"));
        let first = hosts.and_then(|hosts| match &hosts.value {
            Value::List(hosts) => hosts.first()?.scalar(),
            _ => hosts.scalar(),
        });
        let list = first.map_or("route".into(), |host| format!("route/{}", host.to_ascii_lowercase()));
        let count = self.0.entry(list.clone()).or_default();
        *count += 1;
        format!("{list}/{}", *count - 1).into()
    }
}

pub(super) struct Routes;

impl Format for Routes {
    type Value = Vec<Spanned<Route>>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self::Value> {
        let mut routes = Vec::new();
        let mut catch_all_line = None;
        let mut lines_by_name = HashMap::new();
        let listener = reader.context.owner.clone();
        let mut default_names = DefaultNames::default();
        for item in reader.list(node)?.iter() {
            let diagnostics_before = reader.diagnostics.len();
            let written = Fields::of(item).and_then(|fields| fields.get("name")?.scalar());
            let default_name = default_names.next(item);
            let name = written.map_or(default_name, Name::from);
            reader.context.owner = format!("{listener} {name}").into();
            let route = RouteConfig::read(item, reader);
            reader.context.owner = listener.clone();
            if let Some(line) = written.and_then(|name| lines_by_name.insert(name, item.span.line)) {
                reader.error(
                    item.span,
                    format!("the route on line {line} is called {} too", quoted(&name)),
                    "rename one",
                );
            }
            let Some(route) = route else { continue };
            if let Some(line) = catch_all_line {
                let problem = format!("no request gets here: the route on line {line} takes them all");
                reader.warn(item.span, problem, "move this route above that one");
            } else if route.matches.is_catch_all()
                && !(reader.context.is_behind_proxies && route.is_https_redirect())
                && reader.diagnostics.len() == diagnostics_before
                && reader.context.section != Section::TcpListener
            {
                catch_all_line = Some(item.span.line);
            }
            routes.push(Spanned { span: item.span, value: Route { name, ..route } });
        }
        Some(routes)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        List::<RouteConfig>::schema(definitions)
    }
}
