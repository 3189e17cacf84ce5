//! Lists and reads the files of `--manifests`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use steerway_model::config::{Diagnostic, FileSpan};
use walkdir::WalkDir;

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_TOTAL_BYTES: usize = 128 << 20;
const STDIN: &str = "-";

pub(super) struct InputFile {
    pub(super) path: PathBuf,
    pub(super) content: String,
    /// It was found in a folder, where other YAML is to be expected.
    pub(super) is_in_folder: bool,
}

pub(super) fn shown_name(path: &Path) -> &Path {
    if path == Path::new(STDIN) { Path::new("<stdin>") } else { path }
}

/// The files come in the order of `paths`, and by name within a folder.
pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<InputFile>, Vec<Diagnostic>> {
    let mut files = Vec::new();
    let mut errors = Vec::new();
    let mut total = 0;
    let mut add = |path: &Path, content: io::Result<String>, is_in_folder| match content {
        _ if total > MAX_TOTAL_BYTES => {}
        Ok(content) => {
            total += content.len();
            if total > MAX_TOTAL_BYTES {
                let problem = format!(
                    "with this file, the manifests are over the limit of {} MiB",
                    MAX_TOTAL_BYTES >> 20
                );
                let fix = "give only those of routing, such as Ingresses, routes and Services";
                errors.push(Diagnostic::error(FileSpan::whole_file(path), problem, fix));
            }
            files.push(InputFile { path: path.into(), content, is_in_folder });
        }
        Err(cause) => errors.push(Diagnostic::error(
            FileSpan::whole_file(path),
            format!("cannot read this: {cause}"),
            "point to a readable folder, or to a file saved as UTF-8",
        )),
    };
    for path in paths {
        if path == Path::new(STDIN) {
            add(shown_name(path), read_text(io::stdin().lock()), false);
        } else if path.is_dir() {
            let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
                match entry {
                    Ok(entry) if entry.file_type().is_file() && has_manifest_extension(entry.path()) => {
                        add(entry.path(), File::open(entry.path()).and_then(read_text), true);
                    }
                    Ok(_) => {}
                    // A link to a folder above it leads to files that are read anyway.
                    Err(error) if error.loop_ancestor().is_some() => {}
                    Err(error) => {
                        let unreadable = error.path().unwrap_or(path).to_owned();
                        add(&unreadable, Err(error.into()), true);
                    }
                }
            }
        } else {
            // This may be a pipe, as with `<(helm template .)`.
            add(path, File::open(path).and_then(read_text), false);
        }
    }
    if errors.is_empty() { Ok(files) } else { Err(errors) }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_manifest_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub(crate) fn read_text(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB for one file",
            MAX_FILE_BYTES >> 20
        )));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text")),
    }
}
