//! Orders the results of a search.

/// The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchRank {
    Exact,
    ExactInOtherCase,
    Prefix,
    Substring,
}

/// Text that is looked for in any letter case.
pub(super) struct Search {
    text: String,
    lower_case: String,
}

impl Search {
    pub(super) fn new(text: &str) -> Self {
        Self { text: text.into(), lower_case: text.to_lowercase() }
    }

    /// `None` if the field does not contain the text.
    pub(super) fn rank(&self, field: &str) -> Option<MatchRank> {
        let lower_case = field.to_lowercase();
        match lower_case.find(&self.lower_case)? {
            0 if field == self.text => Some(MatchRank::Exact),
            0 if lower_case == self.lower_case => Some(MatchRank::ExactInOtherCase),
            0 => Some(MatchRank::Prefix),
            _ => Some(MatchRank::Substring),
        }
    }

    /// The best match among a client's fields. Of two equal matches, that of the earlier field wins.
    pub(super) fn rank_client(&self, fields: [&str; 5]) -> Option<(MatchRank, usize)> {
        fields.iter().enumerate().filter_map(|(index, field)| Some((self.rank(field)?, index))).min()
    }
}
