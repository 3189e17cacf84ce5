//! The configuration of the client that `doctor` acts as, and how it is read from a bootstrap.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use steerway_client::{Bootstrap, internal};
use steerway_net::{CertificateFiles, ClientTls, DialTarget};
use steerway_runtime::servers::ServerEntry;
use steerway_util::address::Location;

const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub(crate) struct ClientConfig {
    pub(crate) servers: Vec<XdsServer>,
    pub(crate) node_id: Option<String>,
    /// Without a proxy, the client is a gRPC client.
    pub(crate) proxy: Option<String>,
}

pub(crate) struct XdsServer {
    pub(crate) entry: ServerEntry,
    pub(crate) tls: Option<ClientTls>,
}

impl ClientConfig {
    pub(crate) fn from_bootstrap(path: &Path) -> Result<Self> {
        let json = read_json(path)?;
        if ["dynamic_resources", "dynamicResources"].iter().any(|key| json.get(key).is_some()) {
            return Self::from_envoy(&snake_case_keys(json))
                .with_context(|| format!("cannot use {path:?}; name the servers with --servers"));
        }
        let bootstrap = Bootstrap::from_json(&json.to_string())?;
        let servers = internal::servers(&bootstrap).into_iter().flat_map(|(targets, tls)| {
            targets
                .into_iter()
                .map(move |target| XdsServer { entry: ServerEntry::Address(target), tls: tls.clone() })
        });
        let node_id = Some(bootstrap.node_id().to_owned()).filter(|id| !id.is_empty());
        Ok(Self { servers: servers.collect(), node_id, proxy: None })
    }

    fn from_envoy(bootstrap: &Value) -> Result<Self> {
        let dynamic = &bootstrap["dynamic_resources"];
        let source = dynamic.get("ads_config").unwrap_or(&dynamic["cds_config"]["api_config_source"]);
        let name = &source["grpc_services"][0]["envoy_grpc"]["cluster_name"];
        let cluster =
            items(&bootstrap["static_resources"]["clusters"]).find(|cluster| cluster["name"] == *name);
        let cluster = cluster.context("it has no static cluster for xDS")?;
        let mut servers = Vec::new();
        for endpoint in
            items(&cluster["load_assignment"]["endpoints"]).flat_map(|group| items(&group["lb_endpoints"]))
        {
            let wanted = &endpoint["metadata"]["filter_metadata"]["envoy.transport_socket_match"];
            let matching =
                items(&cluster["transport_socket_matches"]).find(|choice| choice["match"] == *wanted);
            let context =
                matching.unwrap_or(cluster)["transport_socket"]["typed_config"].get("common_tls_context");
            servers.push(XdsServer {
                entry: ServerEntry::Address(dial_target(&endpoint["endpoint"]["address"])?),
                tls: context.map(client_tls).transpose()?,
            });
        }
        ensure!(!servers.is_empty(), "its cluster for xDS has no endpoints");
        let node = |key: &str| bootstrap["node"][key].as_str().map(String::from);
        Ok(Self { servers, node_id: node("id"), proxy: node("cluster") })
    }
}

fn read_json(path: &Path) -> Result<Value> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    ensure!(
        read.with_context(|| format!("cannot read {path:?}"))? as u64 <= MAX_FILE_BYTES,
        "{path:?} is over the limit of {MAX_FILE_BYTES} bytes"
    );
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .with_context(|| format!("{path:?} is not JSON"))
}

/// Envoy accepts each key in camelCase or in snake_case.
fn snake_case_keys(value: Value) -> Value {
    let letters = |c: char| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]);
    let key = |key: String| key.chars().flat_map(letters).collect::<String>();
    match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(name, inner)| (key(name), snake_case_keys(inner))).collect()
        }
        Value::Array(list) => list.into_iter().map(snake_case_keys).collect(),
        other => other,
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn dial_target(address: &Value) -> Result<DialTarget> {
    if let Some(path) = address["pipe"]["path"].as_str() {
        return Ok(Location::Unix(path.into()).target());
    }
    let socket = &address["socket_address"];
    let port = socket["port_value"].to_string().trim_matches('"').parse().ok();
    let (host, port) = socket["address"].as_str().zip(port).context("a server has no address and port")?;
    Ok(DialTarget::new(host, port))
}

fn client_tls(context: &Value) -> Result<ClientTls> {
    let secret = |config: &Value, field: &str, inline: &Value| {
        match config["sds_config"]["path_config_source"]["path"].as_str() {
            Some(path) => {
                anyhow::Ok(snake_case_keys(read_json(path.as_ref())?)["resources"][0][field].clone())
            }
            None => Ok(inline.clone()),
        }
    };
    let combined = &context["combined_validation_context"];
    let validation = combined.get("default_validation_context").unwrap_or(&context["validation_context"]);
    let trust = secret(&combined["validation_context_sds_secret_config"], "validation_context", validation)?;
    let identity = secret(
        &context["tls_certificate_sds_secret_configs"][0],
        "tls_certificate",
        &context["tls_certificates"][0],
    )?;
    let file = |source: &Value| source["filename"].as_str().map(PathBuf::from);
    let ca = file(&trust["trusted_ca"]).context("its CA is not in a file")?;
    let files = CertificateFiles::new(
        Some(ca),
        file(&identity["certificate_chain"]).zip(file(&identity["private_key"])),
    );
    files.current().map_err(|cause| anyhow!(cause))?;
    let name = validation["match_typed_subject_alt_names"][0]["matcher"]["exact"].as_str();
    Ok(ClientTls::new(Arc::new(files), name.map(String::from)))
}
