//! A container's command line and environment, in which the paths of its volumes are rewritten.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::node::{Image, NodeState};
use super::volumes::fill;
use crate::kubernetes::addresses::{API_SERVER, HOST};
use crate::kubernetes::objects::{field, items, text};
use crate::process::peer;

pub(super) struct Invocation {
    program: PathBuf,
    args: Vec<String>,
    env: Vec<(String, String)>,
}

impl Invocation {
    /// Fills the container's volumes, below the Pod's folder.
    pub(super) async fn of(
        node: &NodeState,
        pod: &Value,
        container: &Value,
        folder: &Path,
    ) -> kube::Result<Self> {
        let namespace = text(&pod["metadata"]["namespace"]);
        let mut mounts = Mounts {
            root: format!("{}/containers/{}", folder.display(), text(&container["name"])),
            paths: Vec::new(),
        };
        // The sandbox has the ServiceAccount's own volume.
        for mount in items(&container["volumeMounts"])
            .iter()
            .filter(|one| !text(&one["name"]).starts_with("kube-api-access-"))
        {
            let volume = items(&pod["spec"]["volumes"]).iter().find(|volume| volume["name"] == mount["name"]);
            let path = text(&mount["mountPath"]);
            let (volume, target) = (volume.unwrap(), PathBuf::from(format!("{}{path}", mounts.root)));
            if volume["emptyDir"].is_null() {
                fill(&node.api, pod, volume, &target).await?;
            } else if !target.exists() {
                let shared = folder.join("volumes").join(text(&volume["name"]));
                for needed in [&shared, target.parent().unwrap()] {
                    std::fs::create_dir_all(needed).unwrap();
                }
                std::os::unix::fs::symlink(shared, target).unwrap();
            }
            mounts.paths.push(path);
        }
        let envoy = PathBuf::from(peer("Envoy", "STEERWAY_TEST_ENVOY"));
        let mut env = vec![
            (
                "PATH".into(),
                format!("{}:{}", envoy.parent().unwrap().display(), std::env::var("PATH").unwrap()),
            ),
            ("KUBERNETES_SERVICE_HOST".into(), HOST.to_string()),
            ("KUBERNETES_SERVICE_PORT".into(), API_SERVER.port().to_string()),
        ];
        for source in items(&container["envFrom"]) {
            let name = text(&source["configMapRef"]["name"]);
            let map = node.api.get(&format!("/api/v1/namespaces/{namespace}/configmaps/{name}")).await;
            env.extend(
                map["data"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .map(|(name, value)| (name.clone(), text(value).into())),
            );
        }
        let expand = |written: &str, env: &[(String, String)]| {
            env.iter().rev().fold(mounts.rewrite(written), |text, (name, value)| {
                text.replace(&format!("$({name})"), value)
            })
        };
        for variable in items(&container["env"]) {
            let value = match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
                Some(path) => field(pod, path).into(),
                None => expand(text(&variable["value"]), &env),
            };
            env.push((text(&variable["name"]).into(), value));
        }
        let (program, args): (_, Vec<_>) = match node.image_of(container) {
            Some(Image::Program(program)) => (program, items(&container["args"]).iter().map(text).collect()),
            Some(Image::Command { program, args }) => (program, args.iter().map(String::as_str).collect()),
            Some(Image::Dns) | None => panic!("{} is no program", container["image"]),
        };
        // The other programs of an image lie beside its entry point.
        let command = container["command"][0].as_str().filter(|name| name.starts_with("steerway-"));
        let program = command.map_or_else(|| program.clone(), |name| program.with_file_name(name));
        Ok(Self { program, args: args.iter().map(|arg| expand(arg, &env)).collect(), env })
    }

    pub(super) fn append_to(self, command: &mut Command) {
        command.env_clear().envs(self.env).arg(self.program).args(self.args);
    }
}

struct Mounts<'a> {
    /// The folder that stands for the container's `/`.
    root: String,
    paths: Vec<&'a str>,
}

impl Mounts<'_> {
    /// Puts the root before each path in the text that leads into a volume, or before a text that names a folder above one.
    fn rewrite(&self, written: &str) -> String {
        if written.len() > 1 && self.paths.iter().any(|path| Path::new(path).starts_with(written)) {
            return format!("{}{written}", self.root);
        }
        let mut rewritten = String::new();
        for (at, character) in written.char_indices() {
            let is_inside_a_path = written[..at].ends_with(char::is_alphanumeric);
            if !is_inside_a_path && self.paths.iter().any(|path| written[at..].starts_with(path)) {
                rewritten.push_str(&self.root);
            }
            rewritten.push(character);
        }
        rewritten
    }
}
