//! Envoy's access log service (ALS) on the xDS port, by which Envoys report their answers during a rollout.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use futures_util::stream;
use steerway_policy::answer_reports::{GRPC_STATUS, MARK, ORIGINAL_HOST};
use steerway_rollout::{Answer, Outcome};
use steerway_runtime::grpc;
use steerway_server::internal::{self, FIRST_REQUEST, Inbound};
use steerway_xds::internal::{ALS_PATH, Malformed, WireFields, text};
use tokio::time::timeout;
use tonic::Status;

use super::shared::SharedRollouts;
use crate::replica::Replica;

/// Envoy sends 64 KiB at a time, and more only after the server has been slow.
const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// UNKNOWN, DEADLINE_EXCEEDED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE and DATA_LOSS.
const GRPC_SERVER_ERRORS: [&str; 6] = ["2", "4", "12", "13", "14", "15"];
/// OK, CANCELLED and RESOURCE_EXHAUSTED. Like 429, the last depends on how much each Envoy gets.
const GRPC_SUCCESSES: [&str; 4] = ["", "0", "1", "8"];

#[derive(Clone)]
pub(crate) struct AnswerService {
    pub(crate) rollouts: Arc<SharedRollouts>,
    pub(crate) replica: Arc<Replica>,
}

impl AnswerService {
    pub(crate) fn extend(self, router: Router) -> Router {
        router.route(ALS_PATH, axum::routing::post(async move |request| self.open(request)))
    }

    fn open(self, request: Request) -> Response {
        let going_away = internal::going_away(request.extensions());
        let identities = internal::identities(request.extensions()).to_vec();
        let inbound = Inbound::of(request).limited_to(MAX_MESSAGE_BYTES);
        grpc::stream(stream::once(async move {
            tokio::select! {
                Err(status) = self.read(inbound, &identities) => Err(status),
                () = going_away => Err(Status::unavailable("this connection is closing")),
            }
        }))
    }

    async fn read(&self, mut inbound: Inbound, identities: &[String]) -> Result<Infallible, Status> {
        let malformed = |error: Malformed| Status::invalid_argument(format!("an access log is {error}"));
        let timed_out = |_| Status::deadline_exceeded(format!("no request within {FIRST_REQUEST:?}"));
        let mut message =
            timeout(FIRST_REQUEST, inbound.next()).await.map_err(timed_out)??.ok_or(Status::ok(""))?;
        let [proxy, listener] = identify(&message).map_err(malformed)?.map(String::from);
        loop {
            // What an Envoy reports can halt a change, so only one that may take the proxy's view is heard.
            if !self.replica.may_take_view(&proxy, identities) {
                return Err(Status::permission_denied(
                    "the client's certificate is not in the `identities` of its proxy",
                ));
            }
            let recorder = self.rollouts.envoys.recorder(&proxy);
            let recorder =
                recorder.ok_or_else(|| Status::failed_precondition("the client's proxy has no rollouts"))?;
            for_each_answer(&message, &listener, |answer| recorder.lock().record(&answer))
                .map_err(malformed)?;
            // An idle stream holds neither.
            drop((message, recorder));
            message = inbound.next().await?.ok_or(Status::ok(""))?;
        }
    }
}

/// The field at the end of a path of field numbers, or nothing. An entry has some 60 fields, so it is read in place.
fn field<'a>(message: &'a [u8], path: &[u32]) -> Result<&'a [u8], Malformed> {
    path.iter().try_fold(message, |message, &number| WireFields(message).get(number))
}

fn text_at<'a>(message: &'a [u8], path: &[u32]) -> Result<&'a str, Malformed> {
    // A request's path and headers may have any bytes.
    Ok(text(field(message, path)?).unwrap_or_default())
}

fn map_value<'a>(message: &'a [u8], number: u32, key: &str) -> Result<&'a str, Malformed> {
    for entry in WireFields(message).repeated(number) {
        let entry = entry?;
        if field(entry, &[1])? == key.as_bytes() {
            return text_at(entry, &[2]);
        }
    }
    Ok("")
}

