//! grpc-java and grpc-js as clients. Each is a folder with a program `run` in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::environment;
use crate::shell::{on_path, root, run};

const NODE_PACKAGES: &[&str] = &["@grpc/grpc-js@1.14.7", "@grpc/grpc-js-xds@1.14.1"];
const JAVA: &[&str] = &["openjdk=17", "maven=3.9"];

/// The folders to put first on the path: none if the machine has these programs.
fn tools(programs: &[&str], install: impl FnOnce() -> Result<PathBuf>) -> Result<std::ffi::OsString> {
    let own = programs.iter().any(|program| on_path(program).is_none()).then(install).transpose()?;
    let usual = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(own.into_iter().chain(std::env::split_paths(&usual)))?)
}

fn launcher(home: &Path, path: &std::ffi::OsStr, line: &str) -> Result<PathBuf> {
    let program = home.join("run");
    fs::write(
        &program,
        format!("#!/bin/sh\nPATH='{}' HERE=$(dirname \"$0\")\nexec {line}\n", path.display()),
    )?;
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755))?;
    Ok(program)
}

/// The compiler's own lints are errors.
pub(crate) fn java() -> Result<PathBuf> {
    let source = root().join("testing/testkit/java");
    let home = environment::home("grpc-java")?;
    let path = tools(&["javac", "mvn"], || environment::conda("java", JAVA))?;
    let pom = fs::read_to_string(source.join("pom.xml"))?;
    let version = pom.rsplit("<version>").next().and_then(|rest| rest.split('<').next()).unwrap_or_default();
    environment::once("grpc-java", &[&format!("grpc-java={version}")], |home| {
        let mut maven = Command::new("mvn");
        maven.args(["--quiet", "--batch-mode", "dependency:copy-dependencies", "-DincludeScope=runtime"]);
        run(maven
            .arg(format!("-DoutputDirectory={}", home.display()))
            .current_dir(&source)
            .env("PATH", &path)
            .stdout(std::io::stderr()))
    })?;
    let mut javac = Command::new("javac");
    javac.args(["-Xlint:all", "-Werror", "-d", ".", "-cp", "*"]).arg(source.join("GrpcClient.java"));
    run(javac.current_dir(&home).env("PATH", &path))?;
    launcher(&home, &path, r#"java -XX:TieredStopAtLevel=1 -cp "$HERE:$HERE/*" GrpcClient"#)
}

pub(crate) fn node() -> Result<PathBuf> {
    let home = environment::home("grpc-js")?;
    let path = tools(&["node", "npm"], crate::page::linters)?;
    environment::once("grpc-js", NODE_PACKAGES, |home| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"])
            .arg(home);
        run(npm.args(NODE_PACKAGES).env("PATH", &path))
    })?;
    fs::copy(root().join("testing/testkit/node/grpc-client.cjs"), home.join("grpc-client.cjs"))?;
    launcher(&home, &path, r#"node "$HERE/grpc-client.cjs""#)
}
