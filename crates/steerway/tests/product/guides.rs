//! Runs `docs/concepts.md` and each guide from its own code blocks.
//!
//! A block whose first line is `# NAME` is saved as that file. In a `console` block, each command must succeed
//! and print the lines below it, if there are any. A `text` block is not run.
//!
//! The guides name fixed ports, so each runs in a network namespace of its own.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use testkit::kubernetes::{Image, Kubelet, Kubernetes, ReleaseChannel, ServiceNetwork};
use testkit::net::in_own_network;
use testkit::process::{Process, output, peer};

use super::manual::ROOT;
use super::*;

const RETRY_INTERVAL: Duration = Duration::from_millis(200);

fn file_name(test: &str) -> String {
    test.replace('_', "-")
}

/// Declares a test for each guide, with the function that runs it.
macro_rules! guides {
    ($($name:ident: $runner:ident),* $(,)?) => {
        const TESTED: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                in_own_network(async { $runner(&format!("guides/{}", file_name(stringify!($name)))).await });
            }
        )*
    };
}

guides! {
    canary: on_loopback,
    consul: on_loopback,
    deploy: on_loopback,
    edge: on_loopback,
    envoy: on_loopback,
    from_consul: on_loopback,
    from_contour: in_a_cluster_with_contours_crds,
    from_ingress_nginx: in_a_cluster,
    gateway: in_a_cluster_with_gateway_api,
    grpc: on_loopback,
    grpc_server: on_loopback,
    https: on_loopback,
    ingress: in_a_cluster,
    mesh: in_a_cluster_with_service_accounts,
    mesh_on_vms: on_loopback,
    replicas: on_loopback,
    retries: on_loopback,
    rollout: on_loopback,
}

#[test]
fn concepts() {
    in_own_network(async { on_loopback("concepts").await });
}

#[test]
fn every_guide_has_a_test_and_is_in_the_index() {
    let files = fs::read_dir(format!("{ROOT}/docs/guides")).unwrap();
    let files: BTreeSet<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    let tested: BTreeSet<_> = TESTED.iter().chain(&["README"]).map(|name| file_name(name) + ".md").collect();
    assert_eq!(files, tested);
    let index = fs::read_to_string(format!("{ROOT}/docs/guides/README.md")).unwrap();
    for name in TESTED {
        assert_has(&index, &[&format!("]({}.md)", file_name(name))]);
    }
}

async fn on_loopback(page: &str) {
    output(Command::new("ip"), &["link", "set", "lo", "up"]).await.unwrap();
    Shell::start().follow(page).await;
}

async fn in_a_cluster(page: &str) {
    follow_in(Kubernetes::start().await, page).await;
}

async fn in_a_cluster_with_gateway_api(page: &str) {
    follow_in(Kubernetes::with_gateway_api(ReleaseChannel::Standard).await, page).await;
}

async fn in_a_cluster_with_contours_crds(page: &str) {
    let cluster = Kubernetes::without_controllers().await;
    cluster.api.install_contour_crds().await;
    follow_in(cluster.with_controllers().await, page).await;
}

async fn in_a_cluster_with_service_accounts(page: &str) {
    let cluster = Kubernetes::with_service_accounts().await.with_controllers().await;
    follow_with(cluster, ServiceNetwork::ClusterIps, page).await;
}

async fn follow_in(cluster: Kubernetes, page: &str) {
    follow_with(cluster, ServiceNetwork::PodAddresses, page).await;
}

async fn follow_with(cluster: Kubernetes, network: ServiceNetwork, page: &str) {
    // Python's image has no entrypoint, so a container's `args` are its whole command.
    let images =
        [("steerway", STEERWAY), ("python", "env")].map(|(name, path)| (name, Image::Program(path.into())));
    let logs = TempDir::new().unwrap();
    let _kubelet = Kubelet::logging_to(logs.path(), &cluster, &images, network).await;
    let mut shell = Shell::start();
    let kubeconfig = cluster.kubeconfig();
    let variables = format!(
        "export KUBECONFIG='{}' CHART='{ROOT}/deploy/helm/steerway' IMAGE=steerway",
        kubeconfig.display()
    );
    assert!(shell.run(&variables).await.succeeded);
    shell.follow(page).await;
}

enum Step {
    Save { name: String, text: String },
    Run { command: String, expected: String },
}

