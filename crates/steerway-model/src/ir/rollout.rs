use std::fmt;
use std::time::Duration;

/// How a change reaches a proxy's Envoys.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rollout {
    /// The percentages of the Envoys that get a change before all do. There is at least one, and they rise from 1 to 99.
    pub stages: Vec<u8>,
    /// How long each stage is watched.
    pub bake: Duration,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { stages: vec![Self::DEFAULT_STAGE], bake: Self::DEFAULT_BAKE }
    }
}

impl Rollout {
    /// Each stage costs a translation of the whole proxy.
    pub const MAX_STAGES: usize = 5;
    pub const DEFAULT_STAGE: u8 = 25;
    pub const DEFAULT_BAKE: Duration = Duration::from_secs(60);

    /// The error says how to fix the stages. A last stage of 100 says only what always happens.
    pub fn new(mut stages: Vec<u8>, bake: Duration) -> Result<Self, String> {
        stages.pop_if(|last| *last == 100);
        if stages.is_empty() {
            return Err(
                "name a percentage below 100, as in [25]; all Envoys follow after the last stage".into()
            );
        }
        if !stages.is_sorted_by(|a, b| a < b) || !stages.iter().all(|stage| (1..100).contains(stage)) {
            return Err("write rising percentages from 1 to 99, as in [10, 50]".into());
        }
        if stages.len() > Self::MAX_STAGES {
            return Err(format!("write at most {} stages", Self::MAX_STAGES));
        }
        Ok(Self { stages, bake })
    }
}

impl fmt::Display for Rollout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stages.iter().try_for_each(|stage| write!(f, "{stage}%, then "))?;
        write!(f, "all, with a bake time of {}", humantime::format_duration(self.bake))
    }
}
