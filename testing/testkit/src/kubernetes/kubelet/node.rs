//! The state that the kubelet's tasks share.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde_json::Value;

use super::logs::Logs;
use super::watch_cache::WatchCache;
use crate::backend::Backend;
use crate::kubernetes::Api;
use crate::kubernetes::objects::text;

/// What stands for an image.
#[derive(Clone)]
pub enum Image {
    Program(PathBuf),
    /// A program with arguments that replace the container's.
    Command {
        program: PathBuf,
        args: Vec<String>,
    },
    /// A DNS server in this process, which knows no name.
    Dns,
}

pub(super) struct NodeState {
    pub(super) api: Api,
    pub(super) ca: PathBuf,
    /// Each image by a part of its name.
    pub(super) images: Vec<(String, Image)>,
    pub(super) pods: WatchCache,
    pub(super) logs: Logs,
    /// The process that holds each Pod's namespaces, by `NAMESPACE/NAME`.
    pub(super) sandboxes: Mutex<HashMap<String, u32>>,
    /// Stopped backends, which drop packets as the address of a deleted Pod does.
    pub(super) stopped: Mutex<Vec<Backend>>,
}

impl NodeState {
    pub(super) fn image_of(&self, container: &Value) -> Option<&Image> {
        let known = self.images.iter().find(|(part, _)| text(&container["image"]).contains(part));
        known.map(|(_, image)| image)
    }
}
