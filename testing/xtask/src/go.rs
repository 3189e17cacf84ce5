//! The Go toolchain, and the peers that are built with it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::environment;
use crate::shell::{on_path, output, own_or, root, run};

/// The oldest Go that grpc-go and Istio accept.
const OLDEST: (u32, u32) = (1, 26);
const PINNED: &[&str] = &["go-nocgo=1.26.3"];
/// Envoy's generated validators are much of the build, and the peers call none.
pub(crate) const TAGS: &str = "disable_pgv";

pub(crate) struct Go(PathBuf);

impl Go {
    pub(crate) fn find() -> Result<Self> {
        let program = own_or("STEERWAY_TEST_GO", || {
            if let Some(go) = on_path("go").map(Self)
                && is_new_enough(&output(go.command().arg("version"))?)
            {
                return Ok(go.0);
            }
            Ok(environment::conda("go", PINNED)?.join("go"))
        });
        program.map(Self)
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        // A `GOROOT` may belong to another toolchain than this one.
        command.env_remove("GOROOT").envs([
            ("CGO_ENABLED", "0"),
            ("GOTOOLCHAIN", "local"),
            ("GOWORK", "off"),
        ]);
        command
    }

    /// Builds one package of a module. Go's own cache makes that quick when nothing has changed.
    pub(crate) fn build(&self, module: &Path, package: &str, tags: &str, program: &Path) -> Result<()> {
        let flags = ["build", "-tags", tags, "-buildvcs=false", "-ldflags=-s -w", "-o"];
        run(self.command().current_dir(module).args(flags).arg(program).arg(format!("./{package}")))
    }

    /// Builds one package of `MODULE@VERSION`.
    pub(crate) fn build_published(
        &self,
        module: &str,
        package: &str,
        tags: &str,
        program: &Path,
    ) -> Result<()> {
        // Built in its own folder, it gets the dependencies that its own `go.sum` pins.
        let source = download(&mut self.command(), module)?;
        self.build(&source, package, tags, program)
    }
}

fn module() -> PathBuf {
    root().join("testing/testkit/go")
}

/// Builds a program of `testing/testkit/go` and returns its path.
pub(crate) fn peer(name: &str) -> Result<PathBuf> {
    let program = environment::home("go-programs")?.join(name);
    Go::find()?.build(&module(), name, TAGS, &program)?;
    Ok(program)
}

/// The folder of a module that `testing/testkit/go` requires, or of `MODULE@VERSION`.
pub(crate) fn source(name: &str) -> Result<PathBuf> {
    download(Go::find()?.command().current_dir(module()), name)
}

/// Fetches a module into Go's cache, and returns its folder there.
fn download(go: &mut Command, module: &str) -> Result<PathBuf> {
    let found: serde_json::Value =
        serde_json::from_str(&output(go.args(["mod", "download", "-json", module]))?)?;
    Ok(found["Dir"].as_str().with_context(|| format!("Go named no folder for {module}"))?.into())
}

/// Builds a package of a module that `testing/testkit/go` requires, with `build` or with `test -c`.
pub(crate) fn foreign(verb: &[&str], package: &str, name: &str) -> Result<PathBuf> {
    foreign_in(&module(), verb, TAGS, package, name)
}

/// Builds a package with the dependencies that the module in `folder` pins.
pub(crate) fn foreign_in(
    folder: &Path,
    verb: &[&str],
    tags: &str,
    package: &str,
    name: &str,
) -> Result<PathBuf> {
    // Kubernetes' client is most of the build, and need not be fast. The rest is shared with the peers.
    let unoptimised = ["k8s.io", "sigs.k8s.io"].map(|root| format!("-gcflags={root}/...=-N -l -dwarf=false"));
    let program = environment::home("go-programs")?.join(name);
    let mut go = Go::find()?.command();
    go.current_dir(folder).args(verb).args(["-tags", tags, "-buildvcs=false", "-ldflags=-s -w"]);
    run(go.args(unoptimised).arg("-o").arg(&program).arg(package))?;
    Ok(program)
}

pub(crate) fn lint() -> Result<()> {
    let go = Go::find()?;
    let toolchain = PathBuf::from(output(go.command().args(["env", "GOROOT"]))?.trim());
    let gofmt = [toolchain.join("bin/gofmt"), go.0.with_file_name("gofmt")].into_iter().find(|p| p.is_file());
    let untidy = output(Command::new(gofmt.context("Go came without gofmt")?).arg("-l").arg(module()))?;
    ensure!(untidy.is_empty(), "run `gofmt -w` on:\n{untidy}");
    run(go.command().current_dir(module()).args(["vet", "-tags", TAGS, "./..."]))
}

/// Reads what `go version` prints. A version that cannot be read counts as too old.
fn is_new_enough(banner: &str) -> bool {
    let mut numbers = banner.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    numbers.next().zip(numbers.next()).is_some_and(|version| version >= OLDEST)
}

#[cfg(test)]
mod tests {
    use super::is_new_enough;

    #[test]
    fn versions_are_compared_as_numbers() {
        assert!(is_new_enough("go version go1.26.0 linux/amd64"));
        assert!(is_new_enough("go version go1.100rc1 linux/amd64"));
        assert!(!is_new_enough("go version go1.9.7 linux/amd64"));
        assert!(!is_new_enough("go version unknown"));
    }
}
