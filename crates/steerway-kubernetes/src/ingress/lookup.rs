//! Resolves a host's references to other objects, and records them as its dependencies.

use std::sync::Arc;

use steerway_model::Name;

use super::output::{Dependency, HostOutput, Usage};
use crate::IngressSettings;
use crate::config_map::ConfigData;
use crate::contour::ContourObjects;
use crate::derived::DerivedService;
use crate::gateway::policies::PolicyIndex;
use crate::nginx;
use crate::object::{Object, ObjectKey};
use crate::reflector::Reflector;
use crate::secret::{OpaqueSecret, Secret};
use crate::service::KubeService;
use crate::wire::BackendPort;

/// What the controller reads for others too.
#[derive(Clone, Copy)]
pub(crate) struct SharedObjects<'a> {
    pub(crate) services: &'a Reflector<KubeService>,
    pub(crate) secrets: &'a Reflector<Secret>,
    pub(crate) policies: &'a PolicyIndex,
    pub(crate) has_ready_pod: &'a dyn Fn(&ObjectKey) -> bool,
}

/// What hosts are built from, besides the objects that name them.
#[derive(Clone, Copy)]
pub(crate) struct Referents<'a> {
    pub(crate) settings: &'a IngressSettings,
    pub(super) nginx: &'a nginx::Config,
    pub(crate) contour: &'a ContourObjects,
    pub(super) shared: SharedObjects<'a>,
    pub(super) opaque_secrets: &'a Reflector<OpaqueSecret>,
    pub(super) config_maps: &'a Reflector<ConfigData>,
}

pub(crate) struct Lookup<'a> {
    pub(crate) referents: Referents<'a>,
    pub(crate) output: HostOutput,
    /// What the namespace's other hosts have taken of its limits.
    pub(crate) used: Usage,
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(referents: Referents<'a>) -> Self {
        Self { referents, output: HostOutput::default(), used: Usage::default() }
    }

    pub(crate) fn depend_on(&mut self, dependency: Dependency) {
        self.output.dependencies.insert(dependency);
    }

    /// It may be an ExternalName only where the operator allows that.
    pub(crate) fn service(&mut self, key: &ObjectKey) -> Result<Arc<Object<KubeService>>, String> {
        self.depend_on(Dependency::Service(key.clone()));
        let service = self.referents.shared.services.get(key);
        let service = service.ok_or_else(|| format!("the Service {key} does not exist"))?;
        if service.body.is_external_name && !self.referents.settings.external_names {
            return Err(format!(
                "the Service {key} is an ExternalName, which could lead to another namespace; to allow that, give `serve` --ingress-external-names"
            ));
        }
        Ok(service)
    }

    /// An ExternalName counts as ready.
    pub(crate) fn is_ready(&mut self, service: &Object<KubeService>) -> bool {
        self.depend_on(Dependency::Endpoints(service.key.clone()));
        service.body.is_external_name || (self.referents.shared.has_ready_pod)(&service.key)
    }

    pub(crate) fn port(
        &mut self,
        service: &Object<KubeService>,
        wanted: &BackendPort,
    ) -> Result<u16, String> {
        let number = wanted.number.and_then(|number| u16::try_from(number).ok()).filter(|&number| number > 0);
        let mut ports = service.body.ports.iter();
        let listed =
            ports.find(|port| Some(port.number) == number || Some(&port.name) == wanted.name.as_ref());
        match (listed, number) {
            (Some(port), _) => Ok(port.number),
            (None, Some(number)) if service.body.is_external_name => {
                self.depend_on(Dependency::UnlistedPort(service.key.clone(), number));
                Ok(number)
            }
            _ => {
                let wanted =
                    number.map(|number| number.to_string()).or(wanted.name.clone()).unwrap_or_default();
                Err(format!("the Service {} has no TCP port {wanted}", service.key))
            }
        }
    }

    /// Has the service served while the host uses it, and returns its name.
    pub(crate) fn derived(&mut self, service: DerivedService) -> Name {
        let service = Arc::new(service);
        for member in &service.members {
            self.depend_on(Dependency::Derived(member.service.clone(), Some(service.clone())));
        }
        service.name.clone()
    }

    /// A Secret of the type `kubernetes.io/tls` or `Opaque`. The caller checks that its namespace may be used.
    pub(crate) fn secret(&mut self, key: &ObjectKey) -> Result<Secret, String> {
        self.depend_on(Dependency::TlsSecret(key.clone()));
        if let Some(secret) = self.referents.shared.secrets.get(key) {
            return Ok(secret.body.clone());
        }
        self.depend_on(Dependency::OpaqueSecret(key.clone()));
        self.referents.opaque_secrets.get(key).and_then(|secret| secret.body.0.clone()).ok_or_else(|| {
            format!(
                "there is no Secret of that name and the type kubernetes.io/tls or Opaque in the namespace {}",
                key.namespace
            )
        })
    }

    /// The caller checks that its namespace may be used.
    pub(crate) fn config_map(&mut self, key: &ObjectKey) -> Result<Arc<Object<ConfigData>>, String> {
        self.depend_on(Dependency::ConfigMap(key.clone()));
        self.referents.config_maps.get(key).ok_or_else(|| format!("the ConfigMap {key} does not exist"))
    }
}
