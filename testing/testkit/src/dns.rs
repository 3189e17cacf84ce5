//! A DNS server whose answers the test sets.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;

use bytes::BufMut;
use parking_lot::Mutex;
use tokio::net::UdpSocket;
use tokio::task::JoinSet;

const A: u8 = 1;
const SRV: u8 = 33;

#[derive(Clone)]
pub enum DnsAnswer {
    /// With a time to live of one second.
    Addresses(Vec<Ipv4Addr>),
    /// An SRV record for each, with its priority. Their hosts are named after their addresses.
    Services(Vec<(u16, SocketAddrV4)>),
    ByName(std::collections::HashMap<String, Vec<Ipv4Addr>>),
    NoSuchName,
    ServerFailure,
    Silence,
}

pub struct Dns {
    pub address: SocketAddr,
    answer: Arc<Mutex<DnsAnswer>>,
    _task: JoinSet<()>,
}

impl Dns {
    pub async fn start(answer: DnsAnswer) -> Self {
        Self::on(([127, 0, 0, 1], 0).into(), answer).await
    }

    pub async fn on(address: SocketAddr, answer: DnsAnswer) -> Self {
        let socket = UdpSocket::bind(address).await.unwrap();
        let address = socket.local_addr().unwrap();
        let answer = Arc::new(Mutex::new(answer));
        let current = answer.clone();
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut query = [0; 512];
            while let Ok((length, peer)) = socket.recv_from(&mut query).await {
                let answer = current.lock().clone();
                if let Some(response) = respond(&query[..length], answer) {
                    drop(socket.send_to(&response, peer).await);
                }
            }
        });
        Self { address, answer, _task: task }
    }

    pub fn set(&self, answer: DnsAnswer) {
        *self.answer.lock() = answer;
    }
}

/// RFC 1035, section 4.1.
fn respond(query: &[u8], answer: DnsAnswer) -> Option<Vec<u8>> {
    let name_end = 12 + query[12..].iter().position(|&byte| byte == 0)?;
    let kind = query[name_end + 2];
    let (code, records): (_, Vec<Vec<u8>>) = match (answer, kind) {
        (DnsAnswer::Addresses(addresses), A) => (0, addresses.iter().map(|ip| ip.octets().into()).collect()),
        (DnsAnswer::ByName(mut names), _) => {
            let known = names.remove(&name(&query[12..name_end]));
            return respond(query, known.map_or(DnsAnswer::NoSuchName, DnsAnswer::Addresses));
        }
        (DnsAnswer::Services(services), SRV) => {
            (0, services.into_iter().map(|(priority, address)| service(priority, address)).collect())
        }
        (DnsAnswer::Services(_), A) => {
            let bits = u32::from_str_radix(std::str::from_utf8(query.get(13..21)?).ok()?, 16);
            (0, bits.iter().map(|bits| bits.to_be_bytes().into()).collect())
        }
        (DnsAnswer::Addresses(_) | DnsAnswer::Services(_), _) => (0, vec![]),
        (DnsAnswer::ServerFailure, _) => (2, vec![]),
        (DnsAnswer::NoSuchName, _) => (3, vec![]),
        (DnsAnswer::Silence, _) => return None,
    };
    let mut response = query[..2].to_vec();
    response.put_slice(&[0x85, 0x80 | code, 0, 1, 0, records.len() as u8, 0, 0, 0, 0]);
    response.put_slice(&query[12..name_end + 5]);
    for record in records {
        response.put_slice(&[0xc0, 12, 0, kind, 0, 1, 0, 0, 0, 1, 0, record.len() as u8]);
        response.put_slice(&record);
    }
    Some(response)
}

fn name(mut labels: &[u8]) -> String {
    let label = || {
        let (length, rest) = labels.split_first()?;
        let label;
        (label, labels) = rest.split_at_checked((*length).into())?;
        Some(String::from_utf8_lossy(label).to_lowercase())
    };
    std::iter::from_fn(label).collect::<Vec<_>>().join(".")
}

fn service(priority: u16, address: SocketAddrV4) -> Vec<u8> {
    let mut record = [priority, 1, address.port()].map(u16::to_be_bytes).concat();
    record.extend(format!("\x08{:08x}\x07example\x03com\0", address.ip().to_bits()).bytes());
    record
}
