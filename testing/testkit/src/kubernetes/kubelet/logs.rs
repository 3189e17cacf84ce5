//! The containers' logs and process ids.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use http::{Response, Uri};
use http_body_util::Full;
use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::kubernetes::objects::{key, text};

pub(super) struct Logs {
    folder: PathBuf,
    /// By `NAMESPACE/NAME`.
    of_pods: Mutex<HashMap<String, Log>>,
    /// By `POD.CONTAINER`.
    processes: Mutex<HashMap<String, u32>>,
}

struct Log {
    path: PathBuf,
    /// How many bytes had been written by each time.
    lengths: Vec<(Timestamp, usize)>,
}

impl Logs {
    pub(super) fn kept_in(folder: &Path) -> Self {
        Self { folder: folder.into(), of_pods: Mutex::default(), processes: Mutex::default() }
    }

    pub(super) fn create(&self, meta: &Value) -> NamedTempFile {
        self.file(key(meta))
    }

    /// The log of any container but the main one, which the API server cannot ask for.
    pub(super) fn create_beside(&self, meta: &Value, container: &str) -> NamedTempFile {
        self.file(format!("{}.{container}", key(meta)))
    }

    fn file(&self, name: String) -> NamedTempFile {
        let prefix = format!("{}.", name.replace('/', "."));
        let mut builder = tempfile::Builder::new();
        let file =
            builder.prefix(&prefix).suffix(".log").disable_cleanup(true).tempfile_in(&self.folder).unwrap();
        self.of_pods.lock().insert(name, Log { path: file.path().into(), lengths: Vec::new() });
        file
    }

    /// Lines carry no time, so they are dated by when they were first seen.
    pub(super) fn note_length(&self, meta: &Value) {
        if let Some(log) = self.of_pods.lock().get_mut(&key(meta)) {
            let length = fs::metadata(&log.path).unwrap().len() as usize;
            if log.lengths.last().is_none_or(|&(_, last)| last != length) {
                log.lengths.push((Timestamp::now(), length));
            }
        }
    }

    pub(super) fn log_error(&self, error: &str) {
        let file = fs::File::options().create(true).append(true).open(self.folder.join("kubelet.log"));
        writeln!(file.unwrap(), "{} {error}", Timestamp::now()).unwrap();
    }

    pub(super) fn note_process(&self, meta: &Value, container: &str, id: u32) {
        self.processes.lock().insert(format!("{}.{container}", text(&meta["name"])), id);
    }

    pub(super) fn process(&self, container: &str) -> u32 {
        self.processes.lock()[container]
    }

    pub(super) fn of_any_namespace(&self, pod: &str) -> String {
        let logs = self.of_pods.lock();
        let log = logs.iter().find(|(key, _)| key.split_once('/').is_some_and(|(_, name)| name == pod));
        log.and_then(|(_, log)| fs::read_to_string(&log.path).ok()).unwrap_or_default()
    }

    /// For `/containerLogs/NAMESPACE/POD/CONTAINER`, with or without `sinceTime`.
    pub(super) fn answer(&self, pod: &str, uri: &Uri) -> http::Result<Response<Full<Bytes>>> {
        let logs = self.of_pods.lock();
        let Some(log) = logs.get(pod) else {
            return Response::builder().status(404).body(Full::default());
        };
        let since = uri.query().and_then(|all| all.split('&').find_map(|one| one.strip_prefix("sinceTime=")));
        let since: Timestamp = since
            .map_or(Timestamp::MIN, |time| percent_decode_str(time).decode_utf8_lossy().parse().unwrap());
        let older = log.lengths.iter().rfind(|(at, _)| *at < since).map_or(0, |&(_, length)| length);
        Response::builder().body(Bytes::from(fs::read(&log.path).unwrap()).slice(older..).into())
    }
}
