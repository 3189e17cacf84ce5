//! Sorts the objects by class, and gives each class the settings of a `serve` that handles it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::candidates::{Candidate, DeclaredClass, HTTP_PROXY, INGRESS};
use super::controllers::OldController;
use crate::manifests::ManifestId;
use crate::object_name::ObjectName;
use crate::settings::{IngressDefaults, IngressSettings, KubernetesSettings};

/// Each takes a run of the controller over all objects.
const MAX_CLASSES: usize = 64;
pub(super) const SHARED_HOSTS: &str = "--ingress-shared-hosts";
pub(super) const EXTERNAL_NAMES: &str = "--ingress-external-names";

type DeclaredClasses = BTreeMap<String, DeclaredClass>;

#[derive(Debug, Clone)]
pub struct MigrationSettings {
    /// Empty for all namespaces.
    pub namespaces: BTreeSet<String>,
    /// As for `serve`. Its classes are judged together, and every other class by itself.
    pub ingress: IngressSettings,
    /// `None` for those of each class's controller.
    pub defaults: Option<IngressDefaults>,
    /// The flag alone, since Contour's configuration holds only for Contour's classes.
    pub external_names: bool,
    /// The classes to judge. Empty for all.
    pub only_classes: BTreeSet<String>,
}

impl MigrationSettings {
    pub(super) fn as_given(&self) -> KubernetesSettings {
        self.with(self.ingress.clone())
    }

    fn with(&self, ingress: IngressSettings) -> KubernetesSettings {
        KubernetesSettings {
            api: Default::default(),
            mesh: None,
            namespaces: self.namespaces.clone(),
            lease: None,
            ingress: Some(ingress),
            gateway: None,
        }
    }

    pub(super) fn covers(&self, id: &ManifestId) -> bool {
        (id.kind == INGRESS || (id.kind == HTTP_PROXY && self.ingress.http_proxies))
            && (self.namespaces.is_empty() || self.namespaces.contains(&id.namespace))
    }
}

/// The objects that one `serve` would handle.
pub(super) struct ClassGroup {
    pub(super) controller: OldController,
    pub(super) ingress: IngressSettings,
    /// With a copy of `ingress`.
    pub(super) settings: KubernetesSettings,
    /// Each with the class that it names or goes with.
    pub(super) members: Vec<(String, Candidate)>,
}

pub(super) fn group(
    candidates: Vec<Candidate>,
    declared: &DeclaredClasses,
    settings: &MigrationSettings,
) -> Result<Vec<ClassGroup>> {
    let [for_ingresses, for_proxies] =
        [INGRESS, HTTP_PROXY].map(|kind| implied_class(kind, &candidates, declared, settings));
    let mut by_class = BTreeMap::<_, Vec<_>>::new();
    for candidate in candidates {
        let implied = if candidate.id.kind == INGRESS { &for_ingresses } else { &for_proxies };
        let class = candidate.class.as_ref().unwrap_or(implied).clone();
        if settings.only_classes.is_empty() || settings.only_classes.contains(&class) {
            let is_given = settings.ingress.classes.contains(&class);
            let classes = if is_given { settings.ingress.classes.clone() } else { vec![class.clone()] };
            by_class.entry(classes).or_default().push((class, candidate));
        }
    }
    // A misspelt class must not pass for one whose objects all work.
    for wanted in &settings.only_classes {
        let is_used = by_class.values().flatten().any(|(class, _)| class == wanted);
        ensure!(
            is_used,
            "no Ingress or HTTPProxy has the class {wanted}; run without --only-class to see all"
        );
    }
    ensure!(
        by_class.len() <= MAX_CLASSES,
        "the objects name {} classes, and the limit is {MAX_CLASSES}; choose some with --only-class",
        by_class.len()
    );
    Ok(by_class
        .into_iter()
        .map(|(classes, members)| ClassGroup::new(classes, members, declared, settings))
        .collect())
}

/// The class that the objects of this kind go with if they name none.
fn implied_class(
    kind: &str,
    all: &[Candidate],
    declared: &DeclaredClasses,
    settings: &MigrationSettings,
) -> String {
    let given = settings.ingress.first_class();
    if settings.ingress.without_class {
        return given.into();
    }
    let reads_kind = |controller| {
        kind == INGRESS || matches!(controller, OldController::Contour | OldController::Steerway)
    };
    if let Some((name, _)) =
        declared.iter().find(|(_, class)| class.is_default && reads_kind(class.controller))
    {
        return name.clone();
    }
    let without_class = all.iter().filter(|candidate| candidate.id.kind == kind && candidate.class.is_none());
    // Contour serves what has no class, and ingress-nginx does so on request.
    let in_use = || {
        let of_objects = all.iter().filter_map(|candidate| {
            candidate.class.as_deref().and_then(OldController::of_usual_class).or(candidate.written_for())
        });
        let found: BTreeSet<_> = of_objects.chain(declared.values().map(|class| class.controller)).collect();
        [OldController::Contour, OldController::IngressNginx].into_iter().find(|known| found.contains(known))
    };
    let Some(controller) = without_class.filter_map(Candidate::written_for).min().or_else(in_use) else {
        return given.into();
    };
    let usual = controller.usual_class();
    let is_taken = declared.get(usual).is_some_and(|class| class.controller != controller);
    let own = declared.iter().find(|(_, class)| class.controller == controller).map(|(name, _)| &**name);
    match own {
        Some(own) if is_taken || !declared.contains_key(usual) => own.into(),
        _ => usual.into(),
    }
}

