use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use steerway_util::address::Location;
use steerway_util::names::{GRPC_CERTIFICATE_PROVIDER, GRPC_SERVER_SUFFIX};

use super::tls::BootstrapTls;

#[derive(Debug)]
pub struct GrpcBootstrap {
    /// Steerway's client treats the servers as replicas. Stock gRPC falls back to them in this order.
    pub servers: Vec<Location>,
    pub tls: Option<BootstrapTls>,
    pub node_id: String,
    pub zone: Option<String>,
    /// The service whose listeners the process's xDS-enabled servers ask for.
    pub service: Option<String>,
    pub backend_ca: Option<PathBuf>,
    /// The certificate and its key.
    pub backend_identity: Option<(PathBuf, PathBuf)>,
}

impl GrpcBootstrap {
    pub fn to_json(&self) -> Value {
        let servers = self.servers.iter().enumerate().map(|(index, server)| {
            let features = if index == 0 { &["xds_v3"][..] } else { &["xds_v3", "steerway_replica"] };
            json!({"server_uri": server.to_string(), "channel_creds": [self.credentials()], "server_features": features})
        });
        let servers: Value = servers.collect();
        // grpc-js refuses a node without a locality.
        let mut bootstrap = json!({"xds_servers": servers, "node": {"id": self.node_id, "locality": {}}});
        if let Some(zone) = &self.zone {
            bootstrap["node"]["locality"]["zone"] = json!(zone);
        }
        if let Some(service) = &self.service {
            bootstrap["server_listener_resource_name_template"] =
                json!(format!("{service}{GRPC_SERVER_SUFFIX} %s"));
        }
        if let Some(ca) = &self.backend_ca {
            let config = watched_files(ca, self.backend_identity.as_ref());
            bootstrap["certificate_providers"] =
                json!({GRPC_CERTIFICATE_PROVIDER: {"plugin_name": "file_watcher", "config": config}});
        }
        bootstrap
    }

    fn credentials(&self) -> Value {
        let Some(tls) = &self.tls else { return json!({"type": "insecure"}) };
        let mut config = watched_files(&tls.ca, tls.identity.as_ref());
        if let Some(name) = &tls.server_name {
            config["steerway_server_name"] = json!(name);
        }
        json!({"type": "tls", "config": config})
    }
}

fn watched_files(ca: &Path, identity: Option<&(PathBuf, PathBuf)>) -> Value {
    let mut config = json!({"ca_certificate_file": ca.to_string_lossy(), "refresh_interval": "60s"});
    if let Some((cert, key)) = identity {
        config["certificate_file"] = json!(cert.to_string_lossy());
        config["private_key_file"] = json!(key.to_string_lossy());
    }
    config
}
