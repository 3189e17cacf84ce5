//! Small files of text, as editors save them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// For a token or a PEM file, in UTF-8 or in what its byte order mark says.
pub fn read_small_file(path: impl AsRef<Path>) -> io::Result<String> {
    const MAX_BYTES: usize = 16 << 20;
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
        return Err(io::Error::other("it is over the limit of 16 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
