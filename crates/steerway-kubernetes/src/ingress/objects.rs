//! Ingress and IngressClass.

use serde::de::IgnoredAny;

use super::annotations::{self, Options};
use super::paths;
use crate::foreign::{self, AccessRule};
use crate::object::{Kind, Meta, Resource};
use crate::wire;
use steerway_model::{Host, HostPattern, Name, Origin, PathMatch};

/// Each is an Event, and one Ingress must not hold up the status of the rest.
const MAX_ERRORS: usize = 64;

#[derive(Clone, PartialEq)]
pub(super) struct Ingress {
    /// The name and the origin of each of its routes.
    pub(super) route_name: Name,
    pub(super) origin: Origin,
    pub(super) class: Option<String>,
    pub(super) rules: Vec<Rule>,
    /// Also those that have no paths.
    pub(super) hosts: Vec<HostPattern>,
    pub(super) default_backend: Option<IngressBackend>,
    /// A host, or any, and the Secret for it.
    pub(super) tls: Vec<(Option<HostPattern>, Name)>,
    pub(super) options: Options,
    pub(super) access_rules: Vec<AccessRule>,
    /// In place of `rules` while one of those restricts access.
    pub(super) closed_rules: Vec<ClosedRule>,
    pub(super) has_regex_paths: bool,
    pub(super) is_canary: bool,
    /// In its status.
    pub(super) addresses: Vec<Host>,
    /// The reason and the message of each.
    pub(super) flaws: Vec<(&'static str, String)>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Rule {
    pub(super) host: Option<HostPattern>,
    pub(super) path: PathMatch,
    pub(super) backend: IngressBackend,
}

/// Takes all that a rule may have taken under its own controller, so that none of it goes to a wider route.
#[derive(Clone, PartialEq)]
pub(super) struct ClosedRule {
    pub(super) host: Option<HostPattern>,
    /// As it is written.
    pub(super) length: usize,
    /// Steerway's own reading, unless the path may be a pattern or is not valid.
    pub(super) plain: Option<PathMatch>,
    pub(super) widest: PathMatch,
}

#[derive(Clone, PartialEq)]
pub(super) enum IngressBackend {
    Service(Name, wire::BackendPort),
    Resource,
}

impl IngressBackend {
    fn of(backend: wire::Backend) -> Self {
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
                let path = paths::read(&text, &path_type);
                if !foreign.access_rules.is_empty() {
                    closed_rules.push(ClosedRule {
                        host: host.clone(),
                        length: text.len(),
                        plain: path.clone().ok().filter(|_| !paths::may_be_a_pattern(&text)),
                        widest: paths::widest_reading(&text),
                    });
                }
                match path {
                    Ok(path) => {
                        rules.push(Rule { host: host.clone(), path, backend: IngressBackend::of(backend) })
                    }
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
        let mut default_backend = spec.default_backend.map(IngressBackend::of);
        if foreign.is_canary {
            (rules, closed_rules, default_backend) = Default::default();
            let message = "a canary is not served, since it would take all requests, without the main Ingress's access rules; use the weights of an HTTPRoute";
            flaws.insert(0, ("UnsupportedAnnotation", message.into()));
        }
        let unsupported = |key| format!("the annotation {key} is ignored: Steerway does not support it");
        flaws.extend(foreign.ignored.into_iter().map(|key| ("UnsupportedAnnotation", unsupported(key))));
        flaws.truncate(MAX_ERRORS);
        Self {
            route_name: format!("ingress/{}", meta.key()).into(),
            origin: Origin::object(format_args!("Ingress {}", meta.key())),
            class: annotations::class(&meta.annotations).or(spec.ingress_class_name),
            addresses: status.addresses(),
            access_rules: foreign.access_rules,
            has_regex_paths: foreign.has_regex_paths,
            is_canary: foreign.is_canary,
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
