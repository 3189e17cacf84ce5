//! `steerway plan`.

mod changes;
mod manifests;
mod risks;
mod server;

use serde_json::{Value, json};

use super::*;

const SERVICES: &str = "
  web: {endpoints: [127.0.0.1:9001]}
  api: {endpoints: [127.0.0.1:9002], protocol: grpc}";

/// `routes` are those of one listener of the proxy `edge`.
fn with_routes(routes: &[&str]) -> String {
    with_listener("", routes)
}

/// `keys` end in a comma.
fn with_listener(keys: &str, routes: &[&str]) -> String {
    let routes = routes.join(",\n      ");
    format!(
        "services:{SERVICES}\nproxies:\n  edge:\n    listeners:\n    - {{address: 127.0.0.1:8080, {keys} routes: [\n      {routes}]}}"
    )
}

/// A folder with the same addresses as `lab`, and its other files.
fn edited(lab: &Lab, config: &str) -> Lab {
    let copy = Lab { home: TempDir::new().unwrap(), folder: TempDir::new().unwrap(), ip: lab.ip };
    for file in fs::read_dir(lab.folder.path()).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.folder.path().join(file.file_name())).unwrap();
    }
    copy.write(config);
    copy
}

fn folder(lab: &Lab) -> &str {
    lab.folder.path().to_str().unwrap()
}

async fn plan(args: &[&str]) -> Value {
    let output = run(&[&["plan", "--json"], args].concat()).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

async fn between(old: &str, new: &str) -> Value {
    let lab = Lab::with(old);
    lab.write_certificates();
    fs::write(lab.path("htpasswd"), testkit::auth::HTPASSWD_SHA).unwrap();
    plan(&[folder(&edited(&lab, new)), "--from", folder(&lab)]).await
}

/// The fields of each item, joined by spaces.
fn lines(list: &Value, fields: &[&str]) -> Vec<String> {
    let line = |item: &Value| {
        fields.iter().map(|&field| item[field].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(line).collect()
}

fn changes(plan: &Value) -> Vec<String> {
    lines(&plan["changes"], &["change", "kind", "name"])
}

fn risks(plan: &Value) -> Vec<String> {
    lines(&plan["risks"], &["kind", "subject"])
}
