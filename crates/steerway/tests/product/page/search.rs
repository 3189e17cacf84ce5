//! Finding one among many: services, proxies and routes.

use super::*;

#[tokio::test]
async fn exact_matches_come_first_and_every_cut_leads_to_the_rest() {
    let services: String = (0..2000).map(|number| format!("  a{number}-web: {{}}\n")).collect();
    let proxies: String = (0..120).map(|number| format!("  p{number:03}: {{listeners: []}}\n")).collect();
    let routes: String =
        (0..1010).map(|number| format!("{{match: {{path: /r{number}}}, to: web}},")).collect();
    let lab = Lab::with(&format!(
        "services:\n{services}  web: {{}}\nproxies:\n{proxies}  eb: {{listeners: [{{address: 127.0.0.1:8080, routes: [{routes}]}}]}}"
    ));
    let serve = lab.serve().await;
    let mut client = client_with_id(serve.xds, "a1").await;
    client.fetch(CDS, &["web"]).await;
    let mut browser = page_at(&serve, "").await;
    browser.shows(".services", "1,996 more").await;
    browser.click(".proxies a:has-text('117 more')").await;
    browser.shows(".pager", "1–50 of 121").await;
    browser.click(".pager :text('Last')").await;
    browser.shows("tbody tr:first-child", "p099").await;

    // Each name is also part of the names of over 1,000 services.
    for (name, kind) in [("web", "Service"), ("eb", "Proxy"), ("a1", "Node id")] {
        browser.fill("#search", &name.to_uppercase()).await;
        browser.shows("section:first-of-type[aria-label='Exact matches']", &format!("{name}{kind}")).await;
    }
    browser.click(":text('List all 1,111')").await;
    browser.shows(".pager", "1–50 of 1,111").await;
    browser.fill("#search", "EB").await;
    browser.press("Enter").await;

    let list = "[aria-label='Its routes']";
    browser.shows(list, "1,010 routes").await;
    browser.click(&format!("{list} :text('Last')")).await;
    shows_all(&mut browser, &format!("{list} tbody tr:first-child"), &["1,001", "/r1000"]).await;
    browser.fill(&format!("{list} input"), "/r1007").await;
    shows_all(&mut browser, list, &["1 matching route", "1,008"]).await;
    assert_eq!(browser.evaluate("document.activeElement.value").await, "/r1007");

    go_to(&mut browser, &serve, "explain?name=web&callers=1000").await;
    shows_all(&mut browser, "[aria-label='Routes to it']", &["1,001–1,010 of 1,010", "/r1009"]).await;
    go_to(&mut browser, &serve, "route?proxy=eb&url=http://shop.test:8080/r1009").await;
    browser.shows(".cut", "200 of 1,009 are listed. List all routes").await;
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}
