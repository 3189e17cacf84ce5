//! Faults and edits at random moments, until they stop.

mod edits;
mod faults;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use self::edits::Editor;
use crate::fleet::Fleet;
use crate::judge::Judge;
use crate::keys::Keys;
use crate::network::Network;
use crate::truth::Truth;

/// Faults begin for this long. Each then runs its course.
const SPAN: Duration = Duration::from_secs(20);

pub(crate) struct Chaos {
    pub(crate) fleet: Fleet,
    network: Network,
    judge: Judge,
    random: Mutex<Rng>,
    editor: Mutex<Editor>,
    /// One for each replica, and then for each proxy: a process suffers one fault at a time.
    turns: Vec<tokio::sync::Mutex<()>>,
    /// The replicas that do not see edits for now.
    frozen: Mutex<[bool; 3]>,
}

impl Chaos {
    pub(crate) fn new(folder: &Path, network: Network, judge: Judge, mut random: Rng) -> Result<Self> {
        let keys = Keys::new(folder)?;
        let fleet = Fleet::new(folder, &keys, &network, &judge, &mut random)?;
        let editor = Editor::new(keys, network.clone(), random.fork())?;
        judge.record(&editor.truth);
        let turns = (0..fleet.replicas.len() + fleet.proxies.len()).map(|_| Default::default()).collect();
        Ok(Self {
            fleet,
            network,
            judge,
            random: random.into(),
            editor: editor.into(),
            turns,
            frozen: Mutex::default(),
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

    /// Returns the last state, once the last fault is over. What was half-open stays so, removed backends
    /// stay dead, and one replica may.
    pub(crate) async fn run(self: Arc<Self>) -> Result<Truth> {
        let mut tasks = Vec::new();
        for process in 0..self.turns.len() {
            tasks.push(self.judge.spawn(self.clone().first_start(process)));
        }
        // Calm runs judge many moves of routes, and rough ones much recovery.
        let (end, roughness) = (Instant::now() + SPAN, [10, 35, 60][self.index(3)]);
        while Instant::now() < end {
            sleep(self.up_to(2000)).await;
            tasks.push(match self.chance(roughness) {
                true => self.judge.spawn(self.clone().strike()),
                false => self.judge.spawn(self.clone().edit(false)),
            });
        }
        for task in tasks {
            task.await?;
        }
        self.last_blow();
        // Only a client with a working stream can learn of this one.
        self.clone().edit(true).await?;
        Ok(self.editor.lock().truth.clone())
    }

    async fn edit(self: Arc<Self>, is_last: bool) -> Result<()> {
        for _ in 0..if !is_last && self.chance(10) { 4 } else { 1 } {
            let retirements = self.editor.lock().edit(is_last)?;
            self.judge.record(&self.editor.lock().truth);
            self.judge.count(|tally| &mut tally.edits);
            // An edit reaches the replicas at different moments.
            let mut order = [0, 1, 2];
            self.random.lock().shuffle(&mut order);
            for replica in order {
                sleep(self.up_to(if self.chance(20) { 600 } else { 10 })).await;
                self.update_files(replica)?;
            }
            retirements.into_iter().for_each(|retirement| drop(tokio::spawn(retirement)));
        }
        Ok(())
    }

    fn update_files(&self, index: usize) -> Result<()> {
        if self.frozen.lock()[index] {
            return Ok(());
        }
        let replica = &self.fleet.replicas[index];
        for (name, content) in self.editor.lock().truth.files() {
            std::fs::write(replica.folder.join(name), content.to_string())?;
        }
        replica.program.lock().read_files();
        Ok(())
    }
}
