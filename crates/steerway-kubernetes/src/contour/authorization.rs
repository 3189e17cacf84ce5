//! External authorization, by a virtual host's own ExtensionService or by that of Contour's configuration.

use steerway_policy::external_auth::{AuthOptions, ExternalAuth};

use super::objects::ExtensionService;
use super::report::{OrProblem, Problem};
use super::{extension, wire};
use crate::ingress::lookup::Lookup;
use crate::object::{ObjectKey, ObjectKind};

const DEFAULT_BODY_BYTES: u32 = 1024;
const MAX_BODY_BYTES: u32 = 16 << 20;

pub(super) struct HostAuthorization {
    policy: ExternalAuth,
    /// Whether a route has it only if it asks for it.
    is_disabled: bool,
}

impl HostAuthorization {
    /// `None` if there is no authorization service. `own` is that of a virtual host in `namespace`.
    pub(super) fn new(
        own: Option<&wire::Authorization>,
        namespace: &str,
        lookup: &mut Lookup<'_>,
    ) -> Result<Option<Self>, Problem> {
        let global = lookup.referents.settings.contour.authorization.as_ref();
        let with_service = own.filter(|own| !own.extension_ref.name.is_empty());
        let Some(settings) = with_service.or(global) else {
            if own.is_some_and(|own| !own.auth_policy.as_ref().is_some_and(|policy| policy.disabled)) {
                let message = "its authorization names no ExtensionService; add extensionRef, or give `serve` a --contour-config with globalExtAuth";
                return Err(Problem::new("AuthError", "ExtensionServiceNotFound", message));
            }
            return Ok(None);
        };
        let wire::Authorization {
            extension_ref,
            auth_policy: _,
            response_timeout,
            fail_open,
            with_request_body,
        } = settings;
        let wire::ExtensionRef { api_version, namespace: written_namespace, name } = extension_ref;
        if !api_version.is_empty() && api_version != ExtensionService::RESOURCE.api_version {
            let message =
                format!("extensionRef.apiVersion must be {}", ExtensionService::RESOURCE.api_version);
            return Err(Problem::new("AuthError", "AuthBadResourceVersion", message));
        }
        let key =
            ObjectKey::new(if written_namespace.is_empty() { namespace } else { written_namespace }, name);
        let extension = extension::find(&key, lookup).or_problem("AuthError", "ExtensionServiceNotFound")?;
        let timeout = extension::call_timeout("authorization.responseTimeout", response_timeout);
        let max_body = with_request_body.as_ref().map_or(0, |body| match body.max_request_bytes {
            0 => DEFAULT_BODY_BYTES,
            bytes => bytes,
        });
        if max_body > MAX_BODY_BYTES {
            let message = "withRequestBody.maxRequestBytes is over the limit of 16 MiB; lower it";
            return Err(Problem::new("AuthError", "AuthRequestBodyInvalid", message));
        }
        let wire::AuthPolicy { disabled, context } =
            own.or(global).and_then(|nearest| nearest.auth_policy.clone()).unwrap_or_default();
        let policy = ExternalAuth {
            service: extension.service,
            is_grpc: Some(true),
            max_body,
            timeout: timeout.or_problem("AuthError", "AuthResponseTimeoutInvalid")?.or(extension.timeout),
            options: AuthOptions {
                upstream: Some(extension.upstream),
                fails_open: *fail_open,
                allows_partial_body: with_request_body
                    .as_ref()
                    .is_some_and(|body| body.allow_partial_message),
                sends_body_as_text: with_request_body.as_ref().is_some_and(|body| !body.pack_as_bytes),
                sends_client_certificate: true,
            },
            context,
            ..ExternalAuth::default()
        };
        Ok(Some(Self { policy, is_disabled: disabled }))
    }

    pub(super) fn for_route(&self, own: Option<&wire::AuthPolicy>) -> Option<ExternalAuth> {
        if own.map_or(self.is_disabled, |own| own.disabled) {
            return None;
        }
        let mut policy = self.policy.clone();
        policy.context.extend(own.into_iter().flat_map(|own| own.context.clone()));
        Some(policy)
    }
}
