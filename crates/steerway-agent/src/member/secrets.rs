//! SDS for the member's certificate and roots. The key goes from the agent's memory to Envoy's.

use std::sync::Arc;

use axum::response::Response;
use envoy_types::pb::envoy::config::core::v3::{DataSource, data_source::Specifier};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{
    CertificateValidationContext, Secret, TlsCertificate, secret,
};
use envoy_types::pb::envoy::service::discovery::v3::{DiscoveryRequest, DiscoveryResponse};
use envoy_types::pb::google::protobuf::Any;
use prost::{Message, Name};
use steerway_server::internal::Inbound;
use steerway_util::mesh::{CERTIFICATE_SECRET, ROOTS_SECRET};
use steerway_util::text::printable;
use tokio::sync::watch;
use tonic::Status;

use super::certificate::{Certificate, CertificateTexts};

pub(super) const PATH: &str = "/envoy.service.secret.v3.SecretDiscoveryService/StreamSecrets";

struct SecretStream {
    certificate: watch::Receiver<Option<Arc<Certificate>>>,
    inbound: Inbound,
    names: Vec<String>,
    sent: u64,
}

pub(super) fn open(certificate: watch::Receiver<Option<Arc<Certificate>>>, inbound: Inbound) -> Response {
    let stream = SecretStream { certificate, inbound, names: Vec::new(), sent: 0 };
    let responses =
        futures_util::stream::try_unfold(stream, async |mut stream| Ok(Some((stream.next().await?, stream))));
    steerway_runtime::grpc::stream(responses)
}

impl SecretStream {
    async fn next(&mut self) -> Result<Vec<u8>, Status> {
        loop {
            tokio::select! {
                changed = self.certificate.changed() => changed.or(Err(Status::unavailable("the agent is shutting down")))?,
                request = self.inbound.next() => {
                    let request = DiscoveryRequest::decode(request?.ok_or(Status::ok(""))?)
                        .map_err(|error| Status::invalid_argument(error.to_string()))?;
                    if let Some(error) = request.error_detail {
                        tracing::error!(cause = printable(&error.message), "Envoy rejects the mesh's certificate");
                    }
                    if std::mem::replace(&mut self.names, request.resource_names) == self.names {
                        continue;
                    }
                }
            }
            let Some(certificate) = self.certificate.borrow_and_update().clone() else { continue };
            let secrets = self.names.iter().filter_map(|name| secret(name, &certificate.texts));
            let resources: Vec<_> = secrets
                .map(|secret| Any { type_url: Secret::type_url(), value: secret.encode_to_vec() })
                .collect();
            if !resources.is_empty() {
                self.sent += 1;
                let (version_info, nonce) = (self.sent.to_string(), self.sent.to_string());
                let response = DiscoveryResponse {
                    version_info,
                    nonce,
                    resources,
                    type_url: Secret::type_url(),
                    ..Default::default()
                };
                return Ok(response.encode_to_vec());
            }
        }
    }
}

fn secret(name: &str, CertificateTexts { chain, key, roots }: &CertificateTexts) -> Option<Secret> {
    let inline = |text: &String| {
        Some(DataSource { specifier: Some(Specifier::InlineString(text.clone())), ..Default::default() })
    };
    let content = match name {
        CERTIFICATE_SECRET => secret::Type::TlsCertificate(TlsCertificate {
            certificate_chain: inline(chain),
            private_key: inline(key),
            ..Default::default()
        }),
        ROOTS_SECRET => secret::Type::ValidationContext(CertificateValidationContext {
            trusted_ca: inline(roots),
            ..Default::default()
        }),
        _ => return None,
    };
    Some(Secret { name: name.into(), r#type: Some(content) })
}
