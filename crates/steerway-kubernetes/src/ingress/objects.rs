//! Ingress and IngressClass.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde::de::IgnoredAny;
use steerway_model::{Host, HostPattern, Name, Origin};

use super::annotations::{self, IngressOptions};
use super::index::HostKey;
use super::paths::{Reading, RulePath};
use crate::nginx::{self, Annotations, HostAnnotations};
use crate::object::{ApiResource, Object, ObjectKind, ObjectMeta};
use crate::settings::IngressDefaults;
use crate::third_party::{self, AccessRule};
use crate::warning::ObjectWarning;
use crate::wire;

/// Each alias gets a route for each path.
const MAX_ALIAS_ROUTES: usize = 10_000;

/// Each warning becomes an Event, and one Ingress must not delay the status of the others.
const MAX_WARNINGS: usize = 64;

#[derive(Clone, PartialEq)]
pub(crate) struct Ingress {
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
    /// Whether an entry of `tls` has no Secret, and so asks for the default certificate.
    pub(super) has_tls_without_secret: bool,
    nginx: Option<Arc<Annotations>>,
    /// Whether a controller other than ingress-nginx may read all paths of its hosts as regexes.
    pub(super) has_regex_paths: bool,
    /// Whether it is the canary of a controller other than ingress-nginx.
    pub(super) is_canary: bool,
    /// The addresses in the Ingress's status.
    pub(super) addresses: Vec<Host>,
    /// The reason and the message of each warning about Contour's annotations.
    warnings: Vec<(&'static str, String)>,
    /// The keys of other controllers' annotations that restrict nothing.
    ignored_annotations: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct PathRule {
    pub(super) host: Option<HostPattern>,
    pub(super) path: RulePath,
    pub(super) backend: IngressBackend,
}

#[derive(Clone, PartialEq)]
pub(super) enum IngressBackend {
    Service(Name, wire::BackendPort),
    Resource,
    /// ingress-nginx's own default backend.
    NotFound,
}

impl IngressBackend {
    fn of(backend: wire::Backend) -> Self {
        backend.service.map_or(Self::Resource, |service| Self::Service(service.name, service.port))
    }

    /// The Service and its port, as they are written.
    pub(super) fn names(&self) -> (&str, String) {
        let Self::Service(name, port) = self else { return ("", String::new()) };
        (name, port.number.map(|number| number.to_string()).or(port.name.clone()).unwrap_or_default())
    }
}

impl Ingress {
    /// The hosts that it adds anything to.
    pub(super) fn host_keys(&self) -> BTreeSet<HostKey> {
        let of_rules = self.rules.iter().map(|rule| &rule.host);
        let mut keys: BTreeSet<_> = of_rules.chain(self.tls.iter().map(|(host, _)| host)).cloned().collect();
        keys.extend(self.hosts.iter().cloned().map(Some));
        if self.default_backend.is_some() || keys.is_empty() {
            keys.insert(None);
        }
        keys
    }

    /// The other names that it gives its hosts.
    pub(super) fn alias_keys(&self) -> BTreeSet<HostKey> {
        let HostAnnotations { aliases, redirects_www, .. } = &self.nginx().host;
        let aliases = if self.hosts.is_empty() { &[] } else { &aliases[..] };
        let twins = if *redirects_www { &self.hosts[..] } else { &[] }.iter().filter_map(www_twin);
        aliases.iter().cloned().chain(twins).map(Some).collect()
    }

    /// Its annotations for ingress-nginx.
    pub(super) fn nginx(&self) -> &Annotations {
        static NONE: LazyLock<Annotations> = LazyLock::new(Annotations::default);
        self.nginx.as_deref().unwrap_or(&NONE)
    }
}

/// The host with `www.` if it has none, and without it if it has.
pub(super) fn www_twin(host: &HostPattern) -> Option<HostPattern> {
    let twin = host.0.strip_prefix("www.").map_or_else(|| format!("www.{}", host.0), Into::into);
    (!host.is_wildcard()).then_some(HostPattern(twin))
}

/// Those that follow from the Ingress alone.
pub(super) fn warnings(ingress: &Object<Ingress>, defaults: IngressDefaults) -> BTreeSet<ObjectWarning> {
    let body = &ingress.body;
    let findings = body.nginx().outcomes.findings("annotation", nginx::PREFIX).into_iter();
    let mut all: Vec<_> = findings
        .map(|found| ObjectWarning::of(ingress, found.reason, &found.message).about(found.key))
        .collect();
    all.extend(body.warnings.iter().map(|(reason, message)| ObjectWarning::of(ingress, reason, message)));
    if body.has_tls_without_secret && defaults == IngressDefaults::Steerway {
        all.push(ObjectWarning::of(
            ingress,
            "InvalidSecret",
            "an entry of `tls` is ignored: give it a secretName",
        ));
    }
    // A canary's paths only name those of other Ingresses.
    let rules = if body.nginx().canary.is_none() { &body.rules[..] } else { &[] };
    for PathRule { path, .. } in rules {
        let is_regex = body.nginx().makes_regexes(path.text_or_root());
        if let Err(cause) =
            path.read(if is_regex { Reading::Regex } else { Reading::without_regexes(defaults) })
        {
            all.push(ObjectWarning::of(
                ingress,
                "InvalidPath",
                &format!("the path `{}` is ignored: {cause}", path.text),
            ));
        }
    }
    let unsupported = |key: &String| {
        let message = format!("the annotation {key} is ignored: Steerway does not support it");
        ObjectWarning::of(ingress, "UnsupportedAnnotation", &message).about(key.clone())
    };
    all.extend(body.ignored_annotations.iter().map(unsupported));
    if let Some(reason) = all.get(MAX_WARNINGS).map(|first_hidden| first_hidden.reason) {
        let more = all.len() - MAX_WARNINGS;
        all.truncate(MAX_WARNINGS);
        let message = format!("only its first {MAX_WARNINGS} warnings are shown, and it has {more} more");
        all.push(ObjectWarning::of(ingress, reason, &message));
    }
    all.into_iter().collect()
}

fn host_pattern(host: String) -> Option<HostPattern> {
    (!host.is_empty()).then(|| HostPattern(host.to_ascii_lowercase()))
}

impl ObjectKind for Ingress {
    type Wire = wire::Ingress;

    const RESOURCE: ApiResource = ApiResource::new("networking.k8s.io/v1", "Ingress", "ingresses");

    fn from_wire(meta: &ObjectMeta, wire::Ingress { spec, status }: Self::Wire) -> Self {
        let (options, invalid) = annotations::read(&meta.annotations);
        let third_party = third_party::read(&meta.annotations, |key| {
            annotations::is_supported(key) || nginx::is_known(key)
        });
        let mut warnings: Vec<_> =
            invalid.into_iter().map(|message| ("InvalidAnnotation", message)).collect();
        let mut rules = Vec::new();
        let mut hosts = Vec::new();
        for rule in spec.rules {
            let host = host_pattern(rule.host);
            for wire::HttpPath { path: text, path_type, backend } in rule.http.paths {
                let path = RulePath::new(text, &path_type);
                rules.push(PathRule { host: host.clone(), path, backend: IngressBackend::of(backend) });
            }
            hosts.extend(host);
        }
        let mut tls = Vec::new();
        let mut has_tls_without_secret = false;
        for wire::IngressTls { mut hosts, secret_name } in spec.tls {
            if secret_name.is_empty() {
                has_tls_without_secret = true;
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
            default_backend = None;
            let message = "a canary is not served, since it would take all requests, without the main Ingress's access rules; use the weights of an HTTPRoute";
            warnings.insert(0, ("UnsupportedAnnotation", message.into()));
        }
        let mut nginx = Annotations::read(&meta.annotations, &meta.key().namespace);
        if let Some(nginx) = &mut nginx
            && nginx.host.aliases.len() * rules.len() > MAX_ALIAS_ROUTES
        {
            nginx.host.aliases = Vec::new();
            let message = format!(
                "server-alias is ignored, since its names times the paths are over {MAX_ALIAS_ROUTES}; split the Ingress"
            );
            warnings.push(("InvalidAnnotation", message));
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
            has_tls_without_secret,
            nginx: nginx.map(Arc::new),
            ignored_annotations: third_party.ignored,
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
