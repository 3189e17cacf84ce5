//! The form that does what `steerway route` does.

use super::*;

async fn ask(browser: &mut Browser, url: &str) {
    browser.fill("[name=url]", url).await;
    browser.press("Enter").await;
}

#[tokio::test]
async fn the_form_says_where_a_request_goes_and_why() {
    let lab = Lab::with(EDGE);
    let serve = lab.serve().await;
    let mut browser = page_at(&serve, "explain?name=edge").await;
    browser.click(":text('Route a request')").await;
    browser.fill("[name=method]", "post").await;
    assert_eq!(value(&mut browser, "proxy").await, "edge");
    browser.fill("[name=listener]", "8080").await;
    ask(&mut browser, "http://shop.test/api//users?id=1").await;
    shows_all(&mut browser, "#outcome", &["forward to web", "/v2/users?id=1", "Depends onallow_ips"]).await;
    assert_eq!(
        texts(&mut browser, "h2").await,
        json!(["Outcome", "Listener", "Earlier routes that do not match", "Route", "Checks", "Backends"])
    );
    shows_all(&mut browser, "[aria-label=Listener]", &[":8080", "/api/users", "main.yaml:10"]).await;
    let earlier = "[aria-label^=Earlier]";
    assert_eq!(texts(&mut browser, &format!("{earlier} b")).await, json!(["old", "health", "canary"]));
    shows_all(&mut browser, earlier, &["the path is not /health", "main.yaml:13"]).await;
    shows_all(&mut browser, "section[aria-label=Route]", &["api", "mirror 100% to next", "main.yaml:15"])
        .await;
    browser.shows("[aria-label=Backends] tbody", "web100%1").await;

    browser.fill("[name=client_ip]", "198.51.100.1").await;
    browser.press("Enter").await;
    browser.shows("[aria-label=Checks]", "Answers 403").await;
    browser.has(0, "#outcome .good").await;

    ask(&mut browser, "http://shop.test/old/a").await;
    shows_all(&mut browser, "#outcome", &["301", "http://shop.test/new/a"]).await;
    ask(&mut browser, "http://shop.test/health").await;
    browser.shows("#outcome .body", "<b>up</b>").await;

    go_to(&mut browser, &serve, "explain?name=front").await;
    browser.click(":text('Route a call')").await;
    browser.shows("[aria-label=Backends]", "cart").await;
    assert_eq!(value(&mut browser, "url").await, "xds:///front");
    assert_eq!(value(&mut browser, "listener").await, "");
    browser.assert_quiet(&origin(&serve)).await;

    ask(&mut browser, "ftp://shop.test/").await;
    browser.shows("#outcome", "The scheme ftp is not known").await;
    browser.has(0, "[aria-label=Backends], #banner *").await;
    browser.close().await;
}

#[tokio::test]
async fn an_update_keeps_what_is_typed_and_no_token_is_stored() {
    let lab = Lab::with(EDGE);
    let serve = lab.serve().await;
    let mut browser = page_at(&serve, "").await;
    browser.click("#tabs :text('Route')").await;
    browser.fill("[name=headers]", "authorization: Bearer s3cret\nx-canary: yes").await;
    ask(&mut browser, "http://shop.test:8080/?key=s3cret").await;
    browser.shows(".outcome", "forward to next").await;

    browser.fill("[name=method]", "PUT").await;
    browser.fill("[name=url]", "http://half-typed").await;
    browser.press("ArrowLeft").await;
    lab.write(&EDGE.replace("to: next}", "to: web}"));
    browser.shows(".outcome", "forward to web").await;
    let caret = "[document.activeElement.value, document.activeElement.selectionStart]";
    assert_eq!(browser.evaluate(caret).await, json!(["http://half-typed", 16]));
    assert_eq!(value(&mut browser, "method").await, "PUT");

    browser.click("[aria-label=Backends] a").await;
    browser.shows("h1", "web").await;
    let kept = "JSON.stringify([navigation.entries().map((entry) => [entry.url, entry.getState()]),
        history.state, localStorage, sessionStorage, document.cookie])";
    let kept = browser.evaluate(kept).await.to_string();
    assert!(kept.contains("#/route") && !kept.contains("s3cret"), "{kept}");
    browser.evaluate("history.back()").await;
    browser.shows(".outcome", "forward to web").await;
    assert_eq!(value(&mut browser, "url").await, "http://half-typed");

    browser.reload().await;
    browser.has(1, "form").await;
    assert_eq!(value(&mut browser, "headers").await, "");
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}
