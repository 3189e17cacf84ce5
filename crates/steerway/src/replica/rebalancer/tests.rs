//! Whole fleets under a virtual clock. Each replica plans by itself, and clients act as real ones do.

use std::collections::BTreeMap;

use super::*;

const TEN_MINUTES: u64 = 600;

struct TestReplica {
    rebalancer: Rebalancer,
    report: ReplicaReport,
    started_at: Instant,
}

struct TestClient {
    mode: MoveMode,
    /// Whether the client can reach replicas other than the first.
    reaches_all: bool,
    replica_index: usize,
    stream: u64,
    interruptions: u64,
}

enum ScheduledEvent {
    Plan(usize),
    Move(usize, PlannedMove),
    Connect(usize, usize),
}

struct TestFleet {
    now: Instant,
    replicas: Vec<TestReplica>,
    clients: Vec<TestClient>,
    events: BTreeMap<(Instant, u64), ScheduledEvent>,
    serial: u64,
    moves: u64,
    random: fastrand::Rng,
}

impl TestFleet {
    fn new(seed: u64) -> Self {
        let mut fleet = Self {
            now: Instant::now(),
            replicas: Vec::new(),
            clients: Vec::new(),
            events: BTreeMap::new(),
            serial: 0,
            moves: 0,
            random: fastrand::Rng::with_seed(seed),
        };
        fleet.add_replicas(1);
        fleet
    }

    fn add_replicas(&mut self, count: usize) {
        for _ in 0..count {
            self.add_replica(|_| {});
        }
    }

    fn add_replica(&mut self, adjust: impl FnOnce(&mut ReplicaReport)) {
        let mut report = ReplicaReport {
            instance: self.random.u64(..),
            condition: ServerCondition::Fresh.into(),
            ..Default::default()
        };
        adjust(&mut report);
        let rebalancer = Rebalancer { random: self.random.fork(), ..Default::default() };
        self.replicas.push(TestReplica { rebalancer, report, started_at: self.now });
        let delay = Duration::from_millis(self.random.u64(..1000));
        self.schedule(delay, ScheduledEvent::Plan(self.replicas.len() - 1));
    }

    fn connect(&mut self, count: usize, mode: MoveMode, reaches_all: bool, replica_index: usize) {
        for _ in 0..count {
            self.clients.push(TestClient { mode, reaches_all, replica_index, stream: 0, interruptions: 0 });
            self.open_stream(self.clients.len() - 1, replica_index);
        }
    }

    fn schedule(&mut self, delay: Duration, event: ScheduledEvent) {
        self.serial += 1;
        self.events.insert((self.now + delay, self.serial), event);
    }

    fn open_stream(&mut self, index: usize, replica_index: usize) {
        self.serial += 1;
        let client = &mut self.clients[index];
        let replica = &mut self.replicas[replica_index];
        client.replica_index = replica_index;
        client.stream = self.serial;
        replica.report.streams += 1;
        replica.rebalancer.tracker.handle_connect(
            client.stream,
            client.mode,
            ClientKey { node_id: index.to_string(), ip: None },
            self.now,
        );
    }

    fn plan(&mut self, index: usize) {
        let others = self.replicas.iter().enumerate().filter(|(other, _)| *other != index);
        let live = others.map(|(other, peer)| LivePeer {
            address: other.to_string(),
            report: peer.report.clone(),
            connected_at: peer.started_at,
        });
        let peers = PolledPeers { live: live.collect(), is_complete: true };
        let TestReplica { rebalancer, report, .. } = &mut self.replicas[index];
        report.fixed = rebalancer.tracker.handle_time(self.now);
        let round = rebalancer.plan(report, &peers, self.now);
        for planned in round.moves {
            self.schedule(planned.delay, ScheduledEvent::Move(index, planned));
        }
        self.schedule(round.duration, ScheduledEvent::Plan(index));
    }

    fn move_client(&mut self, from: usize, planned: PlannedMove) {
        let index = self.clients.iter().position(|client| client.stream == planned.stream).unwrap();
        let reaches_all = self.clients[index].reaches_all;
        let (to, millis) = match planned.advice {
            None if reaches_all => ((from + 1) % self.replicas.len(), 500),
            None => (from, 500),
            Some(advice) => {
                let order = advice.prefer.parse().into_iter().chain(0..self.replicas.len());
                let mut suitable =
                    order.filter(|&to| reaches_all && advice.is_met_by(&self.replicas[to].report));
                let Some(to) = suitable.next() else { return };
                (to, 20)
            }
        };
        self.replicas[from].report.streams -= 1;
        self.replicas[from].rebalancer.tracker.handle_disconnect(planned.stream);
        self.clients[index].interruptions += 1;
        self.moves += 1;
        let delay = Duration::from_millis(self.random.u64(..millis));
        self.schedule(delay, ScheduledEvent::Connect(index, to));
    }

