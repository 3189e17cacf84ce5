//! Stand-ins for what guards rely on: an issuer of tokens, and an authorization service.

use std::net::SocketAddr;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use envoy_types::ext_authz::v3::pb::{Authorization, AuthorizationServer, CheckRequest, CheckResponse};
use envoy_types::ext_authz::v3::{CheckRequestExt, CheckResponseExt, OkHttpResponseBuilder};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tonic::transport::server::TcpIncoming;

/// The password of `ada` in each of these is `sesame`.
pub const HTPASSWD_SHA: &str = "ada:{SHA}CEo1Ae3vaEXy8eQZjsOiuBz1xrw=\n";
pub const HTPASSWD_APR1: &str = "ada:$apr1$Qx7.k/9z$j/reFjHPlVC60jlORojZU0\n";
pub const HTPASSWD_BCRYPT: &str = "ada:$2y$05$abcdefghijklmnopqrstuuKcS.CYWVYVaLiiCKrrc0A5s3mGesJ9O\n";

/// An `Authorization` header.
pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

pub struct TokenIssuer(EcdsaKeyPair);

impl TokenIssuer {
    pub fn with_new_key() -> Self {
        Self(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap())
    }

    pub fn key_set(&self) -> String {
        let (x, y) = self.0.public_key().as_ref()[1..].split_at(32);
        let [x, y] = [x, y].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
        json!({"keys": [{"kty": "EC", "crv": "P-256", "alg": "ES256", "x": x, "y": y}]}).to_string()
    }

    /// An `Authorization` header.
    pub fn bearer(&self, claims: &Value) -> String {
        let signed = [&json!({"alg": "ES256"}), claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let signature = self.0.sign(&SystemRandom::new(), signed.as_bytes()).unwrap();
        format!("Bearer {signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
    }
}

/// A real service takes some time, which a wrong timeout in Envoy would not leave it.
const LATENCY: std::time::Duration = std::time::Duration::from_millis(50);

/// A server that ends when it is dropped.
pub struct AuthServer {
    pub address: SocketAddr,
    _task: JoinSet<()>,
}

impl AuthServer {
    /// Answers every request with this text.
    pub async fn serving(address: SocketAddr, text: String) -> Self {
        Self::serving_status(address, 200, text).await
    }

    pub async fn serving_status(address: SocketAddr, status: u16, text: String) -> Self {
        Self::with_router(
            address,
            axum::Router::new().fallback(async move || {
                tokio::time::sleep(LATENCY).await;
                (StatusCode::from_u16(status).unwrap(), [("connection", "close")], text)
            }),
        )
        .await
    }

    /// Admits a request whose `x-key` is `open`, as the user `ada`. Others get 401, with the URI that it was told.
    pub async fn http(address: SocketAddr) -> Self {
        let answer = |headers: HeaderMap| match headers.get("x-key") {
            Some(key) if key == "open" => {
                [("x-user", "ada"), ("x-unlisted", "1"), ("connection", "close")].into_response()
            }
            _ => {
                let uri = headers["x-forwarded-uri"].to_str().unwrap().to_owned();
                (StatusCode::UNAUTHORIZED, [("connection", "close")], uri).into_response()
            }
        };
        let check = async move |headers| {
            tokio::time::sleep(LATENCY).await;
            answer(headers)
        };
        Self::with_router(address, axum::Router::new().fallback(check)).await
    }

    /// Like `http`, but others get 403.
    pub async fn grpc(address: SocketAddr) -> Self {
        let incoming = TcpIncoming::bind(address).unwrap();
        let address = incoming.local_addr().unwrap();
        let mut task = JoinSet::new();
        task.spawn(async {
            tonic::transport::Server::builder()
                .serve_with_incoming(AuthorizationServer::new(ByKey), incoming)
                .await
                .unwrap()
        });
        Self { address, _task: task }
    }

    async fn with_router(address: SocketAddr, router: axum::Router) -> Self {
        let listener = TcpListener::bind(address).await.unwrap();
        let address = listener.local_addr().unwrap();
        let mut task = JoinSet::new();
        task.spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { address, _task: task }
    }
}

struct ByKey;

#[tonic::async_trait]
impl Authorization for ByKey {
    async fn check(
        &self,
        request: tonic::Request<CheckRequest>,
    ) -> Result<tonic::Response<CheckResponse>, tonic::Status> {
        tokio::time::sleep(LATENCY).await;
        if request
            .get_ref()
            .get_client_headers()
            .and_then(|headers| headers.get("x-key"))
            .is_none_or(|key| key != "open")
        {
            return Ok(CheckResponse::with_status(tonic::Status::permission_denied("")).into());
        }
        let mut admitted = OkHttpResponseBuilder::new();
        admitted.add_header("x-user", "ada", None, false);
        let mut response = CheckResponse::with_status(tonic::Status::ok(""));
        response.set_http_response(admitted);
        Ok(response.into())
    }
}
