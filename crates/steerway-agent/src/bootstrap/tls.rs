//! TLS to the xDS servers, and its form in Envoy's bootstrap, where each server is verified against its own name.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use steerway_util::address::Location;
use steerway_util::names::XDS_CLUSTER;

use super::EXTENSIONS;

/// How a client verifies its servers, and authenticates itself. Paths are absolute.
#[derive(Debug, Clone)]
pub struct BootstrapTls {
    pub ca: PathBuf,
    /// The certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// Defaults to each server's own host.
    pub server_name: Option<String>,
    /// Where Envoy finds the [SDS files](Self::secret_files) through which it reloads the certificates.
    pub sds_folder: Option<PathBuf>,
}

fn file(path: &Path) -> Value {
    json!({"filename": path.to_string_lossy()})
}

impl BootstrapTls {
    fn server_name_for(&self, server: &Location) -> String {
        self.server_name.clone().unwrap_or_else(|| server.target().host())
    }

    pub(super) fn endpoint_metadata(&self, server: &Location) -> Value {
        json!({"filter_metadata": {"envoy.transport_socket_match": {"server_name": self.server_name_for(server)}}})
    }

    pub(super) fn add_transport_sockets(&self, cluster: &mut Value, servers: &[Location]) {
        let names: BTreeSet<_> = servers.iter().map(|server| self.server_name_for(server)).collect();
        let matches = names.iter().map(|name| json!({"name": name, "match": {"server_name": name}, "transport_socket": self.transport_socket(name)}));
        cluster["transport_socket_matches"] = matches.collect();
    }

    fn transport_socket(&self, name: &str) -> Value {
        let is_ip = name.parse::<IpAddr>().is_ok();
        let san = json!([{"san_type": if is_ip { "IP_ADDRESS" } else { "DNS" }, "matcher": {"exact": name}}]);
        let mut common =
            json!({"alpn_protocols": ["h2"], "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"}});
        match &self.sds_folder {
            None => {
                common["validation_context"] =
                    json!({"trusted_ca": file(&self.ca), "match_typed_subject_alt_names": san});
                common["tls_certificates"] = self.certificate().into_iter().collect();
            }
            Some(folder) => {
                let secret = |part| {
                    let (name, path) = secret_file(folder, part);
                    json!({"name": name, "sds_config": {"resource_api_version": "V3", "path_config_source": {"path": path.to_string_lossy()}}})
                };
                common["combined_validation_context"] = json!({
                    "default_validation_context": {"match_typed_subject_alt_names": san},
                    "validation_context_sds_secret_config": secret("ca"),
                });
                common["tls_certificate_sds_secret_configs"] =
                    self.identity.iter().map(|_| secret("identity")).collect();
            }
        }
        let mut context = json!({"@type": format!("{EXTENSIONS}.transport_sockets.tls.v3.UpstreamTlsContext"), "common_tls_context": common});
        if !is_ip {
            context["sni"] = json!(name);
        }
        json!({"name": "envoy.transport_sockets.tls", "typed_config": context})
    }

    fn certificate(&self) -> Option<Value> {
        let (cert, key) = self.identity.as_ref()?;
        Some(json!({"certificate_chain": file(cert), "private_key": file(key)}))
    }

    /// The SDS files to write. Envoy reloads certificates only if such files name them. They hold no key.
    pub fn secret_files(&self) -> Vec<(PathBuf, Value)> {
        let Some(folder) = &self.sds_folder else { return Vec::new() };
        let secret = |part: &str, field: &str, content: Value| {
            let (name, path) = secret_file(folder, part);
            (
                path,
                json!({"resources": [{"@type": format!("{EXTENSIONS}.transport_sockets.tls.v3.Secret"), "name": name, field: content}]}),
            )
        };
        let mut files = vec![secret("ca", "validation_context", json!({"trusted_ca": file(&self.ca)}))];
        if let Some(certificate) = self.certificate() {
            files.push(secret("identity", "tls_certificate", certificate));
        }
        files
    }
}

fn secret_file(folder: &Path, part: &str) -> (String, PathBuf) {
    let name = format!("{XDS_CLUSTER}_{part}");
    let path = folder.join(format!("{name}.json"));
    (name, path)
}
