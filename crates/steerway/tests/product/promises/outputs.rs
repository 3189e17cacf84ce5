//! What scripts read of the commands, and what other releases read on the wire.

use prost::Message;
use steerway_xds::internal::{
    ADVICE_HEADER, Advice, CONDITION_HEADER, REPORT_PATH, ReplicaReport, ServerCondition,
};

use super::*;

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
async fn doctor_and_the_api_s_errors_keep_their_keys() {
    let mut fleet = Fleet::new(STEERWAY, "services: {}");
    fleet.flags.push("--max-streams=9".into());
    fleet.launch(0).await;
    fleet.replica(0).ready().await;
    let servers = format!("--servers={},{}:1", fleet.replica(0).xds, fleet.ips[0]);
    let mut lines = Vec::new();
    for source in [&*servers, "--servers-command=false"] {
        let found = run(&with(&["doctor", "--json", source], fleet.tls_flags("client"))).await;
        shape(&serde_json::from_slice(&found.stdout).unwrap(), "doctor", &mut lines);
    }
    let (code, refusal) =
        http::get_with(fleet.replica(0).admin, "/v1/status?limit=x", &[("host", "localhost")]).await;
    shape(&serde_json::from_str(&refusal).unwrap(), &format!("api {code}"), &mut lines);
    keep("outputs", lines);
}

#[test]
fn replicas_and_their_clients_keep_their_wire() {
    let from = ReplicaReport {
        instance: 1,
        condition: ServerCondition::Stale.into(),
        streams: 3,
        fixed: 4,
        max_streams: Some(5),
        state: 6,
        changing: true,
        stale_reason: "why".into(),
        misses_peers: true,
    };
    let advice = Advice { from: from.clone(), prefer: "a:1".into(), below: 7 };
    let mut lines = vec![
        format!("report at {REPORT_PATH}: {}", from.encode_to_vec().escape_ascii()),
        format!("advice for {ADVICE_HEADER}: {}", advice.to_response().escape_ascii()),
    ];
    let conditions = (0..).map_while(|number: i32| ServerCondition::try_from(number).ok());
    lines.extend(conditions.map(|one| format!("{CONDITION_HEADER} {}: {}", i32::from(one), one.name())));
    keep("wire", lines);
}
