//! A rollout on the page, from its stage to its halt.

use super::*;
use crate::rollouts::{Traffic, dialling, start_envoys};

#[tokio::test]
async fn the_page_shows_the_stage_and_why_it_has_halted() {
    let config = |route: &str| {
        format!(
            "proxies: {{edge: {{rollout: {{stages: [50], bake: 10m}}, listeners: [{{address: 127.0.0.1:8080, routes: [{route}]}}]}}}}"
        )
    };
    let lab = Lab::with(&config("{respond: 200}"));
    let serve = lab.serve().await;
    let _envoys = start_envoys(lab.ip, 2, |_| dialling(serve.xds, "edge", DELTA)).await;
    let mut browser = page_at(&serve, "").await;
    lab.write(&config("{respond: 503}"));
    let card = "[aria-label=Rollouts]";
    browser.shows(card, "Stage 1 of 1 (50%), on 1 of 2 Envoys").await;
    browser.shows("h1", "A change is being rolled out").await;
    let _traffic = Traffic::to(lab.at(8080), "edge.test", "/");
    for text in ["Halted in stage 1", "(100%)", "main.yaml:1"] {
        browser.shows(card, text).await;
    }
    browser.shows(".problems h3", "Rollout halted").await;
    browser.assert_quiet(&origin(&serve)).await;
    browser.close().await;
}
