//! The log's formats, and the suppression of repeated lines.

use serde_json::Value;
use testkit::process::Process;

use super::*;

const ODD: &str = "two\nlines \"and\" \x1b[31m";

async fn reject(lab: &Lab, reason: &str, times: usize) {
    for n in 0..times {
        let mut client = Client::ads(lab.at(18000), Script::new(Variant::Delta, "grpc", "")).await;
        client.subscribe(CDS, &["*"]).await;
        let reply = client.receive().await.unwrap();
        let nack = client.script.nack(&reply, reason);
        client.send(nack).await;
        // The response to this request shows that the server has read the NACK.
        client.fetch(EDS, &[&format!("web{n}")]).await;
    }
}

fn json_lines(log: &str) -> Vec<Value> {
    log.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

#[tokio::test]
async fn repeated_lines_are_counted_and_hide_no_other_line() {
    let lab = Lab::with("services: {web: {}}");
    let mut command = Command::new(STEERWAY);
    command.arg("serve").arg(lab.folder.path()).env("STEERWAY_LOG_FORMAT", "json");
    command.args(["--listen", &lab.at(18000).to_string(), "--admin", "127.0.0.1:0"]);
    let mut serve = Process::start("steerway", &mut command);
    serve.logs("configuration loaded").await;
    reject(&lab, "the flood", 100).await;
    reject(&lab, ODD, 1).await;
    serve.terminate().await;

    let lines = json_lines(&serve.log());
    let written = lines.iter().filter(|line| line["reason"] == "the flood").count() as u64;
    let counts =
        lines.iter().filter(|line| line["last"].as_str().is_some_and(|last| last.contains("the flood")));
    let counted: u64 = counts.map(|line| line["repeats"].as_u64().unwrap()).sum();
    assert!(written >= 20 && counted > 0 && written + counted == 100, "{}", serve.log());
    let other = lines.iter().find(|line| line["reason"] == ODD).unwrap();
    assert_eq!((&other["level"], other["timestamp"].is_string()), (&"WARN".into(), true));
}

#[tokio::test]
async fn no_line_is_suppressed_at_debug_level() {
    let lab = Lab::with("services: {web: {}}");
    let mut serve = lab.serve_with(&["--log-level=debug"]).await;
    reject(&lab, "the flood", 30).await;
    serve.process.terminate().await;
    let log = serve.process.log();
    assert_eq!((log.matches("a client rejected").count(), log.contains("more of:")), (30, false));
}

#[test]
fn a_fatal_error_of_the_agent_is_logged_as_json() {
    let output = steerway(&["agent", "--servers=127.0.0.1:1", "--tls-ca=absent.crt", "--log-format=json"]);
    let lines = json_lines(&String::from_utf8(output.stderr).unwrap());
    assert_eq!((output.status.code(), lines.len(), &lines[0]["level"]), (Some(1), 1, &"ERROR".into()));
    assert_has(lines[0]["message"].as_str().unwrap(), &["absent.crt"]);
}
