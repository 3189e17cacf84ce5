//! The JSON form of a bootstrap. Each error names its field.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::{Locality, Node};
use envoy_types::pb::google::protobuf::value::Kind;
use envoy_types::pb::google::protobuf::{self};
use serde_json::Value;
use steerway_net::{CertificateFiles, CertificateSource, ClientTls};

use super::config::{BootstrapError, ServerFeatures, ServerTier};
use super::uri;
use crate::credentials::{CredentialList, TokenFile};

/// Marks an entry of `xds_servers` as a replica of the one before it. Other clients take it as a fallback.
const REPLICA_FEATURE: &str = "steerway_replica";

type Result<T> = std::result::Result<T, BootstrapError>;

/// A JSON value and its path. An absent value is null.
struct JsonField<'a> {
    path: String,
    value: &'a Value,
}

impl<'a> JsonField<'a> {
    fn error(&self, problem: impl ToString) -> BootstrapError {
        BootstrapError::new(if self.path.is_empty() { "the top level" } else { &self.path }, problem)
    }

    fn get(&self, key: &str) -> Result<Self> {
        if !self.value.is_object() && !self.value.is_null() {
            return Err(self.error("expected an object"));
        }
        let dot = if self.path.is_empty() { "" } else { "." };
        Ok(Self { path: format!("{}{dot}{}", self.path, key.escape_debug()), value: &self.value[key] })
    }

    fn items(&self) -> Result<Vec<Self>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items
                .iter()
                .enumerate()
                .map(|(index, value)| Self { path: format!("{}[{index}]", self.path), value })
                .collect()),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The string, which is empty if the field is absent.
    fn text(&self) -> Result<&'a str> {
        if self.value.is_null() {
            Ok("")
        } else {
            self.value.as_str().ok_or_else(|| self.error("expected text in quotes"))
        }
    }

    fn object(&self) -> Result<Option<&'a serde_json::Map<String, Value>>> {
        self.get("").map(|_| self.value.as_object())
    }
}

pub(super) struct ParsedBootstrap {
    pub(super) tiers: Vec<ServerTier>,
    pub(super) node: Node,
    pub(super) providers: HashMap<String, CertificateSource>,
    pub(super) listener_template: String,
    pub(super) server_listener_template: Option<String>,
}

pub(super) fn parse(json: &str) -> Result<ParsedBootstrap> {
    let value = serde_json::from_str(json).map_err(|error| BootstrapError::new("not JSON", error))?;
    let root = JsonField { path: String::new(), value: &value };
    let servers = root.get("xds_servers")?;
    let mut tiers: Vec<ServerTier> = Vec::new();
    for server in servers.items()? {
        let is_replica = server.get("server_features")?.items()?.iter().any(|f| f.value == REPLICA_FEATURE);
        match (tier(&server)?, tiers.last_mut()) {
            (replica, Some(last)) if is_replica => {
                last.targets = [&*last.targets, &*replica.targets].concat().into()
            }
            (fallback, _) => tiers.push(fallback),
        }
    }
    if tiers.is_empty() {
        return Err(
            servers.error("missing or empty: list a server, with its `server_uri` and `channel_creds`")
        );
    }

    let mut providers = HashMap::new();
    let listed = root.get("certificate_providers")?;
    for name in listed.object()?.into_iter().flat_map(|providers| providers.keys()) {
        let provider = listed.get(name)?;
        let plugin = provider.get("plugin_name")?;
        if plugin.text()? != "file_watcher" {
            return Err(plugin.error(
                "the only plugin is `file_watcher`: leave this provider out, and add your own in code",
            ));
        }
        // Not read yet: an agent may write the files after this process has started.
        providers.insert(name.clone(), CertificateSource::Files(certificates(&provider.get("config")?)?));
    }

    let template = root.get("client_default_listener_resource_name_template")?;
    if template.text()?.starts_with("xdstp:") {
        return Err(template.error("federation (gRFC A47) is not supported: use a plain name"));
    }
    let listener_template = Some(template.text()?).filter(|text| !text.is_empty()).unwrap_or("%s").into();
    let for_servers = root.get("server_listener_resource_name_template")?.text()?;
    let server_listener_template = (!for_servers.is_empty()).then(|| for_servers.into());
    Ok(ParsedBootstrap {
        tiers,
        node: node(&root.get("node")?)?,
        providers,
        listener_template,
        server_listener_template,
    })
}

