use std::fmt;
use std::sync::Arc;

/// The type of an xDS resource, named by its type URL.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceType(TypeKind);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum TypeKind {
    Cluster,
    Endpoints,
    Listener,
    Routes,
    Secret,
    ExtensionConfig,
    HostTable,
    ConfigSource,
    Other(Arc<str>),
}

/// `TypedExtensionConfig`, served by ECDS.
pub const EXTENSION_CONFIG: ResourceType = ResourceType(TypeKind::ExtensionConfig);

/// All virtual hosts of one route table. VHDS sends them one by one, and no type URL maps to this type.
pub const HOST_TABLE: ResourceType = ResourceType(TypeKind::HostTable);

/// Never served. A listener refers to each of its config sources by a hash.
pub(crate) const CONFIG_SOURCE: ResourceType = ResourceType(TypeKind::ConfigSource);

impl ResourceType {
    /// `Cluster`, served by CDS.
    pub const CLUSTER: Self = Self(TypeKind::Cluster);
    /// `ClusterLoadAssignment`, served by EDS.
    pub const ENDPOINTS: Self = Self(TypeKind::Endpoints);
    /// `Listener`, served by LDS.
    pub const LISTENER: Self = Self(TypeKind::Listener);
    /// `RouteConfiguration`, served by RDS.
    pub const ROUTES: Self = Self(TypeKind::Routes);
    /// `Secret`, served by SDS.
    pub const SECRET: Self = Self(TypeKind::Secret);

    /// The type with this URL, such as `type.googleapis.com/envoy.service.runtime.v3.Runtime`.
    pub fn from_url(url: &str) -> Self {
        [Self::CLUSTER, Self::ENDPOINTS, Self::LISTENER, Self::ROUTES, Self::SECRET, EXTENSION_CONFIG]
            .into_iter()
            .find(|known| known.url() == url)
            .unwrap_or_else(|| Self(TypeKind::Other(url.into())))
    }

    /// The type URL.
    pub fn url(&self) -> &str {
        match &self.0 {
            TypeKind::Cluster => "type.googleapis.com/envoy.config.cluster.v3.Cluster",
            TypeKind::Endpoints => "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment",
            TypeKind::Listener => "type.googleapis.com/envoy.config.listener.v3.Listener",
            TypeKind::Routes => "type.googleapis.com/envoy.config.route.v3.RouteConfiguration",
            TypeKind::Secret => "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret",
            TypeKind::ExtensionConfig => "type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig",
            TypeKind::HostTable => "type.googleapis.com/envoy.config.route.v3.VirtualHost",
            TypeKind::ConfigSource => "type.googleapis.com/envoy.config.core.v3.ConfigSource",
            TypeKind::Other(url) => url,
        }
    }
}

/// Writes the message's short name, such as `Cluster`.
impl fmt::Display for ResourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = self.url().rsplit(['.', '/']).next().unwrap_or_default();
        write!(f, "{}", short.escape_debug())
    }
}

impl fmt::Debug for ResourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
