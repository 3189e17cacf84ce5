//! Where an `auth-url` leads, and what its Ingress may learn of the answer.

use steerway_model::{Backend, Host, is_on_own_machine};
use steerway_policy::exemptions::Waiver;
use steerway_policy::forward_auth::{AuthServer, ForwardAuth};
use steerway_policy::header_templates::HeaderTemplate;
use steerway_policy::{HttpOrigin, Part, Policy, Template, Variable};

use super::backends::{BackendError, ServicePort};
use super::{Refusal, RuleBuilder};
use crate::nginx::auth_url::{AuthRequest, Server, Url};
use crate::nginx::{Annotations, Config};
use crate::service::AUTH_SERVICE_ANNOTATION;

/// Of a Service that has not agreed to be asked, a client gets only the cookies of oauth2-proxy's sessions.
const SESSION_COOKIES: &str = "_oauth2_proxy";

/// What a client cannot send to a Service that has not agreed to be asked, an annotation cannot either.
fn may_set_for_foreign(header: &str) -> bool {
    let dashed = header.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    !["forwarded", "x-forwarded-for", "x-http-method", "x-real-ip"].contains(&&*dashed)
        && !dashed.contains("method-override")
}

/// The Ingress's own, or else the ConfigMap's.
pub(super) fn request_of<'a>(own: &'a Annotations, config: &'a Config) -> Option<&'a AuthRequest> {
    own.auth_request.as_ref().or(if own.skips_global_auth { None } else { config.auth_request.as_ref() })
}

/// Whether authentication services use this header to say who a client is.
fn names_the_client(header: &str) -> bool {
    const STARTS: [&str; 6] =
        ["remote-", "x-auth-request-", "x-authentik-", "x-remote-", "x-vouch-", "x-webauth-"];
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
        let mut own_headers = self.own_headers_to_service(request)?;
        if is_foreign {
            check_foreign_request(request, &target, &own_headers)?;
            // The usual headers have the client's address, and only the hops that the ConfigMap asks for.
            own_headers.retain(|(name, _)| may_set_for_foreign(name));
            self.limit_to_identity(request, &target, &mut headers_to_backend, removed);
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
            headers_to_service: [self.usual_headers_to_service(request), own_headers].concat(),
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
            .find(|claim| claim.path.is_none_or(|own| own.matches(path)))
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

    /// Another namespace's Service gives away only who the client is.
    fn limit_to_identity(
        &mut self,
        request: &AuthRequest,
        target: &Template,
        to_backend: &mut Vec<String>,
        removed: &mut Vec<HeaderTemplate>,
    ) {
        let unless = unless_agreed();
        let withheld: Vec<_> = to_backend.extract_if(.., |name| !names_the_client(name)).collect();
        if !withheld.is_empty() {
            let effect = format!(
                "differs from ingress-nginx: a Service of another namespace does not give away {}, {unless}",
                withheld.join(", ")
            );
            self.warn("AnnotationDiffers", "auth-response-headers", &effect);
        }
        removed.extend(withheld.into_iter().map(|name| HeaderTemplate { name, value: Template::default() }));
        let is_oauth2_proxy =
            matches!(target.parts().first(), Some(Part::Text(path)) if path.contains("/oauth2/"));
        if request.always_sets_cookies || !is_oauth2_proxy {
            let effect = format!(
                "differs from ingress-nginx: a Service of another namespace sets only cookies named {SESSION_COOKIES}*, and no challenge of its own, {unless}"
            );
            self.warn(
                "AnnotationDiffers",
                if is_oauth2_proxy { "auth-always-set-cookie" } else { "auth-url" },
                &effect,
            );
        }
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

    fn usual_headers_to_service(&self, request: &AuthRequest) -> Vec<(String, Template)> {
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
        usual.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    fn own_headers_to_service(&mut self, request: &AuthRequest) -> Result<Vec<(String, Template)>, Refusal> {
        let mut headers = Vec::new();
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

fn unless_agreed() -> String {
    format!("unless it has the annotation {AUTH_SERVICE_ANNOTATION}: \"true\"")
}

/// Another namespace's Service gets one fixed request to read, which tells it the client's true address.
fn check_foreign_request(
    request: &AuthRequest,
    target: &Template,
    headers: &[(String, Template)],
) -> Result<(), Refusal> {
    let refuse = |annotation, what: &str| {
        Err(Refusal::of(annotation)(format!(
            "a Service of another namespace gets {what}, {}",
            unless_agreed()
        )))
    };
    let mut before_query =
        target.parts().iter().take_while(|part| !matches!(part, Part::Text(text) if text.contains('?')));
    let is_client_address = |value: &Template| {
        matches!(value.parts(), [Part::Variable(Variable::ClientAddress)])
            || matches!(value.parts(), [Part::Variable(Variable::Header(name))] if name == "x-forwarded-for")
    };
    if !["GET", "HEAD"].contains(&request.method) {
        refuse("auth-method", "only GET and HEAD")
    } else if before_query.any(|part| matches!(part, Part::Variable(_))) {
        refuse("auth-url", "only a path without variables")
    } else if let Some((name, _)) =
        headers.iter().find(|(name, value)| !may_set_for_foreign(name) && !is_client_address(value))
    {
        refuse("auth-url", &format!("no {name} from an annotation"))
    } else {
        Ok(())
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
            "a server that is no Service must speak HTTPS, and not be on the proxy's own machine; write http://NAME.NAMESPACE.svc.cluster.local/PATH, which may be an ExternalName Service".into(),
        );
    }
    let scheme = if url.is_https { "https" } else { "http" };
    HttpOrigin::of_url(&format!("{scheme}://{}:{}/", url.host, url.port_or_default()), None)
        .map_err(|error| error.to_string())
}
