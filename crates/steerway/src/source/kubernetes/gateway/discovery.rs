//! Which of Gateway API's kinds the cluster has. Asking needs no permission, unlike watching CRDs.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use kube::Client;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::api::{GROUP, VERSION};
use crate::source::kubernetes::api;
use crate::source::kubernetes::watcher::Watchers;

const INTERVAL: Duration = Duration::from_secs(2);
/// An API server that is starting may not list them all yet, so a kind is gone only after this many looks.
const LOOKS: usize = 5;

/// Their plural names.
pub(super) type Served = BTreeSet<String>;

/// Sends the first answer, and each that differs.
pub(super) async fn follow(watchers: Watchers, sender: mpsc::Sender<Served>) {
    let (mut client, mut answers, mut sent) = (None, VecDeque::new(), None);
    while !sender.is_closed() {
        match ask(&watchers, &mut client).await {
            Ok(answer) => {
                watchers.note(GROUP, None);
                answers.truncate(LOOKS - 1);
                answers.push_front(answer);
                let served: Served = answers.iter().flatten().cloned().collect();
                if sent.replace(served.clone()).as_ref() != Some(&served)
                    && sender.send(served).await.is_err()
                {
                    return;
                }
            }
            // Later, the watches tell of an outage.
            Err(error) if sent.is_none() => {
                watchers.note(GROUP, Some(api::describe("get", &format!("/apis/{GROUP}"), None, &error)))
            }
            Err(error) => tracing::debug!(%error, "cannot look for Gateway API's kinds"),
        }
        sleep(if sent.is_some() { INTERVAL } else { INTERVAL / 4 }).await;
    }
}

/// The client is kept only while it works.
async fn ask(watchers: &Watchers, kept: &mut Option<Client>) -> kube::Result<Served> {
    let client = kept.take().map_or_else(|| watchers.access.client(), Ok)?;
    let request = http::Request::get(format!("/apis/{GROUP}/{VERSION}"))
        .body(Vec::new())
        .map_err(kube::Error::HttpError)?;
    // The client's own way would log the plain text of each 404.
    let response = client.send(request.map(Into::into)).await?;
    let status = response.status();
    let body = response.into_body().collect_bytes().await?;
    let served = match status {
        http::StatusCode::NOT_FOUND => Served::new(),
        http::StatusCode::OK => {
            let list: k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList =
                serde_json::from_slice(&body).map_err(kube::Error::SerdeError)?;
            list.resources
                .into_iter()
                .map(|resource| resource.name)
                .filter(|name| !name.contains('/'))
                .collect()
        }
        other => return Err(kube::Error::Service(format!("the API server answers {other}").into())),
    };
    *kept = Some(client);
    Ok(served)
}
