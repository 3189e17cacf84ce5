//! gRPC as an xDS client: C core through `python/grpc_client.py`, or its like in `go`, `java` and `node`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};

use crate::process::{LinePipe, Process, peer};
use crate::until;

/// How many calls ended in each way: the backend's name, or a status such as `UNAVAILABLE`.
pub type Outcomes = BTreeMap<String, u64>;

pub struct GrpcCore {
    pub process: Process,
    pipe: LinePipe,
}

impl GrpcCore {
    pub fn start(bootstrap: &str) -> Self {
        let mut command = Command::new(peer("gRPC C core", "STEERWAY_TEST_PYTHON"));
        Self::drive(command.args(["-c", include_str!("../python/grpc_client.py")]), bootstrap)
    }

    /// grpc-go in place of C core.
    pub fn start_go(bootstrap: &str) -> Self {
        let mut command = Command::new(peer("grpc-go", "STEERWAY_TEST_GRPC_GO"));
        Self::drive(command.env("GRPC_GO_LOG_SEVERITY_LEVEL", "warning"), bootstrap)
    }

    /// `language` is `JAVA` or `JS`. These make their calls one after another.
    pub fn start_in(language: &str, bootstrap: &str) -> Self {
        Self::drive(&mut Command::new(peer(language, &format!("STEERWAY_TEST_GRPC_{language}"))), bootstrap)
    }

    fn drive(command: &mut Command, bootstrap: &str) -> Self {
        Self::run(with_bootstrap(command, bootstrap))
    }

    /// A command for one of these clients, with an environment of its own.
    pub fn run(command: &mut Command) -> Self {
        let (process, pipe) = LinePipe::start("the gRPC client", command);

        Self { process, pipe }
    }

    pub async fn call(&mut self, service: &str, count: u32) -> Outcomes {
        self.call_with(service, count, json!({})).await
    }

    /// The options are `target` in place of the service, `method`, `headers`, and `parallel` to start all calls at once. grpc-go also takes
    /// `deadline_ms`, and `keep_open` to return while the calls go on.
    pub async fn call_with(&mut self, service: &str, count: u32, mut options: Value) -> Outcomes {
        if options["target"].is_null() {
            options["target"] = json!(format!("xds:///{service}"));
        }
        options["count"] = json!(count);
        serde_json::from_str(&self.pipe.exchange(&options).await).unwrap()
    }

    /// Waits until a round of calls ends in exactly these ways.
    pub async fn settles_on(&mut self, service: &str, outcomes: &[&str]) {
        let what = format!("calls to {service} to end in {outcomes:?}");
        until(&what, async || self.call(service, 100).await.keys().eq(outcomes)).await;
    }
}

/// An xDS-enabled server that answers with its `name`, which is `C core` or `grpc-go`.
///
/// grpc-go reports a utilization of 1 by ORCA.
pub fn grpc_server(name: &'static str, address: SocketAddr, bootstrap: &str) -> Process {
    let is_go = name == "grpc-go";
    let mut command =
        Command::new(peer(name, if is_go { "STEERWAY_TEST_GRPC_GO_SERVER" } else { "STEERWAY_TEST_PYTHON" }));
    if !is_go {
        command.args(["-c", include_str!("../python/grpc_server.py")]);
    }
    Process::start(name, with_bootstrap(command.args([&address.to_string(), name]), bootstrap))
}

fn with_bootstrap<'a>(command: &'a mut Command, bootstrap: &str) -> &'a mut Command {
    // A bootstrap file would take precedence.
    command.env_remove("GRPC_XDS_BOOTSTRAP").env("GRPC_XDS_BOOTSTRAP_CONFIG", bootstrap)
}
