//! The few nftables messages that capture needs. The image has no `nft`, and the Rust bindings need its C library.

use std::io::{self, Read};

use ipnet::IpNet;
use socket2::{Domain, Protocol, Socket, Type};

// Linux's numbers, from nfnetlink.h and nf_tables.h. An attribute's number is named where it is used.
const AF_NETLINK: i32 = 16;
const NETLINK_NETFILTER: i32 = 12;
const NLMSG_ERROR: u16 = 2;
const BATCH_BEGIN: u16 = 16;
const BATCH_END: u16 = 17;
const SUBSYSTEM: u16 = 10;
const NEW_TABLE: u16 = 0;
const DELETE_TABLE: u16 = 2;
const NEW_CHAIN: u16 = 3;
const NEW_RULE: u16 = 6;
const REQUEST: u16 = 1;
const ACK: u16 = 4;
const CREATE_AND_APPEND: u16 = 0xc00;
const NESTED: u16 = 0x8000;
const FAMILY_INET: u8 = 1;
const FAMILY_IPV4: u8 = 2;
const FAMILY_IPV6: u8 = 10;
const META_PRIORITY: u32 = 2;
const META_OUTPUT_INTERFACE: u32 = 5;
const META_FAMILY: u32 = 15;
const META_TRANSPORT: u32 = 16;
const NETWORK_HEADER: u32 = 1;
const TRANSPORT_HEADER: u32 = 2;
const TCP: u8 = 6;
const LOOPBACK_INTERFACE: u32 = 1;
const DESTINATION_NAT_PRIORITY: i32 = -100;
const VERDICT_REGISTER: u32 = 0;
const REGISTER: u32 = 1;
const ACCEPT: u32 = 1;
const HEADER_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Hook {
    Prerouting = 0,
    Output = 3,
}

pub(super) enum Condition {
    Port(u16),
    Destination(IpNet),
    /// The socket's `SO_PRIORITY`.
    Priority(u32),
    ToOwnAddress,
}

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Accept,
    Redirect(u16),
}

/// The kernel applies all of it, or nothing.
pub(super) struct Batch {
    table: &'static str,
    /// The chain that was added last.
    chain: &'static str,
    messages: Vec<(u16, Vec<u8>)>,
}

impl Batch {
    pub(super) fn replacing_table(table: &'static str) -> Self {
        // Deleting a table that does not exist is an error.
        let messages = [NEW_TABLE, DELETE_TABLE, NEW_TABLE].map(|kind| (kind, text(1, table)));
        Self { table, chain: "", messages: messages.into() }
    }

    pub(super) fn add_chain(&mut self, hook: Hook) {
        self.chain = if matches!(hook, Hook::Output) { "outbound" } else { "inbound" };
        let hook = nested(4, &[number(1, hook as u32), number(2, DESTINATION_NAT_PRIORITY.cast_unsigned())]);
        let (table, name, kind) = (text(1, self.table), text(3, self.chain), text(7, "nat"));
        self.messages.push((NEW_CHAIN, [table, name, hook, kind].concat()));
    }

    /// The rule is for TCP.
    pub(super) fn add_rule(&mut self, conditions: &[Condition], verdict: Verdict) {
        let mut expressions = vec![load_meta(META_TRANSPORT), equals(&[TCP])];
        for condition in conditions {
            expressions.extend(match condition {
                Condition::Port(port) => {
                    vec![load_payload(TRANSPORT_HEADER, 2, 2), equals(&port.to_be_bytes())]
                }
                Condition::Priority(value) => vec![load_meta(META_PRIORITY), equals(&value.to_ne_bytes())],
                Condition::ToOwnAddress => {
                    vec![load_meta(META_OUTPUT_INTERFACE), equals(&LOOPBACK_INTERFACE.to_ne_bytes())]
                }
                Condition::Destination(IpNet::V4(net)) => {
                    in_network(FAMILY_IPV4, 16, &net.network().octets(), &net.netmask().octets())
                }
                Condition::Destination(IpNet::V6(net)) => {
                    in_network(FAMILY_IPV6, 24, &net.network().octets(), &net.netmask().octets())
                }
            });
        }
        let set =
            |register, data: Vec<u8>| expression("immediate", &[number(1, register), nested(2, &[data])]);
        expressions.extend(match verdict {
            Verdict::Accept => vec![set(VERDICT_REGISTER, nested(2, &[number(1, ACCEPT)]))],
            Verdict::Redirect(port) => {
                vec![
                    set(REGISTER, attribute(1, &port.to_be_bytes())),
                    expression("redir", &[number(1, REGISTER)]),
                ]
            }
        });
        self.messages
            .push((NEW_RULE, [text(1, self.table), text(2, self.chain), nested(4, &expressions)].concat()));
    }

