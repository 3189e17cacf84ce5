//! Consul's address, credentials and TLS settings. The environment variables are those of the `consul` command.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use http::{HeaderMap, HeaderValue, header};
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use steerway_model::Address;
use steerway_net::{Network, certificates_in, read_small_file};
use steerway_util::address::Location;
use steerway_util::token;

pub(crate) const TOKEN_HEADER: &str = "x-consul-token";

#[derive(Debug, Clone)]
pub struct ConsulUrl {
    pub(crate) location: Location,
    /// The scheme is `https`. `CONSUL_HTTP_SSL` turns TLS on whatever the scheme.
    is_https: bool,
}

impl FromStr for ConsulUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_end_matches('/');
        let (is_https, rest) = match text.split_once("://") {
            Some(("unix", _)) => return Ok(Self { location: text.parse()?, is_https: false }),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => (Some(false), rest),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => (Some(true), rest),
            Some(_) => return Err("write http://HOST:PORT, https://HOST:PORT or unix://PATH"),
            None => (None, text),
        };
        if rest.contains(['/', '?', '@']) {
            return Err("write only the scheme, the host and the port; a token goes in CONSUL_HTTP_TOKEN");
        }
        let default_port = is_https.map_or(8500, |is_https| if is_https { 443 } else { 80 });
        let address =
            rest.parse::<Address>().or_else(|fix| format!("{rest}:{default_port}").parse().or(Err(fix)))?;
        Ok(Self { location: Location::Tcp(address), is_https: is_https == Some(true) })
    }
}

impl ConsulUrl {
    /// Whether nothing but this machine, or TLS, lies between us and Consul.
    pub fn is_private(&self, access: &ConsulAccess) -> bool {
        match &self.location {
            Location::Unix(_) => true,
            Location::Tcp(address) => self.is_https || access.always_https || address.host.is_loopback(),
        }
    }
}

impl fmt::Display for ConsulUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}

pub struct ConsulAccess {
    /// The query parameters of every request, each with `&` before it.
    pub(crate) scope: String,
    /// Whether the namespace and the partition are the default ones.
    pub has_default_scope: bool,
    /// The headers of every request, with the last token that could be read.
    headers: Mutex<HeaderMap>,
    token_file: Option<PathBuf>,
    always_https: bool,
    server_name: Option<String>,
    pub(crate) network: Network,
}

/// Leaves out the headers, which hold the token.
impl fmt::Debug for ConsulAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConsulAccess").field("scope", &self.scope).finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct ConsulTls {
    pub(crate) config: Arc<ClientConfig>,
    pub(crate) server_name: ServerName<'static>,
}

fn env_var(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Reads a boolean as Go's `strconv.ParseBool` does.
fn env_bool(name: &str) -> Result<Option<bool>> {
    match env_var(name).map(|value| value.to_ascii_lowercase()).as_deref() {
        None => Ok(None),
        Some("1" | "t" | "true") => Ok(Some(true)),
        Some("0" | "f" | "false") => Ok(Some(false)),
        Some(_) => bail!("{name} must be true or false"),
    }
}

fn sensitive(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).context("it must be one line of plain text")?;
    value.set_sensitive(true);
    Ok(value)
}

