//! The rotation of the mesh's root, and Pods that are replaced.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::time::{Instant, sleep};

use super::Chaos;
use crate::fleet::CERTIFICATE_LIFETIME;
use crate::keys::mesh_root;
use crate::mesh::HeldIdentity;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// The manual asks for a few seconds between two steps.
const PAUSE: Duration = Duration::from_secs(3);
/// For what is left of a rotation once the faults are over.
const ROTATION_LIMIT: Duration = Duration::from_secs(60);
const OLD_ROOT: &str = "old root";
const NEW_ROOT: &str = "new root";

impl Chaos {
    /// Writes the files of `--mesh-ca` one by one, so a replica may see a certificate without its key.
    async fn write_authority(&self, signer: &str, roots: &[&str]) -> Result<()> {
        let (certificate, key) = mesh_root(signer)?;
        let roots = roots.iter().map(|name| Ok(mesh_root(name)?.0)).collect::<Result<String>>()?;
        for replica in &self.fleet.replicas {
            for (name, content) in [("ca.crt", &roots), ("tls.crt", &certificate), ("tls.key", &key)] {
                fs::write(replica.authority_folder.join(name), content)?;
                sleep(self.up_to(200)).await;
            }
        }
        Ok(())
    }

    pub(super) async fn create_authority(&self) -> Result<()> {
        self.write_authority(OLD_ROOT, &[OLD_ROOT]).await
    }

    fn all_members(&self, check: impl Fn(&HeldIdentity) -> bool) -> Result<bool> {
        let held = self.fleet.members.iter().map(|member| member.pod().held_identity());
        Ok(held.collect::<Result<Vec<_>>>()?.iter().all(|held| held.as_ref().is_some_and(&check)))
    }

    async fn until_all_members(&self, check: impl Fn(&HeldIdentity) -> bool) -> Result<()> {
        while !self.all_members(&check)? {
            sleep(CHECK_INTERVAL).await;
        }
        Ok(())
    }

    /// The manual's three steps, whatever faults come meanwhile.
    pub(super) async fn rotate_root(self: Arc<Self>) -> Result<()> {
        sleep(self.up_to(15_000)).await;
        tracing::info!("EDIT: a root is added");
        self.write_authority(OLD_ROOT, &[OLD_ROOT, NEW_ROOT]).await?;
        self.until_all_members(|held| held.trusted_roots.len() == 2).await?;
        sleep(PAUSE).await;
        tracing::info!("EDIT: the new root signs");
        self.write_authority(NEW_ROOT, &[OLD_ROOT, NEW_ROOT]).await?;
        sleep(PAUSE).await;
        self.until_all_members(|held| held.trusted_roots.last() == Some(&held.root)).await?;
        tracing::info!("EDIT: the old root is removed");
        self.write_authority(NEW_ROOT, &[NEW_ROOT]).await?;
        self.until_all_members(|held| held.trusted_roots.len() == 1).await
    }

    /// The rotation ends, and from then on each certificate is renewed in time.
    pub(crate) async fn check_rotation(&self) -> Result<()> {
        let Some(rotation) = self.rotation.lock().take() else { return Ok(()) };
        tokio::time::timeout(ROTATION_LIMIT, rotation)
            .await
            .context("the rotation of the root is stuck")??;
        let end = Instant::now() + CERTIFICATE_LIFETIME;
        while Instant::now() < end {
            ensure!(self.all_members(|held| !held.has_ended)?, "a certificate has ended while all was well");
            sleep(CHECK_INTERVAL).await;
        }
        Ok(())
    }

    pub(super) async fn restart_member(&self, index: usize, span: Duration) -> Result<()> {
        let first_turn = self.fleet.replicas.len() + self.fleet.proxies.len();
        let Ok(_turn) = self.turns[first_turn + index].try_lock() else { return Ok(()) };
        let member = &self.fleet.members[index];
        let is_replaced = self.chance(60);
        tracing::info!(host = ?member.host, is_replaced, ?span, "FAULT: a member's agent is killed");
        member.agent.lock().kill();
        if is_replaced {
            member.replace_pod()?;
        }
        sleep(span).await;
        member.agent.lock().start();
        Ok(())
    }
}
