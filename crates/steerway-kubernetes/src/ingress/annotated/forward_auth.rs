//! Where an `auth-url` leads, and what its Ingress may learn of the answer.

use steerway_model::{Backend, Host, is_on_own_machine};
use steerway_policy::exemptions::Waiver;
use steerway_policy::forward_auth::{AuthServer, ForwardAuth};
use steerway_policy::header_templates::HeaderTemplate;
use steerway_policy::{HttpOrigin, Part, Policy, Template, Variable};

use super::backends::{BackendError, ServicePort};
use super::{Refusal, RuleBuilder};
use crate::ingress::paths;
use crate::nginx::auth_url::{AuthRequest, Server, Url};
use crate::nginx::{Annotations, Config};
use crate::service::AUTH_SERVICE_ANNOTATION;

/// Of a Service that has not agreed to be asked, a client gets only the cookies of oauth2-proxy's sessions.
const SESSION_COOKIES: &str = "_oauth2_proxy";

/// The Ingress's own, or else the ConfigMap's.
pub(super) fn request_of<'a>(own: &'a Annotations, config: &'a Config) -> Option<&'a AuthRequest> {
    own.auth_request.as_ref().or(if own.skips_global_auth { None } else { config.auth_request.as_ref() })
}

/// Whether authentication services use this header to say who a client is.
fn names_the_client(header: &str) -> bool {
    const STARTS: [&str; 6] = ["remote-", "x-auth-", "x-authentik-", "x-remote-", "x-vouch-", "x-webauth-"];
    const WORDS: [&str; 9] =
        ["email", "group", "groups", "role", "roles", "subject", "user", "userid", "username"];
    ["authorization", "x-forwarded-access-token"].contains(&header)
        || STARTS.iter().any(|start| header.starts_with(start))
        || header.split(['-', '_']).any(|word| WORDS.contains(&word))
}

struct Destination {
    server: AuthServer,
    /// Whether it is a Service of another namespace that has not agreed to be asked.
    is_foreign: bool,
    target: Template,
}

impl RuleBuilder<'_, '_> {
    pub(super) fn add_forward_auth(
        &mut self,
        request: &AuthRequest,
        waiver: Waiver,
        removed: &mut Vec<HeaderTemplate>,
    ) -> Result<(), Refusal> {
        let is_global = self.own.auth_request.is_none();
        let refuse = |cause| match is_global {
            true => Refusal {
                annotation: None,
                cause: format!("its routes answer 500, since global-auth-url cannot be used: {cause}"),
            },
            false => Refusal::of("auth-url")(cause),
        };
        let Destination { server, is_foreign, target } =
            self.destination(&request.url, is_global).map_err(refuse)?;
        let is_foreign = is_foreign && !is_global;
        let mut headers_to_backend = request.response_headers.clone();
        self.check_snippet_variables(is_foreign, is_global.then_some(&headers_to_backend))?;
        if is_foreign {
            self.limit_to_identity(request, &mut headers_to_backend, removed)?;
        }
        let policy = ForwardAuth {
            server,
            method: request.method.into(),
            authority: if request.url.server == Server::OwnHost {
                Variable::Host.into()
            } else {
                Template::from(&*request.url.host)
            },
            target,
            headers_to_service: self.headers_to_service(request)?,
            headers_to_backend,
            sign_in: request.sign_in.as_ref().map(|url| url.at(self.place)),
            always_sets_cookies: request.always_sets_cookies,
            only_cookies: is_foreign.then_some(SESSION_COOKIES),
            waiver,
        };
        policy.attach(&mut self.policies);
        Ok(())
    }

