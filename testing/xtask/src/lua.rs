//! The scripts that Envoy runs.

use std::process::Command;

use anyhow::Result;

use crate::environment;
use crate::shell::{root, run, target_dir};

const LINTERS: &[&str] = &["selene=0.29.0", "lua-language-server=3.17.1"];

pub(crate) fn lint() -> Result<()> {
    let bin = environment::conda("lua", LINTERS)?;
    let scripts = root().join("crates/steerway-translate/src/xds/lua");
    let policies = root().join("crates/steerway-policy/src");
    run(Command::new(bin.join("selene"))
        .args(["request.lua", "attempt.lua"])
        .arg(policies)
        .current_dir(&scripts))?;
    let mut check = Command::new(bin.join("lua-language-server"));
    check
        .args(["--checklevel", "Information", "--logpath"])
        .arg(target_dir()?.join("lua-log"))
        .arg("--configpath")
        .arg(scripts.join(".luarc.json"))
        .arg("--check")
        .arg(root().join("crates"));
    run(check.current_dir(&scripts))
}
