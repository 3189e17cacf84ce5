//! Live updates, and text from peers.

use super::*;

const HOSTILE_ID: &str = "<img src=x onerror=alert(1)>\"'&name=x#\u{202e}";
const HOSTILE_REASON: &str = "</blockquote><script>alert(2)</script><a href=//elsewhere.test>`<b>no</b>`";

#[tokio::test]
async fn the_page_follows_edits_marks_errors_and_reports_an_unreachable_server() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let mut serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    let mut browser = Browser::at(&origin(&serve)).await;
    browser.shows("h1", "Every client is synced").await;
    browser.shows(".services .tile.good", "1 endpoint").await;
    browser.shows(".replicas", "Ready").await;
    browser.has(0, ".topology :is(.bad, .warn)").await;

    let edit = |endpoints: &str| {
        let config = one_service("web", &format!("endpoints: [{endpoints}]"));
        lab.write(&config.replace("services: {", "services: {api: {endpoints: []}, "));
    };
    edit("127.0.0.1:9001, 127.0.0.1:9002");
    browser.shows(".services .tile.good", "2 endpoints").await;
    browser.shows(".changes", ":9002 added").await;
    browser.shows(".ack-latency", "p99").await;

    // Focus, selection and scroll position survive an update, even one that moves the row.
    browser.resize(1280, 240).await;
    browser.click("#tabs :text('Services')").await;
    browser.shows("tbody tr:nth-child(2)", "web").await;
    let focus_and_select = "const link = document.querySelector('tbody tr:nth-child(2) a');
        link.focus(); getSelection().selectAllChildren(link); scrollTo(0, 40)";
    browser.evaluate(focus_and_select).await;
    edit("");
    browser.shows("tbody tr:first-child", "web").await;
    let focus_state = browser.evaluate("[document.activeElement.text, `${getSelection()}`, scrollY]").await;
    assert_eq!(focus_state, json!(["web", "web", 40]));

    browser.click("#tabs :text('Overview')").await;
    browser.shows(".services .tile.bad", "No endpoints").await;
    browser.shows(".problems h3", "No endpoints web").await;
    lab.write(&one_service("web", "endponts: []"));
    browser.shows(".sources .tile.bad", "Stale").await;
    browser.shows(".problems", "main.yaml:1").await;
    browser.click(".proxies a[title=edge]").await;
    browser.shows("[aria-label=Envoys] tbody", "Synced").await;
    browser.assert_quiet(&origin(&serve)).await;

    serve.process.signal("KILL");
    serve.process.ended().await;
    browser.shows("[role=alert]", "Steerway does not answer").await;
    browser.shows("h1", "edge").await;
    browser.close().await;
}

#[tokio::test]
async fn text_from_clients_is_escaped_and_cross_site_reads_are_blocked() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let mut client = node(&serve, HOSTILE_ID).await;
    let reply = client.receive().await.unwrap();
    let nack = client.script.nack(&reply, HOSTILE_REASON);
    client.send(nack).await;

    let origin = origin(&serve);
    let markup = "main :is(img, script, a:not([href^='#/']), code *)";
    let mut browser = Browser::at(&origin).await;
    browser.shows(".problems", "<script>alert(2)</script>").await;
    browser.shows(".clients .tile.bad", "Rejecting1").await;
    browser.has(0, markup).await;
    browser.click(".clients .tile.bad").await;
    browser.click("tbody a").await;
    browser.shows("h1", &HOSTILE_ID.replace('\u{202e}', "\\u{202e}")).await;
    browser.shows("blockquote", HOSTILE_REASON).await;
    browser.has(0, markup).await;
    browser.assert_quiet(&origin).await;

    let other_site = lab.backend(9001, "another site").await;
    browser.open(&format!("http://{}", other_site.address)).await;
    let outcome = |path: &str, mode: &str| {
        format!("fetch('{origin}{path}', {{mode: '{mode}'}}).then((r) => r.type, () => 'blocked')")
    };
    assert_eq!(
        browser.evaluate(&outcome("/live", "no-cors")).await,
        "opaque",
        "the other site must be able to reach the port"
    );
    for path in ["/v1/status", "/v1/services", "/v1/explain?name=web"] {
        assert_eq!(browser.evaluate(&outcome(path, "cors")).await, "blocked", "{path}");
    }
    browser.close().await;
}

#[tokio::test]
async fn an_invalid_query_is_not_retried() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let mut browser = page_at(&serve, "services?offset=99999").await;
    browser.shows("[role=alert]", "offset and limit may add up to").await;
    browser.shows("#pause", "Not live").await;
    browser.click("#tabs :text('Overview')").await;
    browser.shows("h1", "No client is connected").await;
    browser.has(0, "#pause .bad").await;
    browser.close().await;
}
