//! Whole fleets under a virtual clock. Each replica plans by itself, and clients act as real ones do.

use std::collections::BTreeMap;

use super::*;

const TEN_MINUTES: u64 = 600;

struct Replica {
    balancer: Balancer,
    report: ReplicaReport,
    since: Instant,
}

struct Client {
    mobility: Mobility,
    /// Whether it can reach other replicas than the first.
    roams: bool,
    at: usize,
    stream: u64,
    interruptions: u64,
}

enum Step {
    Plan(usize),
    Carry(usize, Move),
    Arrive(usize, usize),
}

struct Fleet {
    now: Instant,
    replicas: Vec<Replica>,
    clients: Vec<Client>,
    agenda: BTreeMap<(Instant, u64), Step>,
    serial: u64,
    moves: u64,
    random: fastrand::Rng,
}

impl Fleet {
    fn new(seed: u64) -> Self {
        let (replicas, clients, agenda) = Default::default();
        let random = fastrand::Rng::with_seed(seed);
        let mut fleet = Self { now: Instant::now(), replicas, clients, agenda, serial: 0, moves: 0, random };
        fleet.start(|_| {});
        fleet
    }

    fn start(&mut self, adjust: impl FnOnce(&mut ReplicaReport)) {
        let mut report = ReplicaReport {
            instance: self.random.u64(..),
            condition: ServerCondition::Fresh.into(),
            ..Default::default()
        };
        adjust(&mut report);
        let balancer = Balancer { random: self.random.fork(), ..Default::default() };
        self.replicas.push(Replica { balancer, report, since: self.now });
        let delay = Duration::from_millis(self.random.u64(..1000));
        self.schedule(delay, Step::Plan(self.replicas.len() - 1));
    }

    fn connect(&mut self, count: usize, mobility: Mobility, roams: bool, at: usize) {
        for _ in 0..count {
            self.clients.push(Client { mobility, roams, at, stream: 0, interruptions: 0 });
            self.arrive(self.clients.len() - 1, at);
        }
    }

    fn schedule(&mut self, delay: Duration, step: Step) {
        self.serial += 1;
        self.agenda.insert((self.now + delay, self.serial), step);
    }

    fn arrive(&mut self, index: usize, at: usize) {
        self.serial += 1;
        let (client, replica) = (&mut self.clients[index], &mut self.replicas[at]);
        (client.at, client.stream) = (at, self.serial);
        replica.report.streams += 1;
        replica.balancer.seats.handle_arrival(
            client.stream,
            client.mobility,
            (index.to_string(), None),
            self.now,
        );
    }

    fn plan(&mut self, index: usize) {
        let others = self.replicas.iter().enumerate().filter(|(other, _)| *other != index);
        let heard = others.map(|(other, peer)| Peer {
            address: other.to_string(),
            report: peer.report.clone(),
            since: peer.since,
        });
        let peers = Peers { heard: heard.collect(), complete: true };
        let Replica { balancer, report, .. } = &mut self.replicas[index];
        report.fixed = balancer.seats.handle_time(self.now);
        let round = balancer.plan(report, &peers, self.now);
        round.moves.into_iter().for_each(|planned| self.schedule(planned.after, Step::Carry(index, planned)));
        self.schedule(round.length, Step::Plan(index));
    }

    fn carry(&mut self, from: usize, planned: Move) {
        let index = self.clients.iter().position(|client| client.stream == planned.stream).unwrap();
        let roams = self.clients[index].roams;
        let (to, millis) = match planned.advice {
            None if roams => ((from + 1) % self.replicas.len(), 500),
            None => (from, 500),
            Some(advice) => {
                let order = advice.prefer.parse().into_iter().chain(0..self.replicas.len());
                let mut fit = order.filter(|&to| roams && advice.is_met_by(&self.replicas[to].report));
                let Some(to) = fit.next() else { return };
                (to, 20)
            }
        };
        self.replicas[from].report.streams -= 1;
        self.replicas[from].balancer.seats.handle_departure(planned.stream);
        self.clients[index].interruptions += 1;
        self.moves += 1;
        let delay = Duration::from_millis(self.random.u64(..millis));
        self.schedule(delay, Step::Arrive(index, to));
    }

    /// Returns the moves made meanwhile.
    fn run(&mut self, seconds: u64) -> u64 {
        let (end, before) = (self.now + Duration::from_secs(seconds), self.moves);
        while let Some(entry) = self.agenda.first_entry().filter(|entry| entry.key().0 <= end) {
            self.now = entry.key().0;
            match entry.remove() {
                Step::Plan(replica) => self.plan(replica),
                Step::Carry(replica, planned) => self.carry(replica, planned),
                Step::Arrive(client, replica) => self.arrive(client, replica),
            }
        }
        self.now = end;
        self.moves - before
    }

    fn loads(&self) -> Vec<u64> {
        self.replicas.iter().map(|replica| replica.report.streams).collect()
    }

    fn assert_even(&self) {
        let even = self.clients.len() as f64 / self.replicas.len() as f64;
        let is_near = |&load: &u64| (load as f64 - even).abs() <= (even / 10.0).max(1.0);
        assert!(self.loads().iter().all(is_near), "{:?}", self.loads());
    }
}

