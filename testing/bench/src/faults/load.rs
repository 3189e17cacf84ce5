//! A Rust client under test. It prints what `grpc_load.py` prints: when each call began, and if it was served.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tokio::task::JoinSet;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::{ClientKind, word};

#[derive(clap::Args, Clone, Copy)]
pub(crate) struct CallLoad {
    pub(super) contestant: ClientKind,
    pub(super) calls: u64,
    pub(super) interval_ms: u64,
    pub(super) deadline_ms: u64,
    /// How long the backend takes to answer.
    pub(super) delay_ms: u64,
}

pub(super) fn unix_ms() -> u128 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis()
}

pub(crate) fn tonic_xds(bootstrap: Option<&str>) -> Result<tonic_xds::XdsChannelGrpc> {
    let mut config = tonic_xds::XdsChannelConfig::new(tonic_xds::XdsUri::parse("xds:///api")?);
    if let Some(json) = bootstrap {
        config = config.with_bootstrap(tonic_xds::BootstrapConfig::from_json(json)?);
    }
    Ok(tonic_xds::XdsChannelBuilder::new(config).build_grpc_channel()?)
}

impl CallLoad {
    pub(super) fn command(&self) -> Result<Command> {
        let mut command;
        if self.contestant == ClientKind::Grpcio {
            command = Command::new(testkit::process::peer("faults", "STEERWAY_TEST_PYTHON"));
            command.args(["-c", include_str!("../../../testkit/python/grpc_load.py")]);
        } else {
            command = Command::new(std::env::current_exe()?);
            command.args(["load", &word(self.contestant)]);
        }
        command.args(
            [self.calls, self.interval_ms, self.deadline_ms, self.delay_ms].map(|number| number.to_string()),
        );
        Ok(command)
    }

    pub(crate) async fn run(self) -> Result<()> {
        // A macro, since tonic-xds's channel does not pass the bounds of a generic function.
        macro_rules! call_through {
            ($channel:expr) => {{
                let channel = $channel;
                let mut calls = JoinSet::new();
                let mut schedule = tokio::time::interval(Duration::from_millis(self.interval_ms));
                for _ in 0..self.calls {
                    schedule.tick().await;
                    let mut client = HealthClient::new(channel.clone());
                    let request = self.request();
                    let began = unix_ms();
                    calls.spawn_local(async move {
                        // tonic-xds does not keep to the deadline by itself.
                        let outcome = tokio::time::timeout(
                            Duration::from_millis(self.deadline_ms),
                            client.check(request),
                        )
                        .await;
                        println!("{began} {}", matches!(outcome, Ok(Ok(_))));
                    });
                }
                // Keeps the channel open, so that its connections can be inspected.
                tokio::time::sleep(Duration::from_millis(self.deadline_ms)).await;
            }};
        }
        let work = async {
            match self.contestant {
                ClientKind::TonicXds => call_through!(tonic_xds(None)?),
                _ => call_through!(steerway_tonic::channel("xds:///api")?),
            }
            Ok(())
        };
        tokio::task::LocalSet::new().run_until(work).await
    }

    fn request(&self) -> tonic::Request<HealthCheckRequest> {
        let mut request = tonic::Request::new(HealthCheckRequest::default());
        request.set_timeout(Duration::from_millis(self.deadline_ms));
        if self.delay_ms > 0 {
            request.metadata_mut().insert("x-delay-ms", self.delay_ms.into());
        }
        request
    }
}
