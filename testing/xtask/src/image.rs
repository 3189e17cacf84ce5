//! Builds the Containerfile with Buildah, and runs the chart from that image on a real kubelet.
//!
//! It pulls no image. Those that the Containerfile and the Pods name are put together from packages.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, output, root, run, target_dir};
use crate::{debian, environment, peers};

const CONDA: &[&str] = &["buildah=1.43.0", "coredns=1.8.4"];
/// Buildah wants to find Netavark even for a build without a network.
const CONTAINERD: &[&str] = &["containerd=1.6.20*", "netavark"];
/// For kube-proxy.
const NFTABLES: &[&str] = &[
    "nftables",
    "libnftables1",
    "libnftnl11",
    "libmnl0",
    "libjansson4",
    "libxtables12",
    "libedit2",
    "libgmp10",
];
/// What the build needs of Rust's image, besides Rust.
const BUILD_TOOLS: &[&str] = &[
    "gcc",
    "libc6-dev",
    "make",
    "bash",
    "dash",
    "coreutils",
    "diffutils",
    "findutils",
    "grep",
    "mawk",
    "sed",
];
/// The packages of `distroless/base-nossl-debian12`, on which Envoy's image is built, but for the CAs.
const DISTROLESS: &[&str] = &["base-files", "netbase", "tzdata", "libc6"];
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

struct Builder {
    /// Holds Buildah's storage, the build's `target`, and the images for the node.
    home: PathBuf,
    variables: Vec<(&'static str, PathBuf)>,
}

pub(crate) fn test(args: &[String]) -> Result<()> {
    ensure!(fs::metadata("/proc/self")?.uid() == 0, "containerd and the kubelet need root");
    let builder = Builder::new()?;
    // Those of earlier runs. The build's `target` stays.
    builder.buildah(&["rmi", "--all", "--force"])?;
    builder.rust()?;
    builder.envoy()?;
    builder.images_of_pods()?;
    run(cargo().args(["fetch", "--locked"]))?;
    // The tests build it too, but would show nothing for the minutes that the first build takes.
    run(builder.command("docker").args(["build", "--file=Containerfile", "."]).current_dir(root()))?;
    let mut test = cargo();
    test.args([
        "test",
        "--workspace",
        "--locked",
        "--test",
        "product",
        "--",
        "--ignored",
        "--test-threads=1",
    ]);
    let filter = if args.is_empty() { &["image::".to_owned()][..] } else { args };
    run(test.args(filter).envs(peers::install()?).envs(builder.variables))
}

impl Builder {
    fn new() -> Result<Self> {
        let home = target_dir()?.join("image");
        for folder in ["build", "archives"] {
            fs::create_dir_all(home.join(folder))?;
        }
        let conda = environment::conda("containers", CONDA)?;
        let packages = [CONTAINERD, NFTABLES].concat();
        let debian = environment::once("containerd", &packages, |home| debian::unpack(&packages, home))?;
        let sysroot = output(Command::new("rustc").arg("--print=sysroot").current_dir(root()))?;
        let variables = vec![
            ("STEERWAY_TEST_IMAGES", home.clone()),
            ("STEERWAY_TEST_CONTAINER_TOOLS", conda.with_file_name("")),
            ("STEERWAY_TEST_CONTAINERD", debian.with_file_name("usr")),
            ("STEERWAY_TEST_RUST", sysroot.trim().into()),
            ("STEERWAY_TEST_CARGO_HOME", std::env::var_os("CARGO_HOME").context("run this by cargo")?.into()),
        ];
        Ok(Self { home, variables })
    }

    /// One of the scripts in `testing/testkit/shell`.
    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(root().join("testing/testkit/shell").join(name));
        command.envs(self.variables.iter().cloned());
        command
    }

    fn buildah(&self, args: &[&str]) -> Result<String> {
        Ok(output(self.command("buildah").args(args))?.trim().into())
    }

