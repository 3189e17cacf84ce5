//! Addresses for tests, and ways for a connection to die silently.

use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use socket2::{SockFilter, SockRef, Socket};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

/// A loopback address that no other test uses, so that fixed ports on it are free.
pub fn private_ip() -> Ipv4Addr {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    let host = NEXT.fetch_add(1, Ordering::Relaxed);
    assert!(host < 1 << 10, "at most 1,023 addresses for one process");
    Ipv4Addr::from_bits(127 << 24 | (std::process::id() % 16_000 + 64) << 10 | host)
}

/// Runs a test again, alone, in a network namespace that leads nowhere. It must be the test's whole body.
pub fn in_own_network<F: Future<Output = ()>>(test: F) {
    in_namespaces(&["--map-root-user", "--net"], test);
}

/// Like [`in_own_network`] for a test that runs as root, with its own mounts and processes too.
pub fn as_own_machine<F: Future<Output = ()>>(test: F) {
    in_namespaces(&["--net", "--mount", "--pid", "--mount-proc", "--kill-child"], test);
}

fn in_namespaces<F: Future<Output = ()>>(flags: &[&str], test: F) {
    const INSIDE: &str = "STEERWAY_TEST_IN_OWN_NETWORK";
    if std::env::var_os(INSIDE).is_some() {
        return tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test);
    }
    let (_, name) = std::any::type_name::<F>().trim_end_matches("::{{closure}}").split_once("::").unwrap();
    let mut unshare = std::process::Command::new("unshare");
    unshare.args(flags).arg(std::env::current_exe().unwrap());
    let output = unshare
        .args(["--exact", name, "--include-ignored"])
        .env(INSIDE, "1")
        .env_remove("HTTPS_PROXY")
        .env_remove("https_proxy")
        .output();
    let output = output.expect("this suite cannot run: it needs `unshare` and `ip`");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(printed.contains("running 1 test"), "this suite cannot run: it needs user namespaces\n{printed}");
    assert!(output.status.success(), "{printed}");
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A peer that completes HTTP/2's handshake and then says nothing, for as long as the task lives.
pub async fn mute_peer() -> (SocketAddr, JoinSet<()>) {
    const EMPTY_SETTINGS: [u8; 9] = [0, 0, 0, 4, 0, 0, 0, 0, 0];
    let (listener, address) = listen().await;
    let mut task = JoinSet::new();
    task.spawn(async move {
        let mut held = Vec::new();
        while let Ok((mut socket, _)) = listener.accept().await {
            tokio::io::AsyncWriteExt::write_all(&mut socket, &EMPTY_SETTINGS).await.unwrap();
            held.push(socket);
        }
    });
    (address, task)
}

/// The open sockets of a server, on which the kernel can be made to drop every packet.
#[derive(Clone, Default)]
pub(crate) struct Sockets(Arc<Mutex<Vec<Weak<Socket>>>>);

impl Sockets {
    /// The socket is known for as long as the result is kept.
    pub(crate) fn add(&self, socket: &impl AsFd) -> Arc<Socket> {
        let copy = Arc::new(SockRef::from(socket).try_clone().unwrap());
        self.0.lock().push(Arc::downgrade(&copy));
        copy
    }

    pub(crate) fn drop_packets(&self, drop: bool) {
        const RETURN_CONSTANT: u16 = 0x06;
        for socket in self.0.lock().iter().filter_map(Weak::upgrade) {
            let bytes_kept = if drop { 0 } else { u32::MAX };
            socket.attach_filter(&[SockFilter::new(RETURN_CONSTANT, 0, 0, bytes_kept)]).unwrap();
        }
    }
}

/// A TCP relay that can break the connections it has, while it goes on taking new ones.
pub struct TcpRelay {
    pub address: SocketAddr,
    listener_socket: Sockets,
    sockets: Sockets,
    frozen: watch::Sender<()>,
    _task: JoinSet<()>,
}

impl TcpRelay {
    pub async fn to(target: SocketAddr) -> Self {
        Self::between("127.0.0.1:0".parse().unwrap(), target).await
    }

    pub async fn between(address: SocketAddr, target: SocketAddr) -> Self {
        let listener = TcpListener::bind(address).await.unwrap();
        let address = listener.local_addr().unwrap();
        let listener_socket = Sockets::default();
        let listening = listener_socket.add(&listener);
        let sockets = Sockets::default();
        let frozen = watch::Sender::new(());
        let mut task = JoinSet::new();
        let known = sockets.clone();
        let freezer = frozen.clone();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            let _listening = listening;
            while let Ok((mut near, _)) = listener.accept().await {
                let Ok(mut far) = TcpStream::connect(target).await else { continue };
                let kept = [&near, &far].map(|socket| known.add(socket));
                kept.iter().for_each(|socket| socket.set_tcp_nodelay(true).unwrap());
                let mut freeze = freezer.subscribe();
                connections.spawn(async move {
                    tokio::select! {
                        biased;
                        _ = freeze.changed() => std::future::pending().await,
                        _ = tokio::io::copy_bidirectional(&mut near, &mut far) => drop(kept),
                    }
                });
            }
        });
        Self { address, listener_socket, sockets, frozen, _task: task }
    }

    /// How many connections it has relayed so far.
    pub fn connections(&self) -> usize {
        self.sockets.0.lock().len() / 2
    }

    /// Stops forwarding. The kernel still acknowledges what either side sends.
    pub fn freeze(&self) {
        self.frozen.send_replace(());
    }

    /// A black hole for new connections too.
    pub fn vanish(&self) {
        self.listener_socket.drop_packets(true);
        self.black_hole();
    }

    /// Starts or stops dropping packets. Connections that both ends have kept go on afterwards.
    pub fn swallow_packets(&self, swallow: bool) {
        [&self.listener_socket, &self.sockets].iter().for_each(|sockets| sockets.drop_packets(swallow));
    }

    /// Drops every packet in the kernel, so that nothing is acknowledged either.
    pub fn black_hole(&self) {
        self.freeze();
        self.sockets.drop_packets(true);
    }
}
