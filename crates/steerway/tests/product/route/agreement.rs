//! `route` must say what Envoy does, for generated configurations and requests.

use std::collections::BTreeMap;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use super::generate::{Generator, Request, SERVICES};
use super::*;

const FIRST_PORT: u16 = 8000;
const LISTENERS: u16 = 48;
const REQUESTS_EACH: usize = 40;

/// What a client and a backend can tell of a request's way.
#[derive(Debug, Default, PartialEq)]
struct Observed {
    status: u64,
    route: Option<String>,
    location: Option<String>,
    /// The host and the target that the backend got.
    forwarded: Option<(String, String)>,
}

/// Answers with its name, and the host and the target of the request, byte for byte.
async fn echo(listener: TcpListener, name: &'static str) {
    loop {
        let mut socket = BufReader::new(listener.accept().await.unwrap().0);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && socket.read_line(&mut head).await.unwrap() > 0 {}
        let host = head.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
        let target = head.split(' ').nth(1).unwrap();
        let response =
            format!("HTTP/1.1 204 OK\r\nconnection: close\r\nx-got: {name} {host} {target}\r\n\r\n");
        socket.write_all(response.as_bytes()).await.unwrap();
    }
}

/// Also returns the backend's name.
async fn send(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    request: &Request,
) -> (Observed, Option<String>) {
    let Request { method, target, headers, .. } = request;
    let target = target.replace('é', "%C3%A9");
    let text = format!("{method} {target} HTTP/1.1\r\n{}\r\nconnection: close\r\n\r\n", headers.join("\r\n"));
    stream.write_all(text.as_bytes()).await.unwrap();
    let mut response = String::new();
    testkit::within("a response", stream.read_to_string(&mut response)).await.unwrap();
    let header = |name: &str| response.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
    let got = header("x-got: ").map(|got| got.split(' ').map(str::to_owned).collect::<Vec<_>>());
    let observed = Observed {
        status: response[9..12].parse().unwrap(),
        route: header("x-route: "),
        location: header("location: "),
        forwarded: got.as_ref().map(|got| (got[1].clone(), got[2].clone())),
    };
    (observed, got.map(|got| got[0].clone()))
}

fn answering_check(report: &Value) -> Option<&Value> {
    report["checks"].as_array().unwrap().iter().find(|check| check["verdict"] == "answers")
}

fn predicted(report: &Value) -> Observed {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let route = text(&report["route"]["name"]);
    match (answering_check(report), report["action"].as_str().unwrap()) {
        (Some(check), _) => {
            Observed { status: check["status"].as_u64().unwrap(), route, ..Observed::default() }
        }
        (None, "forward") => Observed {
            status: 204,
            route,
            location: None,
            forwarded: text(&report["host"]).zip(text(&report["path"])),
        },
        (None, _) => Observed {
            status: report["status"].as_u64().unwrap(),
            route,
            location: text(&report["location"]),
            forwarded: None,
        },
    }
}

fn has_tls(port: u16) -> bool {
    port.is_multiple_of(4)
}

/// Returns how often each kind of outcome came.
async fn compare(seed: u64) -> BTreeMap<String, usize> {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed) };
    let ports = FIRST_PORT..FIRST_PORT + LISTENERS;
    let listeners: Vec<_> = ports.clone().map(|port| generator.listener(port, has_tls(port))).collect();
    let endpoints = |index| json!({"endpoints": [format!("127.0.0.1:{}", 9001 + index)]});
    let services: Value =
        SERVICES.iter().enumerate().map(|(index, name)| (*name, endpoints(index))).collect();
    let lab = Lab::with(
        &json!({"services": services, "proxies": {"edge": {"access_log": false, "listeners": listeners}}})
            .to_string(),
    );
    let authority = lab.write_certificates();
    fs::write(lab.path("htpasswd"), testkit::auth::HTPASSWD_SHA).unwrap();
    let mut backends = JoinSet::new();
    for (port, name) in (9001..).zip(SERVICES) {
        backends.spawn(echo(TcpListener::bind(lab.at(port)).await.unwrap(), name));
    }
    let serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    envoy.assert_no_config_errors().await;
    let is_old = !envoy.is_at_least(40).await;
    let connector = tokio_rustls::TlsConnector::from(std::sync::Arc::new(authority.client_config(None)));

    let mut outcomes = BTreeMap::new();
    let mut differences = Vec::new();
    for (port, listener) in ports.zip(&listeners) {
        for request in (0..REQUESTS_EACH).map(|_| generator.request()) {
            let client = Ipv4Addr::new(127, 0, 0, request.client);
            let url = format!(
                "{}://shop.test:{port}{}",
                if has_tls(port) { "https" } else { "http" },
                request.target
            );
            let query = json!({"url": url, "method": request.method, "headers": request.headers.join("\n"), "client_ip": client});
            let report = ask(&serve, &query).await;
            if is_old && report["notes"].to_string().contains("older Envoys") {
                continue;
            }
            let socket = TcpSocket::new_v4().unwrap();
            socket.set_nodelay(true).unwrap();
            socket.bind((client, 0).into()).unwrap();
            let stream = socket.connect(lab.at(port)).await.unwrap();
            let (mut observed, backend) = if has_tls(port) {
                send(connector.connect("shop.test".try_into().unwrap(), stream).await.unwrap(), &request)
                    .await
            } else {
                send(stream, &request).await
            };
            let mut predicted = predicted(&report);
            // Whether a filter's own response gets the route's headers depends on the filter.
            if answering_check(&report).is_some() || report["status"] == 400 {
                (observed.route, predicted.route) = (None, None);
            }
            if observed != predicted || backend.is_some_and(|name| report["to"].get(name).is_none()) {
                let routes = listener["routes"].as_array().unwrap();
                let involved: Value = routes
                    .iter()
                    .filter(|route| {
                        [&observed, &predicted]
                            .iter()
                            .any(|side| side.route.as_deref() == route["name"].as_str())
                    })
                    .cloned()
                    .collect();
                differences.push(format!("port {port}: {request:?}\n  Envoy: {observed:?}\n  route: {predicted:?}\n  {}\n  {involved}", report["summary"]));
            }
            *outcomes.entry(observed.status.to_string()).or_default() += 1;
            if !report["normalized_path"].is_null() {
                *outcomes.entry("normalised".into()).or_default() += 1;
            }
        }
    }
    assert!(
        differences.is_empty(),
        "{} differences with the seed {seed}:\n{}",
        differences.len(),
        differences[..differences.len().min(12)].join("\n")
    );
    outcomes
}

