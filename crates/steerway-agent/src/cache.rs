//! The last configuration that each local client accepted, on disk.
//!
//! A file is a line of text that gives the format, a checksum of 16 bytes, and a [`CacheSnapshot`] in protobuf.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use prost::Message;
use steerway_runtime::files;
use steerway_server::internal::{NodeRef, RequestRef};
use steerway_util::envoy_version::{ENVOY_WITH_VHDS, envoy_version};
use steerway_util::keys::encodes_a_key;
use steerway_xds::ResourceType;
use steerway_xds::internal::{EXTENSION_CONFIG, HOST_TABLE, WireFields, put_bytes, put_header};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::keys::placeholder_entry;
use crate::wire::EncodedResource;

const MAGIC: &[u8] = b"steerway agent cache, format ";
const FORMAT: &[u8] = b"1\n";
const EXTENSION: &str = "cache";
/// The extension for clients that may have no keys. Their files must not replace or evict the others'.
const KEYLESS: &str = "keyless";
const DAMAGED: &str = "damaged";
const MAX_BYTES: u64 = 1 << 30;
/// Node ids often hold a Pod's name, so files would pile up. The oldest are deleted.
const MAX_FILES: usize = 256;

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub(crate) struct CacheSnapshot {
    /// Seconds since 1970.
    #[prost(uint64, tag = "1")]
    saved: u64,
    #[prost(message, repeated, tag = "2")]
    pub(crate) types: Vec<CachedType>,
    /// Resources with private keys were left out.
    #[prost(bool, tag = "3")]
    pub(crate) lacks_keys: bool,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub(crate) struct CachedType {
    #[prost(string, tag = "1")]
    pub(crate) type_url: String,
    /// Elements of a response's `resources`, in the client's variant.
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub(crate) entries: Vec<Bytes>,
}

/// Leaves out the content, which may hold private keys.
impl std::fmt::Debug for CacheSnapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("saved", &self.saved).finish_non_exhaustive()
    }
}

impl CacheSnapshot {
    pub(crate) fn new(types: Vec<CachedType>) -> Self {
        Self { saved: now(), types, lacks_keys: false }
    }

    pub(crate) fn get(&self, type_url: &str) -> Option<&CachedType> {
        self.types.iter().find(|cached| cached.type_url == type_url)
    }

    /// An Envoy that has been downgraded would start with no virtual hosts.
    pub(crate) fn suits(&self, node: &[u8]) -> bool {
        let suits = self.get(HOST_TABLE.url()).is_none() || envoy_version(node) >= ENVOY_WITH_VHDS;
        if !suits {
            tracing::warn!("the cache is for a newer Envoy, so this one waits for a server");
        }
        suits
    }

    pub(crate) fn has_listeners(&self) -> bool {
        self.get(ResourceType::LISTENER.url()).is_some()
    }

    pub(crate) fn age(&self) -> Duration {
        Duration::from_secs(now().saturating_sub(self.saved))
    }

    /// Encodes it piece by piece. A whole copy would raise the agent's peak memory by the size of the configuration.
    fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&Self { types: Vec::new(), ..*self }.encode_to_vec())?;
        let mut piece = Vec::new();
        for cached in &self.types {
            piece.clear();
            put_header(&mut piece, 2, cached.encoded_len());
            piece.extend(
                CachedType { type_url: cached.type_url.clone(), entries: Vec::new() }.encode_to_vec(),
            );
            out.write_all(&piece)?;
            for entry in &cached.entries {
                piece.clear();
                put_bytes(&mut piece, 2, entry);
                out.write_all(&piece)?;
            }
        }
        Ok(())
    }

    /// In SotW an entry is an `Any`, which begins with a type URL.
    fn is_delta(&self) -> bool {
        let first = self.types.iter().flat_map(|cached| &cached.entries).next();
        first.is_some_and(|entry| {
            !WireFields(entry).get(1).is_ok_and(|start| start.starts_with(b"type.googleapis.com/"))
        })
    }

    fn drop_keys(&mut self, delta: bool) {
        for cached in &mut self.types {
            let has_key = |encoded: &mut Bytes| {
                let content = EncodedResource::decode(encoded, delta).ok().and_then(|entry| entry.content);
                encodes_a_key(&cached.type_url, content.unwrap_or_default())
            };
            let dropped: Vec<_> = cached.entries.extract_if(.., has_key).collect();
            self.lacks_keys |= !dropped.is_empty();
            // Every HTTP listener waits for the filters of policies, also one whose routes need no secret.
            if cached.type_url == EXTENSION_CONFIG.url() {
                let names = dropped
                    .iter()
                    .filter_map(|encoded| Some(EncodedResource::decode(encoded, delta).ok()?.name));
                cached.entries.extend(
                    names
                        .filter_map(|name| placeholder_entry(&cached.type_url, name, delta))
                        .map(Bytes::from),
                );
            }
        }
    }
}

