//! Every view in a window of 360 pixels, with names as long as those of Kubernetes.

use super::*;

const SERVICE: &str = "paymentsreconciliationworker.teamfinanceproductioneuwest1.svc.cluster.local:8080";
const PROXY: &str = "teamfinanceproductioneuwest1publicgatewayforpaymentsreconciliation";
const NODE: &str = "paymentsreconciliationworker7d9f8b6c5dx2x9k.teamfinanceproductioneuwest1";

/// Lists the text that is outside the window or its box, or lies over other text.
const LAYOUT_FAULTS: &str = "
    const faults = document.documentElement.scrollWidth > innerWidth ? ['the page scrolls sideways'] : [];
    for (const box of document.querySelectorAll('header, header *, main, main *')) {
        const isClipped = getComputedStyle(box).overflowX !== 'visible' && box.scrollWidth > box.clientWidth + 1;
        if (isClipped && !box.matches('input, textarea, svg')) faults.push(`cut off: ${box.textContent}`);
    }
    const lines = [];
    const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const range = new Range();
        range.selectNode(walker.currentNode);
        for (const rect of range.getClientRects()) lines.push({rect, text: walker.currentNode.data});
    }
    lines.forEach(({rect: a, text}, index) => {
        if (a.left < 0 || a.right > innerWidth) faults.push(`outside: ${text}`);
        const covered = lines.slice(0, index).find(({rect: b}) =>
            Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4);
        if (covered) faults.push(`${text} lies over ${covered.text}`);
    });
    faults";

#[tokio::test]
async fn no_view_scrolls_sideways_cuts_text_off_or_overlaps_it() {
    let config = EDGE.replace("web", &format!("'{SERVICE}'")).replace("edge", PROXY).replace("health", NODE);
    let lab = Lab::with(&config.replace("127.0.0.1:9002", "'[2001:db8:1234:5678:9abc:def0:1234:5678]:8080'"));
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for _ in 0..2 {
        let mut script = Script::new(Variant::Delta, "envoy", PROXY);
        script.node.id = NODE.into();
        let mut client = Client::ads(serve.xds, script).await;
        client.subscribe(EDS, &[SERVICE, &SERVICE.replace("8080", "80")]).await;
        let reply = client.receive().await.unwrap();
        let nack = client.script.nack(&reply, &format!("{SERVICE}{SERVICE}"));
        client.send(nack).await;
        clients.push(client);
    }
    let mut browser = page_at(&serve, "").await;
    browser.resize(360, 640).await;
    let views = [
        (String::new(), "Rejecting2"),
        ("problems?kind=rejected".into(), "The most severe kind"),
        ("services?offset=1".into(), "Previous"),
        ("proxies".into(), "Its Envoys"),
        (format!("clients?proxy={PROXY}"), "2 clients"),
        ("search?search=team".into(), "Search for"),
        (format!("explain?name={SERVICE}"), "Accepted versions"),
        ("explain?name=next".into(), "[2001:db8"),
        (format!("explain?name={PROXY}"), "Its routes"),
        (format!("explain?name={NODE}"), "Clients with this id"),
        (format!("explain?name={NODE}&address=127.0.0.1"), "Last xDS messages"),
        ("explain?name=nxet".into(), "Did you mean next?"),
        (format!("route?url=http://{NODE}:8080/{PROXY}"), "Backends"),
    ];
    for (view, text) in views {
        go_to(&mut browser, &serve, &view).await;
        browser.shows("main", text).await;
        assert_eq!(browser.evaluate(LAYOUT_FAULTS).await, json!([]), "{view}");
    }
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}
