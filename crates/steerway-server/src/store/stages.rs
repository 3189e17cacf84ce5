//! The layers that stand in for another during a rollout. A client may be moved among them while it is away.

/// No rollout has more.
pub const MAX_STAGES: u8 = 8;

const START: &str = "(stage ";
const END: &str = ") ";

/// Starts the names of the layers of one stage. A client chooses the end of such a name, and must not reach another
/// proxy's stage by it.
pub fn stage_prefix(stage: u8) -> String {
    format!("{START}{stage}{END}")
}

/// The names of the same layer in all other stages, and outside them.
pub(super) fn in_other_stages(layer: &str) -> impl Iterator<Item = String> {
    let base =
        layer.strip_prefix(START).and_then(|rest| rest.split_once(END)).map_or(layer, |(_, base)| base);
    let staged = (0..MAX_STAGES).map(move |stage| stage_prefix(stage) + base);
    staged.chain([base.to_owned()]).filter(move |other| other != layer)
}
