//! What `status` takes with many clients, and what it takes from their pushes.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use steerway_xds::ResourceType;
use tempfile::TempDir;
use testkit::http;
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::stats::{median, millis};

/// The rate at which a few open admin pages poll together.
const ASKED_EVERY: Duration = Duration::from_millis(250);

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let folder = TempDir::new()?;
    let write = |port: usize| {
        std::fs::write(
            folder.path().join("web.yaml"),
            format!("services: {{web: {{endpoints: [10.0.0.1:{port}]}}}}"),
        )
    };
    write(1)?;
    let serve = Serve::start(&run.steerway, [folder.path()]).await;
    let mut clients = Vec::new();
    for index in 0..run.size(10_000, 10) {
        let mut script = Script::new(Variant::Delta, "bench", "");
        script.node.id = format!("client-{index}");
        clients.push(Client::ads(serve.xds, script).await);
        clients[index].fetch(&ResourceType::ENDPOINTS, &["web"]).await;
    }
    let ask = async || {
        let began = Instant::now();
        let (code, body) = http::get_with(serve.admin, "/v1/status", &[("host", "localhost")]).await;
        ensure!(code == 200, "{body}");
        let took = began.elapsed();
        tokio::time::sleep(ASKED_EVERY).await;
        Ok(took)
    };
    let mut answers = Vec::new();
    let mut pushes = [Vec::new(), Vec::new()];
    for round in 0..run.size(14, 2) {
        answers.push(ask().await?);
        let began = Instant::now();
        let is_asked = round % 2 == 1;
        write(round + 2)?;
        let mut push = std::pin::pin!(join_all(clients.iter_mut().map(Client::accept)));
        loop {
            tokio::select! {
                _ = &mut push => break,
                answer = ask(), if is_asked => answer.map(drop)?,
            }
        }
        pushes[usize::from(is_asked)].push(began.elapsed());
        tokio::time::sleep(ASKED_EVERY).await;
    }
    let [alone, asked] = pushes.map(|spans| millis(median(spans)));
    run.report(&format!("an answer about {} clients", clients.len()), millis(median(answers)), "ms", None);
    run.report("an edit, until every client has it", alone, "ms", None);
    run.report("  while status is asked four times a second", asked / alone, "times", Some(1.1));
    Ok(())
}
