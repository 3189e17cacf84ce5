//! Streams, deadlines, retries, limits and injected faults.

use http::uri::PathAndQuery;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Streaming;
use tonic_health::pb::HealthCheckResponse;
use tonic_prost::ProstCodec;

use super::*;

scenarios!(
    all_three_kinds_of_stream_work,
    a_stream_finishes_on_a_backend_that_was_removed,
    a_slow_call_and_an_idle_stream_are_not_cut,
    the_route_caps_the_deadline_to_the_end_of_the_stream,
    retries_follow_the_route,
    a_pushback_replaces_the_pause_or_forbids_the_retry,
    a_refused_stream_goes_to_another_backend_with_no_retry_policy,
    calls_over_the_limit_and_dropped_calls_fail_at_once,
    faults_are_injected,
);

const ECHO: PathAndQuery = PathAndQuery::from_static("/test.Test/Echo");

fn message(text: &str) -> HealthCheckRequest {
    HealthCheckRequest { service: text.into() }
}

async fn grpc(fixture: &ChannelFixture) -> tonic::client::Grpc<Channel> {
    let mut grpc = tonic::client::Grpc::new(fixture.channel.clone());
    grpc.ready().await.unwrap();
    grpc
}

struct Echo(mpsc::Sender<HealthCheckRequest>, Streaming<HealthCheckRequest>);

impl Echo {
    async fn open(fixture: &ChannelFixture) -> Self {
        let (sender, requests) = mpsc::channel(1);
        let responses = grpc(fixture)
            .await
            .streaming(Request::new(ReceiverStream::new(requests)), ECHO, ProstCodec::default())
            .await;
        Self(sender, responses.unwrap().into_inner())
    }

    async fn says(&mut self, text: &str) {
        self.0.send(message(text)).await.unwrap();
        assert_eq!(self.1.message().await.unwrap(), Some(message(text)));
    }

    async fn ends(self) {
        let Self(sender, mut responses) = self;
        drop(sender);
        assert_eq!(responses.message().await.unwrap(), None);
    }
}

async fn all_three_kinds_of_stream_work(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let mut both_ways = Echo::open(&fixture).await;
    for text in ["", "small", &"large".repeat(700_000)] {
        both_ways.says(text).await;
    }
    both_ways.ends().await;

    let down =
        grpc(&fixture).await.server_streaming(Request::new(message("a")), ECHO, ProstCodec::default()).await;
    let mut down: Streaming<HealthCheckRequest> = down.unwrap().into_inner();
    assert_eq!((down.message().await.unwrap(), down.message().await.unwrap()), (Some(message("a")), None));

    let many = tokio_stream::iter(vec![message(&"x".repeat(100_000)); 100]);
    let up: Result<tonic::Response<HealthCheckResponse>, _> = grpc(&fixture)
        .await
        .client_streaming(
            Request::new(many),
            PathAndQuery::from_static("/grpc.health.Test/Up"),
            ProstCodec::default(),
        )
        .await;
    assert_eq!(up.unwrap().into_inner(), HealthCheckResponse { status: 1 });
    assert_eq!(fixture.channel.status().backends[0].active_calls, 0);
}

#[tokio::test]
async fn streams_that_are_not_read_hold_up_no_other_call() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.serve(1).await;
    let mut unread = Vec::new();
    for _ in 0..6 {
        let stream = Echo::open(&fixture).await;
        for _ in 0..3 {
            stream.0.send(message(&"x".repeat(600_000))).await.unwrap();
        }
        unread.push(stream);
    }
    let mut other = Echo::open(&fixture).await;
    testkit::within("an echo", other.says(&"y".repeat(3_000_000))).await;
}

async fn a_stream_finishes_on_a_backend_that_was_removed(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let mut stream = Echo::open(&fixture).await;
    fixture.control.put([config::endpoints("api", &fixture.at[1..2])]).await;
    fixture.settles_on(&[1]).await;
    stream.says("still here").await;
    stream.ends().await;
    until("the old connection to close", async || fixture.backends[0].connections().1 == 0).await;

    drop(fixture.channel);
    until("the last one to close with the channel", async || fixture.backends[1].connections().1 == 0).await;
}

async fn a_slow_call_and_an_idle_stream_are_not_cut(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let mut idle = Echo::open(&fixture).await;
    assert_eq!(fixture.call(&[("x-delay-ms", "1500")]).await.unwrap(), 0);
    idle.says("awake").await;
    assert_eq!(fixture.backends[0].connections(), (1, 1));
}

async fn the_route_caps_the_deadline_to_the_end_of_the_stream(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let limit = json!({"max_stream_duration": "60s", "grpc_timeout_header_max": "1s"});
    fixture
        .control
        .put([config::route("api", json!({"cluster": "api", "max_stream_duration": limit}))])
        .await;
    let is_capped = || {
        fixture.backends[0]
            .last_header("grpc-timeout")
            .unwrap()
            .trim_end_matches('u')
            .parse()
            .is_ok_and(|micros: u32| micros <= 1_000_000)
    };
    until("the backend to be told", async || fixture.call(&[]).await.is_ok() && is_capped()).await;

    let (slow, mut stream) = tokio::join!(fixture.call(&[("x-delay-ms", "100000")]), Echo::open(&fixture));
    assert_eq!(slow.unwrap_err().code(), Code::DeadlineExceeded);
    assert_eq!(stream.1.message().await.unwrap_err().code(), Code::DeadlineExceeded);
}