fn has_extension(name: &str, wanted: &str) -> bool {
    name.split_once('.').is_some_and(|(key, extension)| key.len() == 32 && extension == wanted)
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[derive(Debug, Clone)]
pub struct DiskCache {
    folder: PathBuf,
    keeps_keys: bool,
}

/// The file of one node in one variant. Its methods block.
#[derive(Debug, Clone)]
pub(crate) struct CacheFile {
    cache: DiskCache,
    path: PathBuf,
    delta: bool,
}

impl DiskCache {
    pub fn open(folder: PathBuf, keeps_keys: bool) -> Result<Self> {
        let failed =
            || format!("cannot write in --cache-dir {folder:?}; choose a folder that this user owns");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).with_context(failed)?;
        tempfile::tempfile_in(&folder).with_context(failed)?;
        let cache = Self { folder, keeps_keys };
        // Deletes the temporary files of a killed agent. Another agent's write in progress fails once, and is retried.
        cache.files(|name| name.starts_with(files::UNFINISHED))?.iter().try_for_each(fs::remove_file)?;
        if !keeps_keys {
            cache.remove_keys().context("cannot take the private keys out of the cache")?;
        }
        Ok(cache)
    }

    /// Removes the keys from files that were written before `--cache-without-keys` was set.
    fn remove_keys(&self) -> Result<()> {
        for path in self.snapshots()? {
            let file = CacheFile { cache: self.clone(), path, delta: false };
            if let Some(snapshot) = file.read_or_set_aside() {
                CacheFile { delta: snapshot.is_delta(), ..file }.save(snapshot)?;
            }
        }
        Ok(self.files(|name| has_extension(name, DAMAGED))?.iter().try_for_each(fs::remove_file)?)
    }

    /// gRPC opens a stream for each target under one node, so its first request tells them apart.
    pub(crate) fn file_for(&self, node: &NodeRef<'_>, first: &RequestRef<'_>, delta: bool) -> CacheFile {
        let target = match first.names.iter().min() {
            Some(name) if *name != "*" && node.user_agent_name != "envoy" => Some(name),
            _ => None,
        };
        let mut key = vec![delta.into()];
        for part in [node.id, node.cluster, node.user_agent_name].iter().chain(target) {
            put_bytes(&mut key, 1, part.as_bytes());
        }
        CacheFile {
            cache: self.clone(),
            path: self.folder.join(format!("{:032x}.{EXTENSION}", xxh3_128(&key))),
            delta,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        let usable = self.files(|name| has_extension(name, EXTENSION) || has_extension(name, KEYLESS));
        !usable.is_ok_and(|files| !files.is_empty())
    }

    fn snapshots(&self) -> io::Result<Vec<PathBuf>> {
        self.files(|name| has_extension(name, EXTENSION))
    }

    fn files(&self, is_wanted: impl Fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.folder)?.collect::<io::Result<Vec<_>>>()?;
        Ok(entries
            .iter()
            .filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted))
            .map(fs::DirEntry::path)
            .collect())
    }

    fn prune(&self) -> io::Result<()> {
        for extensions in [&[EXTENSION, DAMAGED][..], &[KEYLESS]] {
            let mut files = self.files(|name| extensions.iter().any(|wanted| has_extension(name, wanted)))?;
            let excess = files.len().saturating_sub(MAX_FILES);
            files.sort_by_cached_key(|path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok());
            files[..excess].iter().try_for_each(fs::remove_file)?;
        }
        Ok(())
    }
}

impl CacheFile {
    /// The same node's file for a client that may have no keys.
    pub(crate) fn into_keyless(self) -> Self {
        let cache = DiskCache { keeps_keys: false, ..self.cache };
        Self { cache, path: self.path.with_extension(KEYLESS), ..self }
    }

