//! What the page says of a proxy's routes, and of a service's routes, endpoints and removal.

use super::*;
use crate::agent_envoy::agent_with_envoy;

#[tokio::test]
async fn every_route_is_listed_in_order_with_all_that_it_does() {
    let lab = Lab::with(EDGE);
    let serve = lab.serve().await;
    let mut browser = page_at(&serve, "explain?name=edge").await;
    let list = "[aria-label='Its routes']";
    browser.shows(list, "6 routes").await;
    let names = texts(&mut browser, ".entry:has(h3):nth-of-type(2) b").await;
    assert_eq!(names, json!(["old", "health", "canary", "api", "rest"]));
    shows_all(&mut browser, list, &["redirect with 301", "respond with 200", "vault.test"]).await;
    let policies = ["rewrite path prefix /v2", "mirror 100% to next", "main.yaml:15"];
    shows_all(&mut browser, "tr:has(b:text-is('api'))", &policies).await;

    browser.click("tr:has(b:text-is('canary')) a").await;
    browser.shows("[aria-label='Routes to it']", "3 routes").await;
    assert_eq!(texts(&mut browser, "[data-title=Via]").await, json!(["", "mirror", "failover of either"]));
    browser.shows("tr:has-text('failover of either')", "up to 100%").await;
    browser.shows("[aria-label='Accepted versions']", "The clients of either get its endpoints").await;
    browser.shows("[aria-label='Other uses']", "The failover of the service either").await;

    go_to(&mut browser, &serve, "explain?name=front").await;
    shows_all(&mut browser, "[aria-label='Its own routes']", &["xds:///front", "to cart", "timeout 2s"])
        .await;
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

#[tokio::test]
async fn a_service_with_only_routes_is_healthy_and_a_removed_one_is_no_typo() {
    let lab = Lab::with(EDGE);
    let _backend = lab.backend(9003, "cart").await;
    let serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    client.settles_on("front", &["cart"]).await;
    let mut browser = page_at(&serve, "").await;
    browser.shows("h1", "Every client is synced").await;
    browser.shows(".tile.good[title=front]", "Routes only").await;
    browser.has(0, "main :is(.bad, .warn)").await;
    go_to(&mut browser, &serve, "clients?search=front").await;
    browser.shows("[data-title='Proxy or targets']", "front").await;
    browser.click("[data-title=Node] a").await;
    browser.shows("[data-key=Targets]", "front").await;
    go_to(&mut browser, &serve, "").await;

    lab.write(&EDGE.replace("  front:", "  fronts:"));
    browser.shows(".tile.missing[title=front]", "Removed").await;
    browser.shows(".problems h3", "Removed service front").await;
    browser.click(".tile.missing").await;
    shows_all(&mut browser, "[aria-label=Removal]", &["removed from the files", "main.yaml:6"]).await;
    browser.has(0, ":text('did you mean')").await;
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

#[tokio::test]
async fn an_endpoint_is_only_listed_until_an_envoy_reports_on_it() {
    // The others come first by name, and fill the overview's sample.
    let others: String =
        (0..200).map(|number| format!("a{number}: {{endpoints: [127.0.0.1:9002]}}, ")).collect();
    let config = one_service("web", "endpoints: [127.0.0.1:9001], health_check: {interval: 200ms}");
    let lab = Lab::with(&config.replace("services: {", &format!("services: {{{others}")));
    let unchecked = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let (serve, other) = (lab.serve().await, unchecked.serve().await);
    let endpoints = "[aria-label=Endpoints]";
    let mut browser = page_at(&other, "explain?name=web").await;
    shows_all(&mut browser, endpoints, &["listed in the files, and not checked", "No Envoy reports"]).await;
    browser.has(0, "main .good").await;

    let _agent = agent_with_envoy(&lab, &[]).await;
    go_to(&mut browser, &serve, "explain?name=web").await;
    shows_all(&mut browser, endpoints, &["Failing health check", "seen by 1 of 1 Envoy"]).await;
    browser.click(&format!("{endpoints} a >> nth=0")).await;
    browser.shows("[aria-label=Client]", "envoy").await;
    go_to(&mut browser, &serve, "").await;
    browser.shows(".services .tile.bad[title=web]", "Endpoints failing").await;
    go_to(&mut browser, &serve, "services?search=web").await;
    browser.shows("tbody .bad", "Endpoints failing").await;
    browser.close().await;
}
