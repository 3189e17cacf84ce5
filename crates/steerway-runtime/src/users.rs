//! Which local users may receive private keys from a listener that checks no certificate.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::net::{IpAddr, SocketAddr};

use nix::unistd::User;
use socket2::{Domain, Protocol, Socket, Type};

/// `--allow-user`'s parser.
pub fn id_of(user: &str) -> Result<u32, String> {
    let user = user.trim();
    user.parse().or_else(|_| match User::from_name(user) {
        Ok(Some(found)) => Ok(found.uid.as_raw()),
        Ok(None) => Err("there is no such user; write a user's name or number".into()),
        Err(error) => Err(format!("cannot look the user up ({error}); write its number")),
    })
}

pub enum KeyRecipients {
    /// Certificates decide, or the operator has said `--insecure`.
    Anyone,
    Users(BTreeSet<u32>),
}

impl KeyRecipients {
    /// These, our own user and root.
    pub fn users(allowed: Vec<u32>) -> Self {
        Self::Users(allowed.into_iter().chain([0, rustix::process::geteuid().as_raw()]).collect())
    }

    /// Fails with the cause. `user` is called only if the answer depends on it.
    pub fn check(&self, user: impl FnOnce() -> io::Result<u32>) -> Result<(), String> {
        let Self::Users(allowed) = self else { return Ok(()) };
        match user() {
            Ok(user) if allowed.contains(&user) => Ok(()),
            Ok(user) => {
                Err(format!("it runs as the user {user}; to trust that user, add --allow-user {user}"))
            }
            Err(error) => Err(format!(
                "its user cannot be told ({error}); use TLS with --tls-client-ca, the agent's unix:PATH, or --insecure"
            )),
        }
    }
}

pub fn log_withholding(node: &str, cause: &str) {
    tracing::warn!(node, cause, "a client gets no private keys, and no raw resource that holds a secret");
}

// Linux's numbers, from sock_diag(7).
const AF_INET: u8 = 2;
const AF_INET6: u8 = 10;
const AF_NETLINK: i32 = 16;
const NETLINK_SOCK_DIAG: i32 = 4;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;
const TCP_LISTEN: u8 = 10;
const REQUEST_BYTES: u32 = 72;
/// Where fields lie in the answer, which is an `nlmsghdr` and an `inet_diag_msg`.
const TYPE_AT: usize = 4;
const STATE_AT: usize = 17;
const UID_AT: usize = 80;
const INODE_AT: usize = 84;

/// The user who made the client's socket of a TCP connection within this machine.
pub fn of_connection(client: SocketAddr, server: SocketAddr) -> io::Result<u32> {
    if !cfg!(target_os = "linux") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut socket =
        Socket::new(Domain::from(AF_NETLINK), Type::DGRAM, Some(Protocol::from(NETLINK_SOCK_DIAG)))?;
    // The kernel answers before `send` returns.
    socket.set_nonblocking(true)?;
    socket.send(&request(client, server))?;
    let mut answer = [0; 512];
    let length = socket.read(&mut answer)?;
    let number = |at: usize| u32::from_ne_bytes([answer[at], answer[at + 1], answer[at + 2], answer[at + 3]]);
    let is_a_socket =
        length >= INODE_AT + 4 && answer[TYPE_AT..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    // Without the connection the kernel gives a listener of that port. A closed socket has no inode, and shows as root's.
    if !is_a_socket || answer[STATE_AT] == TCP_LISTEN || number(INODE_AT) == 0 {
        return Err(io::Error::other("the kernel does not show its socket"));
    }
    Ok(number(UID_AT))
}

/// An `nlmsghdr` and an `inet_diag_req_v2` for one socket.
fn request(client: SocketAddr, server: SocketAddr) -> Vec<u8> {
    let octets = |address: SocketAddr| match address.ip().to_canonical() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let family = if client.ip().to_canonical().is_ipv4() { AF_INET } else { AF_INET6 };
    let (sequence_and_port, any_state, any_interface, no_cookie) = ([0; 8], [0xff; 4], [0; 4], [0xff; 8]);
    [
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &sequence_and_port,
        &[family, IPPROTO_TCP, 0, 0],
        &any_state,
        &client.port().to_be_bytes(),
        &server.port().to_be_bytes(),
        &octets(client),
        &octets(server),
        &any_interface,
        &no_cookie,
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn only_an_open_connection_has_a_user() {
        for (bound, dialled) in
            [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")]
        {
            let listener = TcpListener::bind((bound, 0)).unwrap();
            let server = listener.local_addr().unwrap();
            let client = TcpStream::connect((dialled, server.port())).unwrap();
            let (_accepted, peer) = listener.accept().unwrap();
            assert_eq!(of_connection(peer, server).unwrap(), rustix::process::geteuid().as_raw());
            drop(client);
            of_connection(peer, server).unwrap_err();
            of_connection(server, server).unwrap_err();
        }
    }
}
