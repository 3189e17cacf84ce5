//! The links, commands and snippets of the README and the reference pages.
//!
//! `guides.rs` runs the guides, and `cargo xtask package` runs the Rust snippets.

use std::path::Path;

use regex::Regex;
use testkit::net::in_own_network;
use testkit::process::{Process, output, peer};

use super::*;

pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// `cargo xtask upgrade` names the last release, whose pages and examples then take the place of today's.
fn file_of_the_manual(path: impl AsRef<Path>) -> PathBuf {
    let released = std::env::var_os("STEERWAY_TEST_MANUAL").map(|root| Path::new(&root).join(&path));
    released.filter(|file| file.exists()).unwrap_or_else(|| Path::new(ROOT).join(path))
}

fn pages() -> Vec<PathBuf> {
    let entries = ["", "docs", "docs/conformance", "docs/guides"]
        .iter()
        .flat_map(|folder| fs::read_dir(file_of_the_manual(folder)).unwrap());
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .collect()
}

/// The pages that are written for users, and not for contributors.
fn user_pages() -> Vec<PathBuf> {
    let for_contributors = ["ARCHITECTURE.md", "CONTRIBUTING.md", "conformance/README.md"];
    pages().into_iter().filter(|page| !for_contributors.iter().any(|name| page.ends_with(name))).collect()
}

pub(crate) fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = fs::read_to_string(file_of_the_manual(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().into())
        .collect()
}

/// The first line of a page's commands that starts like this.
pub(crate) fn command(page: &str, start: &str) -> String {
    blocks(page, "sh")
        .concat()
        .replace("\\\n", "")
        .lines()
        .find(|line| line.starts_with(start))
        .unwrap()
        .into()
}

/// A `bash` with `steerway` and `envoy` on the path.
pub(crate) fn shell(home: impl AsRef<Path>, script: &str) -> Command {
    let envoy = PathBuf::from(peer("Envoy", "STEERWAY_TEST_ENVOY"));
    let folders =
        [Path::new(STEERWAY), &envoy].map(|program| program.parent().unwrap().display().to_string());
    let mut command = Command::new("bash");
    command.env("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()));
    command.args(["-ec", script]).current_dir(home).env_remove("http_proxy").env_remove("HTTP_PROXY");
    command
}

#[test]
fn every_link_resolves() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let sign = Regex::new(r"[^\w -]").unwrap();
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
    for block in user_pages().iter().flat_map(|page| blocks(page, "yaml")) {
        let config = match block.split([':', ' ']).next().unwrap() {
            // The tests of Kubernetes apply its objects, and those of the guides run the named files.
            "#" | "apiVersion" | "envFrom" => continue,
            "-" if block.starts_with("- address") => format!("{services}{}", indented(&block, 2)),
            "-" => format!("{services}  - address: 0.0.0.0:80\n    routes:\n{}", indented(&block, 4)),
            _ => block,
        };
        let lab = Lab::with(&config);
        fs::write(lab.path("htpasswd"), testkit::auth::HTPASSWD_SHA).unwrap();
        for name in ["client-secret.txt", "missing.html", "sorry.html"] {
            fs::write(lab.path(name), "text").unwrap();
        }
        let checked = steerway(&["check", "--kubernetes", lab.folder.path().to_str().unwrap()]);
        assert!(checked.status.success(), "{}", stdout(&checked));
    }
}

/// Each block is run as written, here or in the Kubernetes tests, except for `cargo` and `docker` commands.
#[test]
fn no_block_of_commands_lacks_a_test() {
    let tested = [
        ("README.md", 4),
        ("docs/agent.md", 1),
        ("docs/consul.md", 1),
        ("docs/kubernetes.md", 2),
        ("docs/library.md", 1),
        ("docs/replicas.md", 2),
    ];
    for page in user_pages() {
        let path = page.strip_prefix(ROOT).unwrap();
        let count = tested.iter().find(|(name, _)| path == Path::new(name)).map_or(0, |found| found.1);
        assert_eq!(blocks(&page, "sh").len(), count, "{page:?}");
        let is_run_as_a_guide = path.starts_with("docs/guides") || path == Path::new("docs/concepts.md");
        assert!(is_run_as_a_guide || blocks(&page, "console").is_empty(), "{page:?}");
    }
}

