//! What users write. Whatever a source accepts must be translated without an error.

use std::fs;
use std::net::IpAddr;

use serde_json::{Map, json};
use steerway_files::FileSet;
use steerway_inspect::route::{self, Ir};
use steerway_kubernetes::{GatewaySettings, IngressDefaults, IngressSettings, KubernetesSettings};
use steerway_model::Update;
use steerway_model::config::{Diagnostics, Rendering};
use steerway_model::source::{EnabledSources, SourceKind};
use steerway_translate::resolve::Resolver;
use steerway_translate::{DnsAnswers, Translator};
use tempfile::TempDir;
use testkit::inputs;

use crate::seeds::root;

/// Starts a line of [`annotations`] that is for the ConfigMap.
pub(crate) const IN_CONFIG_MAP: &str = "config ";

struct NoDns;

impl DnsAnswers for NoDns {
    fn addresses(&self, _: &str) -> Option<&[IpAddr]> {
        None
    }

    fn is_pending(&self, _: &str) -> bool {
        false
    }
}

fn translate(kind: &'static SourceKind, update: Update) {
    let mut resolver = Resolver::new(EnabledSources::new([(kind, true)]));
    resolver.apply(kind, update);
    let mut translator = Translator::default();
    drop(translator.apply(&resolver.resolve(), &NoDns));
    let errors: Vec<_> = translator.errors().values().collect();
    assert!(errors.is_empty(), "{errors:?}");
    let ir = Ir {
        services: resolver.services(),
        proxies: resolver.proxies(),
        workloads: resolver.workloads(),
        mesh: &Default::default(),
        served_endpoints: &|_| None,
    };
    for proxy in resolver.proxies().keys() {
        let query = json!({"url": "http://web.test/0/a%2Fb;c?d=e", "proxy": &**proxy});
        drop(route::route(&ir, &serde_json::from_value(query).unwrap()));
    }
}

/// Loads one folder again after each of the edits.
fn load_files(edits: &[&[(&str, &[u8])]]) {
    let folder = TempDir::new().unwrap();
    std::os::unix::fs::symlink(
        root().join("testing/golden/certificates"),
        folder.path().join("certificates"),
    )
    .unwrap();
    let mut set =
        FileSet::new(vec![folder.path().into()], EnabledSources::new([(&steerway_files::KIND, true)]));
    for (index, files) in edits.iter().enumerate() {
        files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
        let outcome = match set.read_single_file(folder.path().join(files[0].0)).filter(|_| index > 0) {
            Some(edit) => set.apply_single_file(edit),
            None => set.load(),
        };
        outcome.diagnostics.render(Rendering::Terminal);
        outcome
            .update
            .into_iter()
            .take(usize::from(index == 0))
            .for_each(|update| translate(&steerway_files::KIND, update));
    }
}

/// The file is then edited, to lack its middle line.
pub(crate) fn files(input: &[u8]) {
    let mut lines: Vec<_> = input.split(|byte| *byte == b'\n').collect();
    lines.remove(lines.len() / 2);
    load_files(&[&[("main.yaml", input)], &[("main.yaml", &lines.join(&b'\n'))]]);
}

/// The input is tried as an htpasswd file, and as a key set.
pub(crate) fn guard_files(input: &[u8]) {
    for guard in ["basic_auth: {users: file}", "jwt: {issuer: shop, audiences: [web], jwks: file}"] {
        let config = format!(
            "proxies: {{edge: {{listeners: [{{address: 127.0.0.1:80, routes: [{{{guard}, respond: 200}}]}}]}}}}"
        );
        load_files(&[&[("main.yaml", config.as_bytes()), ("file", input)]]);
    }
}

pub(crate) fn manifests(input: &[u8]) {
    load_manifests(input, IngressSettings { without_class: true, ..IngressSettings::default() });
}

/// The input has `key=value` for each annotation, with NUL between them. The key `path` is the Ingress's path.
pub(crate) fn annotations(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let entries = text.split('\0').filter_map(|entry| entry.split_once('='));
    let config = entries
        .clone()
        .filter_map(|(key, value)| Some((key.strip_prefix(IN_CONFIG_MAP)?.into(), json!(value))));
    let own: Vec<_> = entries.filter(|(key, _)| !key.starts_with(IN_CONFIG_MAP)).collect();
    let mut ingress = inputs::ingress("web", &own, 2);
    if let Some((_, path)) = own.iter().find(|(key, _)| *key == "path") {
        let first = &mut ingress["spec"]["rules"][0]["http"]["paths"][0];
        (first["path"], first["pathType"]) = (json!(path), json!("ImplementationSpecific"));
    }
    let users = inputs::htpasswd_secret("users", inputs::htpasswd(1).as_bytes());
    let text =
        inputs::manifests([ingress, users, inputs::config_map("nginx", Map::from_iter(config).into())]);
    let settings = IngressSettings {
        classes: vec!["nginx".into()],
        defaults: IngressDefaults::Nginx,
        nginx_config_map: "shop/nginx".parse().ok(),
        ..IngressSettings::default()
    };
    load_manifests(text.as_bytes(), settings);
}

fn load_manifests(text: &[u8], ingress: IngressSettings) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let gateway = GatewaySettings {
        controller: "steerway/gateway".into(),
        bind: ingress.bind.clone(),
        provisioning: None,
    };
    let settings = KubernetesSettings {
        api: Default::default(),
        namespaces: Default::default(),
        lease: None,
        ingress: Some(ingress),
        gateway: Some(gateway),
        mesh: None,
    };
    match steerway_kubernetes::manifests::load(&[file.path().into()], settings, Some("".into())) {
        Ok(loaded) => {
            Diagnostics::new(loaded.diagnostics()).render(Rendering::Terminal);
            translate(&steerway_kubernetes::KIND, loaded.update);
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}
