//! Access logs, traces, and what `explain` says of policies.

use testkit::collector::Collector;

use super::*;

const TRACE_ID: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

#[tokio::test]
async fn each_request_and_connection_is_one_line_without_the_query_or_credentials() {
    let routes = "
      - {name: checkout, match: {path_below: /cart}, rewrite: {path: /}, sticky: {cookie: seat}, to: a}
      - {match: {path: /down}, to: http-auth}
    - {address: 127.0.0.1:8081, protocol: tcp, to: b}
    - {address: 127.0.0.1:8082, protocol: udp, to: a, defaults: {idle_timeout: 100ms}}";
    let Edge { lab, a: _a, b: _b, serve: _serve, envoy } = Edge::start(&with_routes(routes), &[]).await;
    let agent = r#"x", "status": "%START_TIME%"#;
    let traceparent = format!("00-{TRACE_ID}-00f067aa0ba902b7-01");
    let headers = [
        ("authorization", "hunter2"),
        ("cookie", "a=hunter2"),
        ("referer", "/?hunter2"),
        ("user-agent", agent),
        ("traceparent", &traceparent),
    ];
    assert_eq!(lab.get_from(2, "/cart?token=hunter2", &headers).await, "a");
    let line = envoy.process.logged("route", "checkout").await;
    let backend = lab.at(9001).to_string();
    let expected = json!({"path": "/cart", "status": 200, "service": "a", "backend": backend, "flags": "-", "client": "127.0.0.2", "user_agent": agent});
    expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&line[field], value, "{line}"));
    assert!(line.to_string().contains(TRACE_ID) && !line.to_string().contains("hunter2"), "{line}");

    assert_eq!([lab.get("/down", &[]).await, lab.get("/none", &[]).await], ["503", "404"]);
    let line = envoy.process.logged("path", "/down").await;
    assert_eq!([&line["route"], &line["service"]], ["route/1", "http-auth"]);
    assert_has(line["flags"].as_str().unwrap(), &["UF"]);
    assert_eq!(envoy.process.logged("path", "/none").await["flags"], "NR");

    assert_eq!(outcome(lab.connect_from(2, 8081).await, "/", &[]).await, "b");
    assert_eq!(envoy.process.logged("protocol", "TCP").await["backend"], lab.at(9002).to_string());
    std::net::UdpSocket::bind("127.0.0.2:0").unwrap().send_to(b"ping", lab.at(8082)).unwrap();
    let line = envoy.process.logged("protocol", "UDP").await;
    assert_eq!([&line["client"], &line["service"]], ["127.0.0.2", "a (udp)"], "{line}");
    assert_eq!(envoy.process.access_log().len(), 5);
}

#[tokio::test]
async fn a_collector_gets_the_chosen_fields_of_the_filtered_log_and_the_sampled_traces() {
    let proxy = "
    tracing: {to: collector, sample: 0, service_name: shop}
    access_log:
      fields: [path, trace_id]
      request_headers: [X-Tenant]
      labels: {region: '%ENVIRONMENT(HOME)%'}
      filter: {min_status: 500}
      opentelemetry: collector
    listeners:
    - {address: 127.0.0.1:8080, routes: [{name: checkout, to: a}]}";
    let lab = Lab::with(&with_proxy(proxy));
    let collector = Collector::start(lab.at(4317)).await;
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::in_lab(lab, &[], DELTA).await;
    assert_eq!(lab.get("/fine", &[("x-client-trace-id", "1")]).await, "a");
    a.fail_next(1);
    let traceparent = format!("00-{TRACE_ID}-00f067aa0ba902b7-01");
    assert_eq!(
        lab.get("/fails?token=hunter2", &[("traceparent", &traceparent), ("x-tenant", "7")]).await,
        "503"
    );
    assert_has(&a.last_header("traceparent").unwrap(), &[TRACE_ID]);

    let expected = json!({"path": "/fails", "trace_id": TRACE_ID, "request.x-tenant": "7", "region": "%ENVIRONMENT(HOME)%"});
    envoy.process.logged("path", "/fails").await;
    assert_eq!(envoy.process.access_log(), std::slice::from_ref(&expected));
    until("the collector to have the log and the span", async || {
        !collector.logs().is_empty() && !collector.spans().is_empty()
    })
    .await;
    assert_eq!(collector.logs().iter().map(|log| &log["attributes"]).collect::<Vec<_>>(), [&expected]);
    let [span] = &collector.spans()[..] else { panic!("{:?}", collector.spans()) };
    assert_eq!(span["resource"]["service.name"], "shop");
    assert!(span.to_string().contains(TRACE_ID) && !span.to_string().contains("hunter2"), "{span}");
    if envoy.is_at_least(37).await {
        assert_eq!(span["name"], "checkout");
    }
}

#[tokio::test]
async fn explain_shows_each_routes_effective_policies_and_where_each_is_set() {
    let lab = Lab::with(
        "services: {web: {slow_start: 30s}}
proxies:
  edge:
    access_log: false
    defaults: {compression: true, max_request_body: 1KiB}
    listeners:
      - address: 127.0.0.1:8080
        defaults: {max_request_body: 2KiB}
        routes:
          - {name: files, compression: false, respond: 204}",
    );
    let serve = lab.serve().await;
    let explain = async |args: &[&str]| {
        stdout(&run(&[&["explain", "--admin", &serve.admin.to_string()], args].concat()).await)
    };
    let explanation: Value = serde_json::from_str(&explain(&["edge", "--json"]).await).unwrap();
    let row = |policy: &Value| {
        let line = policy["defined"][0].as_str().unwrap().rsplit_once("main.yaml:").unwrap().1;
        format!("{} {} {} {line}", policy["route"], policy["key"], policy["value"]).replace('"', "")
    };
    let rows: Vec<_> = explanation["proxy"]["policies"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(
        rows,
        ["null access_log false 4", "files compression false 10", "files max_request_body 2048 bytes 8"]
    );
    assert_has(&explain(&["edge"]).await, &["1. files: every request", "2048 bytes", "main.yaml:8"]);
    assert_has(&explain(&["web"]).await, &["slow_start: 30s", "main.yaml:1"]);
}