impl ConsulAccess {
    /// Fails if the token file or a TLS file is unusable at the start.
    pub fn from_environment(datacenter: Option<String>, urls: &[ConsulUrl]) -> Result<Self> {
        ensure!(
            env_bool("CONSUL_HTTP_SSL_VERIFY")? != Some(false),
            "Consul's certificate is always verified: unset CONSUL_HTTP_SSL_VERIFY, and set CONSUL_CACERT and perhaps CONSUL_TLS_SERVER_NAME"
        );
        let mut headers = HeaderMap::new();
        if let Some(token) = env_var("CONSUL_HTTP_TOKEN") {
            headers.insert(TOKEN_HEADER, sensitive(&token).context("CONSUL_HTTP_TOKEN is not usable")?);
        }
        if let Some(login) = env_var("CONSUL_HTTP_AUTH") {
            let login = if login.contains(':') { login } else { login + ":" };
            headers.insert(
                header::AUTHORIZATION,
                sensitive(&format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(login)))?,
            );
        }
        let scope = [
            ("dc", datacenter),
            ("ns", env_var("CONSUL_NAMESPACE")),
            ("partition", env_var("CONSUL_PARTITION")),
        ];
        let scope = scope.into_iter().filter_map(|(key, value)| {
            Some(format!("&{key}={}", utf8_percent_encode(&value?, NON_ALPHANUMERIC)))
        });
        let is_other = |name| env_var(name).is_some_and(|value| value != "default");
        let access = Self {
            has_default_scope: !is_other("CONSUL_NAMESPACE") && !is_other("CONSUL_PARTITION"),
            scope: scope.collect(),
            headers: Mutex::new(headers),
            token_file: env_var("CONSUL_HTTP_TOKEN_FILE").map(Into::into),
            always_https: env_bool("CONSUL_HTTP_SSL")?.unwrap_or_default(),
            server_name: env_var("CONSUL_TLS_SERVER_NAME"),
            network: None,
        };
        access.read_token()?;
        urls.iter().try_for_each(|url| access.load_tls(url).map(drop))?;
        Ok(access)
    }

    #[must_use]
    pub fn on(self, network: Network) -> Self {
        Self { network, ..self }
    }

    fn read_token(&self) -> Result<()> {
        let Some(path) = &self.token_file else { return Ok(()) };
        let token = token::read(path).and_then(|token| sensitive(&token));
        let token =
            token.with_context(|| format!("cannot read a token from CONSUL_HTTP_TOKEN_FILE {path:?}"))?;
        self.headers.lock().insert(TOKEN_HEADER, token);
        Ok(())
    }

    /// Also returns why the token file could not be read. The file may be half-written, so the last token stays.
    pub(crate) fn headers(&self) -> (HeaderMap, Option<anyhow::Error>) {
        let error = self.read_token().err();
        (self.headers.lock().clone(), error)
    }

    pub(crate) fn token(&self) -> Option<HeaderValue> {
        self.headers().0.remove(TOKEN_HEADER)
    }

    /// Consul always lists itself, except in other namespaces and partitions.
    pub(crate) fn expects_a_service(&self) -> bool {
        !self.scope.contains("&ns=") && !self.scope.contains("&partition=")
    }

    /// Reads the TLS files on each call.
    pub(crate) fn load_tls(&self, url: &ConsulUrl) -> Result<Option<ConsulTls>> {
        let address = match &url.location {
            Location::Tcp(address) if url.is_https || self.always_https => address,
            _ => return Ok(None),
        };
        let name = self.server_name.clone().unwrap_or_else(|| address.host.to_string());
        let name = name.try_into().context("CONSUL_TLS_SERVER_NAME must be a DNS name or an IP address")?;
        let config =
            ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
                .with_safe_default_protocol_versions()?
                .with_root_certificates(roots()?);
        let config = match (env_var("CONSUL_CLIENT_CERT"), env_var("CONSUL_CLIENT_KEY")) {
            (None, None) => config.with_no_client_auth(),
            (Some(cert), Some(key)) => {
                let cert = read_small_file(cert).context("cannot read CONSUL_CLIENT_CERT")?;
                let key = read_small_file(key).context("cannot read CONSUL_CLIENT_KEY")?;
                let chain = certificates_in(&cert).context("cannot read CONSUL_CLIENT_CERT")?;
                // The parser's error may quote the key.
                let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
                    .ok()
                    .context("cannot read a private key in PEM from CONSUL_CLIENT_KEY")?;
                config
                    .with_client_auth_cert(chain, key)
                    .context("CONSUL_CLIENT_CERT and CONSUL_CLIENT_KEY are not a usable pair")?
            }
            _ => bail!("set both CONSUL_CLIENT_CERT and CONSUL_CLIENT_KEY, or neither"),
        };
        Ok(Some(ConsulTls { config: Arc::new(config), server_name: name }))
    }
}

fn roots() -> Result<RootCertStore> {
    let [file, folder] = ["CONSUL_CACERT", "CONSUL_CAPATH"].map(|name| env_var(name).map(PathBuf::from));
    let found = match (&file, &folder) {
        (None, None) => rustls_native_certs::load_native_certs(),
        _ => rustls_native_certs::load_certs_from_paths(None, folder.as_deref()),
    };
    let mut roots = RootCertStore::empty();
    if let Some(file) = file {
        let text = read_small_file(file).context("cannot read CONSUL_CACERT")?;
        roots.add_parsable_certificates(certificates_in(&text).context("cannot read CONSUL_CACERT")?);
    }
    roots.add_parsable_certificates(found.certs);
    let cause = found.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
    ensure!(!roots.is_empty(), "there is no CA to verify Consul by{cause}; set CONSUL_CACERT to a PEM file");
    Ok(roots)
}