fn controller_of(members: &[(String, Candidate)], declared: &DeclaredClasses) -> OldController {
    let of_classes = members.iter().filter_map(|(class, _)| {
        declared.get(class).map(|class| class.controller).or(OldController::of_usual_class(class))
    });
    let of_objects = || members.iter().filter_map(|(_, candidate)| candidate.written_for()).min();
    of_classes.min().or_else(of_objects).unwrap_or(OldController::Other)
}

impl ClassGroup {
    fn new(
        classes: Vec<String>,
        members: Vec<(String, Candidate)>,
        declared: &DeclaredClasses,
        settings: &MigrationSettings,
    ) -> Self {
        let controller = controller_of(&members, declared);
        let is_nginx = controller == OldController::IngressNginx;
        let has_proxies = members.iter().any(|(_, candidate)| candidate.id.kind == HTTP_PROXY);
        let mut ingress = settings.ingress.clone();
        if classes != ingress.classes {
            ingress.without_class = false;
            if !is_nginx {
                ingress.nginx_config_map = None;
            }
            if controller != OldController::Contour && !has_proxies {
                ingress.contour = Arc::default();
                ingress.root_namespaces.clear();
                ingress.external_names = settings.external_names;
                // ingress-nginx does not take an HTTPProxy without a class, as a `serve` for its class might.
                ingress.http_proxies &= !is_nginx;
            }
        }
        let usual_defaults =
            if is_nginx { IngressDefaults::Nginx } else { IngressDefaults::of_classes(&classes) };
        ingress.defaults = settings.defaults.unwrap_or(usual_defaults);
        ingress.without_class |= members.iter().any(|(_, candidate)| candidate.class.is_none());
        ingress.classes = classes;
        Self { controller, settings: settings.with(ingress.clone()), ingress, members }
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.ingress.classes.clone()
    }

    /// An annotation may hold any text, which `--ingress-class` would not take.
    pub(super) fn can_be_served(&self) -> bool {
        self.ingress.classes.iter().all(|class| ObjectName::check_name(class).as_ref() == Ok(class))
    }

    /// `needed` are the flags that findings name.
    pub(super) fn serve_flags(&self, needed: &BTreeSet<&str>) -> Vec<String> {
        if !self.can_be_served() {
            return Vec::new();
        }
        let own = &self.ingress;
        let list = |name: &str, values: Vec<String>| {
            (!values.is_empty()).then(|| format!("{name}={}", values.join(",")))
        };
        let switch = |name: &str, is_on: bool| (is_on || needed.contains(name)).then(|| name.to_owned());
        let defaults = if own.defaults == IngressDefaults::Nginx { "nginx" } else { "steerway" };
        let has_usual_defaults = own.defaults == IngressDefaults::of_classes(&own.classes);
        let has_usual_bind = own.bind == IngressSettings::default().bind;
        let flags = [
            list("--ingress-class", own.classes.clone()),
            switch("--ingress-without-class", own.without_class),
            switch("--no-httpproxy", !own.http_proxies && own.without_class),
            (!has_usual_defaults).then(|| format!("--ingress-defaults={defaults}")),
            switch(SHARED_HOSTS, own.shared_hosts),
            switch(EXTERNAL_NAMES, own.external_names && !own.contour.external_names),
            own.nginx_config_map.as_ref().map(|name| format!("--nginx-configmap={name}")),
            own.contour.path.as_ref().map(|path| format!("--contour-config={}", path.display())),
            list("--ingress-root-namespaces", own.root_namespaces.iter().cloned().collect()),
            list("--namespace", self.settings.namespaces.iter().cloned().collect()),
            switch("--ingress-proxy-protocol", own.proxy_protocol),
            list("--ingress-trusted-proxies", own.trusted_proxies.iter().map(ToString::to_string).collect()),
            if has_usual_bind {
                None
            } else {
                list("--ingress-bind", own.bind.iter().map(ToString::to_string).collect())
            },
        ];
        flags.into_iter().flatten().collect()
    }

    pub(super) fn configuration_notes(&self) -> Vec<String> {
        let has_proxies = self.members.iter().any(|(_, member)| member.id.kind == HTTP_PROXY);
        let not_read = match self.controller {
            other
                if (other == OldController::Contour || has_proxies)
                    && self.ingress.contour.path.is_none() =>
            {
                Some(
                    "Contour's configuration was not read, and it may hold access rules; give --contour-config",
                )
            }
            OldController::IngressNginx if self.ingress.nginx_config_map.is_none() => Some(
                "ingress-nginx's ConfigMap was not read, and it may hold access rules; give --nginx-configmap",
            ),
            _ => None,
        };
        not_read.map(String::from).into_iter().chain(self.ingress.contour.ignored.iter().cloned()).collect()
    }
}
