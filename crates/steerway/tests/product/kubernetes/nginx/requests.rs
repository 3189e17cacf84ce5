//! Sends the requests of a case, and compares what comes of them with the case and with `steerway route`.

use std::collections::BTreeMap;

use testkit::recorder::Recorded;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use super::cases::{Case, Expected, Request, is_expected};
use super::site::{Proxy, Site};
use super::*;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

struct Target {
    method: String,
    url: ::http::Uri,
}

impl Target {
    fn of(case: &Case, request: &Request) -> Self {
        let (method, url) = request.send.split_once(' ').unwrap_or(("GET", &request.send));
        let url = match url.strip_prefix("https:/").filter(|rest| !rest.starts_with('/') || rest.len() == 1) {
            Some(path) => format!("https://{}/{}", case.host(), path.trim_start_matches('/')),
            None if url.starts_with('/') => format!("http://{}{url}", case.host()),
            None => url.into(),
        };
        Self { method: method.into(), url: url.parse().unwrap() }
    }

    fn is_https(&self) -> bool {
        self.url.scheme_str() == Some("https")
    }
}

/// A connection from the address 127.0.0.`client`.
pub(super) async fn connect_from(client: u8, port: u16) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, client], 0).into()).unwrap();
    socket.connect((Ipv4Addr::LOCALHOST, port).into()).await.unwrap()
}

pub(super) async fn status_of(stream: &mut (impl AsyncRead + Unpin)) -> String {
    let mut start = [0; 12];
    testkit::within("a response", stream.read_exact(&mut start)).await.unwrap();
    String::from_utf8_lossy(&start[9..]).into()
}

fn differences(of: &str, expected: &Expected, actual: &Recorded) -> Vec<String> {
    let differs = |(name, value): &(&String, &Option<String>)| {
        !is_expected(value.as_deref(), actual.get(*name).map(String::as_str))
    };
    expected
        .iter()
        .filter(differs)
        .map(|(name, value)| format!("{of} has {name} {:?}, not {value:?}", actual.get(name)))
        .collect()
}

