//! Staged rollouts in `serve`. `steerway-rollout` decides, and this gives it the streams, the peers and the storage.

mod answers;
mod control;
mod envoys;
mod events;
mod gauges;
mod peers;
mod shared;
mod store;

pub(crate) use self::answers::AnswerService;
pub(crate) use self::control::RolloutControl;
pub(crate) use self::events::write_events;
pub(crate) use self::gauges::RolloutGauges;
pub(crate) use self::peers::{ROLLOUTS_PATH, answer_peer, poll_peers};
pub(crate) use self::shared::{CommandRequest, Commands, SharedRollouts};
pub(crate) use self::store::{StateStore, keep_saving};
