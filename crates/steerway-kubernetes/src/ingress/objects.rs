//! Ingress and IngressClass.

use std::collections::BTreeSet;

use serde::de::IgnoredAny;
use steerway_model::{Host, HostPattern, Name, Origin, PathMatch};

use super::annotations::{self, IngressOptions};
use super::index::HostKey;
use super::paths;
use crate::object::{ApiResource, ObjectKind, ObjectMeta};
use crate::third_party::{self, AccessRule};
use crate::wire;

/// Each warning becomes an Event, and one Ingress must not delay the status of the others.
const MAX_WARNINGS: usize = 64;

#[derive(Clone, PartialEq)]
pub(super) struct Ingress {
    /// The name and the origin of each of its routes.
    pub(super) route_name: Name,
    pub(super) origin: Origin,
    pub(super) class: Option<String>,
    pub(super) rules: Vec<PathRule>,
    /// The hosts of all rules, also of those without paths.
    pub(super) hosts: Vec<HostPattern>,
    pub(super) default_backend: Option<IngressBackend>,
    /// A host, or `None` for any, and the name of its Secret.
    pub(super) tls: Vec<(Option<HostPattern>, Name)>,
    pub(super) options: IngressOptions,
    pub(super) access_rules: Vec<AccessRule>,
    /// These replace `rules` while an access rule restricts access.
    pub(super) blocked_rules: Vec<BlockedRule>,
    pub(super) has_regex_paths: bool,
    pub(super) is_canary: bool,
    /// The addresses in the Ingress's status.
    pub(super) addresses: Vec<Host>,
    /// The reason and the message of each warning.
    pub(super) warnings: Vec<(&'static str, String)>,
}

#[derive(Clone, PartialEq)]
pub(super) struct PathRule {
    pub(super) host: Option<HostPattern>,
    pub(super) path: PathMatch,
    pub(super) backend: IngressBackend,
}

/// Matches every request that a rule may have matched under its own controller, so that none goes to a wider route.
#[derive(Clone, PartialEq)]
pub(super) struct BlockedRule {
    pub(super) host: Option<HostPattern>,
    /// The length of the path as written.
    pub(super) length: usize,
    /// Steerway's own match, unless the path may be a pattern or is not valid.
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

impl Ingress {
    /// The hosts that it adds anything to.
    pub(super) fn host_keys(&self) -> BTreeSet<HostKey> {
        let of_rules = self.rules.iter().map(|rule| &rule.host);
        let others =
            self.blocked_rules.iter().map(|rule| &rule.host).chain(self.tls.iter().map(|(host, _)| host));
        let mut keys: BTreeSet<_> = of_rules.chain(others).cloned().collect();
        keys.extend(self.hosts.iter().cloned().map(Some));
        if self.default_backend.is_some() || keys.is_empty() {
            keys.insert(None);
        }
        keys
    }
}

fn host_pattern(host: String) -> Option<HostPattern> {
    (!host.is_empty()).then(|| HostPattern(host.to_ascii_lowercase()))
}

impl ObjectKind for Ingress {
    type Wire = wire::Ingress;

    const RESOURCE: ApiResource = ApiResource::new("networking.k8s.io/v1", "Ingress", "ingresses");

    fn from_wire(meta: &ObjectMeta, wire::Ingress { spec, status }: Self::Wire) -> Self {
        let (options, invalid) = annotations::read(&meta.annotations);
        let third_party = third_party::read(&meta.annotations, annotations::is_supported);
        let mut warnings: Vec<_> =
            invalid.into_iter().map(|message| ("InvalidAnnotation", message)).collect();
        let mut rules = Vec::new();
        let mut blocked_rules = Vec::new();
        let mut hosts = Vec::new();
        for rule in spec.rules {
            let host = host_pattern(rule.host);
            for wire::HttpPath { path: text, path_type, backend } in rule.http.paths {
                let path = paths::read(&text, &path_type);
                if !third_party.access_rules.is_empty() {
                    blocked_rules.push(BlockedRule {
                        host: host.clone(),
                        length: text.len(),
                        plain: if paths::may_be_a_pattern(&text) { None } else { path.clone().ok() },
                        widest: paths::widest_match(&text),
                    });
                }
                match path {
                    Ok(path) => rules.push(PathRule {
                        host: host.clone(),
                        path,
                        backend: IngressBackend::of(backend),
                    }),
                    Err(cause) => {
                        warnings.push(("InvalidPath", format!("the path `{text}` is ignored: {cause}")))
                    }
                }
            }
            hosts.extend(host);
        }
        let mut tls = Vec::new();
        for wire::IngressTls { mut hosts, secret_name } in spec.tls {
            if secret_name.is_empty() {
                warnings.push(("InvalidSecret", "an entry of `tls` is ignored: give it a secretName".into()));
                continue;
            }
            if hosts.is_empty() {
                hosts.push(String::new());
            }
            tls.extend(hosts.into_iter().map(|host| (host_pattern(host), secret_name.clone())));
        }
        let mut default_backend = spec.default_backend.map(IngressBackend::of);
        if third_party.is_canary {
            rules = Vec::new();
            blocked_rules = Vec::new();
            default_backend = None;
            let message = "a canary is not served, since it would take all requests, without the main Ingress's access rules; use the weights of an HTTPRoute";
            warnings.insert(0, ("UnsupportedAnnotation", message.into()));
        }
        let unsupported = |key| format!("the annotation {key} is ignored: Steerway does not support it");
        warnings
            .extend(third_party.ignored.into_iter().map(|key| ("UnsupportedAnnotation", unsupported(key))));
        if let Some(&(reason, _)) = warnings.get(MAX_WARNINGS) {
            let more = warnings.len() - MAX_WARNINGS;
            warnings.truncate(MAX_WARNINGS);
            warnings.push((
                reason,
                format!("only its first {MAX_WARNINGS} warnings are shown, and it has {more} more"),
            ));
        }
        Self {
            route_name: format!("ingress/{}", meta.key()).into(),
            origin: Origin::object(format_args!("Ingress {}", meta.key())),
            class: annotations::class(&meta.annotations).or(spec.ingress_class_name),
            addresses: status.addresses(),
            access_rules: third_party.access_rules,
            has_regex_paths: third_party.has_regex_paths,
            is_canary: third_party.is_canary,
            default_backend,
            rules,
            blocked_rules,
            hosts,
            tls,
            options,
            warnings,
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct IngressClass {
    pub(super) is_default: bool,
}

impl ObjectKind for IngressClass {
    type Wire = IgnoredAny;

    const RESOURCE: ApiResource = ApiResource::new("networking.k8s.io/v1", "IngressClass", "ingressclasses");

    fn from_wire(meta: &ObjectMeta, _: IgnoredAny) -> Self {
        let value = meta.annotations.get("ingressclass.kubernetes.io/is-default-class");
        Self { is_default: value.is_some_and(|value| value == "true") }
    }
}
