//! Ingress and IngressClass.

use serde::de::IgnoredAny;

use super::annotations::{self, Options};
use super::foreign::{self, AccessRule};
use crate::model::{Host, HostPattern, Name, PathMatch};
use crate::source::checks::pattern;
use crate::source::kubernetes::object::{Kind, Meta, Resource};
use crate::source::kubernetes::wire;

/// As in Contour, these make a path of the type ImplementationSpecific a regex.
const REGEX_SIGNS: [char; 6] = ['^', '+', '*', '[', ']', '%'];
/// In a regex, the first of these ends the start that is plain text.
const REGEX_SYNTAX: [char; 11] = ['\\', '.', '+', '*', '?', '(', '|', '[', '{', '$', '%'];
/// Each is an Event, and one Ingress must not hold up the status of the rest.
const MAX_ERRORS: usize = 64;

#[derive(Clone, PartialEq)]
pub(super) struct Ingress {
    pub(super) class: Option<String>,
    pub(super) rules: Vec<Rule>,
    /// Also those that have no paths.
    pub(super) hosts: Vec<HostPattern>,
    pub(super) default_backend: Option<Backend>,
    /// A host, or any, and the Secret for it.
    pub(super) tls: Vec<(Option<HostPattern>, Name)>,
    pub(super) options: Options,
    pub(super) access_rules: Vec<AccessRule>,
    /// In place of `rules` while one of those restricts access. They take at least the same requests.
    pub(super) closed_rules: Vec<Rule>,
    /// In its status.
    pub(super) addresses: Vec<Host>,
    /// The reason and the message of each.
    pub(super) flaws: Vec<(&'static str, String)>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Rule {
    pub(super) host: Option<HostPattern>,
    pub(super) path: PathMatch,
    pub(super) backend: Backend,
}

#[derive(Clone, PartialEq)]
pub(super) enum Backend {
    Service(Name, wire::BackendPort),
    Resource,
}

impl Backend {
    fn of(backend: wire::IngressBackend) -> Self {
        backend.service.map_or(Self::Resource, |service| Self::Service(service.name, service.port))
    }
}

fn host_pattern(host: String) -> Option<HostPattern> {
    (!host.is_empty()).then(|| HostPattern(host.to_ascii_lowercase()))
}

impl Kind for Ingress {
    type Wire = wire::Ingress;

    const RESOURCE: Resource = Resource::new("networking.k8s.io/v1", "Ingress", "ingresses");

    fn keep(meta: &Meta, wire::Ingress { spec, status }: Self::Wire) -> Self {
        let (options, invalid) = annotations::read(&meta.annotations);
        let foreign = foreign::read(&meta.annotations, annotations::is_supported);
        let mut flaws: Vec<_> = invalid.into_iter().map(|message| ("InvalidAnnotation", message)).collect();
        let (mut rules, mut closed_rules, mut hosts) = (Vec::new(), Vec::new(), Vec::new());
        for rule in spec.rules {
            let host = host_pattern(rule.host);
            for wire::HttpPath { path: text, path_type, backend } in rule.http.paths {
                let rule = |path| Rule { host: host.clone(), path, backend: Backend::of(backend.clone()) };
                let path = path(&text, &path_type);
                if !foreign.access_rules.is_empty() {
                    closed_rules.extend(closed_paths(&text, &path, foreign.has_regex_paths).map(rule));
                }
                match path {
                    Ok(path) => rules.push(rule(path)),
                    Err(cause) => {
                        flaws.push(("InvalidPath", format!("the path `{text}` is ignored: {cause}")))
                    }
                }
            }
            hosts.extend(host);
        }
        let mut tls = Vec::new();
        for wire::IngressTls { mut hosts, secret_name } in spec.tls {
            if secret_name.is_empty() {
                flaws.push(("InvalidSecret", "an entry of `tls` is ignored: give it a secretName".into()));
                continue;
            }
            hosts.extend(hosts.is_empty().then(String::new));
            tls.extend(hosts.into_iter().map(|host| (host_pattern(host), secret_name.clone())));
        }
        let mut default_backend = spec.default_backend.map(Backend::of);
        if foreign.is_canary {
            (rules, closed_rules, default_backend) = Default::default();
            let message = "a canary is not served, since it would take all requests, without the main Ingress's access rules; use the weights of an HTTPRoute";
            flaws.insert(0, ("UnsupportedAnnotation", message.into()));
        }
        let unsupported = |key| format!("the annotation {key} is ignored: Steerway does not support it");
        flaws.extend(foreign.ignored.into_iter().map(|key| ("UnsupportedAnnotation", unsupported(key))));
        flaws.truncate(MAX_ERRORS);
        Self {
            class: annotations::class(&meta.annotations).or(spec.ingress_class_name),
            addresses: status.addresses(),
            access_rules: foreign.access_rules,
            default_backend,
            rules,
            closed_rules,
            hosts,
            tls,
            options,
            flaws,
        }
    }
}

/// What every path that a regex matches starts with.
pub(super) fn plain_start(regex: &str) -> &str {
    regex.split(|c: char| REGEX_SYNTAX.contains(&c) || !c.is_ascii_graphic()).next().unwrap_or_default()
}

/// All that a path may have meant to its own controller, so that none of it goes to a wider route.
fn closed_paths(
    text: &str,
    ours: &Result<PathMatch, String>,
    is_nginx_regex: bool,
) -> impl Iterator<Item = PathMatch> {
    let plain_start = plain_start(text);
    let wider = if ours.is_err() || is_nginx_regex && plain_start != text {
        let any_start = |regex: &str| format!("(?i)(?:{regex}).*");
        let forms = [any_start(text), any_start(&regex::escape(plain_start))];
        let valid = forms.into_iter().find(|regex| pattern::check(regex).is_ok());
        Some(PathMatch::Regex(valid.unwrap_or(".*".into())))
    } else {
        (is_nginx_regex && !text.is_empty()).then(|| PathMatch::Prefix(text.into()))
    };
    ours.clone().ok().into_iter().chain(wider)
}

fn path(text: &str, path_type: &str) -> Result<PathMatch, String> {
    if path_type == "ImplementationSpecific" && text.contains(REGEX_SIGNS) {
        pattern::check(text)
            .map_err(|cause| format!("it is not a valid regex: {cause}; {}", pattern::MEND))?;
        return Ok(PathMatch::Regex(text.into()));
    }
    if !text.bytes().all(|byte| byte.is_ascii_graphic()) || text.contains(['?', '#']) {
        return Err("leave out the query, and percent-encode spaces and all that is not ASCII".into());
    }
    Ok(match path_type {
        _ if text.is_empty() => PathMatch::default(),
        "Exact" => PathMatch::Exact(text.into()),
        "Prefix" => PathMatch::segments(text),
        _ => PathMatch::Prefix(text.into()),
    })
}

#[derive(Clone, PartialEq)]
pub(super) struct Class {
    pub(super) is_default: bool,
}

impl Kind for Class {
    type Wire = IgnoredAny;

    const RESOURCE: Resource = Resource::new("networking.k8s.io/v1", "IngressClass", "ingressclasses");

    fn keep(meta: &Meta, _: IgnoredAny) -> Self {
        let value = meta.annotations.get("ingressclass.kubernetes.io/is-default-class");
        Self { is_default: value.is_some_and(|value| value == "true") }
    }
}
