//! Connections that another local user makes.

use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::process::Command;

use tokio::task::JoinSet;

use crate::process::{Process, output};

/// Relays its standard input and output to the host and port of its arguments.
const RELAY: &str = r#"exec 3<>"/dev/tcp/$0/$1" 4<&0; cat <&4 >&3 & exec cat <&3"#;

/// Root becomes another user directly. Anyone else does so in a user namespace, by the ids of /etc/subuid.
fn command(program: &str) -> Command {
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    let mut command = Command::new(if is_root { "env" } else { "unshare" });
    command.args(if is_root { &[][..] } else { &["--map-auto", "--map-root-user"] });
    command.args(["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", program]).current_dir("/");
    command
}

/// A TCP relay whose connections to its target are made by another user.
pub struct OtherUser {
    pub address: SocketAddr,
    _task: JoinSet<()>,
}

impl OtherUser {
    pub async fn relaying_to(target: SocketAddr) -> Self {
        if let Err(error) = output(command("true"), &[]).await {
            panic!(
                "the suite of local users cannot run: it needs root, or `newuidmap` and /etc/subuid\n{error}"
            );
        }
        let (listener, address) = crate::net::listen().await;
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut relays = Vec::new();
            while let Ok((socket, _)) = listener.accept().await {
                let socket = socket.into_std().unwrap();
                socket.set_nonblocking(false).unwrap();
                let mut relay = command("bash");
                relay.args(["-c", RELAY, &target.ip().to_string(), &target.port().to_string()]);
                relay.stdin(OwnedFd::from(socket.try_clone().unwrap())).stdout(OwnedFd::from(socket));
                relays.push(Process::start("another user's relay", &mut relay));
            }
        });
        Self { address, _task: task }
    }
}
