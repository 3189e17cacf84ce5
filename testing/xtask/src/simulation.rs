//! The simulation, and the proof that it can fail.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, output, root, run, target_dir};

/// What CI runs, and where each incident must show.
const QUICK_SEEDS: &str = "--seeds=200";

/// A bug that an invariant must catch, as edits of our source.
struct Incident {
    name: &'static str,
    /// A file under `crates`, a text that is there once, and what takes its place.
    edits: &'static [(&'static str, &'static str, &'static str)],
}

const INCIDENTS: &[Incident] = &[
    Incident {
        name: "stale endpoints: nothing notices a half-open connection",
        edits: &[(
            "steerway-net/src/liveness.rs",
            "None if now < self.probe_due => (Liveness::Alive, self.probe_due),",
            "None if !dead_after.is_zero() => (Liveness::Alive, now + dead_after),",
        )],
    },
    Incident {
        name: "locked out: every server is verified against the first one's address",
        edits: &[("steerway-net/src/tls.rs", "|| target.host()", "|| target.host()[..7].to_owned() + \"1\"")],
    },
    Incident {
        name: "never starts: a service with no endpoints gets no answer",
        edits: &[
            (
                "steerway-translate/src/xds/endpoints.rs",
                "if !is_new && (is_pending",
                "if service.endpoints.is_empty() || !is_new && (is_pending",
            ),
            ("steerway-server/src/store/set.rs", "*resource_type == ResourceType::ENDPOINTS || ", ""),
        ],
    },
    Incident {
        name: "a bad change: a restart forgets what has halted",
        edits: &[(
            "steerway/src/rollout/control.rs",
            "self.store.load(has_rollouts).await? {",
            "self.store.load(has_rollouts).await?.drain(..0) {",
        )],
    },
    Incident {
        name: "guards: a route that is ahead of its guard lets everyone through",
        edits: &[
            (
                "steerway-policy/src/filters.rs",
                "let unknown = run(&abort(503));",
                "let unknown = matcher::skip();",
            ),
            (
                "steerway-server/src/protocol/filter_readiness.rs",
                "_ if !is_pending =>",
                "_ if !is_pending || !limit.is_zero() =>",
            ),
        ],
    },
    Incident {
        name: "identities: a token for another audience is accepted",
        edits: &[(
            "steerway-kubernetes/src/mesh/token_review.rs",
            "!= true || !has_audience",
            "!= true && !has_audience",
        )],
    },
    Incident {
        name: "sources: a watch whose history is gone never lists again",
        edits: &[(
            "steerway-kubernetes/src/watch/mod.rs",
            "if error.has_code(410)",
            "if error.has_code(499)",
        )],
    },
    Incident {
        name: "load: a report is counted twice",
        edits: &[("steerway/src/load/table.rs", "*total += counts;", "*total += counts; *total += counts;")],
    },
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The seeds that CI runs, in the build of the tests
    #[arg(long)]
    quick: bool,
    /// Put each of eight bugs into a copy of the source, and see it caught; or those whose names start so
    #[arg(long, conflicts_with = "quick", value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    incidents: Option<String>,
    /// `--seeds N`, `--from N`, or `--seed N` to replay one
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<String>,
}

pub(crate) fn simulate(Args { quick, incidents, mut rest }: Args) -> Result<()> {
    if let Some(start) = incidents {
        let chosen: Vec<_> = INCIDENTS.iter().filter(|incident| incident.name.starts_with(&start)).collect();
        ensure!(!chosen.is_empty(), "no incident's name starts with `{start}`");
        return chosen.into_iter().try_for_each(Incident::reproduce);
    }
    // With the examples, the dependencies get the tests' features, and so the tests' build is reused.
    let (build, folder) = match quick {
        true => (["--workspace", "--bins", "--examples"], "debug"),
        false => (["--profile=simulation", "--package", "simulation"], "simulation"),
    };
    if quick && rest.is_empty() {
        rest.push(QUICK_SEEDS.into());
    }
    run(cargo().args(["build", "--locked"]).args(build))?;
    run(Command::new(target_dir()?.join(folder).join("simulation")).args(rest))
}

impl Incident {
    fn edited(&self, tree: &Path) -> Result<Vec<(std::path::PathBuf, String)>> {
        let edit = |(file, old, new): &(&str, &str, &str)| {
            let path = tree.join("crates").join(file);
            let text = fs::read_to_string(&path)?;
            ensure!(
                text.matches(old).count() == 1,
                "{file} has changed: rewrite the incident `{}`",
                self.name
            );
            Ok((path, text.replace(old, new)))
        };
        self.edits.iter().map(edit).collect()
    }

    fn reproduce(&self) -> Result<()> {
        eprintln!("Putting back {}", self.name);
        let home = target_dir()?.join("incidents");
        let copy = home.join("source");
        let listed =
            output(Command::new("git").current_dir(root()).args(["ls-files", "-co", "--exclude-standard"]))?;
        for file in listed.lines().filter(|file| root().join(file).is_file()) {
            let content = fs::read(root().join(file))?;
            let path = copy.join(file);
            // An unchanged file keeps its time, and need not be built again.
            if fs::read(&path).ok().as_ref() != Some(&content) {
                fs::create_dir_all(path.parent().context("a file has no folder")?)?;
                fs::write(path, content)?;
            }
        }
        self.edited(&copy)?.into_iter().try_for_each(|(path, text)| fs::write(path, text))?;
        let build = ["build", "--locked", "--quiet", "--package", "simulation", "--target-dir"];
        run(cargo().current_dir(&copy).args(build).arg(&home))?;

        let printed = Command::new(home.join("debug/simulation"))
            .args([QUICK_SEEDS, "--max-failures=1"])
            .output()?
            .stdout;
        let printed = String::from_utf8_lossy(&printed);
        let first = printed.lines().find(|line| line.starts_with("seed "));
        println!("caught by {}", first.with_context(|| format!("the simulation has missed it:\n{printed}"))?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_incident_still_fits_the_source() {
        for incident in INCIDENTS {
            assert_eq!(incident.edited(&root()).unwrap().len(), incident.edits.len());
        }
    }
}
