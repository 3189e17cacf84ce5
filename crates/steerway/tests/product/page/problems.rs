//! Problems on the page: their counts, their clients, and what they mark.

use super::*;

#[tokio::test]
async fn problems_are_counted_and_paged_and_lead_to_their_own_clients() {
    let lab = Lab::with("services: {web: {endpoints: [127.0.0.1:9001]}}");
    let serve = lab.serve().await;
    let mut clients = Vec::new();
    for number in 0..60 {
        let mut client = client_with_id(serve.xds, "shared").await;
        let names = match number {
            0..7 => vec!["common".into()],
            7 => (0..120).map(|number| format!("s{number:03}")).collect(),
            30 => vec!["wbe".into()],
            _ => vec!["web".into()],
        };
        client.fetch(LDS, &names).await;
        clients.push(client);
    }
    let mut browser = page_at(&serve, "").await;
    browser.shows("h1", "122 problems").await;
    assert_eq!(browser.evaluate("document.title").await, "122 problems · Steerway");
    browser.shows(".tile.missing", "120 more").await;
    browser.click(":text('List all 122')").await;
    browser.shows(".cut", "Unknown name: 10 of 122 are listed").await;

    browser.click(".problems :text('2 more')").await;
    browser.shows(".heading", "7 of 60 clients").await;
    browser.shows(".problems h3", "common").await;
    browser.evaluate("history.back()").await;
    browser.click(".cut a").await;
    browser.shows(".pager", "1–50 of 122").await;
    browser.click(".pager :text('Last')").await;
    browser.has(22, ".problems li").await;

    browser.click("li:has(h3 :text-is('wbe')) [data-key=Clients] a").await;
    browser.shows(".heading", "The client at 127.").await;
    browser.has(1, "[aria-label=Client]").await;
    assert_eq!(texts(&mut browser, ".problems h3").await, json!(["Unknown name wbe"]));

    browser.click(":text('Everything with this name')").await;
    let shared = "[aria-label='Clients with this id']";
    browser.shows(shared, "1–50 of 60").await;
    let first_page = texts(&mut browser, &format!("{shared} td:first-child")).await;
    browser.click(&format!("{shared} :text('Next')")).await;
    browser.shows(shared, "51–60 of 60").await;
    let second_page = texts(&mut browser, &format!("{shared} td:first-child")).await;
    let addresses = [&first_page, &second_page].into_iter().flat_map(|page| page.as_array().unwrap());
    assert_eq!(addresses.map(Value::to_string).collect::<BTreeSet<_>>().len(), 60);
    browser.click(&format!("{shared} tr:last-child [data-title=Address] a")).await;
    browser.shows("[aria-label=Client]", second_page[9].as_str().unwrap()).await;
    browser.has(0, ".problems").await;
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

#[tokio::test]
async fn an_envoy_without_listeners_and_a_refused_client_are_marked() {
    let lab = Lab::with(&one_service("web", "endpoints: [127.0.0.1:9001]"));
    let _taken = std::net::TcpListener::bind(lab.at(8080)).unwrap();
    let serve = lab.serve_with(&["--max-streams", "1"]).await;
    let _envoy = lab.start_envoy(serve.xds, DELTA);
    let mut browser = page_at(&serve, "").await;
    browser.shows(".problems [data-key=Now]", "1 client has no listener at all").await;
    browser.shows(".replicas .good", "Ready").await;

    let other = Lab::with("");
    let _refused = other.start_envoy(serve.xds, &["--node-id", "second"]);
    browser.shows(".replicas .bad", "Refuses clients").await;
    browser.has(0, ".replicas .good").await;
    browser.click(".clients .tile.bad[title=Refused]").await;
    browser.shows("[aria-label='Kinds of problem'] [aria-current]", "Clients refused 1").await;
    browser.click(".problems a:has-text('second')").await;
    browser.shows(".problems", "--max-streams 1").await;
    browser.shows("[aria-label='Earlier streams']", "Refused").await;

    go_to(&mut browser, &serve, "clients?state=rejecting").await;
    browser.click("tbody .name >> nth=0").await;
    browser.shows("[aria-label=Client]", "The client has nothing of this name").await;
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}

#[tokio::test]
async fn the_odd_replica_is_marked_whichever_is_asked() {
    let mut fleet = Fleet::new(STEERWAY, "services: {web: {endpoints: [10.0.0.1:80]}}");
    fleet.write_for(1, "services: {web: {endpoints: [10.0.0.2:80]}}");
    fleet.start_all().await;
    let mut browser = page_at(fleet.replica(0), "").await;
    for asked in [1, 2] {
        go_to(&mut browser, fleet.replica(asked), "").await;
        browser.has(2, ".replicas .badge.good").await;
        browser.shows(".replicas li:has(:text('Diverged'))", &fleet.address(1).to_string()).await;
    }
    browser.close().await;
}
