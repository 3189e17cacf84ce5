//! Runs a command on a tokio runtime.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::Runtime;

/// How long the process waits for blocking tasks when the command has ended.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    block_on_with(Runtime::new().context("cannot start")?, command)
}

pub(super) fn block_on_with<T>(runtime: Runtime, command: impl Future<Output = Result<T>>) -> Result<T> {
    // Each client or backend takes a descriptor, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit of open files");
    }

    let outcome = runtime.block_on(command);
    // Tasks kill their child processes as they are dropped.
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    outcome
}