    fn destination(&mut self, url: &Url, is_of_operator: bool) -> Result<Destination, String> {
        let target = url.target.at(self.place);
        let is_own_host = self.claim.host.is_some_and(|host| host.0 == url.host);
        let (port, backend, target) = match &url.server {
            Server::Service(key) => {
                let port = ServicePort::find(key, url.port_or_default(), self.lookup)?;
                let backend = port.backend_of_url(url.is_https);
                (port, backend, target)
            }
            Server::External if !is_own_host => {
                return Ok(Destination {
                    server: AuthServer::Origin(origin(url, is_of_operator)?),
                    is_foreign: false,
                    target,
                });
            }
            Server::OwnHost | Server::External => self.backend_on_own_host(target)?,
        };
        let is_foreign = port.service.key.namespace != self.claim.ingress.key.namespace
            && !port.service.body.is_auth_service;
        Ok(Destination { server: AuthServer::Service(backend), is_foreign, target })
    }

    /// The backend of the host's rule for that path, and the target that it would get. So no DNS is needed.
    fn backend_on_own_host(&mut self, target: Template) -> Result<(ServicePort, Backend, Template), String> {
        let (path, rest) = match target.parts() {
            [Part::Text(text)] => (text.split('?').next().unwrap_or_default(), &[][..]),
            [Part::Text(text), rest @ ..] if text.contains('?') => {
                (text.split('?').next().unwrap_or_default(), rest)
            }
            _ => return Err("a URL on the request's own host needs a path without variables".into()),
        };
        let no_rule = || {
            format!(
                "no rule of the host without a login serves {path}; add one, or name the Service as in http://NAME.NAMESPACE.svc:4180{path}"
            )
        };
        let claim = self
            .claims
            .iter()
            .find(|claim| claim.path.is_none_or(|own| paths::is_match(own, path)))
            .ok_or_else(no_rule)?;
        let theirs = claim.ingress.body.nginx();
        // The guarded application itself may answer any path with 200.
        if request_of(theirs, self.config).is_some()
            || theirs.passwords.is_some()
            || theirs.response.is_some()
            || claim.rule.is_none()
        {
            return Err(no_rule());
        }
        let cause_of = |error| {
            let (BackendError::Missing(cause) | BackendError::Refused(Refusal { cause, .. })) = error;
            cause
        };
        let port = ServicePort::of_backend(claim.ingress, claim.backend.ok_or_else(no_rule)?, self.lookup)
            .map_err(cause_of)?;
        let backend = port
            .annotated_backend(claim.ingress, theirs.protocol, None, self.lookup)
            .map_err(|refusal| refusal.cause)?;
        let query = target
            .parts()
            .first()
            .and_then(|first| if let Part::Text(text) = first { text.get(path.len()..) } else { None });
        let start = super::rewrites::rewritten(claim, path) + query.unwrap_or_default();
        Ok((port, backend, [Part::Text(start)].into_iter().chain(rest.iter().cloned()).collect()))
    }

    /// Another namespace's Service gets no request that changes anything, and gives away only who the client is.
    fn limit_to_identity(
        &mut self,
        request: &AuthRequest,
        to_backend: &mut Vec<String>,
        removed: &mut Vec<HeaderTemplate>,
    ) -> Result<(), Refusal> {
        let unless = format!("unless it has the annotation {AUTH_SERVICE_ANNOTATION}: \"true\"");
        if !["GET", "HEAD"].contains(&request.method) {
            return Err(Refusal::of("auth-method")(format!(
                "a Service of another namespace gets only GET and HEAD, {unless}"
            )));
        }
        let withheld: Vec<_> = to_backend.extract_if(.., |name| !names_the_client(name)).collect();
        if !withheld.is_empty() {
            let effect = format!(
                "differs from ingress-nginx: a Service of another namespace does not give away {}, {unless}",
                withheld.join(", ")
            );
            self.warn("AnnotationDiffers", "auth-response-headers", &effect);
        }
        removed.extend(withheld.into_iter().map(|name| HeaderTemplate { name, value: Template::default() }));
        if request.always_sets_cookies {
            let effect = format!(
                "differs from ingress-nginx: a Service of another namespace sets only cookies named {SESSION_COOKIES}*, {unless}"
            );
            self.warn("AnnotationDiffers", "auth-always-set-cookie", &effect);
        }
        Ok(())
    }

