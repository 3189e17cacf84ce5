//! `steerway route`, and the routes that `explain` lists.

mod agreement;
mod command;
mod explain;
mod generate;

use serde_json::{Value, json};

use super::*;

async fn ask(serve: &Serve, query: &Value) -> Value {
    let mut connection = http::Connection::to(serve.admin).await.unwrap();
    let (status, body) = connection
        .send("POST", "/v1/route", &[("host", "localhost")], query.to_string().into())
        .await
        .unwrap();
    assert_eq!(status, 200, "{query}: {body}");
    serde_json::from_str(&body).unwrap()
}

const EDGE: &str = "
services:
  web: {endpoints: [127.0.0.1:9001]}
  canary: {}
  shadow: {endpoints: [127.0.0.1:9003]}
  standby: {endpoints: [127.0.0.1:9004]}
  either: {failover: [web, standby]}
  db: {endpoints: [127.0.0.1:9005], protocol: tcp}
  front: {routes: [{name: old, match: {path_prefix: /s.Old/}, to: either, timeout: 2s}, {to: web}]}
proxies:
  edge:
    defaults: {timeout: 7s}
    listeners:
    - address: 127.0.0.1:8080
      routes:
      - {name: moved, match: {hosts: [old.test]}, redirect: {host: shop.test, status: 301}}
      - {name: hook, match: {headers: {x-token: hunter2}}, to: either}
      - {name: health, match: {path: /health}, respond: {status: 200, body: ok}}
      - name: api
        match: {path_below: /api, method: POST}
        to: {web: 3, canary: 1}
        rewrite: {path_prefix: /v2}
        mirror: {shadow: 5}
        request_headers: {set: {x-key: hunter2}}
      - {name: admin, match: {path_prefix: /admin}, to: web, allow_ips: [10.0.0.0/8]}
    - address: 127.0.0.1:8443
      protocol: tls
      routes:
      - {name: database, match: {hosts: [db.test, '*.db.test']}, to: db}
    - {address: 127.0.0.1:5432, protocol: tcp, to: db}";