/// The node's cluster and the log's name.
fn identify(message: &[u8]) -> Result<[&str; 2], Malformed> {
    const IDENTIFIER: u32 = 1;
    const NODE_CLUSTER: [u32; 2] = [1, 2];
    const LOG_NAME: u32 = 2;
    let identifier = field(message, &[IDENTIFIER])?;
    Ok([text_at(identifier, &NODE_CLUSTER)?, text_at(identifier, &[LOG_NAME])?])
}

fn for_each_answer(
    message: &[u8],
    listener: &str,
    mut record: impl FnMut(Answer<'_>),
) -> Result<(), Malformed> {
    const HTTP_LOGS: u32 = 2;
    const TCP_LOGS: u32 = 3;
    const ENTRY: u32 = 1;
    for entry in WireFields(field(message, &[HTTP_LOGS])?).repeated(ENTRY) {
        record(http_answer(entry?, listener)?);
    }
    for entry in WireFields(field(message, &[TCP_LOGS])?).repeated(ENTRY) {
        record(connection_answer(entry?, listener)?);
    }
    Ok(())
}

/// Reads `AccessLogCommon`, which both kinds of entry start with.
fn connection_answer<'a>(entry: &'a [u8], listener: &'a str) -> Result<Answer<'a>, Malformed> {
    const COMMON: u32 = 1;
    const SERVER_NAME: [u32; 2] = [4, 3];
    const RESPONSE_FLAGS: u32 = 16;
    const ROUTE_NAME: u32 = 19;
    const CUSTOM_TAGS: u32 = 22;
    let common = field(entry, &[COMMON])?;
    Ok(Answer {
        tag: map_value(common, CUSTOM_TAGS, MARK)?,
        listener,
        server_name: text_at(common, &SERVER_NAME)?,
        method: "",
        authority: "",
        target: "",
        route: text_at(common, &[ROUTE_NAME])?,
        outcome: if field(common, &[RESPONSE_FLAGS])?.is_empty() {
            Outcome::Success
        } else {
            Outcome::ServerError
        },
    })
}

/// A request's method, and the value of a wrapped number.
#[derive(prost::Message)]
struct FirstNumber {
    #[prost(uint32, tag = 1)]
    value: u32,
}

fn http_answer<'a>(entry: &'a [u8], listener: &'a str) -> Result<Answer<'a>, Malformed> {
    const REQUEST: u32 = 3;
    const AUTHORITY: u32 = 3;
    const PATH: u32 = 5;
    const ORIGINAL_PATH: u32 = 10;
    const REQUEST_HEADERS: u32 = 13;
    const METHODS: [&str; 10] =
        ["", "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];
    let request = field(entry, &[REQUEST])?;
    let original_or = |original: &'a str, number| {
        if original.is_empty() { text_at(request, &[number]) } else { Ok(original) }
    };
    Ok(Answer {
        method: METHODS.get(first_number(request)? as usize).unwrap_or(&""),
        authority: original_or(map_value(request, REQUEST_HEADERS, ORIGINAL_HOST)?, AUTHORITY)?,
        target: original_or(text_at(request, &[ORIGINAL_PATH])?, PATH)?,
        outcome: http_outcome(entry)?,
        ..connection_answer(entry, listener)?
    })
}

fn first_number(message: &[u8]) -> Result<u32, Malformed> {
    <FirstNumber as prost::Message>::decode(message).map(|number| number.value).or(Err(Malformed))
}

fn http_outcome(entry: &[u8]) -> Result<Outcome, Malformed> {
    const RESPONSE: u32 = 4;
    const RESPONSE_CODE: u32 = 1;
    const RESPONSE_HEADERS: u32 = 4;
    const RESPONSE_TRAILERS: u32 = 5;
    let response = field(entry, &[RESPONSE])?;
    let grpc_status = match map_value(response, RESPONSE_TRAILERS, GRPC_STATUS)? {
        "" => map_value(response, RESPONSE_HEADERS, GRPC_STATUS)?,
        status => status,
    };
    Ok(match first_number(field(response, &[RESPONSE_CODE])?)? {
        // Without a status, the client has given up waiting.
        0 | 500.. => Outcome::ServerError,
        429 => Outcome::Success,
        400..500 => Outcome::ClientError,
        _ if GRPC_SERVER_ERRORS.contains(&grpc_status) => Outcome::ServerError,
        _ if GRPC_SUCCESSES.contains(&grpc_status) => Outcome::Success,
        _ => Outcome::ClientError,
    })
}
