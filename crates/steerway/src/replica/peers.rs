//! Asking the other replicas how they are. A silent one delays no round for long.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use steerway_client::internal::{ServerConnection, ServerDirectory, fetch_report};
use steerway_net::{Backoff, Candidate, ConnectError, ConnectErrorKind, Dialer, Http2Connection};
use steerway_xds::internal::ReplicaReport;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::balance::{Peer, Peers};
use steerway_runtime::servers::ServerList;

/// How long a round waits for a connection. The attempt itself goes on.
const CONNECT_WAIT: Duration = Duration::from_millis(200);

pub(crate) struct Poller {
    list: Arc<ServerList>,
    dialer: Dialer,
    links: HashMap<Candidate, Link>,
    unresolved: Vec<String>,
}

/// The way to each peer, for other questions than that of a round.
#[derive(Default)]
pub(crate) struct Contacts {
    pub(crate) peers: Vec<Contact>,
    /// This replica's own entry in the list.
    pub(crate) own: Option<Candidate>,
    pub(crate) unresolved: Vec<String>,
    pub(crate) dialer: Option<Dialer>,
}

pub(crate) struct Contact {
    pub(crate) server: Candidate,
    pub(crate) connection: Result<Http2Connection, String>,
    /// Nothing listened there at the last try.
    pub(crate) is_down: bool,
}

#[derive(Default)]
struct Link {
    connection: Option<(Http2Connection, Instant)>,
    attempt: Option<AbortOnDropHandle<Result<Http2Connection, ConnectError>>>,
    backoff: Backoff,
    retry_at: Option<Instant>,
    /// The address leads to this very replica.
    is_own: bool,
    cause: Option<String>,
    is_down: bool,
}

impl Poller {
    pub(crate) fn new(list: Arc<ServerList>, dialer: Dialer) -> Self {
        Self { list, dialer, links: HashMap::new(), unresolved: Vec::new() }
    }

    pub(super) fn contacts(&self) -> Contacts {
        let (own, mut others): (Vec<_>, Vec<_>) = self.links.iter().partition(|(_, link)| link.is_own);
        others.sort_by_cached_key(|(server, _)| server.address.to_string());
        let contact = |(server, link): (&Candidate, &Link)| {
            let cause = || link.cause.clone().unwrap_or("it has not answered a connection yet".into());
            let connection =
                link.connection.as_ref().map(|(connection, _)| connection.clone()).ok_or_else(cause);
            Contact { server: server.clone(), connection, is_down: link.is_down }
        };
        Contacts {
            peers: others.into_iter().map(contact).collect(),
            own: own.first().map(|(server, _)| (*server).clone()),
            unresolved: self.unresolved.clone(),
            dialer: Some(self.dialer.clone()),
        }
    }

    pub(super) async fn poll(&mut self, own_instance: u64) -> Peers {
        let resolution = self.list.resolve().await;
        self.links.retain(|peer, _| resolution.candidates.contains(peer));
        for peer in resolution.candidates {
            self.links.entry(peer).or_default();
        }
        let (list, dialer) = (&*self.list, &self.dialer);
        let answers = self.links.iter_mut().filter(|(_, link)| !link.is_own).map(|(peer, link)| async move {
            let (report, since) = link.ask(peer, list, dialer).await?;
            link.is_own = report.instance == own_instance;
            link.connection.take_if(|_| link.is_own);
            Some(Peer { address: peer.address.to_string(), report, since: since.into_std() })
        });
        let answers = join_all(answers).await;
        let complete = resolution.causes.is_empty() && answers.iter().all(Option::is_some);
        self.unresolved = resolution.causes;
        let mut heard: Vec<_> =
            answers.into_iter().flatten().filter(|peer| peer.report.instance != own_instance).collect();
        // One replica may be listed under several addresses.
        heard.sort_by(|a, b| (a.report.instance, &a.address).cmp(&(b.report.instance, &b.address)));
        heard.dedup_by_key(|peer| peer.report.instance);
        Peers { heard, complete }
    }
}

impl Link {
    async fn ask(
        &mut self,
        server: &Candidate,
        list: &ServerList,
        dialer: &Dialer,
    ) -> Option<(ReplicaReport, Instant)> {
        if self.connection.is_none() {
            self.connection = Some((self.connect(server, list, dialer).await?, Instant::now()));
        }
        let (connection, since) = self.connection.as_ref()?;
        match fetch_report(ServerConnection { server, connection }).await {
            Ok(report) => {
                list.handle_success(server);
                self.backoff = Backoff::default();
                Some((report, *since))
            }
            Err(ending) => {
                list.handle_refusal(server, &ending);
                self.cause = Some(ending.cause);
                (self.connection, self.retry_at) = (None, Some(Instant::now() + self.backoff.next_delay()));
                None
            }
        }
    }

    async fn connect(
        &mut self,
        peer: &Candidate,
        list: &ServerList,
        dialer: &Dialer,
    ) -> Option<Http2Connection> {
        let outcome = match &mut self.attempt {
            Some(attempt) => attempt.now_or_never()?,
            None if self.retry_at.is_some_and(|due| Instant::now() < due) => return None,
            None => {
                let (peer, dialer) = (peer.clone(), dialer.clone());
                let attempt =
                    AbortOnDropHandle::new(tokio::spawn(async move { dialer.connect(&peer).await }));
                timeout(CONNECT_WAIT, self.attempt.insert(attempt)).await.ok()?
            }
        };
        (self.attempt, self.retry_at) = (None, Some(Instant::now() + self.backoff.next_delay()));
        let outcome =
            outcome.inspect_err(|error| tracing::error!(%error, "the task that dials a peer failed")).ok()?;
        self.cause = outcome.as_ref().err().map(|failure| failure.cause.to_string());
        self.is_down = outcome.as_ref().is_err_and(|failure| failure.kind == ConnectErrorKind::Refused);
        outcome.inspect_err(|failure| list.handle_failure(peer, failure)).ok()
    }
}
