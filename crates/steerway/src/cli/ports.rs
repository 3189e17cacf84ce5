//! What each of the xDS ports of `serve` offers.

use std::sync::Arc;

use steerway_net::{CertificateFiles, Listen};
use steerway_server::internal::{Handshake, ServerPort};

use crate::load::LoadService;
use crate::mesh::Mesh;
use crate::replica::{GrpcOnly, Replica};
use crate::rollout::AnswerService;
use crate::status::{StatusContext, add_grpc_routes};
use crate::tls::Acceptor;

/// The port of `--listen`, which also serves CSDS and the peers' status requests.
pub(super) fn xds_port(
    listener: Box<dyn Listen>,
    tls: Option<Arc<CertificateFiles>>,
    replica: Arc<Replica>,
    load: LoadService,
    status: Arc<StatusContext>,
    mesh: Option<Arc<Mesh>>,
) -> ServerPort {
    let handshake = tls.map(|files| Arc::new(Acceptor::new(files)) as Arc<dyn Handshake>);
    let extend = move |router| {
        let answers = AnswerService { rollouts: status.rollouts.clone(), replica: replica.clone() };
        let router = add_grpc_routes(answers.extend(load.extend(replica.extend(router))), &status);
        mesh.into_iter().fold(router, |router, mesh| mesh.add_certificate_method(router))
    };
    ServerPort { listener, handshake, extend: Box::new(extend) }
}

/// The port of `--mesh-listen`.
pub(super) fn mesh_port(
    listener: Box<dyn Listen>,
    tls: Arc<CertificateFiles>,
    replica: Arc<Replica>,
    load: LoadService,
    mesh: Arc<Mesh>,
) -> ServerPort {
    let extend = move |router| {
        mesh.restrict_port(mesh.clone().add_certificate_method(load.extend(replica.extend(router))))
    };
    ServerPort { listener, handshake: Some(Arc::new(Acceptor::new(tls))), extend: Box::new(extend) }
}

/// The plain-text port of `--grpc-listen`.
pub(super) fn grpc_port(listener: Box<dyn Listen>, replica: Arc<Replica>, load: LoadService) -> ServerPort {
    let extend = move |router| load.extend(replica.extend(router)).layer(axum::Extension(GrpcOnly));
    ServerPort { listener, handshake: None, extend: Box::new(extend) }
}