#[test]
fn a_thousand_clients_spread_in_thirty_seconds_with_few_moves_and_then_rest() {
    for seed in 0..5 {
        let mut fleet = Fleet::new(seed);
        fleet.connect(1000, Mobility::Advised, true, 0);
        fleet.run(60);
        fleet.start(|_| {});
        fleet.run(seed);
        fleet.start(|_| {});
        let moves = fleet.run(30 - seed);
        fleet.assert_even();
        // The first replica may keep a tenth above its share.
        assert!(moves > 0 && fleet.moves <= (1000 - 366) * 12 / 10, "{} moves", fleet.moves);
        assert_eq!(fleet.run(TEN_MINUTES), 0);
    }
}

#[test]
fn any_fleet_ends_even_with_few_moves_and_then_rests() {
    for seed in 0..150 {
        let mut fleet = Fleet::new(seed);
        let most = [3, 12, 120][seed as usize % 3];
        (0..fleet.random.usize(1..6)).for_each(|_| fleet.start(|_| {}));
        for at in 0..fleet.replicas.len() {
            let count = fleet.random.usize(..=most) * fleet.random.usize(..2);
            fleet.connect(count, Mobility::Advised, true, at);
        }
        let reports: Vec<_> = fleet.replicas.iter().map(|replica| replica.report.clone()).collect();
        let least: u64 = reports
            .iter()
            .zip(shares::fair(&reports))
            .map(|(r, share)| r.streams.saturating_sub(share))
            .sum();
        let moves = fleet.run(30);
        fleet.assert_even();
        assert!(moves <= least * 12 / 10, "seed {seed}: {moves} moves where {least} would do");
        assert_eq!(fleet.run(60), 0, "seed {seed}");
    }
}

#[test]
fn plain_envoys_are_spread_too_though_they_choose_their_own_way() {
    for (seed, count) in [(0, 4), (1, 30), (2, 1000)] {
        let mut fleet = Fleet::new(seed);
        fleet.connect(count, Mobility::Shed, true, 0);
        (0..2).for_each(|_| fleet.start(|_| {}));
        fleet.run(60);
        fleet.assert_even();
        assert_eq!(fleet.run(TEN_MINUTES), 0);
    }
}

#[test]
fn a_client_with_one_replica_in_reach_is_not_shed_again_and_again() {
    let mut fleet = Fleet::new(0);
    fleet.connect(30, Mobility::Shed, false, 0);
    fleet.connect(30, Mobility::Advised, false, 0);
    fleet.connect(30, Mobility::Advised, true, 0);
    (0..2).for_each(|_| fleet.start(|_| {}));
    fleet.run(TEN_MINUTES);
    assert_eq!(fleet.loads()[0], 60);
    let most = |clients: &[Client]| clients.iter().map(|client| client.interruptions).max();
    assert_eq!((most(&fleet.clients[..30]), most(&fleet.clients[30..60])), (Some(1), Some(0)));
}

#[test]
fn stock_grpc_is_never_moved_and_the_others_make_way() {
    let mut fleet = Fleet::new(0);
    (0..2).for_each(|_| fleet.start(|_| {}));
    fleet.connect(60, Mobility::Fixed, true, 0);
    fleet.connect(30, Mobility::Advised, true, 1);
    assert_eq!((fleet.run(TEN_MINUTES), fleet.loads()), (15, vec![60, 15, 15]));
}

#[test]
fn nobody_is_sent_to_a_peer_that_is_full_unready_or_in_another_state() {
    let unfit: [fn(&mut ReplicaReport); 5] = [
        |report| report.max_streams = Some(0),
        |report| report.set_condition(ServerCondition::Loading),
        |report| report.set_condition(ServerCondition::Draining),
        |report| report.set_condition(ServerCondition::Stale),
        |report| report.state = 1,
    ];
    for adjust in unfit {
        let mut fleet = Fleet::new(0);
        fleet.connect(10, Mobility::Shed, true, 0);
        fleet.connect(10, Mobility::Advised, true, 0);
        fleet.start(adjust);
        assert_eq!(fleet.run(60), 0);
    }
}

#[test]
fn a_stale_replica_gives_its_clients_away_and_gets_its_share_back_when_it_recovers() {
    let mut fleet = Fleet::new(0);
    fleet.start(|_| {});
    (0..2).for_each(|at| fleet.connect(50, Mobility::Advised, true, at));
    fleet.replicas[0].report.set_condition(ServerCondition::Stale);
    fleet.run(10);
    assert_eq!(fleet.loads(), [0, 100]);
    fleet.replicas[0].report.set_condition(ServerCondition::Fresh);
    fleet.run(30);
    assert_eq!(fleet.loads(), [50, 50]);
}

#[test]
fn those_asked_in_vain_are_asked_again_once_a_replica_starts() {
    for mobility in [Mobility::Advised, Mobility::Shed] {
        let mut fleet = Fleet::new(0);
        fleet.connect(12, mobility, false, 0);
        fleet.start(|_| {});
        fleet.run(TEN_MINUTES);
        fleet.clients.iter_mut().for_each(|client| client.roams = true);
        fleet.start(|_| {});
        fleet.run(40);
        fleet.assert_even();
    }
}