    pub(crate) fn load(&self) -> Option<CacheSnapshot> {
        // A keyless client that has no file yet starts from the node's usual file, without its keys.
        let usual = Self { path: self.path.with_extension(EXTENSION), ..self.clone() };
        let mut snapshot = if self.path.exists() { self } else { &usual }.read_or_set_aside()?;
        if !self.cache.keeps_keys {
            snapshot.drop_keys(self.delta);
        }
        Some(snapshot)
    }

    fn read_or_set_aside(&self) -> Option<CacheSnapshot> {
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            other => other,
        };
        let cause = match file.map_err(Into::into).and_then(read) {
            Ok(snapshot) => return Some(snapshot),
            // A transient error, such as a lack of file descriptors, says nothing about the file.
            Err(cause) if cause.downcast_ref().is_some_and(is_transient) => {
                tracing::error!(file = ?self.path, %cause, "the cache cannot be read now, so it is not used");
                return None;
            }
            Err(cause) => format!("{cause:#}"),
        };
        let aside = self.path.with_extension(DAMAGED);
        match fs::rename(&self.path, &aside) {
            Ok(()) => {
                tracing::error!(file = ?aside, cause, "the cache is damaged, so it is set aside and not used")
            }
            Err(error) => {
                tracing::error!(file = ?self.path, cause, %error, "the cache is damaged and not used, and cannot be set aside")
            }
        }
        None
    }

    /// Replaces the file atomically.
    pub(crate) fn save(&self, mut snapshot: CacheSnapshot) -> Result<()> {
        if !self.cache.keeps_keys {
            snapshot.drop_keys(self.delta);
        }
        let mut checksum = Xxh3::new();
        snapshot.write_to(&mut checksum)?;
        let is_new = !self.path.exists();
        let written = files::replace(&self.path, |file| {
            let mut writer = BufWriter::new(file);
            writer.write_all(&[MAGIC, FORMAT, &checksum.digest128().to_le_bytes()].concat())?;
            snapshot.write_to(&mut writer)?;
            writer.flush()
        });
        let pruned = written.and_then(|()| if is_new { self.cache.prune() } else { Ok(()) });
        pruned.with_context(|| format!("cannot write {:?}", self.path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

fn is_transient(error: &io::Error) -> bool {
    !matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::IsADirectory)
}

fn read(file: File) -> Result<CacheSnapshot> {
    let metadata = file.metadata()?;
    // The checksum guards against accidents, not against other users who can write in the folder.
    let user = rustix::process::geteuid().as_raw();
    ensure!(metadata.uid() == user, "it belongs to user {}, and the agent runs as {user}", metadata.uid());
    ensure!(metadata.len() <= MAX_BYTES, "it is over the limit of {MAX_BYTES} bytes");
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let versioned = bytes.strip_prefix(MAGIC).context("it has no cache header")?;
    let Some(rest) = versioned.strip_prefix(FORMAT) else {
        bail!("its format is not 1; was it written by a newer Steerway?")
    };
    let (checksum, body) = rest.split_first_chunk().context("it is truncated")?;
    ensure!(u128::from_le_bytes(*checksum) == xxh3_128(body), "its checksum does not match");
    Ok(CacheSnapshot::decode(body)?)
}

#[cfg(test)]
mod tests {
    use envoy_types::pb::envoy::config::core::v3::{BuildVersion, Node, node::UserAgentVersionType};
    use envoy_types::pb::envoy::r#type::v3::SemanticVersion;

    use super::*;

    #[test]
    fn virtual_hosts_suit_only_an_envoy_that_takes_them() {
        let node = |minor_number| {
            let version = Some(SemanticVersion { major_number: 1, minor_number, patch: 0 });
            let build = UserAgentVersionType::UserAgentBuildVersion(BuildVersion { version, metadata: None });
            Node { user_agent_version_type: Some(build), ..Default::default() }.encode_to_vec()
        };
        let suits = |resource_type: ResourceType| {
            let types = vec![CachedType { type_url: resource_type.url().into(), entries: Vec::new() }];
            [36, 40].map(|minor| CacheSnapshot::new(types.clone()).suits(&node(minor)))
        };
        assert_eq!(suits(ResourceType::ROUTES), [true, true]);
        assert_eq!(suits(HOST_TABLE), [false, true]);
    }
}
