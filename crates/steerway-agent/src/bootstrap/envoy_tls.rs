//! TLS from Envoy to its xDS servers, each verified against a name of its own.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Tls;
use super::envoy::TYPE;
use steerway_util::address::Location;
use steerway_util::names::XDS_CLUSTER;

fn file(path: &Path) -> Value {
    json!({"filename": path.to_string_lossy()})
}

impl Tls {
    fn name_of(&self, server: &Location) -> String {
        self.server_name.clone().unwrap_or_else(|| server.target().host())
    }

    pub(super) fn metadata_of(&self, server: &Location) -> Value {
        json!({"filter_metadata": {"envoy.transport_socket_match": {"server_name": self.name_of(server)}}})
    }

    pub(super) fn secure(&self, cluster: &mut Value, servers: &[Location]) {
        let names: BTreeSet<_> = servers.iter().map(|server| self.name_of(server)).collect();
        let matches = names.iter().map(|name| json!({"name": name, "match": {"server_name": name}, "transport_socket": self.socket(name)}));
        cluster["transport_socket_matches"] = matches.collect();
    }

    fn socket(&self, name: &str) -> Value {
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
        let mut context = json!({"@type": format!("{TYPE}.transport_sockets.tls.v3.UpstreamTlsContext"), "common_tls_context": common});
        if !is_ip {
            context["sni"] = json!(name);
        }
        json!({"name": "envoy.transport_sockets.tls", "typed_config": context})
    }

    fn certificate(&self) -> Option<Value> {
        let (cert, key) = self.identity.as_ref()?;
        Some(json!({"certificate_chain": file(cert), "private_key": file(key)}))
    }

    /// Envoy rereads certificates only if they are named by secrets in files of their own. These hold no key.
    pub fn secret_files(&self) -> Vec<(PathBuf, Value)> {
        let Some(folder) = &self.sds_folder else { return Vec::new() };
        let secret = |(part, field, content): (&str, &str, Value)| {
            let (name, path) = secret_file(folder, part);
            (
                path,
                json!({"resources": [{"@type": format!("{TYPE}.transport_sockets.tls.v3.Secret"), "name": name, field: content}]}),
            )
        };
        let identity = self.certificate().map(|certificate| ("identity", "tls_certificate", certificate));
        [("ca", "validation_context", json!({"trusted_ca": file(&self.ca)}))]
            .into_iter()
            .chain(identity)
            .map(secret)
            .collect()
    }
}

fn secret_file(folder: &Path, part: &str) -> (String, PathBuf) {
    let name = format!("{XDS_CLUSTER}_{part}");
    let path = folder.join(format!("{name}.json"));
    (name, path)
}
