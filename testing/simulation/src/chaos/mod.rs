//! Faults and edits at random moments, until they stop.

mod edits;
mod faults;
mod load;
mod mesh;
mod rollouts;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use self::edits::Editor;
use crate::desired_config::{DesiredConfig, Scenario};
use crate::fleet::{FleetBuilder, SimFleet};
use crate::invariants::InvariantChecker;
use crate::keys::KeyFactory;
use crate::network::SimNetwork;
use crate::sources::SimSources;

/// Faults begin for this long. Each then runs its course.
const SPAN: Duration = Duration::from_secs(20);

pub(crate) struct Chaos {
    pub(crate) scenario: Scenario,
    pub(crate) fleet: SimFleet,
    sources: SimSources,
    network: SimNetwork,
    checker: InvariantChecker,
    random: Mutex<Rng>,
    editor: Mutex<Editor>,
    /// One lock for each replica, proxy and member, in that order: a process has one fault at a time.
    turns: Vec<tokio::sync::Mutex<()>>,
    /// The replicas that do not see edits for now.
    frozen: Mutex<[bool; 3]>,
    /// The replica that is lost for good.
    lost: Mutex<Option<usize>>,
    /// The rotation of the mesh's root, which may outlast the faults.
    rotation: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Chaos {
    pub(crate) fn new(
        folder: &Path,
        network: SimNetwork,
        checker: InvariantChecker,
        mut random: Rng,
    ) -> Result<Self> {
        let keys = KeyFactory::new(folder)?;
        let has_sources = random.bool();
        let scenario =
            Scenario { has_rollouts: random.bool(), has_sources, has_mesh: has_sources && random.bool() };
        tracing::info!(?scenario);
        let sources = SimSources::start(&network);
        let fleet = SimFleet::new(FleetBuilder {
            scenario,
            folder,
            keys: &keys,
            network: &network,
            sources: &sources,
            checker: &checker,
            random: &mut random,
            clients: 0,
        })?;
        let editor = Editor::new(scenario, keys, network.clone(), sources.clone(), random.fork())?;
        checker.record(&editor.config);
        let processes = fleet.replicas.len() + fleet.proxies.len() + fleet.members.len();
        let turns = (0..processes).map(|_| Default::default()).collect();
        Ok(Self {
            scenario,
            fleet,
            sources,
            rotation: Mutex::default(),
            network,
            checker,
            random: random.into(),
            editor: editor.into(),
            turns,
            frozen: Mutex::default(),
            lost: Mutex::default(),
        })
    }

    fn chance(&self, percent: u8) -> bool {
        self.random.lock().u8(..100) < percent
    }

    fn index(&self, length: usize) -> usize {
        self.random.lock().usize(..length)
    }

    fn up_to(&self, millis: u64) -> Duration {
        Duration::from_millis(self.random.lock().u64(..millis))
    }

    /// Returns the final configuration, once the last fault is over. What was half-open stays so, removed backends stay
    /// dead, and one replica may.
    pub(crate) async fn run(self: Arc<Self>) -> Result<DesiredConfig> {
        if self.scenario.has_mesh {
            self.create_authority().await?;
            *self.rotation.lock() = Some(self.checker.spawn(self.clone().rotate_root()));
        }
        let mut tasks = Vec::new();
        for process in 0..self.turns.len() {
            tasks.push(self.checker.spawn(self.clone().first_start(process)));
        }
        // Runs with few faults check many moves of routes, and runs with many check recovery.
        let end = Instant::now() + SPAN;
        let fault_percent = [10, 35, 60][self.index(3)];
        while Instant::now() < end {
            sleep(self.up_to(2000)).await;
            tasks.push(match self.chance(fault_percent) {
                true => self.checker.spawn(self.clone().inject_fault()),
                false if self.chance(25) && self.has_stored_rollouts() => {
                    self.checker.spawn(self.clone().make_bad_edit())
                }
                false => self.checker.spawn(self.clone().edit(false)),
            });
        }
        for task in tasks {
            task.await?;
        }
        self.inject_final_faults();
        // Only a client with a working stream can learn of this edit.
        self.clone().edit(true).await?;
        Ok(self.editor.lock().config.clone())
    }

    async fn edit(self: Arc<Self>, is_last: bool) -> Result<()> {
        for _ in 0..if !is_last && self.chance(10) { 4 } else { 1 } {
            let retirements = self.editor.lock().edit(is_last)?;
            self.deliver_edit().await?;
            retirements.into_iter().for_each(|retirement| drop(tokio::spawn(retirement)));
        }
        Ok(())
    }

    /// An edit reaches the replicas at different moments.
    async fn deliver_edit(&self) -> Result<()> {
        self.checker.record(&self.editor.lock().config);
        self.checker.count(|stats| &mut stats.edits);
        let mut order = [0, 1, 2];
        self.random.lock().shuffle(&mut order);
        for replica in order {
            sleep(self.up_to(if self.chance(20) { 600 } else { 10 })).await;
            self.update_files(replica)?;
        }
        Ok(())
    }

    fn update_files(&self, index: usize) -> Result<()> {
        if self.frozen.lock()[index] {
            return Ok(());
        }
        let replica = &self.fleet.replicas[index];
        for (name, content) in self.editor.lock().config.files() {
            std::fs::write(replica.folder.join(name), content.to_string())?;
        }
        replica.program.lock().read_files();
        Ok(())
    }
}
