//! Asks Linux, over netlink, which user owns a TCP socket.

use std::io::{self, Read};
use std::net::{IpAddr, SocketAddr};

use socket2::{Domain, Protocol, Socket, Type};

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
/// Offsets in the response, which is an `nlmsghdr` and an `inet_diag_msg`.
const TYPE_OFFSET: usize = 4;
const STATE_OFFSET: usize = 17;
const UID_OFFSET: usize = 80;
const INODE_OFFSET: usize = 84;

/// The UID that owns the client's socket of a TCP connection within this machine.
pub fn connection_uid(client: SocketAddr, server: SocketAddr) -> io::Result<u32> {
    if !cfg!(target_os = "linux") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut socket =
        Socket::new(Domain::from(AF_NETLINK), Type::DGRAM, Some(Protocol::from(NETLINK_SOCK_DIAG)))?;
    // The kernel answers before `send` returns.
    socket.set_nonblocking(true)?;
    socket.send(&request(client, server))?;
    let mut response = [0; 512];
    let length = socket.read(&mut response)?;
    let number =
        |at: usize| u32::from_ne_bytes([response[at], response[at + 1], response[at + 2], response[at + 3]]);
    let is_socket =
        length >= INODE_OFFSET + 4 && response[TYPE_OFFSET..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    // Without the connection the kernel gives a listener of that port. A closed socket has no inode, and shows as root's.
    if !is_socket || response[STATE_OFFSET] == TCP_LISTEN || number(INODE_OFFSET) == 0 {
        return Err(io::Error::other("the kernel does not show its socket"));
    }
    Ok(number(UID_OFFSET))
}

/// An `nlmsghdr` and an `inet_diag_req_v2` for one socket.
fn request(client: SocketAddr, server: SocketAddr) -> Vec<u8> {
    let octets = |address: SocketAddr| match address.ip().to_canonical() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let family = if client.ip().to_canonical().is_ipv4() { AF_INET } else { AF_INET6 };
    let sequence_and_port = [0; 8];
    let any_state = [0xff; 4];
    let any_interface = [0; 4];
    let no_cookie = [0xff; 8];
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
        for (bound, dialed) in [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")]
        {
            let listener = TcpListener::bind((bound, 0)).unwrap();
            let server = listener.local_addr().unwrap();
            let client = TcpStream::connect((dialed, server.port())).unwrap();
            let (_accepted, peer) = listener.accept().unwrap();
            assert_eq!(connection_uid(peer, server).unwrap(), rustix::process::geteuid().as_raw());
            drop(client);
            connection_uid(peer, server).unwrap_err();
            connection_uid(server, server).unwrap_err();
        }
    }
}
