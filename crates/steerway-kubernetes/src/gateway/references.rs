//! Follows references, as far as grants allow.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kube::core::{Selector, SelectorExt};

use super::api::gateway::Namespaces;
use super::api::policy::GrantSpec;
use super::api::{GROUP, Id, Reference};
use super::objects::Objects;
use super::refusal::Refusal;
use crate::mirror::Mirror;
use crate::object::Key;
use crate::secret::Secret;
use steerway_model::{Identity, Name};

/// That the objects of one namespace may refer to. Each takes a watch, and so a connection.
const MAX_BUNDLES: usize = 256;

/// By the namespace that gives them.
#[derive(Default)]
pub(super) struct Grants(HashMap<Name, Vec<Arc<GrantSpec>>>);

impl Grants {
    pub(super) fn of(objects: &Objects) -> Self {
        let mut grants = Self::default();
        for grant in objects.grants.all() {
            grants.0.entry(grant.key().namespace.clone()).or_default().push(grant.spec);
        }
        grants
    }

    /// `kind` is one of the core group. A refusal does not tell whether the object exists.
    pub(super) fn check(&self, from: &Id, kind: &str, to: &Key) -> Result<(), Refusal> {
        let allows = |grant: &Arc<GrantSpec>| {
            let is_giver =
                |own: &Reference| own.is("", kind) && (own.name.is_empty() || *own.name == *to.name);
            let is_taker = |own: &Reference| {
                own.is(GROUP, from.kind.name()) && own.namespace.as_deref() == Some(&from.key.namespace)
            };
            grant.from.iter().any(is_taker) && grant.to.iter().any(is_giver)
        };
        if from.key.namespace == to.namespace || self.0.get(&to.namespace).into_iter().flatten().any(allows) {
            return Ok(());
        }
        Err(Refusal::new(
            "RefNotPermitted",
            format!(
                "the {kind} {to} is in another namespace; add a ReferenceGrant there, from {} in {}",
                from.kind.name(),
                from.key.namespace
            ),
        ))
    }
}

/// Whether an object of `owner`'s namespace admits one of `namespace`.
pub(super) fn admits(
    objects: &Objects,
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
            let labelled = objects.namespaces.get(&Key::new("", namespace));
            selector.zip(labelled).is_some_and(|(selector, labelled)| selector.matches(&labelled.body.labels))
        }
        _ => false,
    }
}

/// The Secrets and ConfigMaps whose change would matter, whether they exist or not.
#[derive(Default)]
pub(super) struct Used {
    pub(super) secrets: HashSet<Key>,
    /// By the namespace that refers to them.
    pub(super) bundles: HashMap<Name, HashSet<Key>>,
}

pub(super) struct Keyring<'a> {
    pub(super) objects: &'a Objects,
    pub(super) secrets: &'a Mirror<Secret>,
    pub(super) grants: &'a Grants,
    pub(super) used: Used,
}

impl Keyring<'_> {
    /// `invalid` is the reason for all but a missing grant.
    pub(super) fn identity(
        &mut self,
        from: &Id,
        to: &Reference,
        invalid: &'static str,
    ) -> Result<(Key, Arc<Identity>), Refusal> {
        if !to.is("", "Secret") {
            return Err(Refusal::new(
                invalid,
                format!("a certificate cannot be a {}; use a Secret", to.sort()),
            ));
        }
        let key = to.key(&from.key);
        self.grants.check(from, "Secret", &key)?;
        self.used.secrets.insert(key.clone());
        let secret = self
            .secrets
            .get(&key)
            .ok_or_else(|| "there is none of that name and the type kubernetes.io/tls".into());
        match secret.and_then(|secret| secret.body.identity.clone()) {
            Ok(identity) => Ok((key, identity)),
            Err(cause) => Err(Refusal::new(invalid, format!("the Secret {key} cannot be used: {cause}"))),
        }
    }

    /// The CAs of those that can be used, and the first refusal.
    pub(super) fn authorities(
        &mut self,
        from: &Id,
        all: &[Reference],
        wrong_kind: &'static str,
    ) -> (String, Option<Refusal>) {
        let (mut pem, mut first) = (String::new(), None);
        for to in all {
            match self.authority(from, to, wrong_kind) {
                Ok(more) => pem += &more,
                Err(refusal) => _ = first.get_or_insert(refusal),
            }
        }
        (pem, first)
    }

    fn authority(&mut self, from: &Id, to: &Reference, wrong_kind: &'static str) -> Result<String, Refusal> {
        if !to.is("", "ConfigMap") {
            return Err(Refusal::new(
                wrong_kind,
                format!("a CA cannot be a {}; use a ConfigMap with the key ca.crt", to.sort()),
            ));
        }
        let key = to.key(&from.key);
        self.grants.check(from, "ConfigMap", &key)?;
        let unusable = |cause: String| {
            Refusal::new("InvalidCACertificateRef", format!("the ConfigMap {key} cannot be used: {cause}"))
        };
        let used = self.used.bundles.entry(from.key.namespace.clone()).or_default();
        if used.len() >= MAX_BUNDLES && !used.contains(&key) {
            return Err(unusable(format!(
                "a namespace may refer to {MAX_BUNDLES} at most; share one for each CA"
            )));
        }
        used.insert(key.clone());
        match self.objects.bundles.get(&key) {
            Some(bundle) => bundle.body.certificates().map_err(unusable),
            None if self.objects.bundles.unlisted().any(|scope| scope.covers(&key)) => {
                Err(unusable("it has not been read yet".into()))
            }
            None => Err(unusable("it does not exist".into())),
        }
    }
}
