//! Compares the documented interfaces with `promises/`. The command line and the channel's metrics are
//! compared beside their code.

mod libraries;
mod outputs;

use serde_json::Value;
use testkit::promise::keep;

use super::manual::ROOT;
use super::*;

/// Every path of keys that a JSON Schema allows, with each type and choice at its end.
fn flatten(schema: &Value, whole: &Value, path: &str, lines: &mut Vec<String>) {
    if let Some(target) = schema["$ref"].as_str().and_then(|name| whole.pointer(&name[1..])) {
        return flatten(target, whole, path, lines);
    }
    for facts in ["type", "enum", "const"].iter().filter_map(|key| schema.get(key)) {
        let facts = facts.as_array().map_or(std::slice::from_ref(facts), Vec::as_slice);
        lines.extend(facts.iter().map(|fact| format!("{path}: {}", fact.to_string().trim_matches('"'))));
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        flatten(inner, whole, &format!("{path}.{key}"), lines);
    }
    for (keyword, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        schema
            .get(keyword)
            .into_iter()
            .for_each(|inner| flatten(inner, whole, &format!("{path}{step}"), lines));
    }
    for choice in ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        flatten(choice, whole, path, lines);
    }
}

fn json_at(path: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{ROOT}/{path}")).unwrap()).unwrap()
}

#[test]
fn the_file_format_and_the_chart_keep_their_keys() {
    for (name, path) in
        [("file-format", "docs/steerway.schema.json"), ("chart", "deploy/helm/steerway/values.schema.json")]
    {
        let (schema, mut lines) = (json_at(path), Vec::new());
        flatten(&schema, &schema, "", &mut lines);
        // Helm passes `global` to every subchart. It is not one of our values.
        lines.retain(|line| !line.starts_with(".global:"));
        keep(name, lines);
    }
}

#[test]
fn the_admin_api_keeps_its_routes_and_fields() {
    let (api, mut lines) = (json_at("docs/openapi.json"), Vec::new());
    for (route, operations) in api["paths"].as_object().unwrap() {
        for parameter in operations["get"]["parameters"].as_array().into_iter().flatten() {
            flatten(
                &parameter["schema"],
                &api,
                &format!("{route}?{}", parameter["name"].as_str().unwrap()),
                &mut lines,
            );
        }
        flatten(
            &operations["get"]["responses"]["200"]["content"]["application/json"]["schema"],
            &api,
            route,
            &mut lines,
        );
    }
    keep("admin-api", lines);
}

#[tokio::test]
async fn the_programs_keep_their_metrics() {
    let mut fleet = Fleet::new(STEERWAY, "services: {}");
    fleet.flags.push(format!("--consul=http://{}:1", fleet.ips[0]));
    fleet.launch(0).await;
    let (agent, mut lines) = (fleet.agent(&[]).await, Vec::new());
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