async fn retries_follow_the_route(mut fixture: ChannelFixture) {
    let policy = |on| json!({"cluster": "api", "retry_policy": {"retry_on": on, "num_retries": 2}});
    let routes = json!([
        {"match": {"prefix": "", "headers": [{"name": "x-other", "present_match": true}]}, "route": policy("internal")},
        {"match": {"prefix": ""}, "route": policy("5xx,unavailable")},
    ]);
    fixture
        .control
        .put(config::service("api", &fixture.at[..1]).into_iter().chain([config::routes("api", routes)]))
        .await;
    let backend = &fixture.backends[0];
    for (failures, headers, served, attempts) in
        [(2, &[][..], true, 3), (3, &[], false, 3), (1, &[("x-other", "1")], false, 1)]
    {
        let before = backend.requests();
        backend.fail_next(failures);
        assert_eq!((fixture.call(headers).await.is_ok(), backend.requests() - before), (served, attempts));
        assert_eq!(
            backend.last_header("grpc-previous-rpc-attempts").as_deref(),
            (attempts > 1).then_some("2")
        );
    }
}

async fn a_pushback_replaces_the_pause_or_forbids_the_retry(mut fixture: ChannelFixture) {
    let pausing = |pause| {
        let policy = json!({"retry_on": "unavailable", "retry_back_off": {"base_interval": pause}});
        json!({"cluster": "api", "retry_policy": policy})
    };
    let routes = json!([
        {"match": {"prefix": "", "headers": [{"name": "x-slow", "present_match": true}]}, "route": pausing("3600s")},
        {"match": {"prefix": ""}, "route": pausing("0.001s")},
    ]);
    fixture
        .control
        .put(config::service("api", &fixture.at[..1]).into_iter().chain([config::routes("api", routes)]))
        .await;
    // A pause that ends after the deadline is not begun.
    for (headers, served) in [
        (&[][..], true),
        (&[("x-slow", "1")], false),
        (&[("x-slow", "1"), ("x-pushback-ms", "0")], true),
        (&[("x-pushback-ms", "3600000")], false),
        (&[("x-pushback-ms", "-1")], false),
        (&[("x-pushback-ms", "soon")], false),
    ] {
        fixture.backends[0].fail_next(1);
        let expected = if served { Ok(0) } else { Err(Code::Unavailable) };
        assert_eq!(fixture.call(headers).await.map_err(|status| status.code()), expected, "{headers:?}");
    }
}

async fn a_refused_stream_goes_to_another_backend_with_no_retry_policy(mut fixture: ChannelFixture) {
    fixture.serve(2).await;
    fixture.backends[0].refuse_next(usize::MAX);
    assert_eq!(fixture.spread(10).await, [(1, 10)].into());
    fixture.backends[1].refuse_next(usize::MAX);
    assert_eq!(fixture.call(&[]).await.unwrap_err().code(), Code::Unavailable);
}

async fn calls_over_the_limit_and_dropped_calls_fail_at_once(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let stream = Echo::open(&fixture).await;
    fixture
        .control
        .put([config::cluster("api", json!({"circuit_breakers": {"thresholds": [{"max_requests": 1}]}}))])
        .await;
    fixture.fails_with(&["limit of 1 calls"]).await;
    stream.ends().await;
    fixture.call(&[]).await.unwrap();

    let policy = json!({"drop_overloads": [{"category": "overload", "drop_percentage": {"numerator": 50}}]});
    fixture
        .control
        .put([config::assignment(
            "api",
            json!({"endpoints": [config::locality("a", 0, 1, &fixture.at[..1])], "policy": policy}),
        )])
        .await;
    fixture.fails_with(&["dropped", "overload"]).await;
    assert!((120..280).contains(&fixture.spread(400).await[&0]));
}

async fn faults_are_injected(mut fixture: ChannelFixture) {
    let fault = |fields| typed("filters.http.fault.v3.HTTPFault", fields);
    let always = json!({"numerator": 100});
    let by_header = fault(
        json!({"abort": {"header_abort": {}, "percentage": always}, "delay": {"header_delay": {}, "percentage": always}}),
    );
    let unknown = json!({"name": "cors", "is_optional": true, "typed_config": typed("filters.http.cors.v3.Cors", json!({}))});
    let routes = json!([
        {"match": {"prefix": "", "headers": [{"name": "x-broken", "present_match": true}]}, "route": {"cluster": "api"},
         "typed_per_filter_config": {"fault": fault(json!({"abort": {"http_status": 403, "percentage": always}}))}},
        {"match": {"prefix": ""}, "route": {"cluster": "api"}},
    ]);
    let own = [
        config::listener("api", vec![unknown, json!({"name": "fault", "typed_config": by_header})]),
        config::routes("api", routes),
    ];
    fixture.control.put(config::service("api", &fixture.at[..1]).into_iter().chain(own)).await;

    let abort = ("x-envoy-fault-abort-grpc-request", "15");
    for (headers, code) in [
        (&[][..], None),
        (&[abort], Some(Code::DataLoss)),
        (&[abort, ("x-envoy-fault-abort-request-percentage", "0")], None),
        // An OK with no message, which a unary call cannot take.
        (&[(abort.0, "0")], Some(Code::Internal)),
        (&[("x-broken", "1")], Some(Code::PermissionDenied)),
    ] {
        assert_eq!(fixture.call(headers).await.err().map(|status| status.code()), code, "{headers:?}");
    }
    let delayed = call(
        fixture.channel.clone(),
        &[("x-envoy-fault-delay-request", "100000")],
        Duration::from_millis(50),
    )
    .await;
    assert!(delayed.unwrap_err().message().contains("injected delay"));
}
