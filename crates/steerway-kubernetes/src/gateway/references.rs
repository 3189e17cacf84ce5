//! Resolves references to Secrets and ConfigMaps, as far as ReferenceGrants allow.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kube::core::{Selector, SelectorExt};
use steerway_model::{Identity, Name};

use super::api::gateway::Namespaces;
use super::api::policy::ReferenceGrantSpec;
use super::api::{ObjectId, ObjectRef};
use super::condition_reason::ConditionReason;
use super::objects::ObjectCache;
use crate::config_map::ConfigMap;
use crate::object::{Object, ObjectKey};
use crate::reflector::Reflector;
use crate::secret::Secret;

/// The most ConfigMaps that the objects of one namespace may refer to. Each takes a watch, and so a connection.
const MAX_CONFIG_MAPS: usize = 256;

/// The ReferenceGrants of each namespace.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Grants(HashMap<Name, Vec<Arc<ReferenceGrantSpec>>>);

impl Grants {
    pub(super) fn of(objects: &ObjectCache) -> Self {
        let mut grants = Self::default();
        for grant in objects.grants.all() {
            grants.0.entry(grant.key().namespace.clone()).or_default().push(grant.spec);
        }
        grants
    }

    /// `kind` is a kind of the core group. The error does not reveal whether the object exists.
    pub(super) fn check(&self, from: &ObjectId, kind: &str, to: &ObjectKey) -> Result<(), ConditionReason> {
        let allows = |grant: &Arc<ReferenceGrantSpec>| {
            let is_target =
                |entry: &ObjectRef| entry.is("", kind) && (entry.name.is_empty() || *entry.name == *to.name);
            let is_source = |entry: &ObjectRef| {
                entry.is(from.kind.group(), from.kind.name())
                    && entry.namespace.as_deref() == Some(&from.key.namespace)
            };
            grant.from.iter().any(is_source) && grant.to.iter().any(is_target)
        };
        if from.key.namespace == to.namespace || self.0.get(&to.namespace).into_iter().flatten().any(allows) {
            return Ok(());
        }
        Err(ConditionReason::new(
            "RefNotPermitted",
            format!(
                "the {kind} {to} is in another namespace; add a ReferenceGrant there, from {} in {}",
                from.kind.name(),
                from.key.namespace
            ),
        ))
    }
}

/// Whether an object in the namespace `owner` allows an object in `namespace` to attach.
pub(super) fn allows_namespace(
    objects: &ObjectCache,
    allowed: &Namespaces,
    default: &str,
    owner: &str,
    namespace: &str,
) -> bool {
    match allowed.from.as_deref().unwrap_or(default) {
        "All" => true,
        "Same" => owner == namespace,
        "Selector" => {
            let selector = allowed.selector.clone().and_then(|selector| Selector::try_from(selector).ok());
            let labelled = objects.namespaces.get(&ObjectKey::new("", namespace));
            selector.zip(labelled).is_some_and(|(selector, labelled)| selector.matches(&labelled.body.labels))
        }
        _ => false,
    }
}

/// The Secrets and ConfigMaps whose change requires a rebuild, whether they exist or not.
#[derive(Default)]
pub(super) struct TlsDependencies {
    pub(super) secrets: HashSet<ObjectKey>,
    /// By the namespace that refers to them.
    pub(super) config_maps: HashMap<Name, HashSet<ObjectKey>>,
}

pub(super) struct TlsRefResolver<'a> {
    pub(super) objects: &'a ObjectCache,
    pub(super) secrets: &'a Reflector<Secret>,
    pub(super) grants: &'a Grants,
    pub(super) dependencies: TlsDependencies,
}

impl TlsRefResolver<'_> {
    /// `invalid` is the reason for every error except a missing ReferenceGrant.
    pub(super) fn identity(
        &mut self,
        from: &ObjectId,
        to: &ObjectRef,
        invalid: &'static str,
    ) -> Result<(ObjectKey, Arc<Identity>), ConditionReason> {
        if !to.is("", "Secret") {
            return Err(ConditionReason::new(
                invalid,
                format!("a certificate cannot be a {}; use a Secret", to.group_kind()),
            ));
        }
        let key = to.key(&from.key);
        self.grants.check(from, "Secret", &key)?;
        self.dependencies.secrets.insert(key.clone());
        let secret = self
            .secrets
            .get(&key)
            .ok_or_else(|| "there is none of that name and the type kubernetes.io/tls".into());
        match secret.and_then(|secret| secret.body.identity.clone()) {
            Ok(identity) => Ok((key, identity)),
            Err(cause) => {
                Err(ConditionReason::new(invalid, format!("the Secret {key} cannot be used: {cause}")))
            }
        }
    }

    /// The CAs of the usable references in PEM, and the first error.
    pub(super) fn ca_certificates(
        &mut self,
        from: &ObjectId,
        all: &[ObjectRef],
        wrong_kind: &'static str,
    ) -> (String, Option<ConditionReason>) {
        let mut pem = String::new();
        let mut first = None;
        for to in all {
            match self.ca_certificate(from, to, wrong_kind) {
                Ok(more) => pem += &more,
                Err(rejection) => _ = first.get_or_insert(rejection),
            }
        }
        (pem, first)
    }

    fn ca_certificate(
        &mut self,
        from: &ObjectId,
        to: &ObjectRef,
        wrong_kind: &'static str,
    ) -> Result<String, ConditionReason> {
        if !to.is("", "ConfigMap") {
            return Err(ConditionReason::new(
                wrong_kind,
                format!("a CA cannot be a {}; use a ConfigMap with the key ca.crt", to.group_kind()),
            ));
        }
        let key = to.key(&from.key);
        self.grants.check(from, "ConfigMap", &key)?;
        let unusable = |cause: String| {
            ConditionReason::new(
                "InvalidCACertificateRef",
                format!("the ConfigMap {key} cannot be used: {cause}"),
            )
        };
        let found = self.config_map(from, &key).map_err(unusable)?;
        found.ok_or_else(|| unusable("it does not exist".into()))?.body.certificates().map_err(unusable)
    }

    /// Has the ConfigMap watched from now on. `None` if it does not exist.
    pub(super) fn config_map(
        &mut self,
        from: &ObjectId,
        key: &ObjectKey,
    ) -> Result<Option<Arc<Object<ConfigMap>>>, String> {
        let dependencies = self.dependencies.config_maps.entry(from.key.namespace.clone()).or_default();
        if dependencies.len() >= MAX_CONFIG_MAPS && !dependencies.contains(key) {
            return Err(format!("a namespace may refer to {MAX_CONFIG_MAPS} at most; share one for each CA"));
        }
        dependencies.insert(key.clone());
        match self.objects.config_maps.get(key) {
            None if self.objects.config_maps.unlisted().any(|scope| scope.covers(key)) => {
                Err("it has not been read yet".into())
            }
            found => Ok(found),
        }
    }
}
