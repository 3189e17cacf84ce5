//! `auth-url` and the settings that go with it, and the form of a URL that Envoy sends requests to.

use steerway_model::Name;
use steerway_policy::{ServiceHost, Variable};

use super::reader::Reader;
use super::redirects;
use super::snippet::{Context, Snippet};
use super::text::{Piece, Text};
use super::values::{self, boolean};
use crate::object::ObjectKey;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/// What oauth2-proxy takes as the URL to return to.
const ORIGINAL_URL: &str = "$scheme://$http_host$escaped_request_uri";

#[derive(Clone, PartialEq)]
pub(crate) struct AuthRequest {
    pub(crate) url: Url,
    pub(crate) method: &'static str,
    /// With the parameter that has the original URL.
    pub(crate) sign_in: Option<Text>,
    pub(crate) response_headers: Vec<String>,
    pub(crate) request_redirect: Option<Text>,
    pub(crate) always_sets_cookies: bool,
    /// A ConfigMap of the Ingress's namespace.
    pub(crate) headers_map: Option<Name>,
    pub(crate) headers: Vec<(String, Text)>,
}

/// No part of a request can choose its server.
#[derive(Clone, PartialEq)]
pub(crate) struct Url {
    pub(crate) is_https: bool,
    pub(crate) server: Server,
    /// As it is written, and empty for `Server::OwnHost`.
    pub(crate) host: String,
    pub(crate) port: Option<u16>,
    /// The path and the query.
    pub(crate) target: Text,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Server {
    Service(ObjectKey),
    /// The host of the request itself.
    OwnHost,
    External,
}

impl Url {
    pub(super) fn parse(text: &str, namespace: &str) -> Result<Self, String> {
        let schemes = [("http://", false), ("https://", true)];
        let (is_https, rest) = (schemes
            .iter()
            .find_map(|(start, is_https)| Some((*is_https, text.strip_prefix(start)?))))
        .or_else(|| {
            text.strip_prefix("$scheme://").filter(|rest| rest.starts_with('$')).map(|rest| (true, rest))
        })
        .ok_or("write a URL such as http://NAME.NAMESPACE.svc.cluster.local/auth")?;
        if !rest.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#') {
            return Err("write the URL in ASCII, without spaces or a fragment".into());
        }
        let own_host = ["$host", "$http_host", "$best_http_host", "$server_name"]
            .iter()
            .find_map(|name| rest.strip_prefix(name));
        let rest = own_host.map_or_else(|| rest.replace("$namespace.", &format!("{namespace}.")), Into::into);
        let (authority, target) = rest.split_at(rest.find(['/', '?', '$']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err("leave out the user name and the password".into());
        }
        let (server, host, port) = match own_host {
            Some(_) if authority.is_empty() || authority.starts_with(':') => {
                (Server::OwnHost, String::new(), None)
            }
            Some(_) => return Err(NO_VARIABLE_IN_HOST.into()),
            None if authority.is_empty() || authority.ends_with('.') && target.starts_with('$') => {
                return Err(NO_VARIABLE_IN_HOST.into());
            }
            None => {
                let (host, port) = values::authority(authority)?;
                let server = match ServiceHost::parse(&host, is_https) {
                    Some(service) => Server::Service(ObjectKey::new(service.namespace, service.name)),
                    None => Server::External,
                };
                (server, host, port)
            }
        };
        let Text(mut pieces) = Text::parse(target)?;
        match pieces.first() {
            Some(Piece::Variable(Variable::Target | Variable::Path)) => {}
            Some(Piece::Text(start)) if start.starts_with('/') => {}
            None | Some(Piece::Text(_)) => pieces.insert(0, Piece::Text("/".into())),
            Some(_) => return Err(NO_VARIABLE_IN_HOST.into()),
        }
        Ok(Self { is_https, server, host, port, target: Text(pieces) })
    }

    pub(crate) fn port_or_default(&self) -> u16 {
        self.port.unwrap_or(if self.is_https { 443 } else { 80 })
    }
}

const NO_VARIABLE_IN_HOST: &str = "a variable cannot choose the server; write its name, or `$host` alone";

impl AuthRequest {
    /// `prefix` is `auth`, or `global-auth` in the ConfigMap.
    pub(super) fn read(reader: &mut Reader<'_>, prefix: &str, namespace: &str) -> Option<Self> {
        let name = |rest: &str| format!("{prefix}-{rest}");
        let url = reader.unless_off(&name("url"), |text| Url::parse(text, namespace))?;
        let method = reader.get(&name("method"), values::one_of(&METHODS.map(|method| (method, method))));
        let parameter = reader.get(&name("signin-redirect-param"), values::cookie_name);
        let snippet =
            reader.get_same_if(&name("snippet"), |text| Snippet::parse(text, Context::Auth), |_| true);
        Some(Self {
            url,
            method: method.unwrap_or("GET"),
            sign_in: reader.get(&name("signin"), |text| sign_in(text, parameter.as_deref().unwrap_or("rd"))),
            response_headers: reader
                .get(&name("response-headers"), values::list(values::changeable_header))
                .unwrap_or_default(),
            request_redirect: reader.get(&name("request-redirect"), Text::parse),
            always_sets_cookies: reader.get(&name("always-set-cookie"), boolean).unwrap_or_default(),
            headers_map: None,
            headers: snippet.unwrap_or_default().request_headers,
        })
    }
}

fn sign_in(text: &str, parameter: &str) -> Result<Text, String> {
    let has_parameter = |query: &str| {
        query
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .any(|(name, value)| name == parameter && !value.is_empty())
    };
    match text.split_once('?') {
        Some((_, query)) if has_parameter(query) => redirects::url(text),
        Some(_) => redirects::url(&format!("{text}&{parameter}={ORIGINAL_URL}")),
        None => redirects::url(&format!("{text}?{parameter}={ORIGINAL_URL}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_request_chooses_the_server() {
        for url in [
            "http://$http_x_server/auth",
            "http://$host.evil.test/auth",
            "http://$hostname/auth",
            "http://auth.$host/auth",
            "http://auth.test$arg_a",
            "http://auth.test:$arg_port/",
            "http://user:password@auth.test/",
            "$scheme://auth.test/",
            "unix:/run/admin",
            "http://auth.test/a b",
        ] {
            assert!(Url::parse(url, "shop").is_err(), "{url}");
        }
        let server = |url| Url::parse(url, "shop").unwrap().server;
        assert!(
            server("http://login.$namespace.svc.cluster.local.:4180$request_uri")
                == Server::Service(ObjectKey::new("shop", "login"))
        );
        assert!(server("https://$host/oauth2/auth") == Server::OwnHost);
        assert!(server("https://login.shop.svc.example.com") == Server::External);
        assert!(
            server("http://login.shop.svc.example.com") == Server::Service(ObjectKey::new("shop", "login"))
        );
    }
}