    /// `auth_request_set` must not read more of an answer than `auth-response-headers` may. `of_operator` has the
    /// headers that the ConfigMap passes on from its own service.
    fn check_snippet_variables(
        &self,
        is_foreign: bool,
        of_operator: Option<&Vec<String>>,
    ) -> Result<(), Refusal> {
        let snippet = &self.own.snippet;
        let texts = snippet
            .request_headers
            .iter()
            .map(|(_, text)| text)
            .chain(snippet.response_headers.iter().map(|(.., text)| text));
        for template in texts.map(|text| text.at(self.place)) {
            for variable in template.variables() {
                let Variable::AuthHeader(name) = variable else { continue };
                let is_allowed =
                    of_operator.map_or(!is_foreign, |passed| passed.contains(name)) || names_the_client(name);
                if !is_allowed {
                    let cause = format!(
                        "a Service of another namespace does not give away {name}, unless auth-url names it and it has the annotation {AUTH_SERVICE_ANNOTATION}: \"true\""
                    );
                    return Err(Refusal::of("configuration-snippet")(cause));
                }
            }
        }
        Ok(())
    }

    fn headers_to_service(&mut self, request: &AuthRequest) -> Result<Vec<(String, Template)>, Refusal> {
        let header = |name: &str| Variable::Header(name.into());
        let url = [
            Part::Variable(Variable::Scheme),
            Part::Text("://".into()),
            Part::Variable(header(":authority")),
            Part::Variable(Variable::Target),
        ];
        let hops = if self.config.keeps_all_hops && self.config.is_behind_proxies {
            header("x-forwarded-for")
        } else {
            Variable::ClientAddress
        };
        let redirect =
            request.request_redirect.as_ref().map_or(Variable::Target.into(), |text| text.at(self.place));
        let usual = [
            ("x-original-url", Template::from_iter(url)),
            ("x-original-uri", Variable::Target.into()),
            ("x-original-method", Variable::Method.into()),
            ("x-scheme", Variable::Scheme.into()),
            ("x-real-ip", Variable::ClientAddress.into()),
            ("x-forwarded-for", hops.into()),
            ("x-auth-request-redirect", redirect),
            // Some services choose their protocol by this.
            ("x-sent-from", "nginx-ingress-controller".into()),
        ];
        let mut headers: Vec<_> = usual.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        if let Some(name) = &request.headers_map {
            let key = self.claim.ingress.key.sibling(name);
            let entries = self
                .lookup
                .config_map(&key)
                .and_then(|map| super::headers::entries(&map, true).collect::<Result<Vec<_>, _>>());
            let entries = entries.map_err(Refusal::of("auth-proxy-set-headers"))?;
            headers.extend(entries.into_iter().map(|(name, text)| (name, text.at(self.place))));
        }
        headers.extend(request.headers.iter().map(|(name, text)| (name.clone(), text.at(self.place))));
        Ok(headers)
    }
}

/// A tenant's URL must not lead Envoy into the cluster or to its own machine. So its host must prove its name with a
/// CA that the server trusts.
fn origin(url: &Url, is_of_operator: bool) -> Result<HttpOrigin, String> {
    let is_own_machine = match url.host.trim_end_matches('.').parse() {
        Ok(Host::Ip(ip)) => is_on_own_machine(ip),
        _ => url.host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    };
    if !is_of_operator && (!url.is_https || is_own_machine) {
        return Err(
            "a server that is no Service must speak HTTPS, and not be on the proxy's own machine; write http://NAME.NAMESPACE.svc.cluster.local/PATH, which may be an ExternalName if you give `serve` --ingress-external-names".into(),
        );
    }
    let scheme = if url.is_https { "https" } else { "http" };
    HttpOrigin::of_url(&format!("{scheme}://{}:{}/", url.host, url.port_or_default()), None)
        .map_err(|error| error.to_string())
}