fn tier(server: &JsonField) -> Result<ServerTier> {
    let security = security(&server.get("channel_creds")?)?;
    let address = server.get("server_uri")?;
    let targets =
        uri::parse(address.text()?, security.is_some()).map_err(|problem| address.error(problem))?.into();
    let features = server.get("server_features")?.items()?;
    let has = |name| features.iter().any(|feature| feature.value == name);
    let features = ServerFeatures {
        fail_on_data_errors: has("fail_on_data_errors"),
        timer_is_transient: has("resource_timer_is_transient_error"),
        is_trusted: has("trusted_xds_server"),
    };
    let credentials = call_credentials(&server.get("call_creds")?, security.is_some())?;
    Ok(ServerTier { uri: address.text()?.trim().into(), targets, security, credentials, features })
}

fn call_credentials(entries: &JsonField, has_tls: bool) -> Result<CredentialList> {
    let mut credentials = CredentialList::default();
    for entry in entries.items()? {
        let kind = entry.get("type")?.text()?;
        if kind != "jwt_token_file" {
            tracing::warn!(
                field = entry.path,
                kind,
                "these call credentials are ignored: only `jwt_token_file` is supported"
            );
            continue;
        }
        let file = entry.get("config")?.get("jwt_token_file")?;
        match file.text()? {
            "" => return Err(file.error("missing: give the path of the token")),
            path if has_tls => credentials.push(Arc::new(TokenFile::new(path))),
            _ => tracing::warn!(
                field = entry.path,
                "no token is sent over plain text: use `tls` in `channel_creds`"
            ),
        }
    }
    Ok(credentials)
}

/// The first `channel_creds` entry of a supported type decides.
fn security(credentials: &JsonField) -> Result<Option<ClientTls>> {
    for entry in credentials.items()? {
        match entry.get("type")?.text()? {
            "insecure" => return Ok(None),
            "tls" => {
                let config = entry.get("config")?;
                let files = certificates(&config)?;
                files.current().map_err(|problem| config.error(problem))?;
                // Not part of gRPC's format, whose clients ignore it.
                let name = config.get("steerway_server_name")?;
                let server_name = Some(name.text()?).filter(|text| !text.is_empty());
                if server_name.is_some_and(|text| rustls::pki_types::ServerName::try_from(text).is_err()) {
                    return Err(name.error("expected a DNS name or an IP address"));
                }
                return Ok(Some(ClientTls::new(files, server_name.map(String::from))));
            }
            _ => {}
        }
    }
    let found: Vec<_> =
        credentials.items()?.iter().filter_map(|entry| entry.value["type"].as_str()).collect();
    Err(credentials
        .error(format!(r#"none of {found:?} is supported: add {{"type": "insecure"}} or {{"type": "tls"}}"#)))
}

fn certificates(config: &JsonField) -> Result<Arc<CertificateFiles>> {
    let file = |key| {
        Ok::<_, BootstrapError>(
            Some(config.get(key)?.text()?).filter(|path| !path.is_empty()).map(PathBuf::from),
        )
    };
    let identity = match (file("certificate_file")?, file("private_key_file")?) {
        (Some(cert), Some(key)) => Some((cert, key)),
        (None, None) => None,
        _ => {
            return Err(
                config.error("`certificate_file` and `private_key_file` go together: set both or neither")
            );
        }
    };
    Ok(Arc::new(CertificateFiles::new(file("ca_certificate_file")?, identity)))
}

fn node(node: &JsonField) -> Result<Node> {
    let place = node.get("locality")?;
    let part = |key| place.get(key)?.text().map(str::to_owned);
    let sub_zone = Some(part("sub_zone")?).filter(|text| !text.is_empty()).unwrap_or(part("subZone")?);
    let locality = Locality { region: part("region")?, zone: part("zone")?, sub_zone };
    Ok(Node {
        id: node.get("id")?.text()?.into(),
        cluster: node.get("cluster")?.text()?.into(),
        locality: place.value.is_object().then_some(locality),
        metadata: node.get("metadata")?.object()?.map(structure),
        ..Default::default()
    })
}

fn structure(object: &serde_json::Map<String, Value>) -> protobuf::Struct {
    protobuf::Struct { fields: object.iter().map(|(key, value)| (key.clone(), dynamic(value))).collect() }
}

fn dynamic(value: &Value) -> protobuf::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(*flag),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Array(items) => {
            Kind::ListValue(protobuf::ListValue { values: items.iter().map(dynamic).collect() })
        }
        Value::Object(object) => Kind::StructValue(structure(object)),
    };
    protobuf::Value { kind: Some(kind) }
}
