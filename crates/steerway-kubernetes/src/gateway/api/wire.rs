//! What makes a kind of Gateway API one that a mirror can hold.

use std::fmt::Debug;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::salvage::{Json, Salvage};
use super::{API_VERSIONS, ApiKind, Held, Id, Subject};
use crate::object::{Kind, Meta, Resource};

pub(in super::super) trait Marker:
    Debug + Clone + PartialEq + Send + Sync + 'static
{
    const KIND: ApiKind;
    type Spec: Clone + PartialEq + DeserializeOwned + Salvage + Send + Sync;
}

pub(in super::super) mod kinds {
    use super::super::gateway::{ClassSpec, GatewaySpec, SetSpec};
    use super::super::policy::{GrantSpec, PolicySpec};
    use super::super::route::RouteSpec;
    use super::{ApiKind, Marker};

    macro_rules! markers {
        ($($kind:ident: $spec:ty),*) => {$(
            #[derive(Debug, Clone, PartialEq)]
            pub(in crate::gateway) struct $kind;

            impl Marker for $kind {
                const KIND: ApiKind = ApiKind::$kind;
                type Spec = $spec;
            }
        )*};
    }

    markers!(Class: ClassSpec, Gateway: GatewaySpec, Set: SetSpec, Policy: PolicySpec, Grant: GrantSpec);
    markers!(Http: RouteSpec, Grpc: RouteSpec, Tls: RouteSpec, Tcp: RouteSpec);
}

/// The spec is decoded later, so that an object whose spec cannot be still gets a status.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in super::super) struct Wire {
    api_version: String,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Clone, PartialEq)]
pub(in super::super) struct Custom<M: Marker>(pub(in super::super) Held<M::Spec>);

impl<M: Marker> Kind for Custom<M> {
    type Wire = Wire;

    const RESOURCE: Resource = M::KIND.resource(API_VERSIONS[0]);

    fn keep(meta: &Meta, wire: Wire) -> Self {
        let api_version = API_VERSIONS.into_iter().find(|known| *known == wire.api_version);
        let subject = Subject {
            id: Id { kind: M::KIND, key: meta.key() },
            resource: api_version.map_or(Self::RESOURCE, |version| M::KIND.resource(version)),
            uid: meta.uid.clone(),
            generation: meta.generation,
            version: meta.resource_version.clone(),
            seniority: (meta.created(), meta.key().to_string()),
            status: wire.status.map(Into::into).unwrap_or_default(),
        };
        let json = Json::new(wire.spec.as_deref());
        let spec = json.decode().unwrap_or_else(|error| {
            tracing::warn!("{}: {}", subject.id, error.message);
            M::Spec::salvage(json, error)
        });
        Self(Held { subject: Arc::new(subject), spec: Arc::new(spec) })
    }
}
