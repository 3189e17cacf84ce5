//! Orders the results of a search.

/// The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchRank {
    Exact,
    Prefix,
    Substring,
}

/// `search` must be in lower case. `None` if the text does not contain it.
pub(super) fn rank(text: &str, search: &str) -> Option<MatchRank> {
    let text = text.to_lowercase();
    match text.find(search)? {
        0 if text.len() == search.len() => Some(MatchRank::Exact),
        0 => Some(MatchRank::Prefix),
        _ => Some(MatchRank::Substring),
    }
}

/// The best match among a client's fields. Of two equal matches, that of the earlier field wins.
pub(super) fn rank_client(fields: [&str; 4], search: &str) -> Option<(MatchRank, usize)> {
    fields.iter().enumerate().filter_map(|(index, field)| Some((rank(field, search)?, index))).min()
}
