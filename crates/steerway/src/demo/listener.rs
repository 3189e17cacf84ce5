//! Backends and relays on loopback, which can go silent without a reset.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{future, io};

use anyhow::{Context, Result};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use socket2::{SockRef, Socket};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

/// Dropping the listener closes all its connections.
pub(super) struct BlackholeListener {
    pub(super) address: SocketAddr,
    listen_socket: Socket,
    silence: watch::Sender<()>,
    is_blackholed: Arc<AtomicBool>,
    _task: AbortOnDropHandle<()>,
}

impl BlackholeListener {
    /// A gRPC server with the health service.
    pub(super) async fn backend() -> Result<Self> {
        Self::start(|socket| async {
            let health = TowerToHyperService::new(tonic_health::server::health_reporter().1);
            let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            server.serve_connection(TokioIo::new(socket), health).await.map_err(io::Error::other)
        })
        .await
    }

    pub(super) async fn relay_to(target: SocketAddr) -> Result<Self> {
        Self::start(move |mut downstream| async move {
            let mut upstream = TcpStream::connect(target).await?;
            upstream.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut downstream, &mut upstream).await.map(drop)
        })
        .await
    }

    async fn start<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> Result<Self>
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on 127.0.0.1")?;
        let address = listener.local_addr()?;
        let listen_socket = SockRef::from(&listener).try_clone()?;
        let silence = watch::Sender::new(());
        let is_blackholed = Arc::new(AtomicBool::new(false));
        let silenced = silence.clone();
        let blackholed = is_blackholed.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                // A connection's result is ignored here: the demo measures it at the client.
                while connections.try_join_next().is_some() {}
                let mut silenced = silenced.subscribe();
                if blackholed.load(Ordering::SeqCst) {
                    silenced.mark_changed();
                }
                let raw_socket = SockRef::from(&socket).try_clone();
                let serving = serve(socket);
                connections.spawn(async move {
                    let raw_socket = raw_socket?;
                    let mut serving = std::pin::pin!(serving);
                    raw_socket.set_tcp_nodelay(true)?;
                    tokio::select! {
                        biased;
                        _ = silenced.changed() => drop_packets(&raw_socket),
                        served = &mut serving => return served,
                    };
                    future::pending().await
                });
            }
        });
        Ok(Self { address, listen_socket, silence, is_blackholed, _task: AbortOnDropHandle::new(task) })
    }

    /// Makes the existing connections half-open. New ones still work.
    pub(super) fn go_half_open(&self) {
        self.silence.send_replace(());
    }

    /// Silences existing and new connections. Returns whether the kernel drops the packets; if not, it
    /// acknowledges them and nothing reads them.
    pub(super) fn blackhole(&self) -> bool {
        self.is_blackholed.store(true, Ordering::SeqCst);
        self.go_half_open();
        drop_packets(&self.listen_socket)
    }
}

/// A socket filter needs no privileges, unlike a firewall.
#[cfg(target_os = "linux")]
fn drop_packets(socket: &Socket) -> bool {
    const RETURN_CONSTANT: u16 = 0x06;
    socket.attach_filter(&[socket2::SockFilter::new(RETURN_CONSTANT, 0, 0, 0)]).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn drop_packets(_: &Socket) -> bool {
    false
}
