//! The filter `ExternalAuth`.

use steerway_model::Name;
use steerway_model::config::TextFormat;
use steerway_model::config::formats::{HeaderName, UrlPath};
use steerway_model::validate::InvalidValue;
use steerway_policy::external_auth::{ExternalAuth, IdentityHeader};

use super::api::route::{AuthRequestSpec, ExternalAuthFilter};
use super::condition_reason::ConditionReason;

pub(super) fn read(spec: &ExternalAuthFilter, service: Name) -> Result<ExternalAuth, ConditionReason> {
    let invalid = |error: InvalidValue| ConditionReason::unsupported(format!("its ExternalAuth: {error}"));
    let (is_grpc, AuthRequestSpec { path, allowed_headers, allowed_response_headers }) = match &*spec.protocol
    {
        "GRPC" => (true, &spec.grpc),
        "HTTP" => (false, &spec.http),
        other => {
            return Err(ConditionReason::unsupported(format!(
                "an ExternalAuth cannot have the protocol {other}"
            )));
        }
    };
    let to_service = allowed_headers
        .iter()
        .map(|name| HeaderName::parse(name))
        .collect::<Result<Vec<_>, _>>()
        .map_err(invalid)?;
    let to_backend = allowed_response_headers
        .iter()
        .map(|name| IdentityHeader::parse(name))
        .collect::<Result<Vec<_>, _>>()
        .map_err(invalid)?;
    Ok(ExternalAuth {
        service,
        is_grpc: Some(is_grpc),
        path_prefix: if path.is_empty() { String::new() } else { UrlPath::parse(path).map_err(invalid)? },
        // An empty list means all for gRPC, and only Envoy's own few for HTTP.
        headers_to_service: (!is_grpc || !to_service.is_empty()).then_some(to_service),
        headers_to_backend: (!to_backend.is_empty()).then_some(to_backend),
        max_body: spec.forward_body.max_size.into(),
        ..ExternalAuth::default()
    })
}