#[tokio::test]
async fn it_agrees_with_envoy_on_generated_routes_and_requests() {
    for seed in testkit::fuzz::seeds(1) {
        let outcomes = compare(seed).await;
        for kind in ["204", "302", "400", "401", "403", "404", "410", "normalised"] {
            assert!(outcomes.contains_key(kind), "the seed {seed} has no {kind}: {outcomes:?}");
        }
    }
}

#[tokio::test]
async fn it_agrees_with_grpc_on_methods_and_metadata() {
    let lab = Lab::with(
        r"
services:
  a: {endpoints: [127.0.0.1:9001], protocol: grpc}
  b: {endpoints: [127.0.0.1:9002], protocol: grpc}
  shop:
    endpoints: [127.0.0.1:9003]
    protocol: grpc
    routes:
    - {match: {query: {q: '1'}}, to: a}
    - {match: {hosts: [other.test]}, to: a}
    - {match: {method: GET}, to: a}
    - {match: {headers: {x-v: {regex: 'v[0-9]'}}}, to: b}
    - {match: {path: /shop.Checkout/Add}, to: a}
    - {match: {path_below: /shop.Checkout/List}, to: b}
    - {match: {path_regex: '/shop\.Checkout/Old.*'}, respond: 410}
    - {match: {path_prefix: /shop.Checkout/Admin, headers: {content-type: application/grpc}}, to: a, allow_ips: [10.0.0.0/8]}",
    );
    let _backends =
        [lab.backend(9001, "a").await, lab.backend(9002, "b").await, lab.backend(9003, "shop").await];
    let serve = lab.serve().await;
    let mut grpc = lab.grpc(&[]);
    let mut seen = BTreeSet::new();
    for method in ["Add", "List", "Lists", "OldGet", "AdminGet"] {
        for version in ["v1", "v12"] {
            let report = ask(&serve, &json!({"url": format!("xds:///shop/shop.Checkout/{method}"), "headers": format!("x-v: {version}")})).await;
            let mut expected: Vec<_> = report["to"].as_object().unwrap().keys().map(String::as_str).collect();
            expected.extend(report["grpc_status"].as_str());
            let outcomes =
                grpc.call_with("shop", 2, json!({"method": method, "headers": {"x-v": version}})).await;
            assert!(outcomes.keys().eq(&expected), "{method} {version}: {outcomes:?}, but {report}");
            seen.extend(outcomes.into_keys());
        }
    }
    assert_eq!(Vec::from_iter(seen), ["UNAVAILABLE", "a", "b", "shop"]);
}

#[tokio::test]
async fn it_agrees_with_envoy_on_server_names() {
    let lab = Lab::with(
        "
services:
  a: {endpoints: [127.0.0.1:9001], protocol: tcp}
  b: {endpoints: [127.0.0.1:9002], protocol: tcp}
proxies:
  edge:
    listeners:
    - address: 127.0.0.1:8443
      protocol: tls
      routes:
      - {name: exact, match: {hosts: [a.shop.test, shop.test]}, to: a}
      - {name: wide, match: {hosts: ['*.shop.test']}, to: b}",
    );
    let authority = Authority::named("test");
    let _a = Backend::on(lab.at(9001), "a", Some(authority.acceptor("a.shop.test"))).await;
    let _b = Backend::on(lab.at(9002), "b", Some(authority.acceptor("*.x.shop.test"))).await;
    let serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    for (name, expected) in [("a.shop.test", Some("a")), ("y.x.shop.test", Some("b")), ("other.test", None)] {
        let report = ask(&serve, &json!({"url": format!("https://{name}/")})).await;
        assert_eq!(report["to"].as_object().unwrap().keys().next().map(String::as_str), expected, "{report}");
        let backend = match authority.connect(lab.at(8443), name).await {
            Ok((stream, ..)) => {
                Some(http::Connection::over(stream).await.unwrap().get("/", &[]).await.unwrap().1)
            }
            Err(_) => None,
        };
        assert_eq!(backend.as_deref(), expected);
        assert_eq!(
            report["skipped"].as_array().unwrap().len(),
            expected.map_or(2, |name| usize::from(name == "b"))
        );
    }
}
