//! Load balancing: subchannels, priorities, outlier detection and pickers.

mod backend_weight;
mod circuit_breaker;
mod cluster_balancer;
mod context;
mod entry;
mod locality;
mod outliers;
mod pick_first;
mod picker;
mod ring;
mod subchannel;
mod weighted;
mod wrr;

pub(crate) use self::cluster_balancer::{ClusterBalancer, Subchannels};
pub(crate) use self::context::ChannelContext;
pub(crate) use self::picker::{InFlightGuard, PickResult, PickerState};
pub(crate) use self::subchannel::{Subchannel, SubchannelState};
pub(crate) use self::weighted::Weighted;
