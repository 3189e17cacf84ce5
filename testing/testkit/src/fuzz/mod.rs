//! Seeded fuzzing: valid input, with mutations that know its format. `cargo xtask fuzz` runs it for longer.

mod messages;
mod protobuf;
mod text;

pub use fastrand::Rng;

pub use self::messages::{NAMES, TYPES, request, resource, response};
pub use self::protobuf::mutate_protobuf;
pub use self::text::{mutate_text, mutate_tree, tree_of};

/// Runs `usual` seeds, or as many times that as `STEERWAY_FUZZ_TIMES` says, or only `STEERWAY_FUZZ_SEED`.
pub fn run(usual: u64, mut round: impl FnMut(&mut Rng)) {
    struct SeedOnPanic(u64);

    impl Drop for SeedOnPanic {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("STEERWAY_FUZZ_SEED={} replays this", self.0);
            }
        }
    }

    for seed in seeds(usual) {
        let _report_seed = SeedOnPanic(seed);
        round(&mut Rng::with_seed(seed));
    }
}

pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let all = 0..usual * number("STEERWAY_FUZZ_TIMES").unwrap_or(1);
    number("STEERWAY_FUZZ_SEED").map_or(all, |seed| seed..seed + 1)
}

pub fn pick<'a, T>(random: &mut Rng, all: &'a [T]) -> &'a T {
    &all[random.usize(..all.len())]
}

/// Texts that parsers get wrong.
const ODD_TEXTS: &[&str] = &[
    "",
    " ",
    "*",
    "0",
    "-1",
    "1e400",
    "NaN",
    ".inf",
    "0.0000001",
    "65536",
    "4294967295",
    "4294967296",
    "18446744073709551615",
    "0s",
    "1ns",
    "999999999999y",
    "584000000000y",
    "é",
    "İ",
    "\u{1F600}",
    "\0",
    "\u{1b}[2J",
    "\u{9b}",
    "a\nb",
    ":",
    "::",
    "[::1]",
    "[::1]:0",
    "a:1",
    "*.",
    "*.*",
    "/",
    "//",
    "..",
    "%",
    "%s%s",
    "(",
    "\\",
    "unix:",
    "dns:///",
    "ipv4:,",
    "http://",
    "null",
    "true",
    "<<",
    "web",
    "@type",
];