    /// Returns the moves made meanwhile.
    fn run(&mut self, seconds: u64) -> u64 {
        let end = self.now + Duration::from_secs(seconds);
        let before = self.moves;
        while let Some(entry) = self.events.first_entry().filter(|entry| entry.key().0 <= end) {
            self.now = entry.key().0;
            match entry.remove() {
                ScheduledEvent::Plan(replica) => self.plan(replica),
                ScheduledEvent::Move(replica, planned) => self.move_client(replica, planned),
                ScheduledEvent::Connect(client, replica) => self.open_stream(client, replica),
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
fn a_thousand_clients_spread_in_thirty_seconds_with_few_moves_and_then_stay() {
    for seed in 0..5 {
        let mut fleet = TestFleet::new(seed);
        fleet.connect(1000, MoveMode::Advised, true, 0);
        fleet.run(60);
        fleet.add_replicas(1);
        fleet.run(seed);
        fleet.add_replicas(1);
        let moves = fleet.run(30 - seed);
        fleet.assert_even();
        // The first replica may keep a tenth above its share.
        assert!(moves > 0 && fleet.moves <= (1000 - 366) * 12 / 10, "{} moves", fleet.moves);
        assert_eq!(fleet.run(TEN_MINUTES), 0);
    }
}

#[test]
fn any_fleet_ends_even_with_few_moves_and_then_stays_so() {
    for seed in 0..150 {
        let mut fleet = TestFleet::new(seed);
        let max_clients = [3, 12, 120][seed as usize % 3];
        let replicas = fleet.random.usize(1..6);
        fleet.add_replicas(replicas);
        for replica_index in 0..fleet.replicas.len() {
            let count = fleet.random.usize(..=max_clients) * fleet.random.usize(..2);
            fleet.connect(count, MoveMode::Advised, true, replica_index);
        }
        let reports: Vec<_> = fleet.replicas.iter().map(|replica| replica.report.clone()).collect();
        let minimum: u64 = reports
            .iter()
            .zip(shares::fair_shares(&reports))
            .map(|(r, share)| r.streams.saturating_sub(share))
            .sum();
        let moves = fleet.run(30);
        fleet.assert_even();
        assert!(moves <= minimum * 12 / 10, "seed {seed}: {moves} moves where {minimum} would do");
        assert_eq!(fleet.run(60), 0, "seed {seed}");
    }
}

#[test]
fn plain_envoys_are_rebalanced_although_they_choose_their_next_replica() {
    for (seed, count) in [(0, 4), (1, 30), (2, 1000)] {
        let mut fleet = TestFleet::new(seed);
        fleet.connect(count, MoveMode::Shed, true, 0);
        fleet.add_replicas(2);
        fleet.run(60);
        fleet.assert_even();
        assert_eq!(fleet.run(TEN_MINUTES), 0);
    }
}

#[test]
fn a_client_that_can_reach_only_one_replica_is_not_shed_repeatedly() {
    let mut fleet = TestFleet::new(0);
    fleet.connect(30, MoveMode::Shed, false, 0);
    fleet.connect(30, MoveMode::Advised, false, 0);
    fleet.connect(30, MoveMode::Advised, true, 0);
    fleet.add_replicas(2);
    fleet.run(TEN_MINUTES);
    assert_eq!(fleet.loads()[0], 60);
    let max_interruptions = |clients: &[TestClient]| clients.iter().map(|client| client.interruptions).max();
    assert_eq!(
        (max_interruptions(&fleet.clients[..30]), max_interruptions(&fleet.clients[30..60])),
        (Some(1), Some(0))
    );
}

#[test]
fn stock_grpc_is_never_moved_and_other_clients_balance_around_it() {
    let mut fleet = TestFleet::new(0);
    fleet.add_replicas(2);
    fleet.connect(60, MoveMode::Fixed, true, 0);
    fleet.connect(30, MoveMode::Advised, true, 1);
    assert_eq!((fleet.run(TEN_MINUTES), fleet.loads()), (15, vec![60, 15, 15]));
}

#[test]
fn no_client_is_sent_to_a_peer_that_is_full_unready_stale_or_diverged() {
    let ineligible: [fn(&mut ReplicaReport); 5] = [
        |report| report.max_streams = Some(0),
        |report| report.set_condition(ServerCondition::Loading),
        |report| report.set_condition(ServerCondition::Draining),
        |report| report.set_condition(ServerCondition::Stale),
        |report| report.state = 1,
    ];
    for adjust in ineligible {
        let mut fleet = TestFleet::new(0);
        fleet.connect(10, MoveMode::Shed, true, 0);
        fleet.connect(10, MoveMode::Advised, true, 0);
        fleet.add_replica(adjust);
        assert_eq!(fleet.run(60), 0);
    }
}

#[test]
fn a_stale_replica_moves_its_clients_away_and_gets_its_share_back_when_it_recovers() {
    let mut fleet = TestFleet::new(0);
    fleet.add_replicas(1);
    for replica_index in 0..2 {
        fleet.connect(50, MoveMode::Advised, true, replica_index);
    }
    fleet.replicas[0].report.set_condition(ServerCondition::Stale);
    fleet.run(10);
    assert_eq!(fleet.loads(), [0, 100]);
    fleet.replicas[0].report.set_condition(ServerCondition::Fresh);
    fleet.run(30);
    assert_eq!(fleet.loads(), [50, 50]);
}

#[test]
fn a_new_replica_ends_the_cooldown_of_failed_moves() {
    for mode in [MoveMode::Advised, MoveMode::Shed] {
        let mut fleet = TestFleet::new(0);
        fleet.connect(12, mode, false, 0);
        fleet.add_replicas(1);
        fleet.run(TEN_MINUTES);
        for client in &mut fleet.clients {
            client.reaches_all = true;
        }
        fleet.add_replicas(1);
        fleet.run(40);
        fleet.assert_even();
    }
}
