use std::fmt;
use std::sync::Arc;

/// The type of an xDS resource, named by its type URL.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceType(Kind);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Cluster,
    Endpoints,
    Listener,
    Routes,
    Secret,
    ExtensionConfig,
    Other(Arc<str>),
}

/// `TypedExtensionConfig`, served by ECDS.
pub const EXTENSION_CONFIG: ResourceType = ResourceType(Kind::ExtensionConfig);

impl ResourceType {
    /// `Cluster`, served by CDS.
    pub const CLUSTER: Self = Self(Kind::Cluster);
    /// `ClusterLoadAssignment`, served by EDS.
    pub const ENDPOINTS: Self = Self(Kind::Endpoints);
    /// `Listener`, served by LDS.
    pub const LISTENER: Self = Self(Kind::Listener);
    /// `RouteConfiguration`, served by RDS.
    pub const ROUTES: Self = Self(Kind::Routes);
    /// `Secret`, served by SDS.
    pub const SECRET: Self = Self(Kind::Secret);

    /// The type with this URL, such as `type.googleapis.com/envoy.service.runtime.v3.Runtime`.
    pub fn from_url(url: &str) -> Self {
        [Self::CLUSTER, Self::ENDPOINTS, Self::LISTENER, Self::ROUTES, Self::SECRET, EXTENSION_CONFIG]
            .into_iter()
            .find(|known| known.url() == url)
            .unwrap_or_else(|| Self(Kind::Other(url.into())))
    }

    /// The type URL.
    pub fn url(&self) -> &str {
        match &self.0 {
            Kind::Cluster => "type.googleapis.com/envoy.config.cluster.v3.Cluster",
            Kind::Endpoints => "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment",
            Kind::Listener => "type.googleapis.com/envoy.config.listener.v3.Listener",
            Kind::Routes => "type.googleapis.com/envoy.config.route.v3.RouteConfiguration",
            Kind::Secret => "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret",
            Kind::ExtensionConfig => "type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig",
            Kind::Other(url) => url,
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