    pub(super) fn send(self) -> io::Result<()> {
        let last = self.messages.len() - 1;
        let mut bytes = message(BATCH_BEGIN, 0, 0, &[]);
        for (index, (kind, attributes)) in self.messages.iter().enumerate() {
            let flags = if *kind == DELETE_TABLE { 0 } else { CREATE_AND_APPEND }
                | if index == last { ACK } else { 0 };
            bytes.extend(message(SUBSYSTEM << 8 | kind, flags, FAMILY_INET, attributes));
        }
        bytes.extend(message(BATCH_END, 0, 0, &[]));
        let mut socket =
            Socket::new(Domain::from(AF_NETLINK), Type::RAW, Some(Protocol::from(NETLINK_NETFILTER)))?;
        // The kernel answers before `send` returns.
        socket.set_nonblocking(true)?;
        socket.send(&bytes)?;
        // The first answer is the first error, or else the acknowledgement of the last message.
        let mut answer = [0; HEADER_BYTES + 4];
        socket.read_exact(&mut answer)?;
        let [_, _, _, _, kind @ .., _, _, _, _, _, _, _, _, _, _, a, b, c, d] = answer;
        match (u16::from_ne_bytes(kind), i32::from_ne_bytes([a, b, c, d])) {
            (NLMSG_ERROR, 0) => Ok(()),
            (NLMSG_ERROR, code) => Err(io::Error::from_raw_os_error(code.saturating_neg())),
            _ => Err(io::Error::other("the kernel's answer is not understood")),
        }
    }
}

/// An `nlmsghdr`, an `nfgenmsg` and the attributes.
fn message(kind: u16, flags: u16, family: u8, attributes: &[u8]) -> Vec<u8> {
    let length = (HEADER_BYTES + 4 + attributes.len()) as u32;
    let sequence_and_port = [0; 8];
    [
        &length.to_ne_bytes()[..],
        &kind.to_ne_bytes(),
        &(REQUEST | flags).to_ne_bytes(),
        &sequence_and_port,
        &[family, 0],
        &SUBSYSTEM.to_be_bytes(),
        attributes,
    ]
    .concat()
}

fn attribute(kind: u16, content: &[u8]) -> Vec<u8> {
    let mut bytes = [&((content.len() + 4) as u16).to_ne_bytes()[..], &kind.to_ne_bytes(), content].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

fn nested(kind: u16, attributes: &[Vec<u8>]) -> Vec<u8> {
    attribute(NESTED | kind, &attributes.concat())
}

fn number(kind: u16, value: u32) -> Vec<u8> {
    attribute(kind, &value.to_be_bytes())
}

fn text(kind: u16, value: &str) -> Vec<u8> {
    attribute(kind, &[value.as_bytes(), &[0]].concat())
}

fn value(kind: u16, bytes: &[u8]) -> Vec<u8> {
    nested(kind, &[attribute(1, bytes)])
}

fn expression(name: &str, attributes: &[Vec<u8>]) -> Vec<u8> {
    nested(1, &[text(1, name), nested(2, attributes)])
}

fn load_meta(key: u32) -> Vec<u8> {
    expression("meta", &[number(1, REGISTER), number(2, key)])
}

fn load_payload(header: u32, offset: u32, length: u32) -> Vec<u8> {
    expression("payload", &[number(1, REGISTER), number(2, header), number(3, offset), number(4, length)])
}

fn equals(bytes: &[u8]) -> Vec<u8> {
    let (source, is_equal) = (number(1, REGISTER), number(2, 0));
    expression("cmp", &[source, is_equal, value(3, bytes)])
}

/// `offset` is that of the destination in the family's header.
fn in_network(family: u8, offset: u32, network: &[u8], netmask: &[u8]) -> Vec<Vec<u8>> {
    let length = network.len() as u32;
    let (mask, xor) = (value(4, netmask), value(5, &vec![0; network.len()]));
    let masked =
        expression("bitwise", &[number(1, REGISTER), number(2, REGISTER), number(3, length), mask, xor]);
    vec![
        load_meta(META_FAMILY),
        equals(&[family]),
        load_payload(NETWORK_HEADER, offset, length),
        masked,
        equals(network),
    ]
}
