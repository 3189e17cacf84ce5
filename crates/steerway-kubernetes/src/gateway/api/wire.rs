//! Lets a reflector hold the kinds of Gateway API.

use std::fmt::Debug;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::lenient::{DecodeLenient, RawJson};
use super::{API_VERSIONS, ApiKind, ApiObject, ObjectId, ObjectInfo};
use crate::object::{ApiResource, ObjectKind, ObjectMeta};

pub(in crate::gateway) trait KindMarker:
    Debug + Clone + PartialEq + Send + Sync + 'static
{
    const KIND: ApiKind;
    type Spec: Clone + PartialEq + DeserializeOwned + DecodeLenient + Send + Sync;
}

pub(in crate::gateway) mod kinds {
    use super::super::gateway::{GatewayClassSpec, GatewaySpec, ListenerSetSpec};
    use super::super::policy::{BackendTlsPolicySpec, PolicySpec, ReferenceGrantSpec};
    use super::super::route::RouteSpec;
    use super::{ApiKind, KindMarker};

    macro_rules! markers {
        ($($kind:ident: $spec:ty),*) => {$(
            #[derive(Debug, Clone, PartialEq)]
            pub(in crate::gateway) struct $kind;

            impl KindMarker for $kind {
                const KIND: ApiKind = ApiKind::$kind;
                type Spec = $spec;
            }
        )*};
    }

    markers!(GatewayClass: GatewayClassSpec, Gateway: GatewaySpec, ListenerSet: ListenerSetSpec, BackendTlsPolicy: BackendTlsPolicySpec, ReferenceGrant: ReferenceGrantSpec);
    markers!(RoutePolicy: PolicySpec, ListenerPolicy: PolicySpec, ServicePolicy: PolicySpec);
    markers!(HttpRoute: RouteSpec, GrpcRoute: RouteSpec, TlsRoute: RouteSpec, TcpRoute: RouteSpec, UdpRoute: RouteSpec);
}

/// The spec is decoded later, so that an object with a malformed spec still gets a status.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::gateway) struct CustomResourceWire {
    api_version: String,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Clone, PartialEq)]
pub(in crate::gateway) struct CustomResource<M: KindMarker>(pub(in crate::gateway) ApiObject<M::Spec>);

impl<M: KindMarker> ObjectKind for CustomResource<M> {
    type Wire = CustomResourceWire;

    const RESOURCE: ApiResource = M::KIND.resource(API_VERSIONS[0]);

    fn from_wire(meta: &ObjectMeta, wire: CustomResourceWire) -> Self {
        let api_version = API_VERSIONS.into_iter().find(|known| *known == wire.api_version);
        let info = ObjectInfo {
            id: ObjectId { kind: M::KIND, key: meta.key() },
            resource: api_version.map_or(Self::RESOURCE, |version| M::KIND.resource(version)),
            uid: meta.uid.clone(),
            generation: meta.generation,
            version: meta.resource_version.clone(),
            creation_order: (meta.created(), meta.key().to_string()),
            status: wire.status.map(Into::into).unwrap_or_default(),
        };
        let json = RawJson::new(wire.spec.as_deref());
        let spec = json.decode().unwrap_or_else(|error| {
            tracing::warn!("{}: {}", info.id, error.message);
            M::Spec::decode_lenient(json, error)
        });
        // A clone has no spare capacity, where serde leaves room for four items in each list.
        Self(ApiObject { info: Arc::new(info), spec: Arc::new(spec.clone()) })
    }
}
