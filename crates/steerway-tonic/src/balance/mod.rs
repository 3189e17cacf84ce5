//! Load balancing: subchannels, priorities, outlier detection and pickers.

mod cluster_balancer;
mod outliers;
mod picker;
mod ring;
mod subchannel;
mod weighted;

pub(crate) use self::cluster_balancer::{ClusterBalancer, Subchannels};
pub(crate) use self::picker::{InFlightGuard, PickResult, PickerState};
pub(crate) use self::subchannel::{Subchannel, SubchannelState};
pub(crate) use self::weighted::Weighted;
