//! Addresses for tests, and ways for a connection to die without a word.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use parking_lot::Mutex;
use socket2::{SockFilter, SockRef, Socket};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

/// A loopback address that no other test uses, so that fixed ports on it are free.
pub fn private_ip() -> Ipv4Addr {
    static NEXT: AtomicU16 = AtomicU16::new(1);
    let [_, _, high, low] = std::process::id().to_be_bytes();
    let host =
        u8::try_from(NEXT.fetch_add(1, Ordering::Relaxed)).expect("at most 255 addresses for one process");
    Ipv4Addr::new(127, high % 254 + 1, low, host)
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A TCP relay that can break the connections it has, while it goes on taking new ones.
pub struct Relay {
    pub address: SocketAddr,
    sockets: Arc<Mutex<Vec<Socket>>>,
    frozen: watch::Sender<()>,
    _task: JoinSet<()>,
}

impl Relay {
    pub async fn to(target: SocketAddr) -> Self {
        let (listener, address) = listen().await;
        let (sockets, frozen) = (Arc::<Mutex<Vec<Socket>>>::default(), watch::Sender::new(()));
        let mut task = JoinSet::new();
        let (known, freezer) = (sockets.clone(), frozen.clone());
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((mut near, _)) = listener.accept().await {
                let Ok(mut far) = TcpStream::connect(target).await else { continue };
                known.lock().extend([&near, &far].map(|socket| SockRef::from(socket).try_clone().unwrap()));
                let mut freeze = freezer.subscribe();
                connections.spawn(async move {
                    tokio::select! {
                        biased;
                        _ = freeze.changed() => std::future::pending().await,
                        _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                    }
                });
            }
        });
        Self { address, sockets, frozen, _task: task }
    }

    /// Stops forwarding. The kernel still acknowledges what either side sends.
    pub fn freeze(&self) {
        self.frozen.send_replace(());
    }

    /// Drops every packet in the kernel, so that nothing is acknowledged either.
    pub fn black_hole(&self) {
        const RETURN_CONSTANT: u16 = 0x06;
        self.freeze();
        for socket in self.sockets.lock().iter() {
            socket.attach_filter(&[SockFilter::new(RETURN_CONSTANT, 0, 0, 0)]).unwrap();
        }
    }
}
