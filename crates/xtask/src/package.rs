//! Builds the release binary, and tries what users get from outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, output, root, run, target_dir};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 5] =
    ["steerway-xds", "steerway-server", "steerway-client", "steerway-tonic", "steerway"];

/// Prints the path of an archive of the program, for this machine's target.
pub(crate) fn dist() -> Result<()> {
    run(cargo().args(["build", "--release", "--locked", "--package", "steerway"]))?;
    let about = output(cargo().arg("-vV"))?;
    let host = about.lines().find_map(|line| line.strip_prefix("host: ")).context("cargo named no host")?;
    let (release, archive) =
        (target_dir()?.join("release"), target_dir()?.join(format!("steerway-{VERSION}-{host}.tar.gz")));
    runs_the_quickstart(&release.join("steerway"))?;
    let mut tar = Command::new("tar");
    run(tar
        .arg("-czf")
        .arg(&archive)
        .arg("-C")
        .arg(release)
        .arg("steerway")
        .arg("-C")
        .arg(root())
        .args(["LICENSE", "README.md"]))?;
    println!("{}", archive.display());
    Ok(())
}

/// The git URL gives the last commit, and the archives give the files as they are.
pub(crate) fn test() -> Result<()> {
    let outside = std::env::temp_dir().join(format!("steerway-package-{}", std::process::id()));
    fs::create_dir(&outside)?;
    let outcome = test_in(&outside);
    fs::remove_dir_all(&outside)?;
    outcome
}

fn test_in(outside: &Path) -> Result<()> {
    let build = target_dir()?.join("outside");
    let elsewhere = || {
        let mut command = cargo();
        command.current_dir(outside).env("CARGO_TARGET_DIR", &build).env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    };
    let install = ["install", "--debug", "--force", "--root", "."];
    let url = format!("file://{}", root().canonicalize()?.display());
    run(elsewhere().args(install).args(["--locked", "--git", &url, "steerway"]))?;
    runs_the_quickstart(&outside.join("bin/steerway"))?;

    let unpacked = unpack(outside)?;
    // No registry has them, so each finds the others here.
    let patches =
        CRATES.iter().zip(&unpacked).take(4).map(|(name, folder)| format!("{name}.path = {folder:?}\n"));
    fs::create_dir(outside.join(".cargo"))?;
    fs::write(
        outside.join(".cargo/config.toml"),
        format!("[patch.crates-io]\n{}", patches.collect::<String>()),
    )?;
    run(elsewhere().args(install).arg("--path").arg(&unpacked[4]))?;
    runs_the_quickstart(&outside.join("bin/steerway"))?;

    let user = outside.join("user");
    write_a_user_of_the_libraries(&user)?;
    run(elsewhere().current_dir(&user).args(["build", "--bins"]))?;
    println!(
        "The program installs from git and from its archive, and the manual's Rust builds against the libraries'."
    );
    Ok(())
}

fn unpack(outside: &Path) -> Result<Vec<PathBuf>> {
    let packages = CRATES.map(|name| format!("--package={name}"));
    run(cargo().args(["package", "--locked", "--allow-dirty", "--no-verify"]).args(packages))?;
    let one = |name| {
        let archive = target_dir()?.join(format!("package/{name}-{VERSION}.crate"));
        run(Command::new("tar").arg("-xzmf").arg(archive).current_dir(outside))?;
        let folder = outside.join(format!("{name}-{VERSION}"));
        ensure!(folder.join("LICENSE").is_file(), "the archive of {name} lacks the licence");
        Ok(folder)
    };
    CRATES.into_iter().map(one).collect()
}

fn write_a_user_of_the_libraries(folder: &Path) -> Result<()> {
    let manifest = format!(
        r#"package = {{ name = "user", edition = "2024" }}
[dependencies]
envoy-types = "0.7"
steerway-server = "{VERSION}"
steerway-tonic = "{VERSION}"
tokio = {{ version = "1", features = ["full"] }}
tonic = "0.14"
tonic-health = "0.14"
"#
    );
    let mut lines = String::new();
    for page in ["README.md", "docs/channel.md"] {
        let text = fs::read_to_string(root().join(page))?;
        lines.extend(text.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()));
    }
    let caller = format!(
        "#![allow(unused)]\nuse steerway_tonic::{{Bootstrap, Channel, Client}};\n\
         use tonic_health::pb::health_client::HealthClient as GreeterClient;\n\
         fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{lines}Ok(())\n}}\n"
    );
    fs::create_dir_all(folder.join("src/bin"))?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("src/bin/caller.rs"), caller)?;
    fs::copy(root().join("examples/custom-control-plane/main.rs"), folder.join("src/bin/control-plane.rs"))?;
    Ok(())
}

fn runs_the_quickstart(program: &Path) -> Result<()> {
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let mut serve = Command::new(program);
    serve
        .args(["serve", "--admin=127.0.0.1:0", "--listen", &address])
        .arg(root().join("examples/quickstart"));
    let mut server = serve.spawn()?;
    let ask = |_| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        output(Command::new(program).args(["get", "endpoints", "greeter", "--server", &address])).ok()
    };
    let answer = (0..100).find_map(ask);
    server.kill()?;
    server.wait()?;
    ensure!(answer.is_some_and(|text| text.contains("50051")), "{program:?} does not serve the quickstart");
    Ok(())
}
