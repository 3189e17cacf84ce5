//! Our channel behind the commands that the clients of other languages take.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use steerway_tonic::{Bootstrap, Channel};
use testkit::grpc_core::Outcomes;
use testkit::text_grpc;
use tokio::task::JoinSet;

use super::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ClientKind {
    Channel,
    Go,
    Core,
}

pub(crate) enum AnyClient {
    Channel(OwnClient),
    Other(Box<GrpcCore>),
}

pub(crate) struct OwnClient {
    client: steerway_tonic::Client,
    channels: HashMap<String, Channel>,
    open_calls: JoinSet<String>,
}

impl AnyClient {
    pub(crate) fn start(kind: ClientKind, bootstrap: &str) -> Self {
        match kind {
            ClientKind::Channel => {
                let client = steerway_tonic::Client::builder(Bootstrap::from_json(bootstrap).unwrap())
                    .build()
                    .unwrap();
                Self::Channel(OwnClient { client, channels: HashMap::new(), open_calls: JoinSet::new() })
            }
            ClientKind::Go => Self::Other(GrpcCore::start_go(bootstrap).into()),
            ClientKind::Core => Self::Other(GrpcCore::start(bootstrap).into()),
        }
    }

    pub(crate) async fn call(&mut self, service: &str, count: u32) -> Outcomes {
        self.call_with(service, count, json!({})).await
    }

    /// The options are those of [`GrpcCore::call_with`].
    pub(crate) async fn call_with(&mut self, service: &str, count: u32, options: Value) -> Outcomes {
        match self {
            Self::Channel(own) => own.call_with(service, count, options).await,
            Self::Other(other) => other.call_with(service, count, options).await,
        }
    }

    pub(crate) async fn settles_on(&mut self, service: &str, outcomes: &[&str]) {
        self.settles_with(service, json!({}), outcomes).await;
    }

    /// Waits until a round of calls ends in exactly these ways, and returns the failures on the way there.
    pub(crate) async fn settles_with(&mut self, service: &str, options: Value, outcomes: &[&str]) -> u64 {
        let mut failures = 0;
        until(&format!("calls to {service} with {options} to end in {outcomes:?}"), async || {
            let round = self.call_with(service, 100, options.clone()).await;
            failures += round
                .iter()
                .filter(|(outcome, _)| !outcome.contains(char::is_lowercase))
                .map(|(_, count)| count)
                .sum::<u64>();
            round.keys().eq(outcomes)
        })
        .await;
        failures
    }
}

impl OwnClient {
    async fn call_with(&mut self, service: &str, count: u32, options: Value) -> Outcomes {
        let dial =
            || Channel::builder(format!("xds:///{service}")).client(self.client.clone()).build().unwrap();
        let channel = self.channels.entry(service.into()).or_insert_with(dial);
        let calls = (0..count).map(|_| outcome(channel.clone(), options.clone()));
        let mut ended = Vec::new();
        if options["keep_open"] == true {
            self.open_calls.extend(calls);
        } else if options["parallel"] == true {
            ended = join_all(calls).await;
        } else {
            for call in calls {
                ended.push(call.await);
            }
        }
        let mut outcomes = Outcomes::new();
        ended.into_iter().for_each(|outcome| *outcomes.entry(outcome).or_default() += 1);
        outcomes
    }
}

async fn outcome(channel: Channel, options: Value) -> String {
    let headers = options["headers"].as_object().into_iter().flatten();
    let headers: Vec<_> = headers.map(|(name, value)| (&**name, value.as_str().unwrap())).collect();
    let deadline = Duration::from_millis(options["deadline_ms"].as_u64().unwrap_or(50_000));
    let answer =
        text_grpc::call(channel, options["method"].as_str().unwrap_or("Who"), &headers, deadline).await;
    answer.unwrap_or_else(|status| match status.code() {
        tonic::Code::DeadlineExceeded => "DEADLINE_EXCEEDED".into(),
        tonic::Code::PermissionDenied => "PERMISSION_DENIED".into(),
        code => format!("{code:?}").to_uppercase(),
    })
}
