//! The OpenTelemetry Collector's receiver of OTLP over gRPC, through `go/collector`.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::process::{Process, peer};

pub struct Collector {
    pub process: Process,
    pub address: SocketAddr,
    output: NamedTempFile,
}

impl Collector {
    /// Returns once it listens, in plain text.
    pub async fn start(address: SocketAddr) -> Self {
        let output = NamedTempFile::new().unwrap();
        let mut command = Command::new(peer("OpenTelemetry", "STEERWAY_TEST_COLLECTOR"));
        command.arg(address.to_string()).stdout(output.reopen().unwrap());
        let process = Process::start("the collector", &mut command);
        process.logs("ready\n").await;
        Self { process, address, output }
    }

    /// The log records so far, in the form of [`Self::spans`].
    pub fn logs(&self) -> Vec<Value> {
        self.records(["resourceLogs", "scopeLogs", "logRecords"])
    }

    /// The spans so far, in OTLP's JSON with two changes: `attributes` is a map from each key to its value,
    /// and `resource` is such a map of the resource's attributes. OTLP writes an integer as a string.
    pub fn spans(&self) -> Vec<Value> {
        self.records(["resourceSpans", "scopeSpans", "spans"])
    }

    fn records(&self, [resources, scopes, records]: [&str; 3]) -> Vec<Value> {
        let output = std::fs::read(self.output.path()).unwrap();
        let mut found = Vec::new();
        // The last line may be half written.
        for line in output.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            let request: Value = serde_json::from_slice(line).unwrap();
            for resource in items(&request[resources]) {
                for record in items(&resource[scopes]).flat_map(|scope| items(&scope[records])) {
                    let mut record = record.clone();
                    record["attributes"] = attributes(&record);
                    record["resource"] = attributes(&resource["resource"]);
                    found.push(record);
                }
            }
        }
        found
    }
}

/// OTLP leaves out an empty list.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn attributes(owner: &Value) -> Value {
    let pairs = items(&owner["attributes"]).map(|pair| {
        let value = pair["value"].as_object().and_then(|typed| typed.values().next());
        (pair["key"].as_str().unwrap_or_default(), json!(value))
    });
    pairs.collect()
}
