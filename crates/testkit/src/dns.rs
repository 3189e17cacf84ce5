//! A DNS server with one answer for every name.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use bytes::BufMut;
use parking_lot::Mutex;
use tokio::net::UdpSocket;
use tokio::task::JoinSet;

#[derive(Clone)]
pub enum Answer {
    /// With a time to live of one second.
    Addresses(Vec<Ipv4Addr>),
    NoSuchName,
    ServerFailure,
    Silence,
}

pub struct Dns {
    pub address: SocketAddr,
    answer: Arc<Mutex<Answer>>,
    _task: JoinSet<()>,
}

impl Dns {
    pub async fn start(answer: Answer) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let (address, answer) = (socket.local_addr().unwrap(), Arc::new(Mutex::new(answer)));
        let (current, mut task) = (answer.clone(), JoinSet::new());
        task.spawn(async move {
            let mut query = [0; 512];
            while let Ok((length, peer)) = socket.recv_from(&mut query).await {
                let answer = current.lock().clone();
                if let Some(response) = respond(&query[..length], answer) {
                    socket.send_to(&response, peer).await.unwrap();
                }
            }
        });
        Self { address, answer, _task: task }
    }

    pub fn set(&self, answer: Answer) {
        *self.answer.lock() = answer;
    }
}

/// RFC 1035, section 4.1.
fn respond(query: &[u8], answer: Answer) -> Option<Vec<u8>> {
    let name_end = 12 + query[12..].iter().position(|&byte| byte == 0)?;
    let wants_ipv4 = query[name_end + 1..name_end + 3] == [0, 1];
    let (code, addresses) = match answer {
        Answer::Addresses(addresses) => (0, if wants_ipv4 { addresses } else { vec![] }),
        Answer::ServerFailure => (2, vec![]),
        Answer::NoSuchName => (3, vec![]),
        Answer::Silence => return None,
    };
    let mut response = query[..2].to_vec();
    response.put_slice(&[0x85, 0x80 | code, 0, 1, 0, addresses.len() as u8, 0, 0, 0, 0]);
    response.put_slice(&query[12..name_end + 5]);
    for address in addresses {
        response.put_slice(&[0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 1, 0, 4]);
        response.put_slice(&address.octets());
    }
    Some(response)
}
