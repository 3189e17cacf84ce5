//! The admin page in real Chromium.

mod keyboard;
mod live;
mod phone;
mod problems;
mod rollouts;
mod route_form;
mod search;
mod services;

use serde_json::{Value, json};
use testkit::browser::Browser;

use super::status::client_with_id;
use super::*;

/// A route of each kind.
const EDGE: &str = "services:
  web: {endpoints: [127.0.0.1:9001]}
  next: {endpoints: [127.0.0.1:9002]}
  either: {failover: [web, next]}
  cart: {protocol: grpc, endpoints: [127.0.0.1:9003]}
  front: {protocol: grpc, routes: [{name: all, to: cart, timeout: 2s}]}
proxies:
  edge:
    listeners:
      - address: 127.0.0.1:8080
        routes:
          - {name: old, match: {path_below: /old}, redirect: {path_prefix: /new, status: 301}}
          - {name: health, match: {path: /health}, respond: {status: 200, body: <b>up</b>}}
          - {name: canary, match: {headers: {x-canary: 'yes'}}, to: next}
          - {name: api, match: {path_below: /api, method: POST}, rewrite: {path_prefix: /v2}, mirror: next, allow_ips: [192.0.2.0/24], to: web}
          - {name: rest, to: either}
      - {address: 127.0.0.1:8443, protocol: tls, routes: [{match: {hosts: [vault.test]}, to: web}]}";

fn origin(serve: &Serve) -> String {
    format!("http://{}", serve.admin)
}

/// `view` is what follows `#/` in the page's URL.
async fn page_at(serve: &Serve, view: &str) -> Browser {
    Browser::at(&format!("{}/#/{view}", origin(serve))).await
}

async fn go_to(browser: &mut Browser, serve: &Serve, view: &str) {
    browser.open(&format!("{}/#/{view}", origin(serve))).await;
}

/// A client that has asked for the endpoints of `web`.
async fn node(serve: &Serve, id: &str) -> Client {
    let mut client = client_with_id(serve.xds, id).await;
    client.subscribe(EDS, &["web"]).await;
    client
}

/// What a field of the route form holds.
async fn value(browser: &mut Browser, field: &str) -> Value {
    browser.evaluate(&format!("document.forms[0].elements.{field}.value")).await
}

/// The text of each selected element.
async fn texts(browser: &mut Browser, selector: &str) -> Value {
    let script = format!("[...document.querySelectorAll({})].map((e) => e.textContent)", json!(selector));
    browser.evaluate(&script).await
}

/// Waits until each part is in one of the selected elements.
async fn shows_all(browser: &mut Browser, selector: &str, parts: &[&str]) {
    for part in parts {
        browser.shows(selector, part).await;
    }
}
