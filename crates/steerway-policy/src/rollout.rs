//! `rollout`, on a proxy or a Gateway.

use std::time::Duration;

use steerway_model::Rollout;
use steerway_model::config::formats::{List, NonZeroDuration, Number};
use steerway_model::config::{Config, Fields, Reader};

/// Reports take a moment to arrive, and a few errors are no evidence.
const SHORTEST_USEFUL_BAKE: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Config)]
#[config(id = "rollout", called = "`rollout`", build = Rollout)]
pub struct RolloutConfig {
    /// The percentages of the Envoys that get a change before all do, such as `[10, 50]`. Default: `[25]`.
    #[key(format = List<Number<1, 100>>)]
    stages: Option<Vec<u32>>,
    /// How long each stage is watched. Default: 1m.
    #[key(format = NonZeroDuration)]
    bake: Option<Duration>,
}

impl RolloutConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Rollout> {
        let stages = self.stages.unwrap_or(vec![Rollout::DEFAULT_STAGE.into()]);
        // An invalid item has been reported already.
        if stages.is_empty() && fields.get("stages").is_some_and(|list| !list.is_empty_list()) {
            return None;
        }
        if self.bake.is_some_and(|bake| bake < SHORTEST_USEFUL_BAKE) {
            let problem = "a stage this short may end before its errors are known";
            reader.warn(fields.value_span("bake"), problem, "write 2s or more, such as 1m");
        }
        let stages = stages.into_iter().map(|stage| stage as u8).collect();
        Rollout::new(stages, self.bake.unwrap_or(Rollout::DEFAULT_BAKE))
            .map_err(|fix| {
                reader.error(fields.value_span("stages"), "a rollout cannot have these stages", fix)
            })
            .ok()
    }
}
