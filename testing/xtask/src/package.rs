//! Builds the release binary, and tries what users get from outside the checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, output, root, run, target_dir};
use crate::{layers, notices};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NOTICES: &str = "THIRD-PARTY-LICENSES.txt";

const LIBRARIES: [&str; 2] = ["steerway-server", "steerway-tonic"];
const FEATURES: &str = "--features=steerway-tonic/server,steerway-tonic/orca";

const MANIFEST: &str = r#"package = { name = "user", edition = "2024" }
[dependencies]
envoy-types = "0.7"
tokio = { version = "1", features = ["full"] }
tonic = "0.14"
tonic-health = "0.14"
"#;

/// No backend runs, so its call fails with the address that it was given.
const CALLER: &str = r#"#![allow(unused)]
use steerway_tonic::{Bootstrap, Channel, Client};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient as GreeterClient};
use tonic_health::pb::health_server::{Health, HealthServer as GreeterServer};
#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
SNIPPETS
Ok(println!("{:?}", client.check(HealthCheckRequest::default()).await))
}
async fn serve(greeter: impl Health, shutdown: impl Future<Output = ()>, request: tonic::Request<()>) -> Result<(), Box<dyn std::error::Error>> {
SERVER
Ok(())
}
"#;

/// Prints the path of an archive of the program, for this machine's target.
pub(crate) fn dist() -> Result<()> {
    run(cargo().args(["build", "--release", "--locked", "--package", "steerway"]))?;
    let about = output(cargo().arg("-vV"))?;
    let host = about.lines().find_map(|line| line.strip_prefix("host: ")).context("cargo named no host")?;
    let release = target_dir()?.join("release");
    let archive = target_dir()?.join(format!("steerway-{VERSION}-{host}.tar.gz"));
    runs_the_quickstart(&release.join("steerway"))?;
    fs::write(release.join(NOTICES), notices::gather()?)?;
    let mut tar = Command::new("tar");
    tar.arg("-czf").arg(&archive).arg("-C").arg(release).args(["steerway", "steerway-agent", NOTICES]);
    run(tar.arg("-C").arg(root()).args([
        "CHANGELOG.md",
        "LICENSE",
        "README.md",
        "SECURITY.md",
        "deploy",
        "docs",
        "examples",
    ]))?;
    println!("{}", archive.display());
    Ok(())
}

/// The git URL gives the last commit, and the archives give the files as they are.
pub(crate) fn test() -> Result<()> {
    outside_the_checkout(test_in)
}

/// Builds the Rust of another release's manual against today's libraries, and runs its caller.
pub(crate) fn follow_the_rust_of(release: &Path) -> Result<()> {
    outside_the_checkout(|user| {
        write_a_user_of_the_libraries(release, user)?;
        let by_path = LIBRARIES.map(|name| format!("{name}.path = {:?}\n", root().join("crates").join(name)));
        fs::write(user.join("Cargo.toml"), format!("{MANIFEST}{}", by_path.concat()))?;
        run(cargo_in(user)?.args(["build", "--bins"]))?;
        runs_the_caller(&target_dir()?.join("debug/steerway"))
    })
}

fn outside_the_checkout(test: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let outside = std::env::temp_dir().join(format!("steerway-package-{}", std::process::id()));
    fs::create_dir(&outside)?;
    let outcome = test(&outside);
    fs::remove_dir_all(&outside)?;
    outcome
}

fn build_folder() -> Result<PathBuf> {
    Ok(target_dir()?.join("outside"))
}

fn cargo_in(folder: &Path) -> Result<Command> {
    let mut command = cargo();
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", build_folder()?)
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    Ok(command)
}

fn runs_the_caller(program: &Path) -> Result<()> {
    with_the_quickstart(program, |program, address| {
        let bootstrap = output(Command::new(program).args(["bootstrap", "grpc", "--server", address]))?;
        output(Command::new(build_folder()?.join("debug/caller")).env("GRPC_XDS_BOOTSTRAP_CONFIG", bootstrap))
    })
}

