//! Asks every replica, and makes one answer of theirs.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use steerway_client::internal::{ServerConnection, call_unary};
use steerway_net::{ConnectErrorKind, Dialer};
use tokio::time::timeout;

use super::api::{
    Bucket, ClientStatus, Counts, Departure, Holders, NodeDetail, Problem, ReplicaCondition, ReplicaStatus,
};
use super::findings::{NAMED_NODES, OF_A_KIND};
use super::port::{SURVEY_PATH, unwrap_json, wrap_json};
use super::survey::{NODES, Question, Survey};
use super::{Insight, Kind, Refusal};
use crate::replica::Contact;

const ANSWER: Duration = Duration::from_secs(3);
const NAMED_FILES: usize = 5;

#[derive(Default)]
pub(super) struct Fleet {
    pub(super) replicas: Vec<ReplicaStatus>,
    pub(super) problems: Vec<Problem>,
    pub(super) counts: Counts,
    pub(super) matching: usize,
    pub(super) clients: Vec<ClientStatus>,
    pub(super) change_to_ack: Vec<Bucket>,
    pub(super) holders: Vec<Holders>,
    pub(super) nodes: Vec<NodeDetail>,
    pub(super) departures: Vec<Departure>,
}

impl Insight {
    pub(super) async fn ask_all(self: &Arc<Self>, question: Question) -> Result<Fleet, Refusal> {
        let (known, mut fleet) = (self.replica.contacts(), Fleet::default());
        let contacts = known.clone().unwrap_or_default();
        let peers =
            join_all(contacts.peers.iter().map(|peer| ask_peer(peer, contacts.dialer.as_ref(), &question)));
        let (own, answers) = tokio::join!(self.survey(question.clone()), peers);
        let (own, own_address) =
            (own?, contacts.own.as_ref().map_or(self.address.to_string(), |own| own.address.to_string()));

        let unresolved = contacts.unresolved.iter().map(String::as_str);
        for cause in unresolved.chain(known.is_none().then_some("they have not been tried yet")) {
            fleet.problems.push(Kind::ReplicaUnreachable.of(
                "--peers",
                cause,
                "correct the list, or ask again in a moment",
            ));
        }
        let (mut instances, mut heard, mut silent) = (HashSet::from([own.instance]), Vec::new(), Vec::new());
        for (peer, answer) in contacts.peers.iter().zip(answers) {
            let address = peer.server.address.to_string();
            match answer {
                // One replica may be listed under several addresses.
                Ok(survey) if !instances.insert(survey.instance) => {}
                Ok(survey) => {
                    fleet.problems.extend(divergence((&own_address, &own), (&address, &survey)));
                    heard.push((address, survey));
                }
                Err(Silence { cause, is_down }) => {
                    fleet.problems.push(match is_down {
                        true => Kind::ReplicaDown.of(&address, cause, "start it, or take it out of --peers"),
                        false => Kind::ReplicaUnreachable.of(
                            &address,
                            cause,
                            "its clients are not shown; `steerway doctor` tries it step by step",
                        ),
                    });
                    silent.push(ReplicaStatus { address, ..Default::default() });
                }
            }
        }
        std::iter::once((own_address, own))
            .chain(heard)
            .for_each(|(address, survey)| fleet.add(&address, survey));
        fleet.replicas.extend(silent);
        fleet.put_in_order();
        Ok(fleet)
    }
}

struct Silence {
    cause: String,
    is_down: bool,
}

impl From<String> for Silence {
    fn from(cause: String) -> Self {
        Self { cause, is_down: false }
    }
}

async fn ask_peer(peer: &Contact, dialer: Option<&Dialer>, question: &Question) -> Result<Survey, Silence> {
    let connection = match dialer.filter(|_| peer.is_down) {
        // One that is down is taken to have no clients, so that must be true now and not at the last try.
        Some(dialer) => match timeout(ANSWER, dialer.connect(&peer.server)).await {
            Ok(dialed) => dialed.map_err(|failure| Silence {
                is_down: failure.kind == ConnectErrorKind::Refused,
                cause: failure.cause,
            })?,
            Err(_) => return Err(format!("no connection within {ANSWER:?}").into()),
        },
        None => peer.connection.clone()?,
    };
    let route = ServerConnection { server: &peer.server, connection: &connection };
    let limit = ANSWER + question.reread().unwrap_or_default();
    let answer =
        call_unary(route, SURVEY_PATH, &wrap_json(question)?, limit).await.map_err(|ending| ending.cause)?;
    Ok(unwrap_json(&answer)?)
}

