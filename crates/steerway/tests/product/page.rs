//! The admin page in real Chromium.

use testkit::browser::Browser;

use super::*;

const HOSTILE_ID: &str = "<img src=x onerror=alert(1)>\"'&name=x#\u{202e}";
const HOSTILE_REASON: &str = "</blockquote><script>alert(2)</script><a href=//elsewhere.test>`<b>no</b>`";

fn origin(serve: &Serve) -> String {
    format!("http://{}", serve.admin)
}

/// A client that has asked for the endpoints of `web`.
async fn node(serve: &Serve, id: &str) -> Client {
    let mut client = grpc_xds_client(serve).await;
    client.script.node.id = id.into();
    client.subscribe(EDS, &["web"]).await;
    client
}

#[tokio::test]
async fn the_page_follows_edits_marks_errors_and_reports_an_unreachable_server() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let mut serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    let mut browser = Browser::at(&origin(&serve)).await;
    browser.shows("h1", "Every client is synced").await;
    browser.shows(".services .tile.good", "1 endpoint").await;
    browser.shows(".replicas", "Fresh").await;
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
    browser.resize(1280, 300).await;
    browser.click("#tabs :text('Services')").await;
    browser.shows("tbody tr:nth-child(2)", "web").await;
    let focus_and_select = "const link = document.querySelector('tbody tr:nth-child(2) a');
        link.focus(); getSelection().selectAllChildren(link); scrollTo(0, 40)";
    browser.evaluate(focus_and_select).await;
    edit("");
    browser.shows("tbody tr:first-child", "web").await;
    let focus_state = browser.evaluate("[document.activeElement.text, `${getSelection()}`, scrollY]").await;
    assert_eq!(focus_state, serde_json::json!(["web", "web", 40]));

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
async fn many_clients_are_paged_and_found_by_keyboard_in_any_window() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for number in 0..120 {
        let mut client = node(&serve, &format!("node-{number:03}")).await;
        client.accept().await;
        clients.push(client);
    }
    let mut browser = Browser::at(&origin(&serve)).await;
    browser.shows(".heading", "120 of 120 clients synced").await;

    tab_to(&mut browser, "Clients").await;
    browser.press("Enter").await;
    browser.has(50, "tbody tr").await;
    tab_to(&mut browser, "Next").await;
    for (range, first) in [("51–100 of 120", "node-050"), ("101–120 of 120", "node-100")] {
        browser.press("Enter").await;
        browser.shows(".pager", range).await;
        browser.shows("tbody tr:first-child", first).await;
    }
    browser.has(20, "tbody tr").await;

    tab_to(&mut browser, "node-100").await;
    browser.press("ArrowDown").await;
    browser.press("Enter").await;
    browser.shows("h1", "node-101").await;
    browser.shows("[aria-label='Recent exchanges']", "Accepted").await;
    browser.press("Escape").await;
    browser.shows("a:focus", "node-101").await;

    browser.click(".tools input").await;
    browser.type_text("node-01").await;
    browser.has(10, "tbody tr").await;
    assert_eq!(browser.evaluate("document.activeElement.value").await, "node-01");
    browser.press("Escape").await;
    browser.shows(".pager", "1–50 of 120").await;
    browser.press("Escape").await;

    browser.press("/").await;
    browser.type_text("WE").await;
    browser.shows("[aria-label=Services]", "web").await;
    browser.press("Enter").await;
    browser.shows("[aria-label='Accepted versions']", "Current").await;
    assert_eq!(browser.evaluate("location.hash").await, "#/explain?name=web");

    for (scheme, dark_background) in [("dark", true), ("light", false)] {
        browser.prefer(scheme).await;
        let darkness = "['backgroundColor', 'color'].map((property) =>
            getComputedStyle(document.documentElement)[property].match(/\\d+/g).every((part) => part < 64))";
        assert_eq!(browser.evaluate(darkness).await, serde_json::json!([dark_background, !dark_background]));
    }

    browser.resize(360, 640).await;
    let views = [("", "synced"), ("services", "Services"), ("explain?name=wbe", "Did you mean web?")];
    for (view, heading) in views.into_iter().chain([("clients?search=node-11", "10 of 120")]) {
        browser.open(&format!("{}/#/{view}", origin(&serve))).await;
        browser.shows(".heading", heading).await;
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth").await,
            true,
            "{view}"
        );
    }
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

/// Presses Tab until `text` has the focus. Every tab stop must show a focus outline.
async fn tab_to(browser: &mut Browser, text: &str) {
    for _ in 0..20 {
        browser.press("Tab").await;
        let stop =
            "[document.activeElement.textContent, getComputedStyle(document.activeElement).outlineStyle]";
        let stop = browser.evaluate(stop).await;
        assert_eq!(stop[1], "solid", "{stop}");
        if stop[0] == text {
            return;
        }
    }
    panic!("Tab does not lead to {text}");
}
