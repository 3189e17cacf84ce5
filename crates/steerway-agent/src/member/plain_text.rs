//! Who calls the workload in plain text, as its Envoy's access log service tells.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use envoy_types::pb::envoy::config::core::v3::{Address, address, socket_address::PortSpecifier};
use envoy_types::pb::envoy::data::accesslog::v3::AccessLogCommon;
use envoy_types::pb::envoy::service::accesslog::v3::StreamAccessLogsMessage;
use envoy_types::pb::envoy::service::accesslog::v3::stream_access_logs_message::LogEntries;
use parking_lot::Mutex;
use prost::Message;
use steerway_util::mesh::STRICT_RULE;
use steerway_xds::internal::{MemberReport, PlainTextCaller};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

pub(super) const PATH: &str = "/envoy.service.accesslog.v3.AccessLogService/StreamAccessLogs";

/// Envoy logs an open TCP connection twice in this time.
const REMEMBERED: Duration = Duration::from_secs(600);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(30);

/// By address and port: whether the last call was refused, and when it came.
#[derive(Default)]
pub(super) struct Callers(Mutex<BTreeMap<(String, u32), (bool, Instant)>>);

impl Callers {
    pub(super) fn handle_message(
        &self,
        message: Bytes,
        report: &watch::Sender<MemberReport>,
    ) -> Result<(), prost::DecodeError> {
        match StreamAccessLogsMessage::decode(message)?.log_entries {
            Some(LogEntries::HttpLogs(logs)) => {
                // Envoy writes `_` for a space.
                let strict = STRICT_RULE.replace(' ', "_");
                for entry in logs.log_entry {
                    let is_refused = entry
                        .response
                        .is_some_and(|response| response.response_code_details.contains(&strict));
                    self.note(entry.common_properties.unwrap_or_default(), is_refused);
                }
            }
            Some(LogEntries::TcpLogs(logs)) => {
                for common in logs.log_entry.into_iter().flat_map(|entry| entry.common_properties) {
                    let is_refused =
                        common.response_flags.as_ref().is_some_and(|flags| flags.no_cluster_found);
                    self.note(common, is_refused);
                }
            }
            None => {}
        }
        self.publish(report);
        Ok(())
    }

    fn note(&self, entry: AccessLogCommon, is_refused: bool) {
        let parts = |address: Option<Address>| match address?.address? {
            address::Address::SocketAddress(socket) => match socket.port_specifier? {
                PortSpecifier::PortValue(port) => Some((socket.address, port)),
                PortSpecifier::NamedPort(_) => None,
            },
            _ => None,
        };
        let Some(((ip, _), (_, port))) =
            parts(entry.downstream_direct_remote_address).zip(parts(entry.downstream_local_address))
        else {
            return;
        };
        let mut callers = self.0.lock();
        let key = (ip, port);
        if callers.len() < MemberReport::MAX_PLAIN_TEXT_CALLERS || callers.contains_key(&key) {
            callers.insert(key, (is_refused, Instant::now()));
        }
    }

    fn publish(&self, report: &watch::Sender<MemberReport>) {
        let mut callers = self.0.lock();
        callers.retain(|_, (_, seen)| seen.elapsed() < REMEMBERED);
        let listed = callers.iter().map(|((ip, port), (is_refused, _))| PlainTextCaller {
            ip: ip.clone(),
            port: *port,
            is_refused: *is_refused,
        });
        report.send_if_modified(|report| {
            std::mem::replace(&mut report.plain_text_callers, listed.collect()) != report.plain_text_callers
        });
    }

    pub(super) async fn expire(&self, report: &watch::Sender<MemberReport>) -> Infallible {
        loop {
            sleep(EXPIRY_INTERVAL).await;
            self.publish(report);
        }
    }
}
