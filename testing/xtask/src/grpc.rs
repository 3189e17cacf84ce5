//! grpc-java and grpc-js as clients.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{root, run};
use crate::{environment, launcher};

const NODE_PACKAGES: &[&str] = &["@grpc/grpc-js@1.14.7", "@grpc/grpc-js-xds@1.14.1"];
const JAVA: &[&str] = &["openjdk=17", "maven=3.9"];

/// The compiler's own lints are errors.
pub(crate) fn java() -> Result<PathBuf> {
    let source = root().join("testing/testkit/java");
    let home = environment::home("grpc-java")?;
    let path = launcher::path_with(&["javac", "mvn"], || environment::conda("java", JAVA))?;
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
    launcher::write(&home, &path, r#"java -XX:TieredStopAtLevel=1 -cp "$HERE:$HERE/*" GrpcClient"#)
}

pub(crate) fn node() -> Result<PathBuf> {
    let path = launcher::path_with(&["node", "npm"], crate::page::linters)?;
    launcher::node("grpc-js", NODE_PACKAGES, "grpc-client.cjs", &path)
}