impl Site {
    /// The response's headers, with `:status`, `:body` and `:cipher`. `None` if the connection fails.
    async fn exchange(
        &self,
        target: &Target,
        request: &Request,
        cookies: &BTreeMap<String, String>,
    ) -> Option<Recorded> {
        let host = target.url.host().unwrap();
        let mut socket =
            connect_from(request.from.unwrap_or(1), if target.is_https() { 8443 } else { 8080 }).await;
        if let Some(client) = &request.proxied_for {
            socket.write_all(format!("PROXY TCP4 {client} 127.0.0.1 1 2\r\n").as_bytes()).await.unwrap();
        }
        let mut seen = Recorded::new();
        let mut stream: Box<dyn Stream> = if target.is_https() {
            let own = request.certificate.as_ref().map(|name| &self.clients[&**name]);
            let stream = self.authority.handshake(socket, host, own, request.only_tls_1_2).await.ok()?;
            seen.insert(
                ":cipher".into(),
                format!("{:?}", stream.get_ref().1.negotiated_cipher_suite()?.suite()),
            );
            Box::new(stream)
        } else {
            Box::new(socket)
        };
        let path = target.url.path_and_query().unwrap().as_str();
        // A body that is refused by its length must not be sent, or its reset could overtake the response.
        if let Some(length) = request.with.get("content-length") {
            let head = format!(
                "{} {path} HTTP/1.1\r\nhost: {host}\r\ncontent-length: {length}\r\n\r\n",
                target.method
            );
            stream.write_all(head.as_bytes()).await.ok()?;
            stream.flush().await.ok()?;
            seen.insert(":status".into(), status_of(&mut stream).await);
            return Some(seen);
        }
        let mut connection = http::Connection::over(stream).await.ok()?;
        let cookie = Vec::from_iter(cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
        let mut headers = vec![("host", host)];
        headers.extend((!cookie.is_empty()).then_some(("cookie", &*cookie)));
        headers.extend(request.with.iter().map(|(name, value)| (&**name, &**value)));
        let response =
            connection.exchange(&target.method, path, &headers, vec![b'x'; request.upload]).await.ok()?;
        for name in response.headers().keys() {
            let values = response.headers().get_all(name).iter().map(|value| value.to_str().unwrap());
            seen.insert(name.to_string(), Vec::from_iter(values).join(" | "));
        }
        seen.insert(":status".into(), response.status().as_str().into());
        seen.insert(":body".into(), response.into_body());
        Some(seen)
    }

    /// Each response, where `None` is a connection that has failed.
    pub(super) async fn send(&self, case: &Case, request: &Request) -> Vec<Option<Recorded>> {
        self.backends.values().for_each(|backend| backend.forget());
        let target = Target::of(case, request);
        let mut cookies = BTreeMap::new();
        let mut responses = Vec::new();
        for _ in 0..request.times.unwrap_or(1) {
            let response = self.exchange(&target, request, &cookies).await;
            let set = response
                .iter()
                .filter_map(|response| response.get("set-cookie"))
                .flat_map(|all| all.split(" | "));
            if !request.forgets_cookies {
                let pairs = set.filter_map(|cookie| cookie.split(';').next()?.split_once('='));
                cookies.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            responses.push(response);
        }
        responses
    }

    pub(super) async fn mismatches(&self, proxy: &Proxy, case: &Case, request: &Request) -> Vec<String> {
        let responses = self.send(case, request).await;
        let outcome = |response: &Option<Recorded>| match response {
            Some(response) => {
                Vec::from_iter([":status", "x-from"].iter().filter_map(|name| response.get(*name).cloned()))
                    .join(" ")
            }
            None => "closed".into(),
        };
        let outcomes = Vec::from_iter(responses.iter().map(outcome)).join(", ");
        let first = responses[0].clone().unwrap_or_default();
        if !is_expected(Some(&request.gets), Some(&outcomes)) {
            return vec![format!("it gets {outcomes}, not {}; {first:?}", request.gets)];
        }
        let mut mismatches = differences("the response", &request.headers, &first);
        for (name, expected) in &request.saw {
            let backend = &self.backends[&**name];
            // A mirror's copy may come after the response.
            if case.name.starts_with("mirror") && expected.get(":count") != Some(&Some("0".into())) {
                until("the copy", async || !backend.requests().is_empty()).await;
            }
            let all = backend.requests();
            let distinct = |name: &str| BTreeSet::from_iter(all.iter().map(|request| &request[name])).len();
            let counts =
                [(":count", all.len()), (":peers", distinct(":peer")), (":ports", distinct(":port"))];
            let mut last = all.last().cloned().unwrap_or_default();
            last.extend(counts.map(|(name, count)| (name.into(), count.to_string())));
            mismatches.extend(differences(name, expected, &last));
        }
        if request.times.is_none() && !first.is_empty() && request.proxied_for.is_none() {
            mismatches.extend(self.disagreement(proxy, &Target::of(case, request), request, &first).await);
        }
        mismatches
    }

    /// What `steerway route` says of the request, if that is not what has happened.
    async fn disagreement(
        &self,
        proxy: &Proxy,
        target: &Target,
        request: &Request,
        response: &Recorded,
    ) -> Option<String> {
        let (admin, url) = (proxy.serve.admin.to_string(), target.url.to_string());
        let client = format!("127.0.0.{}", request.from.unwrap_or(1));
        let start = [
            "route",
            &url,
            "--proxy",
            "ingress",
            "--json",
            "--admin",
            &admin,
            "-X",
            &target.method,
            "--client-ip",
            &client,
        ];
        let headers = request.with.iter().flat_map(|(name, value)| ["-H".into(), format!("{name}: {value}")]);
        let report: Value =
            serde_json::from_str(&stdout(&run(&concat_args(&start, headers.collect())).await)).unwrap();
        let checks = report["checks"].as_array().map_or(&[][..], Vec::as_slice);
        let has_status = |status: &Value| status.as_u64() == response[":status"].parse().ok();
        let reached =
            response.get("x-from").and_then(|name| Some((name, self.backends[&**name].requests().pop()?)));
        let agrees = match (
            checks.iter().find(|check| !check["status"].is_null()),
            report["action"].as_str(),
            reached,
        ) {
            // The page of an error is no route's.
            (_, _, Some((name, _))) if name == "errors" => true,
            (Some(check), ..) => has_status(&check["status"]),
            (_, Some("forward"), Some((name, seen))) => {
                let is_listed = report["to"]
                    .as_object()
                    .unwrap()
                    .keys()
                    .any(|service| service.starts_with(&format!("{name}.")));
                is_listed && (report["path"].is_null() || report["path"] == seen[":path"])
            }
            (_, Some("forward"), None) => response[":status"] != "200",
            (_, Some("redirect"), _) => {
                has_status(&report["status"]) && report["location"] == response["location"]
            }
            _ => has_status(&report["status"]) || !checks.is_empty(),
        };
        (!agrees).then(|| format!("`route` says {report}, but the response is {response:?}"))
    }
}
