//! The source that reads files and folders. `docs/files.md` describes the format. This is not public API.

mod disk;
mod edited_lines;
mod file;
mod file_set;
mod format;
mod hashes;
mod merge;
mod publisher;
mod single_file;
mod source;
mod watch;

pub use self::file_set::{FileSet, LoadOutcome};
pub use self::format::{SHADOWED_SERVER_NAME, schema};
pub use self::single_file::SingleFileEdit;
pub use self::source::{FileSource, KIND, Trigger};