fn steps(page: &str) -> Vec<Step> {
    let markdown = fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap();
    let mut steps = Vec::new();
    for block in markdown.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("text", _) => {}
            ("console", session) => steps.extend(commands(session)),
            (_, text) => {
                let name = text.lines().next().and_then(|line| line.strip_prefix("# "));
                let name = name.unwrap_or_else(|| panic!("this block names no file:\n{text}"));
                steps.push(Step::Save { name: name.into(), text: text.into() });
            }
        }
    }
    let has_a_result = |step: &Step| matches!(step, Step::Run { expected, .. } if !expected.is_empty());
    assert!(steps.iter().any(has_a_result), "{page} shows no result to compare");
    steps
}

fn commands(session: &str) -> Vec<Step> {
    let session = session.replace("\\\n", "");
    let session = session.strip_prefix("$ ").expect("a console block starts with a command");
    let step = |text: &str| {
        let (command, expected) = text.split_once('\n').unwrap_or((text, ""));
        Step::Run { command: command.into(), expected: expected.trim_end().into() }
    };
    session.split("\n$ ").map(step).collect()
}

struct Outcome {
    succeeded: bool,
    stdout: String,
}

/// One `bash` in an empty directory, so that variables and background jobs last for the whole guide.
struct Shell {
    bash: Process,
    home: TempDir,
    /// The standard output and exit status of each command.
    results: TempDir,
    commands_run: usize,
}

impl Shell {
    fn start() -> Self {
        let folder_of = |program: &std::ffi::OsStr| Path::new(program).parent().unwrap().to_owned();
        let mut path = vec![
            // The pinned `jq` and `kubectl`.
            peer("guides", "STEERWAY_TEST_GUIDE_TOOLS").into(),
            folder_of(STEERWAY.as_ref()),
            // Before Envoy's folder, which has a `python3` without gRPC.
            folder_of(&peer("gRPC C core", "STEERWAY_TEST_PYTHON")),
            folder_of(&peer("Envoy", "STEERWAY_TEST_ENVOY")),
            folder_of(&peer("Consul", "STEERWAY_TEST_CONSUL")),
            peer("Kubernetes", "STEERWAY_TEST_KUBERNETES").into(),
        ];
        path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));

        let home = TempDir::new().unwrap();
        let results = TempDir::new().unwrap();
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail"]).current_dir(&home).stdin(Stdio::piped()).process_group(0);
        bash.env_clear().env("PATH", std::env::join_paths(path).unwrap()).env("HOME", home.path());
        // Consul would look for a newer release of itself.
        bash.env("CHECKPOINT_DISABLE", "1").env("TMPDIR", results.path());
        let mut bash = Process::start("the guide's shell", &mut bash);
        // If the test is killed, the shell's input ends, and it takes its own process group with it.
        writeln!(bash.child().stdin.as_mut().unwrap(), "trap 'kill -KILL -- -$$' EXIT").unwrap();
        Self { bash, home, results, commands_run: 0 }
    }

    async fn follow(&mut self, page: &str) {
        for step in steps(page) {
            match step {
                Step::Save { name, text } => fs::write(self.home.path().join(name), text).unwrap(),
                Step::Run { command, expected } => self.expect(&command, &expected).await,
            }
        }
    }

    /// Repeats a command as a reader would while a server starts. A script must do its own waiting.
    async fn expect(&mut self, command: &str, expected: &str) {
        let may_repeat = !command.starts_with("bash ");
        let deadline = Instant::now() + testkit::WAIT_LIMIT;
        loop {
            let Outcome { succeeded, stdout } = self.run(command).await;
            if succeeded && (expected.is_empty() || stdout.trim_end() == expected) {
                return;
            }
            assert!(
                may_repeat && Instant::now() < deadline,
                "$ {command}\nsucceeded: {succeeded}\n--- printed:\n{stdout}\n--- expected:\n{expected}"
            );
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    async fn run(&mut self, command: &str) -> Outcome {
        self.commands_run += 1;
        let stdout = self.results.path().join(format!("{}.stdout", self.commands_run));
        let status = stdout.with_extension("status");
        let input = self.bash.child().stdin.as_mut().unwrap();
        writeln!(input, "{{ {command}\n}} < /dev/null > {stdout:?}; echo $? > {status:?}").unwrap();
        let read_status = async || fs::read_to_string(&status).ok().filter(|line| line.ends_with('\n'));
        let status = testkit::eventually(command, read_status).await;
        Outcome { succeeded: status == "0\n", stdout: fs::read_to_string(stdout).unwrap() }
    }
}

impl Drop for Shell {
    /// Ends the background jobs too.
    fn drop(&mut self) {
        if let Err(error) = kill_process_group(Pid::from_child(self.bash.child()), Signal::KILL) {
            eprintln!("cannot end the guide's processes: {error}");
        }
    }
}
