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

/// Dropping it closes all its connections.
pub(super) struct Listener {
    pub(super) address: SocketAddr,
    door: Socket,
    silence: watch::Sender<()>,
    is_gone: Arc<AtomicBool>,
    _task: AbortOnDropHandle<()>,
}

impl Listener {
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
        Self::start(move |mut near| async move {
            let mut far = TcpStream::connect(target).await?;
            far.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut near, &mut far).await.map(drop)
        })
        .await
    }

    async fn start<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> Result<Self>
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on 127.0.0.1")?;
        let (address, door) = (listener.local_addr()?, SockRef::from(&listener).try_clone()?);
        let (silence, is_gone) = (watch::Sender::new(()), Arc::new(AtomicBool::new(false)));
        let (silenced, gone) = (silence.clone(), is_gone.clone());
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                // How a connection ends is for its client to notice, and for the demo to measure there.
                while connections.try_join_next().is_some() {}
                let mut silenced = silenced.subscribe();
                if gone.load(Ordering::SeqCst) {
                    silenced.mark_changed();
                }
                let (own, serving) = (SockRef::from(&socket).try_clone(), serve(socket));
                connections.spawn(async move {
                    let (own, mut serving) = (own?, std::pin::pin!(serving));
                    own.set_tcp_nodelay(true)?;
                    tokio::select! {
                        biased;
                        _ = silenced.changed() => drop_packets(&own),
                        served = &mut serving => return served,
                    };
                    future::pending().await
                });
            }
        });
        Ok(Self { address, door, silence, is_gone, _task: AbortOnDropHandle::new(task) })
    }

    /// The connections that it has go half-open. New ones work.
    pub(super) fn go_half_open(&self) {
        self.silence.send_replace(());
    }

    /// New connections get no answer either. Returns whether the kernel drops the packets; if not, it
    /// acknowledges them and nothing reads them.
    pub(super) fn vanish(&self) -> bool {
        self.is_gone.store(true, Ordering::SeqCst);
        self.go_half_open();
        drop_packets(&self.door)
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
