//! Which local users may receive private keys from a listener that checks no certificate.

use std::collections::BTreeSet;
use std::io;

use nix::unistd::User;

pub use crate::sock_diag::connection_uid;

/// Parses a value of `--allow-user`.
pub fn parse_uid(user: &str) -> Result<u32, String> {
    let user = user.trim();
    user.parse().or_else(|_| match User::from_name(user) {
        Ok(Some(found)) => Ok(found.uid.as_raw()),
        Ok(None) => Err("there is no such user; write a user's name or number".into()),
        Err(error) => Err(format!("cannot look the user up ({error}); write its number")),
    })
}

#[derive(Debug)]
pub enum KeyRecipients {
    /// Client certificates decide, or the operator has set `--insecure`.
    Anyone,
    Users(BTreeSet<u32>),
}

impl KeyRecipients {
    /// The allowed users, this process's user and root.
    pub(crate) fn users(allowed: Vec<u32>) -> Self {
        Self::Users(allowed.into_iter().chain([0, rustix::process::geteuid().as_raw()]).collect())
    }

    /// Fails with the cause. `user` is called only if the answer depends on it.
    pub fn check(&self, user: impl FnOnce() -> io::Result<u32>) -> Result<(), String> {
        let Self::Users(allowed) = self else { return Ok(()) };
        match user() {
            Ok(user) if allowed.contains(&user) => Ok(()),
            Ok(user) => {
                Err(format!("it runs as the user {user}; to trust that user, add --allow-user {user}"))
            }
            Err(error) => Err(format!(
                "its user cannot be determined ({error}); use TLS with --tls-client-ca, the agent's unix:PATH, or --insecure"
            )),
        }
    }
}

pub fn log_withholding(node: &str, cause: &str) {
    tracing::warn!(node, cause, "a client gets no private keys, and no raw resource that holds a secret");
}
