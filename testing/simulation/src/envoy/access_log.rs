//! The answers that an Envoy reports while its filter marks requests. Each route is taken to get steady traffic.

use std::convert::Infallible;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::data::accesslog::v3 as data;
use envoy_types::pb::envoy::service::accesslog::v3::{
    StreamAccessLogsMessage, stream_access_logs_message as log,
};
use envoy_types::pb::google::protobuf::UInt32Value;
use prost::Message;
use steerway_policy::answer_reports::MARK;
use steerway_xds::internal::ALS_PATH;
use tokio::time::sleep;

use super::SimEnvoy;
use super::stream::GrpcStream;
use crate::desired_config::{SECURE_PORT, listener_name};

const FLUSH_INTERVAL: Duration = Duration::from_millis(200);
const REQUESTS_PER_FLUSH: usize = 5;

impl SimEnvoy {
    /// Like Envoy, it takes its servers in turn, and drops what it cannot send.
    pub(super) async fn report_answers(&self) -> Infallible {
        let mut servers = self.uplink.servers.iter().cycle();
        let mut stream: Option<GrpcStream> = None;
        loop {
            sleep(FLUSH_INTERVAL).await;
            let Some(message) = self.next_message() else { continue };
            if stream.is_none()
                && let Some(&server) = servers.next()
            {
                stream = GrpcStream::open(&self.uplink, server, ALS_PATH, &[]).await.ok();
            }
            stream.take_if(|stream| stream.has_ended() || stream.send(&message).is_err());
        }
    }

    fn next_message(&self) -> Option<Vec<u8>> {
        let state = self.state.lock();
        let tag = state.mark()?;
        let response_code = Some(UInt32Value { value: if state.has_failing_route() { 503 } else { 200 } });
        let entry = data::HttpAccessLogEntry {
            common_properties: Some(data::AccessLogCommon {
                custom_tags: [(MARK.into(), tag)].into(),
                ..Default::default()
            }),
            request: Some(data::HttpRequestProperties { path: "/1".into(), ..Default::default() }),
            response: Some(data::HttpResponseProperties { response_code, ..Default::default() }),
            ..Default::default()
        };
        let node = Some(Node { cluster: self.profile.proxy.into(), ..Default::default() });
        let log_entry = vec![entry; REQUESTS_PER_FLUSH];
        let message = StreamAccessLogsMessage {
            identifier: Some(log::Identifier {
                node,
                log_name: listener_name(self.profile.proxy, SECURE_PORT),
            }),
            log_entries: Some(log::LogEntries::HttpLogs(log::HttpAccessLogEntries { log_entry })),
        };
        Some(message.encode_to_vec())
    }
}
