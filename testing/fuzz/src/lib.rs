//! The targets of `cargo xtask fuzz`. A panic is a finding, and `findings/TARGET` keeps the inputs that made one.
#![expect(clippy::unwrap_used, reason = "a panic is how a target fails")]

mod messages;
mod seeds;
mod sources;
mod texts;

use std::path::PathBuf;
use std::sync::LazyLock;

struct Target {
    name: &'static str,
    run: fn(&[u8]),
    seeds: fn() -> Vec<Vec<u8>>,
}

const TARGETS: [Target; 9] = [
    Target { name: "admission", run: messages::admission, seeds: seeds::pods },
    Target { name: "annotations", run: sources::annotations, seeds: seeds::annotations },
    Target { name: "consul", run: messages::consul, seeds: seeds::instances },
    Target { name: "files", run: sources::files, seeds: seeds::files },
    Target { name: "guard-files", run: sources::guard_files, seeds: seeds::guard_files },
    Target { name: "manifests", run: sources::manifests, seeds: seeds::manifests },
    Target { name: "regex", run: texts::regex, seeds: seeds::regexes },
    Target { name: "texts", run: texts::others, seeds: seeds::texts },
    Target { name: "wire", run: messages::wire, seeds: seeds::resources },
];

static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("STEERWAY_FUZZ_TARGET").unwrap();
    TARGETS.iter().find(|target| target.name == name).unwrap()
});

libfuzzer_sys::fuzz_target!(
    init: {
        if let Some(corpus) = std::env::args_os().nth(1).map(PathBuf::from).filter(|path| path.is_dir()) {
            for (index, seed) in (CHOSEN.seeds)().iter().enumerate() {
                std::fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
            }
        }
    },
    |input: &[u8]| (CHOSEN.run)(input)
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_passes_its_findings_and_its_first_seed() {
        let mut findings = 0;
        for Target { name, run, seeds } in TARGETS {
            run(&seeds()[0]);
            for (path, input) in seeds::files_below(&format!("testing/fuzz/findings/{name}")) {
                assert!(std::panic::catch_unwind(|| run(&input)).is_ok(), "{path:?} fails again");
                findings += 1;
            }
        }
        assert_eq!(findings, seeds::files_below("testing/fuzz/findings").count());
    }
}