    /// Makes an image of the files that `fill` puts into a folder. `settings` are for `buildah config`.
    fn assemble(&self, name: &str, settings: &[&str], fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        eprintln!("Putting the image {name} together");
        let container = self.buildah(&["from", "scratch"])?;
        let files = PathBuf::from(self.buildah(&["mount", &container])?);
        fill(&files)?;
        self.buildah(&[&["config", &format!("--env=PATH={PATH}")], settings, &[&container]].concat())?;
        // Equal files then give an equal image, on which the cached layers still hold.
        self.buildah(&["commit", "--rm", "--timestamp=0", &container, name]).map(drop)
    }

    /// The `docker` script mounts this machine's toolchain and crates into it.
    fn rust(&self) -> Result<()> {
        let tools = environment::once("image-build-tools", BUILD_TOOLS, |home| {
            debian::unpack_with_dependencies(BUILD_TOOLS, &home.join("bin"))
        })?;
        let path = format!("--env=PATH=/rust/bin:{PATH}");
        self.assemble(
            "test-rust",
            &[&path, "--env=CARGO_HOME=/cargo", "--env=CARGO_NET_OFFLINE=true"],
            |files| {
                copy_into(&tools, files)?;
                symlink("gcc", files.join("usr/bin/cc"))?;
                symlink("mawk", files.join("usr/bin/awk"))?;
                Ok(fs::create_dir_all(files.join("tmp"))?)
            },
        )
    }

    /// Like Envoy's distroless image, it has no shell, no libgcc and no OpenSSL.
    fn envoy(&self) -> Result<()> {
        let base = environment::once("image-distroless", DISTROLESS, |home| {
            debian::unpack(DISTROLESS, &home.join("bin"))
        })?;
        let launcher = peers::ENVOY.1()?;
        let find = ["-c", "import envoy; print(envoy.__path__[0], end='')"];
        let package = output(Command::new(launcher.with_file_name("python")).args(find))?;
        let settings = [
            "--user=65532",
            "--workingdir=/home/nonroot",
            "--env=SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt",
            r#"--entrypoint=["/usr/local/bin/envoy"]"#,
            "--cmd=-c /etc/envoy/envoy.yaml",
        ];
        self.assemble("test-envoy", &settings, |files| {
            copy_into(&base, files)?;
            install(&Path::new(&package).join("_bin/envoy"), &files.join("usr/local/bin/envoy"))?;
            let cas = "etc/ssl/certs/ca-certificates.crt";
            install(&Path::new("/").join(cas), &files.join(cas))?;
            fs::create_dir_all(files.join("home/nonroot"))?;
            let users =
                "root:x:0:0::/root:/sbin/nologin\nnonroot:x:65532:65532::/home/nonroot:/sbin/nologin\n";
            Ok(fs::write(files.join("etc/passwd"), users)?)
        })
    }

    fn images_of_pods(&self) -> Result<()> {
        let packages = &["busybox-static"];
        let busybox = environment::once("busybox", packages, |home| debian::unpack(packages, home))?;
        // It is also the image that holds a Pod's namespaces.
        self.assemble("busybox:1.37", &["--cmd=sleep infinity"], |files| {
            ["sleep", "httpd"]
                .iter()
                .try_for_each(|name| install(&busybox.join("busybox"), &files.join("bin").join(name)))
        })?;
        self.assemble("mesh-app:1", &[r#"--entrypoint=["/mesh-app"]"#, "--user=1000"], |files| {
            install(&peers::MESH_APP.1()?, &files.join("mesh-app"))
        })?;
        for name in ["busybox:1.37", "mesh-app:1"] {
            let archive = self.home.join("archives").join(name.replace(':', "-"));
            fs::write(&archive, "")?;
            self.buildah(&["push", name, &format!("docker-archive:{}:{name}", archive.display())])?;
        }
        Ok(())
    }
}

fn copy_into(folder: &Path, target: &Path) -> Result<()> {
    run(Command::new("cp").arg("--archive").arg(folder.join(".")).arg(target))
}

fn install(file: &Path, target: &Path) -> Result<()> {
    run(Command::new("install").arg("-D").arg(file).arg(target))
}
