//! The manual's links, commands and snippets. `cargo xtask package` builds its Rust.

use std::path::Path;

use regex::Regex;
use testkit::net::in_own_network;
use testkit::process::{Process, output, peer};

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn pages() -> Vec<PathBuf> {
    let entries = ["", "docs", "docs/conformance"]
        .iter()
        .flat_map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .collect()
}

pub(crate) fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().into())
        .collect()
}

#[test]
fn every_link_leads_somewhere() {
    let (link, sign) = (Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap(), Regex::new(r"[^\w -]").unwrap());
    for page in pages() {
        for (_, [file, anchor]) in
            link.captures_iter(&fs::read_to_string(&page).unwrap()).map(|found| found.extract())
        {
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = |text: String| {
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                headings
                    .any(|line| sign.replace_all(line, "").trim().to_lowercase().replace(' ', "-") == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || is_there(fs::read_to_string(&target).unwrap())),
                "{page:?}: {file}#{anchor}"
            );
        }
    }
}

#[test]
fn every_snippet_of_configuration_is_valid() {
    let services = "services: {web: {}, web-next: {}, api: {}, vault: {}}\nproxies:\n edge:\n  listeners:\n";
    let indented =
        |block: &str, by| block.lines().map(|line| format!("{:by$}{line}\n", "")).collect::<String>();
    for block in pages().iter().flat_map(|page| blocks(page, "yaml")) {
        let config = match block.split([':', ' ']).next().unwrap() {
            // Those for Kubernetes are applied in its tests.
            "#" | "apiVersion" | "envFrom" => continue,
            "-" if block.starts_with("- address") => format!("{services}{}", indented(&block, 2)),
            "-" => format!("{services}  - address: 0.0.0.0:80\n    routes:\n{}", indented(&block, 4)),
            _ => block,
        };
        let checked =
            steerway(&["check", "--kubernetes", Lab::with(&config).folder.path().to_str().unwrap()]);
        assert!(checked.status.success(), "{}", stdout(&checked));
    }
}

#[test]
fn every_command_has_only_flags_that_exist() {
    for block in pages().iter().flat_map(|page| blocks(page, "sh")) {
        for line in block.replace("\\\n", "").lines().filter_map(|line| line.strip_prefix("steerway ")) {
            let words = line.split_whitespace().take_while(|word| !["#", ">", "--", "&&"].contains(word));
            let parsed = steerway(&words.chain(["--help"]).collect::<Vec<_>>());
            assert!(parsed.status.success(), "{line}: {}", String::from_utf8_lossy(&parsed.stderr));
        }
    }
}

/// As they stand, so they need a network of their own.
#[test]
fn the_first_steps_work_as_written() {
    in_own_network(async {
        output(Command::new("ip"), &["link", "set", "lo", "up"]).await.unwrap();
        let (home, envoy) = (TempDir::new().unwrap(), PathBuf::from(peer("Envoy", "STEERWAY_TEST_ENVOY")));
        let folders =
            [Path::new(STEERWAY), &envoy].map(|program| program.parent().unwrap().display().to_string());
        let shell = |script: &str| {
            let mut command = Command::new("bash");
            command.env("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()));
            command
                .args(["-ec", script])
                .current_dir(&home)
                .env_remove("http_proxy")
                .env_remove("HTTP_PROXY");
            command
        };
        let readme = blocks("README.md", "sh");
        let serve = readme[0]
            .replace("cargo run --release --", "exec steerway")
            .replace("examples", &format!("{ROOT}/examples"));
        let _serve = Process::start("the quickstart", &mut shell(&serve));

        // A person takes a moment between two lines.
        let patient = "curl() { command curl --fail --retry 50 --retry-delay 1 --retry-all-errors \"$@\"; }";
        let script = format!("trap 'kill $(jobs -p); wait' EXIT\n{patient}\n{}", readme[2]);
        assert_has(&output(shell(&script), &[]).await.unwrap(), &["Directory listing"]);

        let _greeter = Backend::on(([127, 0, 0, 1], 50051).into(), "greeter", None).await;
        let probed = output(shell(&format!("export STEERWAY_DURATION=1s\n{}", readme[3])), &[]).await;
        assert_has(&probed.unwrap(), &["127.0.0.1:50051"]);

        let _web = Backend::on(([127, 0, 0, 1], 9001).into(), "web", None).await;
        let _agent =
            Process::start("the agent", &mut shell(&format!("exec {}", blocks("docs/agent.md", "sh")[0])));
        until("the agent's Envoy", async || http::get(([127, 0, 0, 1], 8080).into(), "/").await.1 == "web")
            .await;
    });
}
