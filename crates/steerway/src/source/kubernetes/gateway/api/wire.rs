//! What makes a kind of Gateway API one that a mirror can hold.

use std::borrow::Cow;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use kube::api::ObjectMeta;
use kube::core::NamespaceResourceScope;
use kube::{Api, Client, Resource};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ApiKind, GROUP, Held, Id, Subject, VERSION};
use crate::source::kubernetes::object::{Key, Kind, namespaced};
use crate::text::printable;

pub(in super::super) trait Marker:
    Debug + Clone + PartialEq + Send + Sync + 'static
{
    const KIND: ApiKind;
    type Spec: Clone + Default + PartialEq + DeserializeOwned + Send + Sync;
}

pub(in super::super) mod kinds {
    use super::super::gateway::{ClassSpec, GatewaySpec, SetSpec};
    use super::super::policy::{GrantSpec, PolicySpec};
    use super::super::route::RouteSpec;
    use super::{ApiKind, Marker};

    macro_rules! markers {
        ($($kind:ident: $spec:ty),*) => {$(
            #[derive(Debug, Clone, PartialEq)]
            pub(in crate::source::kubernetes::gateway) struct $kind;

            impl Marker for $kind {
                const KIND: ApiKind = ApiKind::$kind;
                type Spec = $spec;
            }
        )*};
    }

    markers!(Class: ClassSpec, Gateway: GatewaySpec, Set: SetSpec, Policy: PolicySpec, Grant: GrantSpec);
    markers!(Http: RouteSpec, Grpc: RouteSpec, Tls: RouteSpec, Tcp: RouteSpec);
}

/// The spec is read later, so that one that cannot be does not fail the list of all.
#[derive(Debug, Clone, Deserialize)]
#[serde(bound = "")]
pub(in super::super) struct Wire<M> {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Value,
    #[serde(default)]
    status: Value,
    #[serde(skip)]
    marker: PhantomData<M>,
}

impl<M: Marker> Resource for Wire<M> {
    type DynamicType = ();
    /// A GatewayClass is only ever read without a namespace.
    type Scope = NamespaceResourceScope;

    fn kind((): &()) -> Cow<'_, str> {
        M::KIND.name().into()
    }

    fn group((): &()) -> Cow<'_, str> {
        GROUP.into()
    }

    fn version((): &()) -> Cow<'_, str> {
        VERSION.into()
    }

    fn plural((): &()) -> Cow<'_, str> {
        M::KIND.plural().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

#[derive(Clone, PartialEq)]
pub(in super::super) struct Custom<M: Marker>(pub(in super::super) Held<M::Spec>);

impl<M: Marker> Kind for Custom<M> {
    type Wire = Wire<M>;

    fn api(client: Client, namespace: Option<&str>) -> Api<Self::Wire> {
        namespaced(client, namespace)
    }

    fn keep(Wire { metadata, spec, status, .. }: Self::Wire) -> Self {
        let subject = subject(M::KIND, metadata, &status);
        let spec = serde_json::from_value(spec).unwrap_or_else(|error| {
            tracing::warn!(
                "{} is ignored, since it does not fit version 1.6: {}",
                subject.id,
                printable(&error.to_string())
            );
            M::Spec::default()
        });
        Self(Held { subject: Arc::new(subject), spec: Arc::new(spec) })
    }
}

fn subject(kind: ApiKind, meta: ObjectMeta, status: &Value) -> Subject {
    let key = Key::new(&meta.namespace.unwrap_or_default(), &meta.name.unwrap_or_default());
    Subject {
        seniority: (meta.creation_timestamp.map_or(0, |time| time.0.as_second()), key.to_string()),
        id: Id { kind, key },
        uid: meta.uid.unwrap_or_default().into(),
        generation: meta.generation.unwrap_or_default(),
        version: meta.resource_version.unwrap_or_default(),
        status: status.to_string().into(),
    }
}
