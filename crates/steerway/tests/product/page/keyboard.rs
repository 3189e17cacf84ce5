//! The page by keyboard alone.

use super::*;

#[tokio::test]
async fn many_clients_are_paged_and_found_by_keyboard() {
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
    browser.shows("[aria-label='Last xDS messages']", "ACK").await;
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
        assert_eq!(browser.evaluate(darkness).await, json!([dark_background, !dark_background]));
    }
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

#[tokio::test]
async fn a_request_is_routed_by_keyboard_from_its_proxy() {
    let lab = Lab::with(EDGE);
    let serve = lab.serve().await;
    let mut browser = page_at(&serve, "").await;
    browser.shows("h1", "No client is connected").await;
    browser.press("/").await;
    browser.type_text("edge").await;
    browser.press("Enter").await;
    browser.shows("main:focus h1", "edge").await;
    tab_to(&mut browser, "Route a request").await;
    browser.press("Enter").await;
    browser.has(1, "[name=url]:focus").await;

    // In the form, the keys that move around the page are the field's own.
    browser.type_text("http://shop.test:8080/").await;
    browser.press("Escape").await;
    for label in ["Proxy", "Method", "Headers"] {
        assert_eq!(next_tab_stop(&mut browser).await, label);
    }
    browser.type_text("accept: */*\nx-canary: yes").await;
    browser.press("Control+Enter").await;
    browser.shows("[role=status] .outcome", "forward to next").await;
    for label in ["Listener", "Client address", "Find the route", "edge", "next"] {
        assert_eq!(next_tab_stop(&mut browser).await, label);
    }

    browser.press("Enter").await;
    browser.shows("main:focus h1", "next").await;
    browser.press("Escape").await;
    browser.shows("[aria-label=Backends] a:focus", "next").await;
    assert_eq!(value(&mut browser, "headers").await, "accept: */*\nx-canary: yes");

    // An update that removes the focused link leaves the focus in its card.
    lab.write(&EDGE.replace("to: next}", "to: web}"));
    browser.shows("[aria-label=Backends]:focus", "web").await;
    assert_eq!(next_tab_stop(&mut browser).await, "web");
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

/// Presses Tab, and returns the label of what has the focus. Every tab stop must have one, and show an outline.
async fn next_tab_stop(browser: &mut Browser) -> String {
    browser.press("Tab").await;
    let script = "const focused = document.activeElement;
        [focused.ariaLabel ?? (focused.labels?.[0] ?? focused).textContent, getComputedStyle(focused).outlineStyle]";
    let stop = browser.evaluate(script).await;
    assert!(stop[0] != "" && stop[1] == "solid", "{stop}");
    stop[0].as_str().unwrap().into()
}

async fn tab_to(browser: &mut Browser, label: &str) {
    for _ in 0..20 {
        if next_tab_stop(browser).await == label {
            return;
        }
    }
    panic!("Tab does not lead to {label}");
}
