//! A kubeconfig's exec plugin. One task runs it for all requests, and renews its credentials before they expire.

use std::io::IsTerminal;
use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use k8s_openapi::jiff::Timestamp;
use kube::Config;
use kube::config::{ExecConfig, ExecInteractiveMode};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use serde_json::json;
use steerway_net::Backoff;
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

pub(super) const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_OUTPUT: u64 = 1 << 20;
/// The pause between two successful runs, however soon their credentials expire or are rejected.
const MIN_PAUSE: Duration = Duration::from_secs(1);

/// The configuration with the present credentials, or why there are none. `None` until the first run has ended.
type LatestConfig = Option<Result<Arc<Config>, String>>;

pub(super) struct ExecPlugin {
    latest: watch::Receiver<LatestConfig>,
    rejected: Arc<Notify>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Credentials,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credentials {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl ExecPlugin {
    /// Takes the plugin out of `config`, and starts it unless other credentials take precedence, as in kubectl.
    /// A process has one kubeconfig, so all its clients share the plugin, which may ask the user to log in.
    pub(super) fn start(config: &mut Config) -> Option<Arc<Self>> {
        static RUNNING: Mutex<Weak<ExecPlugin>> = Mutex::new(Weak::new());
        let user = &mut config.auth_info;
        let has_others = user.token.is_some()
            || user.token_file.is_some()
            || user.password.is_some()
            || user.auth_provider.is_some();
        let plugin = user.exec.take()?;
        if has_others {
            return None;
        }
        let mut running = RUNNING.lock();
        if let Some(shared) = running.upgrade() {
            return Some(shared);
        }
        let (sender, latest) = watch::channel(None);
        let rejected = Arc::new(Notify::new());
        let task = tokio::spawn(keep_renewing(plugin, config.clone(), sender, rejected.clone()));
        let started = Arc::new(Self { latest, rejected, _task: AbortOnDropHandle::new(task) });
        *running = Arc::downgrade(&started);
        Some(started)
    }

    /// Waits only for the first run.
    pub(super) async fn config(&self) -> Result<Arc<Config>, String> {
        let mut latest = self.latest.clone();
        let first = latest.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        first.unwrap_or_else(|| Err("shutting down".into()))
    }

    /// The API server has answered 401.
    pub(super) fn handle_unauthorized(&self) {
        self.rejected.notify_waiters();
    }
}

async fn keep_renewing(
    plugin: ExecConfig,
    base: Config,
    latest: watch::Sender<LatestConfig>,
    rejected: Arc<Notify>,
) {
    let mut backoff = Backoff::default();
    let mut valid_until = Timestamp::MIN;
    loop {
        let timed_out =
            |_| Err(anyhow!("it has timed out after {} s; run it by hand to see why", TIMEOUT.as_secs()));
        match timeout(TIMEOUT, run(&plugin)).await.unwrap_or_else(timed_out) {
            Ok(credentials) => {
                backoff = Backoff::default();
                // An expiry that is out of range, or that is past by our clock, leaves renewal to a 401.
                let expiry = credentials.expiration_timestamp.as_ref().and_then(|time| time.parse().ok());
                valid_until = expiry.filter(|&expiry| expiry > Timestamp::now()).unwrap_or(Timestamp::MAX);
                let remaining =
                    Duration::try_from(valid_until.duration_since(Timestamp::now())).unwrap_or_default();
                latest.send_replace(Some(Ok(Arc::new(credentials.added_to(base.clone())))));
                sleep(MIN_PAUSE).await;
                if timeout((remaining / 2).saturating_sub(MIN_PAUSE), rejected.notified()).await.is_ok() {
                    valid_until = Timestamp::MIN;
                }
            }
            Err(error) => {
                let cause = format!("the kubeconfig's exec plugin has failed: {error:#}");
                if Timestamp::now() < valid_until {
                    tracing::warn!("{cause}; its last credentials are used until {valid_until}");
                } else {
                    latest.send_replace(Some(Err(cause)));
                }
                sleep(backoff.next_delay()).await;
            }
        }
    }
}

/// No error quotes the plugin's arguments, environment or output, which may all hold secrets.
async fn run(plugin: &ExecConfig) -> Result<Credentials> {
    let program = plugin.command.as_deref().context("it has no `command`")?;
    let is_interactive =
        plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    let mut info = json!({
        "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive},
    });
    if let Some(cluster) = &plugin.cluster {
        info["spec"]["cluster"] = serde_json::to_value(cluster)?;
    }
    let mut command = Command::new(program);
    // A plugin that reads the terminal must stay in the terminal's process group.
    if !is_interactive {
        command.process_group(0);
    }
    let mut child = command
        .args(plugin.args.iter().flatten())
        .envs(plugin.env.iter().flatten().filter_map(|pair| pair.get("name").zip(pair.get("value"))))
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start `{program}`; install it, or correct its `command`"))?;
    let leader = if is_interactive { None } else { child.id() };
    let mut group = ProcessGroup(leader.and_then(|id| Pid::from_raw(id.try_into().ok()?)));
    let mut output = Vec::new();
    child.stdout.take().context("it has no output")?.take(MAX_OUTPUT).read_to_end(&mut output).await?;
    let status = child.wait().await?;
    group.0.take();
    ensure!(status.success(), "`{program}` has ended with {status}; run it by hand to see why");
    let credentials = serde_saphyr::from_slice(&output).ok().map(|printed: ExecCredential| printed.status);
    credentials
        .filter(|credentials| credentials.token.is_some() || credentials.client_key_data.is_some())
        .with_context(|| format!("`{program}` has printed no ExecCredential with a token or a key"))
}

/// The process group of a running plugin. Dropping it also kills the children of a wrapper script.
struct ProcessGroup(Option<Pid>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.map(|leader| kill_process_group(leader, Signal::KILL)) {
            tracing::debug!(%error, "cannot kill the exec plugin");
        }
    }
}

impl Credentials {
    fn added_to(self, mut config: Config) -> Config {
        let user = &mut config.auth_info;
        user.token = self.token.filter(|token| !token.is_empty()).map(Into::into);
        let identity = self.client_certificate_data.zip(self.client_key_data);
        if let Some((certificate, key)) = identity.filter(|(_, key)| !key.is_empty()) {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        config
    }
}
