//! How long `plan` and `route` take with many routes, from the start of the command to its exit.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::serve::Serve;

use crate::Run;
use crate::stats::{median, millis};

const TARGET_MILLIS: f64 = 1000.0;

/// Each route has a service of its own.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    HostEach,
    /// Every route has a guard too, so that all are checked for risks.
    OneHost,
    /// As `OneHost`, with regexes that no literal prefix tells apart.
    Regexes,
}

fn files(layout: Layout, routes: usize, is_edited: bool) -> Result<String> {
    let mut text = String::from("services:\n");
    for index in 0..routes {
        writeln!(text, "  s{index}: {{endpoints: [10.0.{}.{}:80]}}", index / 250, index % 250 + 1)?;
    }
    text += "proxies:\n  edge:\n    listeners:\n    - address: 127.0.0.1:8080\n      routes:\n";
    // Removing the first route renames all the others.
    for index in usize::from(is_edited)..routes {
        let matches = match layout {
            Layout::HostEach => format!("{{hosts: [h{index}.test]}}"),
            Layout::OneHost => format!("{{path_below: /p{index}}}, allow_ips: [10.0.0.0/8]"),
            Layout::Regexes => format!("{{path_regex: '/(a|b)/p{index}'}}, allow_ips: [10.0.0.0/8]"),
        };
        writeln!(text, "      - {{match: {matches}, to: s{index}, timeout: 5s}}")?;
    }
    Ok(text)
}

fn manifests(routes: usize, is_edited: bool) -> String {
    let object = |group: &str, kind: &str, name: String, spec: Value| {
        format!(
            "---\n{}\n",
            json!({"apiVersion": group, "kind": kind, "metadata": {"name": name}, "spec": spec})
        )
    };
    let group = "gateway.networking.k8s.io/v1";
    let listeners = json!([{"name": "http", "port": 80, "protocol": "HTTP"}]);
    let mut text = object(
        group,
        "Gateway",
        "edge".into(),
        json!({"gatewayClassName": "steerway", "listeners": listeners}),
    );
    for index in 0..routes {
        text += &object("v1", "Service", format!("s{index}"), json!({"ports": [{"port": 80}]}));
        let rules = json!([{"backendRefs": [{"name": format!("s{index}"), "port": 80}]}]);
        let spec = json!({"parentRefs": [{"name": "edge"}], "hostnames": [format!("h{index}.test")], "rules": rules});
        if index > 0 || !is_edited {
            text += &object(group, "HTTPRoute", format!("r{index}"), spec);
        }
    }
    text
}

/// The median time in milliseconds. A plan must have exactly one change.
async fn time(run: &Run, folder: &Path, args: &[&str]) -> Result<f64> {
    let mut spans = Vec::new();
    for _ in 0..run.size(5, 1) {
        let began = Instant::now();
        let output =
            tokio::process::Command::new(&run.steerway).args(args).current_dir(folder).output().await?;
        spans.push(began.elapsed());
        ensure!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        let is_right =
            args[0] != "plan" || output.stdout.starts_with(b"Changes: 0 added, 0 changed, 1 removed");
        ensure!(is_right, "{}", String::from_utf8_lossy(&output.stdout));
        // The server idles after a query for as long as that took.
        tokio::time::sleep(began.elapsed()).await;
    }
    Ok(millis(median(spans)))
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let folder = TempDir::new()?;
    let folder = folder.path();
    let routes = run.size(5000, 20);
    let write = |text: &dyn Fn(bool) -> Result<String>| -> Result<()> {
        std::fs::write(folder.join("old.yaml"), text(false)?)?;
        Ok(std::fs::write(folder.join("new.yaml"), text(true)?)?)
    };
    let offline = ["plan", "new.yaml", "--from", "old.yaml"];
    for (layout, title, url) in [
        (Layout::HostEach, "a host each", format!("http://h{}.test/", routes - 1)),
        (Layout::OneHost, "one host, and guards", format!("http://shop.test/p{}", routes - 1)),
        (Layout::Regexes, "regexes, and guards", format!("http://shop.test/a/p{}", routes - 1)),
    ] {
        write(&|is_edited| files(layout, routes, is_edited))?;
        let serve = Serve::start(&run.steerway, [folder.join("old.yaml")]).await;
        serve.ready().await;
        let admin = serve.admin.to_string();
        let check = time(run, folder, &["check", "new.yaml"]).await?;
        let from = time(run, folder, &offline).await?;
        let asked = time(run, folder, &["plan", "new.yaml", "--admin", &admin]).await?;
        run.report(&format!("{routes} routes, {title}: plan --from"), from, "ms", Some(TARGET_MILLIS));
        run.report("  plan against a server", asked, "ms", Some(TARGET_MILLIS));
        run.report("  that, against check of the same file", asked / check, "times", None);
        run.report(
            "  route to the last, against a server",
            time(run, folder, &["route", &url, "--admin", &admin]).await?,
            "ms",
            None,
        );
        write(&|is_edited| files(layout, routes * 10, is_edited))?;
        run.report(
            "  plan --from with ten times the routes",
            time(run, folder, &offline).await? / from,
            "times",
            Some(15.0),
        );
    }
    write(&|is_edited| Ok(manifests(routes, is_edited)))?;
    let took =
        time(run, folder, &["plan", "--manifests", "new.yaml", "--from-manifests", "old.yaml"]).await?;
    run.report(&format!("{routes} HTTPRoutes: plan --from-manifests"), took, "ms", Some(TARGET_MILLIS));
    Ok(())
}
