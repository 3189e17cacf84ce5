//! Ingress and IngressClass.

use k8s_openapi::api::networking::v1 as wire;
use kube::{Api, Client};

use super::annotations::{self, Options};
use crate::model::{Host, HostPattern, Name, PathMatch};
use crate::source::checks::pattern;
use crate::source::kubernetes::object::{Kind, namespaced};

/// As in Contour, these make a path of the type ImplementationSpecific a regex.
const REGEX_SIGNS: [char; 6] = ['^', '+', '*', '[', ']', '%'];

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
    Service(Name, wire::ServiceBackendPort),
    Resource,
}

impl Backend {
    fn of(backend: wire::IngressBackend) -> Self {
        backend.service.map_or(Self::Resource, |service| {
            Self::Service(service.name.into(), service.port.unwrap_or_default())
        })
    }
}

fn host_pattern(host: String) -> Option<HostPattern> {
    (!host.is_empty()).then(|| HostPattern(host.to_ascii_lowercase()))
}

impl Kind for Ingress {
    type Wire = wire::Ingress;

    fn api(client: Client, namespace: Option<&str>) -> Api<Self::Wire> {
        namespaced(client, namespace)
    }

    fn keep(ingress: Self::Wire) -> Self {
        let (spec, written) =
            (ingress.spec.unwrap_or_default(), ingress.metadata.annotations.unwrap_or_default());
        let (options, ignored) = annotations::read(&written);
        let mut flaws: Vec<_> = ignored.into_iter().map(|message| ("InvalidAnnotation", message)).collect();
        let (mut rules, mut hosts) = (Vec::new(), Vec::new());
        for rule in spec.rules.into_iter().flatten() {
            let host = rule.host.and_then(host_pattern);
            for listed in rule.http.into_iter().flat_map(|http| http.paths) {
                let text = listed.path.unwrap_or_default();
                match path(&text, &listed.path_type) {
                    Ok(path) => {
                        rules.push(Rule { host: host.clone(), path, backend: Backend::of(listed.backend) })
                    }
                    Err(cause) => {
                        flaws.push(("InvalidPath", format!("the path `{text}` is ignored: {cause}")))
                    }
                }
            }
            hosts.extend(host);
        }
        let mut tls = Vec::new();
        for entry in spec.tls.into_iter().flatten() {
            let Some(secret) = entry.secret_name.filter(|name| !name.is_empty()).map(Name::from) else {
                flaws.push(("InvalidSecret", "an entry of `tls` is ignored: give it a secretName".into()));
                continue;
            };
            let hosts = entry.hosts.filter(|hosts| !hosts.is_empty()).unwrap_or_else(|| vec![String::new()]);
            tls.extend(hosts.into_iter().map(|host| (host_pattern(host), secret.clone())));
        }
        let shown = ingress.status.and_then(|status| status.load_balancer?.ingress).into_iter().flatten();
        Self {
            class: annotations::class(&written).or(spec.ingress_class_name),
            default_backend: spec.default_backend.map(Backend::of),
            addresses: shown.filter_map(|address| address.ip.or(address.hostname)?.parse().ok()).collect(),
            rules,
            hosts,
            tls,
            options,
            flaws,
        }
    }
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
    type Wire = wire::IngressClass;

    fn api(client: Client, _: Option<&str>) -> Api<Self::Wire> {
        Api::all(client)
    }

    fn keep(class: Self::Wire) -> Self {
        let written = class.metadata.annotations.unwrap_or_default();
        Self {
            is_default: written
                .get("ingressclass.kubernetes.io/is-default-class")
                .is_some_and(|value| value == "true"),
        }
    }
}
