//! Checks the passwords of `basic_auth` whose hashes Envoy does not know, as its external authorization service.

mod files;
mod hashes;

use std::collections::HashSet;
use std::sync::Arc;

use aws_lc_rs::digest;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption};
use envoy_types::pb::envoy::service::auth::v3::check_response::HttpResponse;
use envoy_types::pb::envoy::service::auth::v3::{
    CheckRequest, CheckResponse, DeniedHttpResponse, OkHttpResponse,
};
use envoy_types::pb::envoy::r#type::v3::HttpStatus;
use envoy_types::pb::google::rpc;
use futures_util::{StreamExt, stream};
use http::HeaderMap;
use parking_lot::Mutex;
use prost::Message;
use steerway_runtime::grpc;
use steerway_server::internal::{FIRST_REQUEST, Inbound};
use steerway_util::htpasswd::{ID_HEADER, USER_HEADER};
use tokio::sync::Semaphore;
use tonic::{Code, Status};

use self::files::PasswordFiles;

pub(crate) const CHECK_PATH: &str = "/envoy.service.auth.v3.Authorization/Check";

/// Hashing is slow by design, and must leave Envoy its CPUs.
const MAX_HASHING: usize = 2;
const MAX_WAITING: usize = 256;
const MAX_REMEMBERED: usize = 100_000;
/// MD5-crypt's work grows with the password's length, and htpasswd takes 255 bytes at most.
const MAX_CREDENTIALS_BYTES: usize = 1024;

pub(crate) struct PasswordChecker {
    pub(crate) files: PasswordFiles,
    /// A digest of each hash and password that have matched, since a browser sends them with every request.
    verified: Mutex<HashSet<Vec<u8>>>,
    hashing: Arc<Semaphore>,
    waiting: Semaphore,
}

enum Verdict {
    Admitted { user: String },
    Refused,
    Unavailable(&'static str),
}

impl PasswordChecker {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self {
            files: PasswordFiles::default(),
            verified: Mutex::default(),
            hashing: Arc::new(Semaphore::new(MAX_HASHING)),
            waiting: Semaphore::new(MAX_WAITING),
        })
    }

    /// Answers one call of `CHECK_PATH`.
    pub(crate) fn handle(self: Arc<Self>, metadata: HeaderMap, mut inbound: Inbound) -> Response {
        let reply = async move {
            let message = tokio::time::timeout(FIRST_REQUEST, inbound.next())
                .await
                .or(Err(Status::deadline_exceeded("no request came")))??;
            let request = CheckRequest::decode(message.unwrap_or_default())
                .map_err(|error| Status::invalid_argument(error.to_string()))?;
            let http = request.attributes.and_then(|attributes| attributes.request?.http).unwrap_or_default();
            let text = |name| metadata.get(name).and_then(|value| value.to_str().ok());
            let verdict =
                self.check(text(ID_HEADER).unwrap_or_default(), http.headers.get("authorization")).await;
            Ok(response(verdict, text(USER_HEADER)).encode_to_vec())
        };
        grpc::stream(stream::once(reply).flat_map(|reply| {
            let trailers = reply.is_ok().then(|| Err(Status::ok("")));
            stream::iter([reply].into_iter().chain(trailers))
        }))
    }

    async fn check(&self, file: &str, authorization: Option<&String>) -> Verdict {
        let Some(users) = self.files.get(file) else {
            return Verdict::Unavailable("the agent has not received this route's passwords yet");
        };
        let Some((user, password)) = authorization.and_then(|header| credentials(header)) else {
            return Verdict::Refused;
        };
        let own_hash = users.hash_of(&user);
        // An unknown user takes as long as a known one.
        let hash = own_hash.or(users.any_hash()).unwrap_or_default().to_owned();
        let pair =
            digest::digest(&digest::SHA256, &[hash.as_bytes(), b":", &password].concat()).as_ref().to_vec();
        let is_remembered = || own_hash.is_some() && self.verified.lock().contains(&pair);
        if is_remembered() {
            return Verdict::Admitted { user };
        }
        let Ok(_place) = self.waiting.try_acquire() else {
            return Verdict::Unavailable("the agent has too many passwords to check; try again");
        };
        let permit = self.hashing.clone().acquire_owned().await;
        // A page's requests come together, and the first has done the work by now.
        if is_remembered() {
            return Verdict::Admitted { user };
        }
        // The permit stays with the work, which goes on if Envoy cancels the call.
        let matched = tokio::task::spawn_blocking(move || (hashes::verify(&password, &hash), permit).0).await;
        if own_hash.is_none() || !matched.unwrap_or(false) {
            return Verdict::Refused;
        }
        let mut verified = self.verified.lock();
        if verified.len() == MAX_REMEMBERED {
            verified.clear();
        }
        verified.insert(pair);
        Verdict::Admitted { user }
    }
}

/// The user and the password of an `Authorization` header.
fn credentials(header: &str) -> Option<(String, Vec<u8>)> {
    let (scheme, encoded) = header.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") || encoded.len() > MAX_CREDENTIALS_BYTES {
        return None;
    }
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let (user, rest) = decoded.split_at(decoded.iter().position(|&byte| byte == b':')?);
    Some((String::from_utf8(user.to_vec()).ok()?, rest[1..].to_vec()))
}

fn response(verdict: Verdict, user_header: Option<&str>) -> CheckResponse {
    let header = |key: &str, value: &str| HeaderValueOption {
        header: Some(HeaderValue { key: key.into(), value: value.into(), ..Default::default() }),
        ..Default::default()
    };
    let denied = |code, headers, body: &str| {
        (
            Code::PermissionDenied,
            HttpResponse::DeniedResponse(DeniedHttpResponse {
                status: Some(HttpStatus { code }),
                headers,
                body: format!("{body}\n"),
            }),
        )
    };
    let (code, http_response) = match verdict {
        Verdict::Admitted { user } => {
            let headers = user_header.map(|name| header(name, &user)).into_iter().collect();
            (Code::Ok, HttpResponse::OkResponse(OkHttpResponse { headers, ..Default::default() }))
        }
        Verdict::Refused => {
            let challenge = header("www-authenticate", r#"Basic realm="Restricted", charset="UTF-8""#);
            denied(401, vec![challenge], "a valid user name and password are needed")
        }
        Verdict::Unavailable(why) => denied(503, Vec::new(), why),
    };
    CheckResponse {
        status: Some(rpc::Status { code: code.into(), ..Default::default() }),
        http_response: Some(http_response),
        ..Default::default()
    }
}
