//! Responses that only a newer or a broken Consul gives.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::*;

#[derive(Clone)]
struct MockReply {
    status: u16,
    index: u64,
    is_filtered: bool,
    body: String,
    /// Whether a query blocks while its index is current.
    blocks: bool,
}

impl MockReply {
    fn listing(index: u64, ports: &[u16]) -> Self {
        let instance = |port| json!({"Node": {"Node": "n", "Address": "127.0.0.1"}, "Service": {"Port": port, "Locality": {"Zone": "z"}}});
        Self {
            status: 200,
            index,
            is_filtered: false,
            body: ports.iter().map(instance).collect::<Value>().to_string(),
            blocks: true,
        }
    }
}

struct Mock {
    reply: watch::Sender<MockReply>,
    /// The index of each query for a service, or 0.
    asked: Mutex<Vec<u64>>,
}

async fn handle(State(mock): State<Arc<Mock>>, uri: Uri) -> Response {
    let index = uri
        .query()
        .unwrap_or_default()
        .split('&')
        .find_map(|pair| pair.strip_prefix("index=")?.parse().ok())
        .unwrap_or(0);
    if !uri.path().starts_with("/v1/health/service/") {
        if index > 0 {
            std::future::pending::<()>().await;
        }
        return (
            [("x-consul-index", "1")],
            if uri.path().ends_with("services") { r#"{"consul": []}"# } else { "[]" },
        )
            .into_response();
    }
    mock.asked.lock().push(index);
    let reply =
        mock.reply.subscribe().wait_for(|reply| !reply.blocks || reply.index != index).await.unwrap().clone();
    // Since 1.10 a blocking query is answered from a stream, which knows of neither ACLs nor leaders.
    let is_streamed = index > 0;
    let headers = [
        ("x-consul-index", reply.index.to_string()),
        ("x-consul-results-filtered-by-acls", (reply.is_filtered && !is_streamed).to_string()),
        ("x-consul-knownleader", (!is_streamed).to_string()),
    ];
    (StatusCode::from_u16(reply.status).unwrap(), headers, reply.body).into_response()
}

async fn start() -> (Arc<Mock>, Serve, Client, JoinSet<std::io::Result<()>>) {
    let mock =
        Arc::new(Mock { reply: watch::Sender::new(MockReply::listing(10, &[1])), asked: Mutex::default() });
    let (listener, address) = testkit::net::listen().await;
    let mut task = JoinSet::new();
    task.spawn(
        axum::serve(listener, axum::Router::new().fallback(handle).with_state(mock.clone())).into_future(),
    );
    let serve = serve_with(&["--consul", &address.to_string()], &[("CONSUL_HTTP_TOKEN", "hush")]).await;
    let mut client = grpc_xds_client(&serve).await;
    wait_for_endpoints(&mut client, WEB, &["127.0.0.1:1"]).await;
    (mock, serve, client, task)
}

#[tokio::test]
async fn no_error_response_is_treated_as_an_empty_service() {
    let (mock, serve, mut client, _task) = start().await;
    for (index, (status, is_filtered, body, cause)) in (11..).zip([
        (200, true, "[]", "ACLs hide all its instances"),
        (200, false, "<html>", "not a list of instances"),
        (
            403,
            false,
            "Permission denied for hush",
            "access is denied (403 Forbidden: Permission denied for [token])",
        ),
        (429, false, "rate limit exceeded", "requests are rate-limited"),
        (500, false, "No cluster leader", "have no leader"),
    ]) {
        mock.reply.send_replace(MockReply { status, index, is_filtered, body: body.into(), blocks: true });
        serve.process.logs(cause).await;
    }
    mock.reply.send_replace(MockReply { is_filtered: true, ..MockReply::listing(20, &[2]) });
    assert_eq!(healthy_addresses(&client.accept().await.resources[0]), ["127.0.0.1:2"]);
    serve.process.logs("ACLs hide some of its instances").await;
}

#[tokio::test]
async fn an_index_that_goes_backwards_is_reset_and_an_unchanged_response_pushes_nothing() {
    let (mock, serve, mut client, _task) = start().await;
    let asked =
        async |expected: &[u64]| until("the next queries", async || *mock.asked.lock() == expected).await;
    asked(&[0, 10]).await;
    mock.reply.send_replace(MockReply::listing(4, &[2]));
    wait_for_endpoints(&mut client, WEB, &["127.0.0.1:2"]).await;
    asked(&[0, 10, 0, 4]).await;

    let began = std::time::Instant::now();
    mock.reply.send_replace(MockReply { blocks: false, ..MockReply::listing(0, &[2]) });
    until("more queries", async || mock.asked.lock().len() >= 9).await;
    assert_eq!(mock.asked.lock()[4..7], [0, 1, 1]);
    // A slow machine only makes this longer.
    assert!(began.elapsed() >= std::time::Duration::from_millis(600), "the queries are not rate-limited");
    assert_eq!(serve.metric("steerway_xds_responses_total").await, 2);
    assert!(!serve.process.log().contains("ERROR"));
}

/// The query for failing checks never returns the critical check. Only the query for the service does.
#[tokio::test]
async fn an_instance_recovers_although_only_the_service_query_saw_it_fail() {
    let checks_index = watch::Sender::new(1);
    let changes = checks_index.clone();
    let handle = async move |uri: Uri| {
        let query = uri.query().unwrap_or_default();
        let mut changes = changes.subscribe();
        let is_of_checks = uri.path() == "/v1/health/state/any";
        let is_due = |index: &u64| {
            !query.contains("index=") || is_of_checks && !query.contains(&format!("index={index}&"))
        };
        // A query that never ended would count as an outage, after which everything is read again.
        tokio::time::timeout(std::time::Duration::from_secs(5), changes.wait_for(is_due)).await.ok();
        let index = if is_of_checks || uri.path().ends_with("/web") { *changes.borrow() } else { 1 };
        let check = json!({"CheckID": "c", "Node": "n", "ServiceName": "web", "Status": if index == 1 { "critical" } else { "passing" }});
        let body = match uri.path() {
            "/v1/catalog/services" => json!({"web": []}),
            "/v1/health/service/web" => {
                json!([{"Node": {"Node": "n", "Address": "127.0.0.1"}, "Service": {"Port": 1}, "Checks": [check]}])
            }
            _ => json!([]),
        };
        ([("x-consul-index", index.to_string())], body.to_string())
    };
    let (listener, address) = testkit::net::listen().await;
    let mut task = JoinSet::new();
    task.spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
    let serve = serve_with(&["--consul", &address.to_string(), "--consul-watches=0"], &[]).await;
    let mut client = grpc_xds_client(&serve).await;
    wait_for_endpoints(&mut client, WEB, &[]).await;
    checks_index.send_replace(2);
    wait_for_endpoints(&mut client, WEB, &["127.0.0.1:1"]).await;
}
