//! Finds the few services of a large file that an edit has touched, so that only their lines need parsing.

/// A smaller file is parsed whole in a few milliseconds.
pub(crate) const LARGE_BYTES: usize = 64 << 10;

/// The touched services before and after, each as a file of its own in which they keep their line numbers. `None`
/// if the edit may mean something else in the whole file.
pub(crate) fn edited_services(old: &str, new: &str) -> Option<[String; 2]> {
    let head = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let ends = old.as_bytes()[head..].iter().rev().zip(new.as_bytes()[head..].iter().rev());
    let tail = ends.take_while(|(a, b)| a == b).count();

    // An edit at the start of a line may continue the service before it, so that is taken too.
    let before = &old[..old.as_bytes()[..head].iter().rposition(|&byte| byte == b'\n')? + 1];
    let (mut start, mut offset) = (None, before.len());
    let mut column = usize::MAX;
    for line in before.split_inclusive('\n').rev() {
        offset -= line.len();
        match indentation(line) {
            Some(0) if line.trim_end() == "services:" => break,
            Some(0) => return None,
            Some(own) if own < column => (column, start) = (own, Some(offset)),
            _ => {}
        }
    }
    let start = start.filter(|_| before[offset..].starts_with("services:"))?;

    let mut lines = old.as_bytes()[old.len() - tail..].split_inclusive(|&byte| byte == b'\n');
    let rest_of_line = lines.next().unwrap_or_default().len();
    let is_inside =
        |line: &&[u8]| str::from_utf8(line).ok().and_then(indentation).is_none_or(|own| own > column);
    let kept = tail - rest_of_line - lines.take_while(is_inside).map(<[u8]>::len).sum::<usize>();

    let blank_lines = "\n".repeat(old[..start].matches('\n').count() - 1);
    let as_file = |text: &str| {
        let block = text.get(start..text.len() - kept)?;
        let mut indents = block.split(['\n', '\r']).filter_map(indentation);
        // An anchor may have aliases elsewhere.
        let stands_apart =
            block.len() < LARGE_BYTES && indents.all(|own| own >= column) && !block.contains('&');
        stands_apart.then(|| format!("services:\n{blank_lines}{block}"))
    };
    Some([as_file(old)?, as_file(new)?])
}

/// `None` for a blank line or a comment.
fn indentation(line: &str) -> Option<usize> {
    let text = line.trim_start_matches(' ');
    let is_blank = text.trim_ascii().is_empty() || text.starts_with('#');
    (!is_blank).then_some(line.len() - text.len())
}