/// The commands name fixed ports, so they need a network namespace.
#[test]
fn the_first_steps_work_as_written() {
    in_own_network(async {
        output(Command::new("ip"), &["link", "set", "lo", "up"]).await.unwrap();
        let home = TempDir::new().unwrap();
        let shell = |script: &str| shell(&home, script);
        let readme = blocks("README.md", "sh");
        let (_, args) = readme[0].split_once(" -- ").unwrap();
        let serve = format!("exec steerway {args}")
            .replace("examples", file_of_the_manual("examples").to_str().unwrap());
        let _serve = Process::start("the quickstart", &mut shell(&serve));

        // A reader pauses between two commands, so `curl` retries here.
        let retrying_curl =
            "curl() { command curl --fail --retry 50 --retry-delay 1 --retry-all-errors \"$@\"; }";
        let script = format!("trap 'kill $(jobs -p); wait' EXIT\n{retrying_curl}\n{}", readme[2]);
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

/// One network stands in for four machines, so each replica listens on its own address only.
#[test]
fn the_replicas_start_as_written() {
    in_own_network(async {
        let ip = async |args: &[&str]| output(Command::new("ip"), args).await.unwrap();
        ip(&["link", "set", "lo", "up"]).await;
        ip(&["route", "add", "local", "10.0.0.0/24", "dev", "lo"]).await;
        let home = TempDir::new().unwrap();
        output(shell(&home, &blocks("docs/replicas.md", "sh")[1]), &[]).await.unwrap();
        let _web = Backend::on(([10, 0, 0, 9], 80).into(), "web", None).await;
        let listener = ([10, 0, 0, 9], 8080).into();
        fs::write(home.path().join("config"), fleet_config(listener, 80).replace(CLIENT, "edge.internal"))
            .unwrap();

        let serve = command("docs/replicas.md", "steerway serve").replace("/etc/steerway/", "");
        let mut replicas = Vec::new();
        for host in ["10.0.0.1", "10.0.0.2", "10.0.0.3"] {
            replicas.push(
                Serve::run(&mut shell(&home, &format!("exec {}", serve.replace("0.0.0.0", host)))).await,
            );
        }
        let agent = format!("exec {}", command("docs/replicas.md", "steerway agent"));
        let _agent = Process::start("the agent", &mut shell(&home, &agent));
        until("the agent's Envoy", async || http::get(listener, "/").await.1 == "web").await;
        for replica in &replicas {
            replica.metric_reaches("steerway_peers ", 2).await;
        }
    });
}

#[tokio::test]
async fn the_example_of_the_library_gives_each_node_its_own_flags() {
    let name = command("docs/library.md", "cargo run").rsplit(' ').next().unwrap().to_owned();
    let program = Path::new(STEERWAY).with_file_name("examples").join(name);
    assert!(
        program.exists(),
        "this test cannot run: `cargo build --workspace --examples` builds {program:?}"
    );
    let address = format!("{}:18000", testkit::net::private_ip());
    let example = Process::start("the example", Command::new(program).arg(&address));
    example.logs("serving on").await;
    for (node, flag) in [("canary", "new_checkout: true"), ("other", "new_checkout: false")] {
        let get = ["get", "envoy.service.runtime.v3.Runtime", "flags", "--server", &address, "--proxy", node];
        until(flag, async || stdout(&run(&get).await).contains(flag)).await;
    }
    example.logs("Disconnected").await;
}

#[tokio::test]
async fn a_certificate_with_no_extensions_is_refused_with_its_fix() {
    let home = TempDir::new().unwrap();
    let script = "openssl req -newkey rsa:2048 -noenc -subj /CN=a -keyout a.key -out a.csr
        openssl x509 -req -in a.csr -key a.key -out a.crt
        openssl x509 -in a.crt -text -noout";
    // From OpenSSL 3.2 on, that recipe makes version 3.
    let is_version_1 = output(shell(&home, script), &[]).await.unwrap().contains("Version: 1");
    let doctor = "steerway doctor --servers unix:none --tls-ca a.crt --tls-cert a.crt --tls-key a.key";
    let error = output(shell(&home, doctor), &[]).await.unwrap_err();
    assert_eq!(error.contains("X.509 version 1"), is_version_1, "{error}");
}
