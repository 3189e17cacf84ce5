//! The method by which an agent gets its certificate, and then each change of the roots.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use prost::Message;
use steerway_runtime::grpc;
use steerway_server::internal::{self, FIRST_REQUEST, Inbound};
use steerway_xds::internal::{CERTIFICATE_PATH, CertificateRequest, CertificateResponse};
use tonic::Status;

use super::Mesh;
use super::authentication::Caller;
use super::authority::MAX_CSR_BYTES;

impl Mesh {
    pub(crate) fn add_certificate_method(self: Arc<Self>, router: Router) -> Router {
        let method = async move |request: Request| {
            let address = internal::client_address(request.extensions()).map(tracing::field::display);
            self.open_certificates(request).await.unwrap_or_else(|status| {
                tracing::warn!(address, reason = status.message(), "a request for a certificate was refused");
                status.into_http()
            })
        };
        router.route(CERTIFICATE_PATH, axum::routing::post(method))
    }

    async fn open_certificates(&self, request: Request) -> Result<Response, Status> {
        let (headers, extensions) = (request.headers().clone(), request.extensions().clone());
        let timed_out = |_| Status::deadline_exceeded(format!("no request within {FIRST_REQUEST:?}"));
        let mut inbound = Inbound::of(request).limited_to(2 * MAX_CSR_BYTES);
        let message = tokio::time::timeout(FIRST_REQUEST, inbound.next()).await.map_err(timed_out)??;
        let message = CertificateRequest::decode(
            message.ok_or_else(|| Status::invalid_argument("there is no request"))?,
        );
        let CertificateRequest { csr } =
            message.map_err(|error| Status::invalid_argument(error.to_string()))?;
        let authority = (self.authority.as_ref()).ok_or_else(|| {
            Status::failed_precondition("this replica signs no certificates; start it with --mesh-ca")
        })?;
        let caller = self.authenticator.authenticate(&headers, &extensions).await?;
        if matches!(caller, Caller::Consul { is_proven: false, .. }) {
            return Err(Status::unauthenticated(
                "a certificate is signed only for a Consul token, which needs Consul's ACLs, and `acl.default_policy = \"deny\"` on the agent that this replica asks; without them, take it from Consul",
            ));
        }
        let mut signers = authority.signers();
        let signer = signers.borrow_and_update().clone();
        let mut first = CertificateResponse { chain: String::new(), roots: signer.roots.clone() };
        if !csr.is_empty() {
            let identity = self.identity_of(&caller);
            first.chain = authority.sign(&signer, &csr, &identity)?;
            tracing::debug!(%identity, workload = %caller.workload_name(), "a certificate was signed");
        }
        let later = stream::unfold(signers, async |mut signers| {
            signers.changed().await.ok()?;
            let roots = signers.borrow_and_update().roots.clone();
            Some((CertificateResponse { chain: String::new(), roots }, signers))
        });
        let responses = stream::iter([first]).chain(later).map(|response| Ok(response.encode_to_vec()));
        // Dropping the request's body would reset the stream.
        let end = stream::once(async move {
            drop(inbound);
            Err(Status::unavailable("this connection is closing"))
        });
        Ok(grpc::stream(responses.take_until(internal::going_away(&extensions)).chain(end)))
    }
}
