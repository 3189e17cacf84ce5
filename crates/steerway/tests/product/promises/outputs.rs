//! The JSON keys that `docs/commands.md` shows for `doctor` and `migrate`, and `docs/openapi.json` for errors.

use super::*;

const COMMANDS: &str = include_str!("../../../../../docs/commands.md");

/// Every path of keys, with the type at its end.
fn shape(value: &Value, path: &str, lines: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Bool(_) => lines.push(format!("{path}: boolean")),
        Value::Number(_) => lines.push(format!("{path}: number")),
        Value::String(step) if path.contains("_step") => lines.push(format!("{path}: {step}")),
        Value::String(_) => lines.push(format!("{path}: string")),
        Value::Array(items) => items.iter().for_each(|item| shape(item, &format!("{path}[]"), lines)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, inner)| shape(inner, &format!("{path}.{key}"), lines))
        }
    }
}

/// The keys of `probe` and `get` are spelt out in their own tests.
#[tokio::test]
async fn doctor_migrate_and_api_errors_keep_their_keys() {
    let mut fleet = Fleet::new(STEERWAY, "services: {}");
    fleet.flags.push("--max-streams=9".into());
    fleet.launch(0).await;
    fleet.replica(0).ready().await;
    let servers = format!("--servers={},{}:1", fleet.replica(0).xds, fleet.ips[0]);
    let mut lines = Vec::new();
    for source in [&*servers, "--servers-command=false"] {
        let found = run(&concat_args(&["doctor", "--json", source], fleet.tls_flags("client"))).await;
        shape(&serde_json::from_slice(&found.stdout).unwrap(), "doctor", &mut lines);
    }
    lines.retain(|line| {
        let (path, _) = line.strip_prefix("doctor.").unwrap().split_once(':').unwrap();
        COMMANDS.contains(&format!("`{path}`"))
    });
    shape(&crate::migrate::report(crate::migrate::OBJECTS, &[]), "migrate", &mut lines);
    let (code, refusal) =
        http::get_with(fleet.replica(0).admin, "/v1/status?limit=x", &[("host", "localhost")]).await;
    shape(&serde_json::from_str(&refusal).unwrap(), &format!("api {code}"), &mut lines);
    keep("outputs", lines);
}