fn divergence((own_address, own): (&str, &Survey), (address, other): (&str, &Survey)) -> Option<Problem> {
    let are_fresh = [own, other].iter().all(|survey| survey.replica.condition == ReplicaCondition::Fresh);
    let names: BTreeSet<_> = own.files.keys().chain(other.files.keys()).collect();
    let is_in = |survey: &Survey, hash| survey.files.values().any(|held| held == hash);
    let differences =
        names.into_iter().filter_map(|name| match (own.files.get(name), other.files.get(name)) {
            (Some(hash), None) => (!is_in(other, hash)).then(|| format!("it lacks {name}")),
            (None, Some(hash)) => (!is_in(own, hash)).then(|| format!("only it has {name}")),
            (own, other) => (own != other).then(|| format!("{name} differs")),
        });
    let files = differences.take(NAMED_FILES).collect::<Vec<_>>().join(", ");
    // Kubernetes and Consul reach replicas a moment apart.
    let may_be_passing = files.is_empty() && (own.is_changing || other.is_changing);
    if !are_fresh || own.replica.config_hash == other.replica.config_hash || may_be_passing {
        return None;
    }
    let cause = match &*files {
        "" => "its files are the same, so look at its flags, release and DNS".into(),
        _ => format!("it has other files: {files}"),
    };
    let mend = format!(
        "give all replicas the same sources; `steerway get TYPE --server {own_address} --diff {address}` shows what differs"
    );
    let problem = Kind::ReplicaDiverged.of(
        address,
        format!("it serves other configuration than {own_address}; {cause}"),
        mend,
    );
    Some(Problem { replicas: vec![address.into()], ..problem })
}

impl Fleet {
    fn add(&mut self, address: &str, mut survey: Survey) {
        let clients = survey.clients.iter_mut().chain(survey.nodes.iter_mut().map(|node| &mut node.client));
        let departures = survey.departures.iter_mut().map(|departure| &mut departure.replica);
        for name in
            clients.map(|client| &mut client.replica).chain(departures).chain([&mut survey.replica.address])
        {
            address.clone_into(name);
        }
        for mut problem in survey.problems {
            let is_same = |known: &&mut Problem| {
                (&known.kind, &known.subject) == (&problem.kind, &problem.subject)
                    && known.replicas.last().is_some_and(|last| last != address)
            };
            match self.problems.iter_mut().find(is_same) {
                Some(known) => {
                    known.clients += problem.clients;
                    known.nodes.extend(problem.nodes);
                    known.nodes.truncate(NAMED_NODES);
                    known.replicas.push(address.into());
                }
                None => {
                    problem.replicas.push(address.into());
                    self.problems.push(problem);
                }
            }
        }
        for holders in survey.holders {
            match self
                .holders
                .iter_mut()
                .find(|known| (&known.version, known.current) == (&holders.version, holders.current))
            {
                Some(known) => {
                    known.clients += holders.clients;
                    known.nodes.extend(holders.nodes);
                    known.nodes.truncate(NAMED_NODES);
                }
                None => self.holders.push(holders),
            }
        }
        for bucket in survey.change_to_ack {
            match self.change_to_ack.iter_mut().find(|known| known.up_to_seconds == bucket.up_to_seconds) {
                Some(known) => known.count += bucket.count,
                None => self.change_to_ack.push(bucket),
            }
        }
        let Counts { in_step, behind, rejecting } = survey.replica.counts;
        self.counts.in_step += in_step;
        self.counts.behind += behind;
        self.counts.rejecting += rejecting;
        self.matching += survey.matching;
        self.clients.extend(survey.clients);
        self.nodes.extend(survey.nodes);
        self.departures.extend(survey.departures);
        self.replicas.push(survey.replica);
    }

    fn put_in_order(&mut self) {
        self.problems.sort_by_key(|problem| (Kind::rank(&problem.kind), std::cmp::Reverse(problem.clients)));
        let of_each_kind = self.problems.chunk_by(|a, b| a.kind == b.kind);
        self.problems = of_each_kind.flat_map(|problems| problems.iter().take(OF_A_KIND).cloned()).collect();
        self.clients.sort_by(|a, b| (a.state, &a.node).cmp(&(b.state, &b.node)));
        self.holders.sort_by_key(|holders| !holders.current);
        self.departures.sort_by(|a, b| a.seconds_ago.total_cmp(&b.seconds_ago));
        self.departures.truncate(NODES);
        self.nodes.truncate(NODES);
    }
}
