//! Bearer tokens in files.

use std::path::Path;

use anyhow::{Context, Result, ensure};

pub fn read(path: &Path) -> Result<String> {
    let token = steerway_net::read_small_file(path)?.trim().to_owned();
    ensure!(!token.is_empty(), "it is empty");
    ensure!(token.bytes().all(|byte| matches!(byte, b' '..=b'~')), "it must be one line of plain text");
    Ok(token)
}

pub fn read_admin_token(path: &Path) -> Result<String> {
    read(path).with_context(|| format!("cannot read a token from --admin-token-file {path:?}"))
}