fn test_in(outside: &Path) -> Result<()> {
    let install = ["install", "--debug", "--force", "--root", "."];
    let url = format!("file://{}", root().canonicalize()?.display());
    run(cargo_in(outside)?.args(install).args(["--locked", "--git", &url, "steerway"]))?;
    runs_the_quickstart(&outside.join("bin/steerway"))?;

    let user = outside.join("user");
    write_a_user_of_the_libraries(&root(), &user)?;
    let in_user = |args: &[&str]| run(cargo_in(&user)?.args(args));
    LIBRARIES.iter().try_for_each(|name| in_user(&["add", name, "--git", &url]))?;
    in_user(&["check", "--bins", FEATURES])?;

    let unpacked = unpack(outside)?;
    // No registry has them, so each finds the others here.
    let dependencies = unpacked.iter().filter(|(name, _)| *name != "steerway");
    let patches = dependencies.map(|(name, folder)| format!("{name}.path = {folder:?}\n"));
    fs::create_dir(outside.join(".cargo"))?;
    fs::write(
        outside.join(".cargo/config.toml"),
        format!("[patch.crates-io]\n{}", patches.collect::<String>()),
    )?;
    run(cargo_in(outside)?.args(install).arg("--path").arg(&unpacked["steerway"]))?;
    runs_the_quickstart(&outside.join("bin/steerway"))?;

    let by_version = LIBRARIES.map(|name| format!("{name} = \"{VERSION}\"\n")).concat();
    fs::write(user.join("Cargo.toml"), format!("{MANIFEST}{by_version}"))?;
    fs::remove_file(user.join("Cargo.lock"))?;
    in_user(&["build", "--bins", FEATURES])?;
    runs_the_caller(&outside.join("bin/steerway"))?;
    println!(
        "The program installs from git and from its archive, and the manual's Rust runs against the libraries'."
    );
    Ok(())
}

fn unpack(outside: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let crates = layers::crates()?;
    let packages = crates.keys().map(|name| format!("--package={name}"));
    run(cargo().args(["package", "--locked", "--allow-dirty", "--no-verify"]).args(packages))?;
    let one = |name: String| {
        let archive = target_dir()?.join(format!("package/{name}-{VERSION}.crate"));
        run(Command::new("tar").arg("-xzmf").arg(archive).current_dir(outside))?;
        let folder = outside.join(format!("{name}-{VERSION}"));
        ensure!(folder.join("LICENSE").is_file(), "the archive of {name} lacks the licence");
        Ok((name, folder))
    };
    crates.into_keys().map(one).collect()
}

/// `release` is the folder that has the manual. A page that it lacks has no snippets.
fn write_a_user_of_the_libraries(release: &Path, folder: &Path) -> Result<()> {
    let snippets = |page: &str| -> Result<String> {
        if !release.join(page).exists() {
            return Ok(String::new());
        }
        let text = fs::read_to_string(release.join(page))?.replace("10.0.0.", "127.0.0.");
        Ok(text.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect())
    };
    let caller = CALLER
        .replace("SNIPPETS", &(snippets("docs/channel.md")? + &snippets("README.md")?))
        .replace("SERVER", &snippets("docs/grpc-servers.md")?);
    fs::create_dir_all(folder.join("src/bin"))?;
    fs::write(folder.join("Cargo.toml"), MANIFEST)?;
    fs::write(folder.join("src/bin/caller.rs"), caller)?;
    fs::copy(release.join("examples/custom-control-plane/main.rs"), folder.join("src/bin/control-plane.rs"))?;
    Ok(())
}

fn runs_the_quickstart(program: &Path) -> Result<()> {
    run(Command::new(program.with_file_name("steerway-agent")).arg("--version"))?;
    with_the_quickstart(program, |program, address| {
        output(Command::new(program).args(["get", "endpoints", "greeter", "--server", address]))
    })
}

/// Fails unless `client`, given the program and the server's address, prints the greeter's port.
fn with_the_quickstart(program: &Path, client: impl Fn(&Path, &str) -> Result<String>) -> Result<()> {
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let mut serve = Command::new(program);
    serve
        .args(["serve", "--admin=127.0.0.1:0", "--listen", &address])
        .arg(root().join("examples/quickstart"));
    let mut server = serve.spawn()?;
    let ask = |_| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        client(program, &address).ok().filter(|text| text.contains("50051"))
    };
    let answer = (0..100).find_map(ask);
    server.kill()?;
    server.wait()?;
    ensure!(answer.is_some(), "{program:?} does not serve the quickstart");
    Ok(())
}
