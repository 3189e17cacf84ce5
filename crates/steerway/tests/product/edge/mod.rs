//! What the policies of a public edge do in real Envoy.

mod authentication;
mod client_address;
mod edits;
mod limits;
mod login;
mod observability;
mod tls;
mod traffic;

use serde_json::{Value, json};
use testkit::auth::{AuthServer, HTPASSWD_BCRYPT, HTPASSWD_SHA, TokenIssuer, basic};
use testkit::within;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use super::*;

const SERVICES: &str = "
  a: {endpoints: [127.0.0.1:9001]}
  b: {endpoints: [127.0.0.1:9002]}
  both: {endpoints: [127.0.0.1:9001, 127.0.0.1:9002]}
  grpc: {endpoints: [127.0.0.1:9001], protocol: grpc}
  http-auth: {endpoints: [127.0.0.1:4180]}
  grpc-auth: {endpoints: [127.0.0.1:4181], protocol: grpc}
  limits: {endpoints: [127.0.0.1:18081], protocol: grpc}
  collector: {endpoints: [127.0.0.1:4317], protocol: grpc}";

const WEBSOCKET: [(&str, &str); 2] = [("connection", "upgrade"), ("upgrade", "websocket")];

/// `proxy` has the keys of the proxy `edge`, indented by four spaces.
fn with_proxy(proxy: &str) -> String {
    format!("services:{SERVICES}\nproxies:\n  edge:{proxy}")
}

/// `routes` are those of a listener on port 8080, indented by six spaces. More of its keys may follow them.
fn with_routes(routes: &str) -> String {
    with_proxy(&format!("\n    listeners:\n    - address: 127.0.0.1:8080\n      routes:{routes}"))
}

/// The backends `a` and `b` behind an Envoy.
struct Edge {
    lab: Lab,
    a: Backend,
    b: Backend,
    serve: Serve,
    envoy: Envoy,
}

impl Edge {
    async fn start(config: &str, files: &[(&str, &str)]) -> Self {
        Self::in_lab(Lab::with(config), files, DELTA).await
    }

    async fn in_lab(lab: Lab, files: &[(&str, &str)], flags: &[&str]) -> Self {
        files.iter().for_each(|(name, content)| lab.replace(name, content));
        check::assert_says(&lab, 0, &["valid"]);
        let (a, b) = (lab.backend(9001, "a").await, lab.backend(9002, "b").await);
        let serve = lab.serve().await;
        let envoy = lab.envoy(flags).await;
        assert_eq!(envoy.stat("update_rejected").await, 0, "{}", serve.process.log());
        Self { lab, a, b, serve, envoy }
    }
}

impl Lab {
    fn replace(&self, name: &str, content: &str) {
        fs::write(self.path(".new"), content).unwrap();
        fs::rename(self.path(".new"), self.path(name)).unwrap();
    }

    async fn request(&self, path: &str, headers: &[(&str, &str)]) -> ::http::Response<String> {
        http::Connection::to(self.at(8080))
            .await
            .unwrap()
            .exchange("GET", path, headers, Vec::new())
            .await
            .unwrap()
    }

    /// A connection from the address 127.0.0.`client`.
    async fn connect_from(&self, client: u8, port: u16) -> TcpStream {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, client], 0).into()).unwrap();
        socket.connect(self.at(port)).await.unwrap()
    }

    /// A backend's name, or the status if it is not 200.
    async fn get_from(&self, client: u8, path: &str, headers: &[(&str, &str)]) -> String {
        outcome(self.connect_from(client, 8080).await, path, headers).await
    }
}

/// A backend's name, the status if it is not 200, or `closed`.
async fn outcome(
    io: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin + Send + 'static,
    path: &str,
    headers: &[(&str, &str)],
) -> String {
    match http::Connection::over(io).await.unwrap().get(path, headers).await {
        Ok((200, body)) => body,
        Ok((status, _)) => status.to_string(),
        Err(_) => "closed".into(),
    }
}

/// Sends bytes as they are, and reads until what has come holds `end`, or the connection closes.
async fn exchange(stream: &mut TcpStream, request: &[u8], end: &str) -> String {
    stream.write_all(request).await.unwrap();
    let mut received = Vec::new();
    while !String::from_utf8_lossy(&received).contains(end) {
        if within("an answer", stream.read_buf(&mut received)).await.unwrap_or(0) == 0 {
            break;
        }
    }
    String::from_utf8_lossy(&received).into_owned()
}

fn header<'a>(response: &'a ::http::Response<String>, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// All that `get`, `status`, `explain`, the log and Envoy's own dump show.
async fn everything_shown(serve: &Serve, envoy_admin: SocketAddr) -> String {
    let (xds, admin) = (serve.xds.to_string(), serve.admin.to_string());
    let mut shown = serve.process.log() + &http::get(envoy_admin, "/config_dump").await.1;
    for args in [
        &["get", "ecds", "--server", &xds, "--proxy", "edge"][..],
        &["get", "routes", "--server", &xds, "--proxy", "edge"],
        &["get", "secrets", "--server", &xds, "--proxy", "edge"],
        &["status", "--json", "--admin", &admin],
        &["explain", "edge", "--json", "--admin", &admin],
    ] {
        let output = run(args).await;
        assert!(
            args[1] == "secrets" || !output.stdout.is_empty(),
            "{args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        shown += &stdout(&output);
    }
    shown
}
