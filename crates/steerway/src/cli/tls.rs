//! The `--tls-*` flags.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use steerway_agent::bootstrap::BootstrapTls;
use steerway_client::Bootstrap;
use steerway_client::internal::set_security;
use steerway_net::{CertificateFiles, ClientTls};

use super::usage::UsageError;

#[derive(clap::Args)]
#[command(next_help_heading = "TLS")]
pub(super) struct TlsArgs {
    /// The CA that signed the certificates of the servers dialled; turns TLS on
    #[arg(long, env = "STEERWAY_TLS_CA", value_name = "FILE")]
    pub(super) tls_ca: Option<PathBuf>,
    /// Our own certificate, reread when it changes
    #[arg(long, env = "STEERWAY_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of --tls-cert
    #[arg(long, env = "STEERWAY_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Verify every server against this one name [default: each against its own address]
    #[arg(long, env = "STEERWAY_TLS_SERVER_NAME", value_name = "NAME", value_parser = server_name)]
    pub(super) tls_server_name: Option<String>,
}

fn server_name(text: &str) -> Result<String, &'static str> {
    match rustls::pki_types::ServerName::try_from(text) {
        Ok(_) => Ok(text.trim_end_matches('.').to_ascii_lowercase()),
        Err(_) => Err("write a DNS name or an IP address, without a port"),
    }
}

impl TlsArgs {
    pub(super) fn identity(&self) -> Option<(PathBuf, PathBuf)> {
        self.tls_cert.clone().zip(self.tls_key.clone())
    }

    fn ca(&self) -> Result<Option<&PathBuf>, UsageError> {
        if self.tls_ca.is_none() && (self.tls_cert.is_some() || self.tls_server_name.is_some()) {
            return Err(UsageError(
                "--tls-cert and --tls-server-name need --tls-ca, which turns TLS on".into(),
            ));
        }
        Ok(self.tls_ca.as_ref())
    }

    /// The TLS settings for dialling servers, if TLS is on.
    pub(super) fn client_tls(&self) -> Result<Option<ClientTls>> {
        self.ca()?.map(|ca| self.client_tls_with_ca(ca.clone())).transpose()
    }

    /// The flags replace the bootstrap's own credentials.
    pub(super) fn apply_to(&self, bootstrap: &mut Bootstrap) -> Result<()> {
        if let Some(tls) = self.client_tls()? {
            set_security(bootstrap, &tls);
        }
        Ok(())
    }

    pub(super) fn client_tls_with_ca(&self, ca: PathBuf) -> Result<ClientTls> {
        Ok(ClientTls::new(load(Some(ca), self.identity())?, self.tls_server_name.clone()))
    }

    /// The files are not read: they may be on another platform.
    pub(super) fn for_bootstrap(&self, sds_folder: Option<PathBuf>) -> Result<Option<BootstrapTls>> {
        use std::path::absolute;
        let Some(ca) = self.ca()? else { return Ok(None) };
        let identity = self.identity().map(|(cert, key)| anyhow::Ok((absolute(cert)?, absolute(key)?)));
        Ok(Some(BootstrapTls {
            ca: absolute(ca)?,
            identity: identity.transpose()?,
            server_name: self.tls_server_name.clone(),
            sds_folder: sds_folder.map(absolute).transpose()?,
        }))
    }
}

/// Invalid files are an error at the start. If they become invalid later, the last good ones stay in use.
pub(super) fn load(
    ca: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
) -> Result<Arc<CertificateFiles>> {
    let files = CertificateFiles::new(ca, identity);
    files.current().map_err(|cause| anyhow!("the TLS files are not usable: {cause}"))?;
    Ok(Arc::new(files))
}
