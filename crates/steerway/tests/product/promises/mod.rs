//! Compares the documented interfaces with `promises/`. The command line and the channel's metrics are
//! compared beside their code, and the file format in the golden tests.

mod libraries;
mod outputs;

use promise::{flatten, keep};
use serde_json::Value;

use super::manual::ROOT;
use super::*;

fn json_at(path: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{ROOT}/{path}")).unwrap()).unwrap()
}

#[test]
fn the_chart_keeps_its_values() {
    let schema = json_at("deploy/helm/steerway/values.schema.json");
    let mut lines = Vec::new();
    flatten(&schema, &schema, "", &mut lines);
    // Helm passes `global` to every subchart. It is not one of our values.
    lines.retain(|line| !line.starts_with(".global:"));
    keep("chart", lines);
}

#[test]
fn the_admin_api_keeps_its_routes_and_fields() {
    let api = json_at("docs/openapi.json");
    let mut lines = Vec::new();
    for (route, operations) in api["paths"].as_object().unwrap() {
        let operation = operations.get("get").unwrap_or(&operations["post"]);
        if let Some(body) = operation.get("requestBody") {
            flatten(
                &body["content"]["application/json"]["schema"],
                &api,
                &format!("{route} request"),
                &mut lines,
            );
        }
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            flatten(
                &parameter["schema"],
                &api,
                &format!("{route}?{}", parameter["name"].as_str().unwrap()),
                &mut lines,
            );
        }
        flatten(
            &operation["responses"]["200"]["content"]["application/json"]["schema"],
            &api,
            route,
            &mut lines,
        );
    }
    // Generated clients name their types after these.
    lines.extend(
        api["components"]["schemas"].as_object().unwrap().keys().map(|name| format!("schema {name}")),
    );
    keep("admin-api", lines);
}

#[tokio::test]
async fn the_programs_keep_their_metrics() {
    let mut fleet = Fleet::new(STEERWAY, "services: {}");
    fleet.flags.push(format!("--consul=http://{}:1", fleet.ips[0]));
    fleet.launch(0).await;
    let agent = fleet.agent(&[]).await;
    let mut lines = Vec::new();
    for (program, admin) in [("serve", fleet.replica(0).admin), ("agent", agent.admin)] {
        for line in http::get(admin, "/metrics").await.1.lines() {
            let has_a_bound = line.contains("{le=") && !line.contains("+Inf");
            if !line.starts_with('#') && !has_a_bound {
                lines.push(format!("{program}: {}", line.rsplit_once(' ').unwrap().0));
            }
        }
    }
    keep("metrics", lines);
}
