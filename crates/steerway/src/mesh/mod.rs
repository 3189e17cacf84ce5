//! The replica's part in the mesh: who is a member, and its certificate. `docs/mesh.md` describes the behaviour.

mod authentication;
mod authority;
mod certificate_service;
pub(crate) mod injector;
mod members;
mod registration;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::middleware::Next;
use steerway_model::Name;
use steerway_server::Hello;
use steerway_server::internal::{self, StreamHandle};
use steerway_translate::{MeshSettings, NodeClass, proxy_of};
use steerway_util::mesh::service_account_id;
use steerway_xds::internal::LRS_PATH;
use tonic::Status;

pub(crate) use self::authentication::Authenticator;
use self::authentication::Caller;
pub(crate) use self::authority::Authority;
pub(crate) use self::members::Members;
use crate::config_state::SharedConfig;
use crate::replica::Replica;

/// How long a member waits for this replica to learn of its Pod, and then for its services.
const LOADING_WAIT: Duration = Duration::from_secs(4);

/// Marks the requests of `--mesh-listen`.
#[derive(Clone)]
pub(crate) struct MeshPort;

pub(crate) struct Mesh {
    pub(crate) settings: MeshSettings,
    pub(crate) authenticator: Authenticator,
    /// `None` where all certificates come from Consul.
    pub(crate) authority: Option<Arc<Authority>>,
    pub(crate) members: Arc<Members>,
    pub(crate) config: SharedConfig,
}

fn is_workload(hello: &Hello) -> bool {
    StreamHandle::of(hello).member_report().is_some_and(|report| report.is_workload)
}

/// Admits any stream. `mesh` is `None` without `--mesh`.
pub(crate) async fn admit(
    mesh: Option<Arc<Mesh>>,
    replica: Arc<Replica>,
    hello: Hello,
) -> Result<(), Status> {
    let joined = match (&mesh, is_workload(&hello)) {
        (Some(mesh), true) => mesh.join(&hello).await,
        (None, true) => Err(Status::failed_precondition("this replica serves no mesh; start it with --mesh")),
        (_, false) if hello.extensions().get::<MeshPort>().is_some() => Err(Status::permission_denied(
            "this is --mesh-listen, which serves only the agents of workloads: use the port of --listen",
        )),
        (_, false) => return replica.admit(&hello, None),
    };
    let (identity, joining) =
        joined.inspect_err(|status| replica.record_refused_member(hello.client(), status))?;
    // Nothing is awaited from here on, so an admitted stream is always reported as disconnected.
    replica.admit(&hello, Some(identity))?;
    joining.keep();
    Ok(())
}

/// The class of an admitted stream, if it is a workload's. Nothing that the node claims leads to another one.
pub(crate) fn workload_view(members: &Members, hello: &Hello) -> Option<steerway_server::View> {
    let stream = hello.client().stream_id();
    is_workload(hello).then(|| match proxy_of(hello.client()) {
        Some(_) => NodeClass::Sidecar { stream }.view(),
        None => NodeClass::Proxyless { stream, namespace: &members.namespace_of(stream) }.view(),
    })
}

impl Mesh {
    /// Returns once the member's layer is published, so that a client which reconnects is never sent an empty one.
    async fn join(&self, hello: &Hello) -> Result<(Name, members::Joining), Status> {
        let caller = self.authenticator.authenticate(hello.headers(), hello.extensions()).await?;
        let identity = self.identity_of(&caller);
        let pod = if let Caller::Pod(pod) = &caller {
            Some((caller.workload_name(), pod.uid.clone()))
        } else {
            None
        };
        let is_known = || {
            pod.iter().all(|(name, uid)| {
                self.config.read().resolver.workloads().get(name).is_some_and(|own| *own.uid == **uid)
            })
        };
        let unknown = || {
            Status::unavailable(
                "this replica does not know the Pod as a member: it must be running, injected, and in a namespace that --namespace allows",
            )
        };
        tokio::time::timeout(LOADING_WAIT, self.members.until_published(is_known))
            .await
            .map_err(|_| unknown())?;
        let (joining, published) = self.members.add(StreamHandle::of(hello), caller, identity.clone())?;
        match tokio::time::timeout(LOADING_WAIT, published).await {
            // The Pod may have been replaced before the member was added.
            Ok(Ok(())) => is_known().then_some((identity, joining)).ok_or_else(unknown),
            _ => Err(Status::unavailable(
                "this replica has not read the member's services yet; see `steerway status`",
            )),
        }
    }

    fn identity_of(&self, caller: &Caller) -> Name {
        match caller {
            Caller::Pod(pod) => {
                service_account_id(&self.settings.trust_domain, &pod.namespace, &pod.service_account).into()
            }
            Caller::Consul { identity, .. } => identity.as_str().into(),
        }
    }

    /// Anyone can connect to `--mesh-listen`, so load is taken only from the connections of members.
    pub(crate) fn restrict_port(&self, router: Router) -> Router {
        let members = self.members.clone();
        let check = move |request: Request, next: Next| {
            let is_member = || {
                internal::client_address(request.extensions()).is_some_and(|own| members.has_connection(own))
            };
            let is_allowed = request.uri().path() != LRS_PATH || is_member();
            async move {
                match is_allowed {
                    true => next.run(request).await,
                    false => {
                        Status::permission_denied("only a member's connection may report load").into_http()
                    }
                }
            }
        };
        router.layer(axum::middleware::from_fn(check)).layer(axum::Extension(MeshPort))
    }
}
