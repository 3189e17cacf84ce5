use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use steerway_xds::{Resource, ResourceType};
use tokio::time::Instant;

use crate::driver::{ClientCore, SharedClient};
use crate::protocol::{Decoder, WILDCARD, WatchKey};
use crate::{Bootstrap, Csds, Decode, Watch};

/// One ADS stream, shared by all its clones and watches. It ends when the last of them is dropped.
#[derive(Clone)]
pub struct Client(Arc<ClientCore>);

/// There is no tokio runtime to run the client's tasks on.
#[derive(Debug, Clone, thiserror::Error)]
#[error("no tokio runtime: build the xDS client inside one")]
#[non_exhaustive]
pub struct NoRuntime;

/// Sets up a [`Client`].
#[derive(Debug)]
#[must_use]
pub struct Builder {
    bootstrap: Bootstrap,
    delta: bool,
    user_agent_name: String,
}

impl Builder {
    /// Uses delta xDS. The default is state of the world, which every server speaks.
    pub fn delta(self, delta: bool) -> Self {
        Self { delta, ..self }
    }

    /// The node's `user_agent_name`, by which some servers choose what to send.
    pub fn user_agent_name(self, name: impl Into<String>) -> Self {
        Self { user_agent_name: name.into(), ..self }
    }

    /// The client, which connects at its first watch.
    pub fn build(mut self) -> Result<Client, NoRuntime> {
        use envoy_types::pb::envoy::config::core::v3::node::UserAgentVersionType;

        let runtime = tokio::runtime::Handle::try_current().or(Err(NoRuntime))?;
        let node = &mut self.bootstrap.node;
        node.user_agent_name = self.user_agent_name;
        node.user_agent_version_type =
            Some(UserAgentVersionType::UserAgentVersion(env!("CARGO_PKG_VERSION").into()));
        node.client_features = ["envoy.lb.does_not_support_overprovisioning", "xds.config.resource-in-sotw"]
            .map(String::from)
            .into();

        Ok(Client(Arc::new(ClientCore::start(self.bootstrap, self.delta, &runtime))))
    }
}

impl Client {
    /// Starts a builder, with SotW as the default variant.
    pub fn builder(bootstrap: Bootstrap) -> Builder {
        Builder { bootstrap, delta: false, user_agent_name: "steerway".into() }
    }

    /// The bootstrap that the client was built from.
    pub fn bootstrap(&self) -> &Bootstrap {
        &self.0.shared.bootstrap
    }

    /// Subscribes to one resource, validated into `T`.
    pub fn watch<T: Decode>(&self, name: &str) -> Watch<T> {
        self.subscribe(
            T::resource_type(),
            name,
            Some(|_, _, bytes, bootstrap| Ok(Arc::new(T::decode(bytes, bootstrap)?))),
        )
    }

    /// Subscribes to one resource of any type, as it is.
    pub fn watch_resource(&self, resource_type: &ResourceType, name: &str) -> Watch<Resource> {
        let decoder: Decoder = |resource_type, name, bytes, _| {
            Ok(Arc::new(
                Resource::from_encoded(resource_type.clone(), name, bytes.into())
                    .map_err(|error| error.to_string())?,
            ))
        };
        self.subscribe(resource_type.clone(), name, Some(decoder))
    }

    /// Subscribes to everything of one type, in order of name.
    pub fn watch_all(&self, resource_type: &ResourceType) -> Watch<Vec<Resource>> {
        self.subscribe(resource_type.clone(), WILDCARD, None)
    }

    /// The client status service (gRFC A40), to add to a tonic server. It never shows a secret.
    pub fn csds(&self) -> Csds {
        Csds::new(self.0.clone())
    }

    pub(crate) fn shared(&self) -> &SharedClient {
        &self.0.shared
    }

    fn subscribe<T: Any>(
        &self,
        resource_type: ResourceType,
        name: &str,
        decoder: Option<Decoder>,
    ) -> Watch<T> {
        let key = WatchKey { resource_type, name: name.into(), view: TypeId::of::<T>() };
        let snapshots =
            self.0.shared.update(|machine| machine.handle_watch(&key, decoder, Instant::now().into_std()));
        Watch { client: self.0.clone(), key, snapshots, value: PhantomData }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
